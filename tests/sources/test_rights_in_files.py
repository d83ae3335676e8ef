"""No slip in front matter, and no include, makes closed text public."""

import pytest
from source_kit import read, write

from redisnav.config.settings import Settings
from redisnav.errors import MalformedAccess
from redisnav.records import Access

OPS = "---\naccess: {groups: ops}\n---\n"
WAYS = {
    "Hugo": {"hugo.toml": "", "a.md": 'Open {{< embed-md "hr/part.md" >}}'},
    "MkDocs": {"mkdocs.yml": "", "a.md": 'Open\n\n--8<-- "hr/part.md"'},
    "FastAPI": {"mkdocs.yml": "", "a.md": "Open\n\n{* hr/part.md *}"},
    "MDX": {"a.mdx": "import Part from './hr/part.md'\n\nOpen <Part />"},
    "raw-loader": {"a.mdx": "import text from '!!raw-loader!./hr/part.md'\n\nOpen {text}"},
    "VitePress": {".vitepress/config.js": "", "a.md": "Open <!--@include: ./hr/part.md-->"},
    "VitePress snippet": {".vitepress/config.js": "", "a.md": "Open\n\n<<< @/hr/part.md"},
    "mdBook": {"book.toml": "", "a.md": "Open {{#include hr/part.md}}"},
    "rst": {"a.rst": "Open\n\n.. include:: hr/part.md"},
    "Sphinx": {"conf.py": "", "index.rst": "Home", "a.rst": "Open\n\n.. literalinclude:: hr/part.md"},
    "csv-table": {"a.rst": "Open\n\n.. csv-table::\n   :file: hr/part.md"},
    "MyST": {"conf.py": "", "index.rst": "Home", "a.md": "Open\n\n```{include} hr/part.md\n```"},
}


def rules(*paths):
    return Settings(rules=[{"path": path, "groups": ["ops"]} for path in paths])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("closing", "settings"),
    [
        ({"hr/part.md": f"{OPS}Secret"}, rules()),
        ({"hr/part.md": "---\naccess: {groups: [ops}\n---\nSecret"}, rules()),
        ({"hr/_index.md": "---\ncascade: {access: {groups: ops}}\n---"}, rules()),
        ({}, rules("hr/**")),
    ],
    ids=["front matter", "broken front matter", "cascade", "rule"],
)
def test_a_file_that_is_closed_leaves_the_page_that_includes_it(tmp_path, way, closing, settings):
    before = read(write(tmp_path, WAYS[way] | {"hr/part.md": "Secret"}))
    page = before.pages["a"]
    assert "Secret" in page.markdown and list(page.includes) == ["hr/part.md"]
    [file] = set(page.file_paths) & set(WAYS[way])
    after = read(write(tmp_path, closing), settings)
    assert (after.pages["a"].markdown.strip(), after.pages["a"].includes) == ("Open", {})
    assert after.stamps["a"] != before.stamps["a"]
    assert f"include left out of {file}, since it is more restricted: hr/part.md" in after.listing.notes


@pytest.mark.parametrize(
    ("page", "part", "is_shown"),
    [
        ("{groups: ops}", "{groups: [ops, dev]}", True),
        ("{groups: [ops, dev]}", "{groups: ops}", False),
        ("{users: ops}", "{groups: ops}", False),
        ("{groups: ops}", "{categories: pay}", False),
        ("{categories: [pay, law]}", "{categories: pay}", True),
        ("{groups: ops}", "{groups: ops, labels: no-ai}", False),
        ("{labels: no-ai}", "{groups: ops}", True),
    ],
)
def test_a_page_may_include_what_all_its_readers_may_read(tmp_path, page, part, is_shown):
    files = {"a.md": f'---\naccess: {page}\n---\n--8<-- "b.md"', "b.md": f"---\naccess: {part}\n---\nSecret"}
    assert ("Secret" in read(write(tmp_path, files | {"mkdocs.yml": ""})).pages["a"].markdown) == is_shown


