"""A package's source code: which files count, how they are cut, and reading them back."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from package_kit import GUIDES

from redisnav import Caller, NotFound, SourceSpec
from redisnav.ecosystems.code import passages
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.npm.grammar import GRAMMARS
from redisnav.ecosystems.python.code import PYTHON
from redisnav.ingest.ingester import SyncOptions
from support import stored_state, write_files

BOARD = '''"""Boards."""

MAX_WAX_LAYERS = 7


class Board:
    """What a surfer stands on. It floats, it turns, and now and then it breaks in two at a bad moment."""

    fins = 3

    # The tail takes more.
    @staticmethod
    def wax(layers):
        """Waxes the deck."""
        if layers > MAX_WAX_LAYERS:

            raise ValueError(f"A deck takes no more than {MAX_WAX_LAYERS} layers, not {layers}")

    def _dry(self):
        return self.sunExposure


class Longboard(Board):
    pass
'''
LONG = "def paddle(arms):\n" + "".join(
    f"    arms.stroke({number}, 'with the left and the right')\n" for number in range(90)
)
TIDE = {
    "tide/__init__.py": "from tide._board import Board, Longboard\n__all__ = ['Board', 'Longboard']",
    "tide/_board.py": BOARD,
    "tide/_paddle.py": LONG,
    "tide/_rack.py": "def _dry():\n    pass",
}


def names(code, grammar):
    return [passage.name for passage in passages(code, grammar)]


def kept(tmp_path, ecosystem, files):
    write_files(tmp_path / ("code" if ecosystem == "pypi" else "archive"), files)
    return sorted(file.name for file in ECOSYSTEMS[ecosystem].code_files("tide", tmp_path).files)


def script(name, lines=25):
    return "".join(
        f"export function {name}{number}(height) {{ return height * {number} }}\n" for number in range(lines)
    )


def test_a_passage_is_a_function_with_what_stands_above_it():
    found = passages(BOARD, PYTHON)
    assert [(one.name, one.line) for one in found] == [
        ("", 1), ("Board", 6), ("Board.wax", 11), ("Board._dry", 19), ("Longboard", 23),
    ]  # fmt: skip
    assert (found[0].symbols, found[1].symbols) == (("MAX_WAX_LAYERS",), ("Board", "Board.fins"))


def test_a_long_function_is_cut_between_statements():
    parts = passages(LONG, PYTHON)
    assert len(parts) > 2
    assert all(one.name == "paddle" and len(one.text) < 2000 and one.text.endswith("')") for one in parts)


def test_syntax_that_is_newer_than_this_python_is_cut_all_the_same():
    code = (
        "type Pair[T] = tuple[T, T]\ndef first[T](pair: Pair[T]):\n    return t'{pair}'\nclass Box[T = int]:\n    pass"
    )
    assert [one.symbols for one in passages(code, PYTHON)] == [("Pair",), ("first",), ("Box",)]


def test_javascript_names_its_functions_in_many_ways():
    code = """const fs = require("fs");
