"""What a reply says, and which notes it quotes."""

import pytest

from redisnav import NotFound, Settings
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


@pytest.mark.parametrize(
    ("script", "changes"),
    [
        ("function build() {}\nmodule.exports = build;", []),
        ("exports.build = function () {};", [("lane", "It no longer has a default export.")]),
    ],
)
def test_a_default_export_does_not_move(project, index, script, changes):
    index.add_npm("lane", "1.0.0", {"index.js": "function make() {}\nmodule.exports = make;"})
    index.add_npm("lane", "2.0.0", {"index.js": script})
    reply = Changes(project({"package.json": '{"dependencies": {"lane": "1.0.0"}}'}).root, Settings()).of("lane")
    assert [(one.api, one.why) for one in reply.other_changes] == changes


def test_the_headline_counts_lines_and_the_totals_say_that_they_count_objects(project, index):
    index.add_python("shelf", "1.0", {"shelf.py": "def purge(): ..."})
    index.add_python("shelf", "2.0", {"shelf.py": "def add(): ..."})
    app = project({"requirements.txt": "shelf==1.0", "src/app.py": "import shelf\nshelf.purge()\nshelf.purge()"})
    lines = Changes(app.root, Settings()).of("shelf").as_text().split("\n")
    assert lines[0] == "pypi:shelf 1.0 → 2.0: 2 broken, in 1 file checked"
    assert "Objects in the package's whole API: 1 removed, 0 changed, 0 deprecated." in lines


def test_a_misspelt_package_is_refused_once_with_the_nearest_dependency(project):
    app = project({"requirements.txt": "tide==1.0", "package.json": '{"dependencies": {"lane": "1.0.0"}}'})
    with pytest.raises(NotFound) as refusal:
        Changes(app.root, Settings()).of("tde")
    assert str(refusal.value) == (
        "The project here does not depend on pypi:tde or npm:tde. Did you mean tide? "
        "If not, give the version to compare from."
    )


def test_a_file_that_cannot_be_required_is_named_as_the_line_names_it(project, index):
    index.add_npm("lane", "1.0.0", {"index.d.ts": "", "fast.d.ts": "declare function fast(): void;\nexport = fast;"})
    index.add_npm("lane", "2.0.0", {"index.d.ts": ""}, exports={".": "./index.js"})
    app = project({"package.json": '{"dependencies": {"lane": "1.0.0"}}', "app.js": 'const go = require("lane/fast");'})
    assert [one.api for one in Changes(app.root, Settings()).of("lane").findings] == ["lane/fast"]
