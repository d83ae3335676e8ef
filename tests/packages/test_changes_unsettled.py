"""Uses that a type checker's own word does not settle."""

from upgrade_kit import expected, reported

from redisnav import Settings
from redisnav.upgrades.changes import Changes

TABLE = """
class Table:
    def __getattr__(self, name) -> "Table": ...
    def __call__(self, *arguments): ...
    def add(self, row): ...
"""


def test_a_removed_member_is_found_though_its_class_answers_to_any_name(project, index):
    gone = "".join(f"    def {name}(self): ...\n" for name in ("insert", "count", "purge"))
    notes = "# Changes\n\n## 2.0\n\n- Removed `Table.insert()`.\n- `Table.purge()` will be removed in 3.0."
    index.add_python("shelf", "1.0", {"shelf.py": TABLE + gone})
    index.add_python("shelf", "2.0", {"shelf.py": TABLE}, {"CHANGELOG.md": notes})
    code = """
import shelf
orders = shelf.Table().orders
orders.insert()  # breaks
method = orders.insert  # breaks
orders.count()  # unchecked
orders.purge()  # unchecked
orders.add(1)
[1].insert(0, 2)
"""
    files = {"requirements.txt": "shelf==1.0", "app.py": code}
    reply = Changes(project(files).root, Settings()).of("shelf")
    assert reported(reply) == expected(files)
    assert {(one.api, one.notes[0].text) for one in reply.findings} == {
        ("shelf.Table.insert", "Removed `Table.insert()`.")
    }


def test_a_lost_option_is_told_on_its_own_line_and_kept_members_of_a_union_are_not_removed(project, index):
    route = "export function route(props: Props): void;\n"
    old = "export interface Props { path?: string; exact?: boolean }"
    new = "interface A { path?: string }\ninterface B { path?: string; index: true }\nexport type Props = A | B;"
    index.add_npm("lane", "1.0.0", {"index.d.ts": route + old})
    index.add_npm("lane", "2.0.0", {"index.d.ts": route + new})
    code = 'import { route } from "lane";\nroute({\n  path: "/",\n  exact: true,  // breaks\n});'
    files = {"package.json": '{"dependencies": {"lane": "1.0.0"}}', "app.ts": code}
    reply = Changes(project(files).root, Settings()).of("lane")
    assert reported(reply) == expected(files)
    assert (reply.summary.removed, reply.other_changes) == (0, [])
