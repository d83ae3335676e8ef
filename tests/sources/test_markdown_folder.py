"""Plain folders, and files as people save them."""

import pytest
from source_kit import anchors, passages, read, write

from redisnav import ids
from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.records import Access


@pytest.mark.parametrize(
    "content",
    [
        "---\ntitle: Setup\n---\nText",
        "---\nTitle: Setup\n---\nText",
        "---\nLINKTITLE: Setup\n---\nText",
        "\ufeff---\r\ntitle: Setup\r\n---\r\nText\r\n",
        '+++\nTITLE = "Setup"\n+++\nText',
        '\ufeff+++\r\ntitle = "Setup"\r\n+++\r\nText',
        "\ufeff# Setup\r\n\r\nText",
        "Setup\n=====\n\nText",
    ],
)
def test_a_title_and_text_are_read_however_the_file_was_saved(tmp_path, content):
    page = read(write(tmp_path, {"page.md": content})).pages["page"]
    assert (page.title, passages(page)) == ("Setup", ["Text"])


def test_names_with_spaces_capitals_and_cyrillic_give_ids_and_urls(tmp_path):
    write(tmp_path, {"Быстрый старт.MD": "Текст", "My Guide/index.markdown": "Text", "a#b.txt": "Text"})
    assert read(tmp_path, base_url="https://example.com/").urls == {
        "быстрый старт": "https://example.com/%D0%91%D1%8B%D1%81%D1%82%D1%80%D1%8B%D0%B9%20%D1%81%D1%82%D0%B0%D1%80%D1%82",
        "my guide": "https://example.com/My%20Guide",
        "a%23b": "https://example.com/a%23b",
    }


def test_setext_and_repeated_headings_get_distinct_anchors(tmp_path):
    page = read(write(tmp_path, {"a.md": "Use\n---\n\nx\n\n## Use\n\ny\n\n## Шаг 1"})).pages["a"]
    assert anchors(page) == ["use", "use-1", "шаг-1"]


def test_a_page_with_no_heading_is_titled_by_its_name(tmp_path):
    assert read(write(tmp_path, {"quick-start.md": "Text"})).pages["quick-start"].title == "quick start"


def test_a_page_may_open_with_a_horizontal_rule(tmp_path):
    assert "Plain words" in read(write(tmp_path, {"a.md": "---\nPlain words\n\n---\nMore"})).pages["a"].markdown


def test_an_unclosed_fence_is_closed(tmp_path):
    assert passages(read(write(tmp_path, {"a.md": "```sh\n# no heading"})).pages["a"]) == ["```sh\n# no heading\n```"]


def test_plain_text_is_kept_as_it_is(tmp_path):
    text = "Use <b>name</b> &amp; more.\n\n[error]: timeout"
    assert passages(read(write(tmp_path, {"a.txt": text})).pages["a"]) == [text]


def test_html_and_link_definitions_become_inline_markdown(tmp_path):
    body = "<b>Go</b> to [the guide][g]. [![CI](ci.svg)][g]<!-- note -->\n\n[g]: guide.md\n\nSee [this]:\n\n`code`"
    page = read(write(tmp_path, {"a.md": body, "guide.md": "Text"})).pages["a"]
    assert page.markdown == "**Go** to [the guide](guide.md). [![CI](ci.svg)](guide.md)\n\nSee [this]:\n\n`code`"
    assert page.links == {"guide.md": "guide"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Привет".encode("cp1251"), "not UTF-8"),
        ("設定、これは説明です。".encode("shift_jis"), "not UTF-8"),
        ("Hello".encode("utf-16-le"), "not UTF-8"),
        ("---\ntitle: [open\n---\nText", "broken front matter: not valid YAML"),
        ("+++\ntitle = \n+++\nText", "broken front matter: not valid TOML"),
        ("---\ntitle: Open\nText", "no closing ---"),
        ("---\ncommand: {colour: red}\n---\nText", "command block is malformed"),
    ],
)
def test_a_broken_file_is_named_with_its_cause_and_the_rest_go_on(tmp_path, content, cause):
    reading = read(write(tmp_path, {"bad.md": content, "good.md": "Text"}))
    assert list(reading.pages) == ["good"]
    assert cause in str(reading.errors["bad.md"])