/** Rides. */
export async function ride() {}
export const fall = () => {};
exports.swim = function () {};
Board.prototype.wax = function () {};
module.exports = function surf() {};"""
    assert names(code, GRAMMARS[".js"]) == ["", "ride", "fall", "swim", "Board.wax", "surf"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*BOARD.split("\n"), LONG, "", "}", "(((", "'''", "é = 1; ü = 2", "class A { b() {} }"]))
)
def test_whatever_the_code_each_line_is_in_one_passage_at_its_number(parts):
    lines = "\n".join(parts).split("\n")
    for grammar in (PYTHON, GRAMMARS[".js"]):
        found = [
            (one.line + offset, line)
            for one in passages("\n".join(lines), grammar)
            for offset, line in enumerate(one.text.split("\n"))
            if line.strip()
        ]
        assert found == [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]


def test_python_tests_vendored_copies_and_twin_stubs_stay_out(tmp_path):
    wanted = ["tide/_speedups.pyi", "tide/core.py", "tide/test/client.py", "tide/testing.py"]
    others = ["tide/core.pyi", "tide/tests/util.py", "tide/test_core.py", "tide/_vendor/six.py", "docs/conf.py"]
    others += ["tide/fin/test/test_fin.py", "tide/fin/test/support.py"]
    assert kept(tmp_path, "pypi", dict.fromkeys(wanted + others, "x = 1")) == wanted


def test_of_several_builds_only_the_one_that_runs_is_kept(tmp_path):
    ride, fall = script("ride"), script("fall")
    files = {
        "dist/esm/ride.js": ride,
        "dist/esm/ride.d.ts": "export declare function ride(): void",
        "dist/cjs/ride.js": ride.replace("export ", ""),
        "dist/esm/fall.js": fall,
        "dist/esm/fall.cjs": fall.replace("export ", ""),
        "src/ride.ts": ride.replace("height)", "height: number)"),
        "dist/tide.umd.js": ride + fall,
        "dist/tide.min.js": script("x", 50).replace("\n", ""),
        "dist/esm/locales/en.js": "export default 'Too high'",
        "dist/esm/locales/de.js": "export default 'Zu hoch'",
        "test/ride.js": "ride()",
    }
    assert kept(tmp_path, "npm", files) == [f"tide/dist/esm/{name}.js" for name in ("fall", "locales/en", "ride")]


def test_two_dialects_that_are_much_alike_are_both_kept_but_no_bundle_of_them(tmp_path):
    files = {f"{name}.js": script(name) for name in ("fall", "ride", "swim", "turn")}
    dialects = {"pg/dialect.js": script("query"), "mysql/dialect.js": script("query", 26)}
    found = kept(tmp_path, "npm", files | dialects | {"whole.js": "".join(files.values())})
    assert found == sorted(f"tide/{name}" for name in files | dialects)


def test_a_very_large_package_keeps_the_files_nearest_its_top(tmp_path, monkeypatch):
    monkeypatch.setattr("redisnav.ecosystems.code.MAX_PACKAGE_BYTES", 12)
    write_files(tmp_path / "code", dict.fromkeys(["tide/a/deep.py", "tide/b.py", "tide/c.py"], "x = 1"))
    code = ECOSYSTEMS["pypi"].code_files("tide", tmp_path)
    code.limit_size()
    assert ([file.name for file in code.files], list(code.skipped)) == (["tide/b.py", "tide/c.py"], ["tide/a/deep.py"])


def test_the_typescript_is_kept_when_the_build_is_minified(tmp_path):
    files = {"dist/index.js": script("x", 50).replace("\n", ""), "src/index.ts": script("ride")}
    assert kept(tmp_path, "npm", files) == ["tide/src/index.ts"]


def test_a_file_that_only_points_to_its_namesake_does_not_hide_it(tmp_path):
    files = {"index.js": "module.exports = require('./lib')", "lib/index.js": script("ride", 60)}
    assert "tide/lib/index.js" in kept(tmp_path, "npm", files)


@pytest.fixture
def tide(index, docs):
    index.add_python("tide", "1.0", TIDE, {})
    assert docs.ingest("pypi:tide@1.0", name="tide@1.0").ok
    return docs


def test_an_object_is_read_by_any_of_its_names(tide):
    wax = "\n".join(BOARD.split("\n")[10:17])
    for name in ("tide.Board.wax", "Board.wax", "wax", "tide._board.Board.wax", "tide/_board.py:15"):
        reply = tide.read(name, code=True)
        assert (reply.file, reply.line, reply.text) == ("tide/_board.py", 11, f"```python\n{wax}\n```")
    assert tide.read("Board", code=True).text.split("\n")[1:-1] == BOARD.split("\n")[5:20]
    assert tide.read("tide.Longboard.wax", code=True).line == 11
    assert "MAX_WAX_LAYERS = 7" in tide.read("MAX_WAX_LAYERS", code=True).text
    assert tide.read("tide._board", code=True).text == f"```python\n{BOARD}```"
    with pytest.raises(NotFound, match=r"Several objects .*_board\.py#Board\._dry, .*_rack\.py#_dry"):
        tide.read("_dry", code=True)
    for name in ("other.wax", "tide.Rack._dry"):
        with pytest.raises(NotFound, match="No source code defines"):
            tide.read(name, code=True)


def test_what_typescript_declares_is_read_from_its_javascript_and_a_type_from_the_reference(index, docs):
    files = {
        "index.d.ts": "export declare class Board { wax(): void }\nexport interface Wave { height: number }",
        "index.js": "export class Board {\n  wax() {\n" + "    this.layers += 1;\n" * 20 + "  }\n}",
    }
    index.add_npm("swell", "1.0.0", files)
    docs.ingest("npm:swell@1.0.0", name="swell@1.0.0", embed=False)
    method, declared = docs.read("Board.wax", code=True), docs.read("Wave", code=True)
    assert (method.file, method.line, method.notices) == ("swell/index.js", 2, {})
    assert ("interface Wave" in declared.text, declared.file, list(declared.notices)) == (True, "", ["no_code"])


def test_long_code_comes_in_parts_that_each_know_their_line(tide):
    lines, cursor = [], None
    while cursor or not lines:
        reply = tide.read("paddle", code=True, cursor=cursor, max_tokens=400)
        assert reply.line == len(lines) + 1
        lines, cursor = lines + reply.text.split("\n")[1:-1], reply.next_cursor
    assert lines == LONG.splitlines()


def test_code_is_found_by_its_messages_and_the_parts_of_its_names_and_has_no_vectors(tide):
    for query, section in {"deck takes no more than layers": "Board.wax", "sun exposure": "Board._dry"}.items():
        found = tide.search_chunks(query, tag="code").results
        assert found[0].id == f"tide@1.0:code/tide/_board.py#{section}~0"
    assert tide.check().ok
    assert tide.status().pages_awaiting_vectors == 0


def test_a_package_of_keywords_only_has_commands_but_no_reference_and_no_vectors_until_it_is_wanted(index, docs):
    index.add_python("tide", "1.0", TIDE, GUIDES)
    spec = SourceSpec(origin="pypi:tide@1.0", name="tide@1.0", keywords_only=True)
    report = docs.core.ingester.sync(spec, SyncOptions())
    assert (report.embedded_chunks, docs.status().pages_awaiting_vectors, docs.check().ok) == (0, 0, True)
    assert "tide@1.0:waves" in report.added
    assert not [page for page in report.added if "api-reference" in page]
    (command,) = docs.get_command("tide.Board.wax").results
    assert (command.syntax.endswith("wax(layers)"), command.summary) == (True, "Waxes the deck.")
    assert docs.read("tide.Longboard.wax", code=True).line == docs.read("tide.Board.wax").line == 11
    assert docs.core.ingester.sync(spec.model_copy(update={"keywords_only": False}), SyncOptions()).embedded_chunks
    assert [one.page_id for one in docs.get_command("tide.Board.wax").results] == ["tide@1.0:api-reference/tide.board"]


def records_of(client, docs, field):
    state = stored_state(client, docs.settings.namespace)
    return {key: one.get(field) for key, one in state.items() if key.startswith(("page:", "chunk:", "command:"))}


def test_of_a_reference_only_what_is_said_in_words_is_embedded(tide, client):
    embedded = [key for key, digest in records_of(client, tide, b"embedded").items() if digest]
    assert "chunk:{tide@1.0:api-reference/tide.board}#~0" in embedded
    assert not [key for key in embedded if key.startswith("command:") or "#signatures" in key or ":code/" in key]


def test_code_keeps_its_words_and_gets_no_vectors_through_a_reindex_and_an_export(tide, open_docs, client, tmp_path):
    before = [records_of(client, tide, field) for field in (b"text_words", b"embedded")]
    for language in ("french", "english"):
        open_docs(language=language).reindex()
    tide.export_to(tmp_path / "export.gz")
    copy = open_docs(namespace=f"{tide.settings.namespace}-copy")
    copy.import_from(tmp_path / "export.gz")
    assert [records_of(client, copy, field) for field in (b"text_words", b"embedded")] == before
    assert copy.status().pages_awaiting_vectors == 0


def test_records_of_format_2_get_the_kinds_that_a_sync_would_give(index, docs, open_docs, client):
    index.add_python("tide", "1.0", TIDE, GUIDES | {"CHANGELOG.md": "# 1.0\n\n- Fins.\n\n# 0.9\n\n- Wax."})
    docs.ingest("pypi:tide@1.0", name="tide@1.0", exclude=["code/"], embed=False)
    kinds, namespace = records_of(client, docs, b"kind"), docs.settings.namespace
    assert set(kinds.values()) == {None, b"reference", b"changelog"}
    for key in kinds:
        client.hdel(f"{namespace}:{key}", "kind")
    client.hset(f"{namespace}:meta", "format", 2)
    open_docs().status()
    assert records_of(client, docs, b"kind") == kinds


def test_code_that_a_rule_closes_is_neither_read_nor_named(tide, open_docs):
    closed = open_docs(rules=[{"path": "code/tide/_board.py", "groups": ["shapers"]}])
    closed.sync()
    for name in ("tide/_board.py", "tide/_board.py:15", "tide._board.Board._dry"):
        assert closed.read(name, code=True, caller=Caller(groups=["shapers"])).file == "tide/_board.py"
        with pytest.raises(NotFound, match="No source code defines"):
            closed.read(name, code=True, caller=Caller())
    assert closed.read("_dry", code=True, caller=Caller()).file == "tide/_rack.py"
    assert "raise" not in closed.read("Board.wax", code=True, caller=Caller()).text
