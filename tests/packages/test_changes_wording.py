"""What a reply says, and which notes it quotes."""

from redisnav import Settings
from redisnav.upgrades.changes import Changes

HISTORY = """
2.0.0 / 2024-09-10
==================
* deps: remove `ropes`
* breaking:
  * `status()` accepts only integers
* remove:
  - `sink` - use `dive`
"""


def test_the_items_under_a_label_are_notes_and_the_label_is_none(project, index):
    status = "export function status(code: number): void;\n"
    index.add_npm("lane", "1.0.0", {"index.d.ts": status + "export function sink(): void;"})
    index.add_npm("lane", "2.0.0", {"index.d.ts": status, "History.md": HISTORY})
    app = project({"package.json": '{"dependencies": {"lane": "1.0.0"}}', "app.js": 'require("lane").sink();'})
    reply = Changes(app.root, Settings()).of("lane")
    assert [note.text for one in reply.findings for note in one.notes] == ["`sink` - use `dive`"]
    assert [note.text for note in reply.other_notes] == ["`status()` accepts only integers", "deps: remove `ropes`"]