def test_two_files_with_one_id_are_both_listed(tmp_path):
    entries = read(write(tmp_path, {"a.md": "One", "a/index.md": "Two"})).listing.entries
    assert [(ids.page_id(entry.path), entry.origin) for entry in entries] == [("a", "a.md"), ("a", "a/index.md")]


def test_what_is_not_indexed_is_listed_with_the_reason(tmp_path):
    files = {"empty.md": "", "a.odt": "x", "plan.md": "---\ndraft: true\n---\nText", "old/a.md": "Text", "a.md": "Text"}
    reading = read(write(tmp_path, files), exclude=["old/"])
    assert reading.listing.skipped == {
        "empty.md": "empty",
        "a.odt": ".odt file",
        "plan.md": "draft",
        "old/a.md": "excluded",
    }
    assert set(read(tmp_path, drafts=True, include=["/*.md"]).pages) == {"a", "plan"}


def test_ignored_and_hidden_files_are_never_listed(tmp_path):
    files = dict.fromkeys(["build/a.md", ".cache/a.md", "docs/x.md", "docs/keep.md"], "Text")
    write(tmp_path, files | {".gitignore": "\ufeffbuild/\r\n", "docs/.gitignore": "*.md\n!keep.md"})
    assert list(read(tmp_path).pages) == ["docs/keep"]


def test_a_symbolic_link_cannot_leave_the_root(tmp_path):
    write(tmp_path, {"outside/secret.md": "Secret", "docs/a.md": "Text"})
    for name, target in {"b.md": "a.md", "c.md": "../outside/secret.md", "d": "../outside", "e.md": "e.md"}.items():
        (tmp_path / "docs" / name).symlink_to(target)
    reading = read(tmp_path / "docs")
    assert (set(reading.pages), set(reading.listing.skipped)) == ({"a", "b"}, {"c.md", "d", "e.md"})


def test_front_matter_gives_rights_commands_tags_and_aliases(tmp_path):
    front = "Access: {groups: ops, users: [007]}\ncommand: deploy\ndescription: Ships it\ntags: [ci]\naliases: [old.md]"
    page = read(write(tmp_path, {"cli/a.md": f"---\n{front}\n---\nText"})).pages["cli/a"]
    assert page.access == Access(groups=("ops",), users=("007",))
    assert [(command.name, command.summary) for command in page.commands] == [("deploy", "Ships it")]
    assert (page.tags, page.aliases) == (("ci",), ("/cli/old",))


@pytest.mark.parametrize(
    "front",
    [
        "access: ops",
        "access:",
        "access: {group: ops}",
        "access: {groups: [[ops]]}",
        "access: {groups: [ops}",
        "access: {groups: ops}\naccess: {}",
        "access: {groups: ops}\nACCESS: {}",
        "access: ops\ncommand: {colour: red}",
    ],
)
def test_malformed_rights_never_give_a_public_page(tmp_path, front):
    reading = read(write(tmp_path, {"a.md": f"---\n{front}\n---\nText"}))
    assert not reading.pages
    assert isinstance(reading.errors["a.md"], MalformedAccess)


@pytest.mark.parametrize("image", ["![CI]", "![CI][ci]", "![CI](ci.svg)"])
def test_a_linked_image_is_inlined_in_any_spelling(tmp_path, image):
    page = read(write(tmp_path, {"a.md": f"[{image}][runs]\n\n[ci]: ci.svg\n[runs]: runs.md"})).pages["a"]
    assert page.markdown == "[![CI](ci.svg)](runs.md)"


def test_a_single_file_is_a_source_of_one_page(tmp_path):
    write(tmp_path, {"mkdocs.yml": "", "a.md": "Text", "b.mdx": "<Note>Text</Note>", "c.html": "<p>Text", "d.odt": "x"})
    assert read(tmp_path / "a.md").urls == {"a": (tmp_path / "a.md").as_uri()}
    assert read(tmp_path / "b.mdx").pages["b"].markdown == "**Note:** Text"
    assert read(tmp_path / "c.html").pages["c"].markdown == "Text"
    with pytest.raises(InvalidInput, match=r"d\.odt cannot be read"):
        read(tmp_path / "d.odt")