@pytest.mark.parametrize("rule", ["/hr/pay", "docs/hr/*.md", "pay.md"])
@pytest.mark.parametrize("written", ["docs/hr/pay.md", "docs/x/../hr/pay.md", "link.md", "relay.txt"])
def test_a_rule_finds_an_included_file_by_any_of_its_names(tmp_path, rule, written):
    files = {"mkdocs.yml": "", "docs/a.md": f'Open\n\n--8<-- "{written}"', "docs/hr/pay.md": "Secret"}
    write(tmp_path, files | {"relay.txt": '--8<-- "docs/hr/pay.md"'})
    (tmp_path / "link.md").symlink_to("docs/hr/pay.md")
    assert "Secret" in read(tmp_path, rules(rule, "/a")).pages["a"].markdown
    assert read(tmp_path, rules(rule)).pages["a"].markdown == "Open"


def test_a_page_that_fails_after_losing_an_include_is_withdrawn(tmp_path):
    files = {"mkdocs.yml": "", "a.md": '--8<-- "b.md"\n--8<-- "a.md"', "b.md": f"{OPS}Secret"}
    assert isinstance(read(write(tmp_path, files)).errors["a.md"], MalformedAccess)


def test_a_closed_page_s_title_does_not_show_in_references_to_it(tmp_path):
    files = {"conf.py": "", "index.rst": ":doc:`plan` :ref:`x`\n\n.. toctree::\n\n   plan"}
    plan = ".. _x:\n\nMerger\n======"
    assert list(read(write(tmp_path, files | {"plan.rst": plan})).pages["index"].includes) == ["plan.rst"]
    reading = read(write(tmp_path, {"plan.rst": f":access: {{groups: ops}}\n\n{plan}"}))
    assert "merger" not in reading.pages["index"].markdown.lower()
    assert reading.pages["plan"].access == Access(groups=("ops",))


@pytest.mark.parametrize(
    "front",
    [
        *(f"access: {{labels: [{label}]}}" for label in ("no_ai", "noai", "No AI", "no-al", "no–ai", "not-ai")),
        "labels: [no-ai]",
        "access: {groups: []}",
        "access: {users: [], groups: []}",
        "access.groups: [ops]",
        "params: {acess: {groups: ops}}",
        "params: {access: ops}",
        "access: {}\nparams: {access: {groups: ops}}",
    ],
)
def test_a_slip_that_would_leave_a_page_open_withdraws_it(tmp_path, front):
    assert isinstance(read(write(tmp_path, {"a.md": f"---\n{front}\n---\nText"})).errors["a.md"], MalformedAccess)


@pytest.mark.parametrize(
    "files",
    [
        {"content/hr/pay/a.md": "---\nparams:\n  access: {groups: ops}\n---\nText"},
        {"content/hr/pay/a.md": '+++\n[params.access]\ngroups = ["ops"]\n+++\nText'},
        {"content/hr/_index.md": "---\ncascade:\n  access: {groups: ops}\n---"},
        {"content/hr/_index.md": "---\ncascade:\n- params:\n    access: {groups: ops}\n---"},
        {"hugo.toml": '[cascade.params.access]\ngroups = ["ops"]'},
    ],
)
def test_hugo_s_params_and_cascade_give_rights(tmp_path, files):
    before = read(write(tmp_path, {"hugo.toml": "", "content/hr/pay/a.md": "Text"}))
    after = read(write(tmp_path, files))
    assert after.pages["hr/pay/a"].access == Access(groups=("ops",))
    assert after.stamps["hr/pay/a"] != before.stamps["hr/pay/a"]


@pytest.mark.parametrize("cascade", ["{target: {kind: page}, access: {groups: ops}}", "{access: {groups: [ops}}"])
def test_a_cascade_that_cannot_be_read_withdraws_the_pages_below_it(tmp_path, cascade):
    reading = read(
        write(tmp_path, {"hr/_index.md": f"---\ncascade: {cascade}\n---", "hr/a.md": "Text", "b.md": "Text"})
    )
    assert isinstance(reading.errors["hr/a.md"], MalformedAccess) and list(reading.pages) == ["b"]


def test_a_page_that_a_slug_has_moved_still_names_its_file(tmp_path):
    reading = read(write(tmp_path, {"hugo.toml": "", "content/hr/a.md": "---\nurl: /open\n---\nText"}))
    assert {"content/hr/a.md", "hr/a"} <= set(reading.pages["open"].file_paths)
