"""What every converter owes its reader. Each is given the same page, in its own format."""

import html
import re
import tarfile
import textwrap
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from file_kit import cell, docx, lines, notebook, paragraph, pdf, table, text
from markdown_it import MarkdownIt
from source_kit import anchors, read, write

from redisnav.formats.by_suffix import FORMATS
from redisnav.records import Page
from redisnav.sources.confluence.links import Located, SpaceMap
from redisnav.sources.confluence.storage import storage_to_markdown
from redisnav.text.markdown.code import mask_code
from redisnav.text.markdown.inline import links
from redisnav.text.markdown.sections import sections

SHARED = Path(__file__).parents[2].parent / "shared"
RENDERER = MarkdownIt("commonmark", {"html": False}).enable("table")
MARKUP = re.compile(r"</[a-z]+>|<\w+ [\w-]+=|^\s*(?:\.\. \w|:::|!!!|<<<)|:\w+:\ufdda|\{\{[<#]|@reference", re.MULTILINE)

SENTENCE = "Parcels under max_weight leave the café at six, if 2 < 3."
CODE = "if ready:\n    send(box)"
ROWS = [["Plan", "Region", "Queues"], ["Starter", "north", "5"], ["Team", "south", "50"]]
ITEMS = ["Weigh it", "Seal it"]
WORDS = re.findall(r"\w+", f"Shipping {SENTENCE} Steps {ITEMS} {CODE} Limits {ROWS}")

MARKDOWN_TABLE = "\n".join(f"| {' | '.join(row)} |" for row in [ROWS[0], ["---"] * 3, *ROWS[1:]])
HTML_TABLE = f"<table>{''.join('<tr>' + ''.join(f'<td>{text}</td>' for text in row) + '</tr>' for row in ROWS)}</table>"
OPENING = f"# Shipping\n\n{SENTENCE}\n\n## Steps\n\n- Weigh it\n- Seal it\n\n"
MARKDOWN = f"{OPENING}```\n{CODE}\n```\n\n## Limits\n\n{MARKDOWN_TABLE}\n"
HTML = (
    f"<h1>Shipping</h1><p>{html.escape(SENTENCE)}</p><h2>Steps</h2><ul><li>Weigh it</li><li>Seal it</li></ul>"
    f"<pre>{CODE}</pre><h2>Limits</h2>{HTML_TABLE}"
)
LIST_TABLE = "".join(f"   * - {a}\n     - {b}\n     - {c}\n" for a, b, c in ROWS)
RST = (
    f"Shipping\n========\n\n{SENTENCE}\n\nSteps\n-----\n\n- Weigh it\n- Seal it\n\n"
    f".. code-block::\n\n{textwrap.indent(CODE, '   ')}\n\nLimits\n------\n\n.. list-table::\n\n{LIST_TABLE}"
)
MYST = f"{OPENING}```{{code-block}}\n{CODE}\n```\n\n## Limits\n\n```{{list-table}}\n{textwrap.dedent(LIST_TABLE)}```"
PDF = (
    text("Shipping", 72, 90, 20)
    + lines(SENTENCE)
    + text("Steps", 72, 150, 14)
    + lines("• Weigh it\n• Seal it", y=170)
    + text("if ready:", 72, 210, font="code")
    + text("send(box)", 96, 222, font="code")
    + text("Limits", 72, 260, 14)
    + "".join(text(word, 72 + 120 * x, 280 + 14 * y) for y, row in enumerate(ROWS) for x, word in enumerate(row))
)
DOCX = [
    *(paragraph("Shipping", "Heading 1"), paragraph(SENTENCE), paragraph("Steps", "Heading 2")),
    *(paragraph(item, "List Bullet") for item in ITEMS),
    *(paragraph(line, "Code") for line in CODE.split("\n")),
    *(paragraph("Limits", "Heading 2"), table(ROWS)),
]
CELLS = [cell("markdown", OPENING), cell("code", CODE), cell("markdown", f"## Limits\n\n{MARKDOWN_TABLE}")]
SOURCES = {
    "markdown": {"a.md": MARKDOWN},
    "text": {"a.txt": MARKDOWN},
    "raw HTML": {"a.md": HTML},
    "mdx": {"a.mdx": f"{OPENING}<CodeBlock>{{`{CODE}`}}</CodeBlock>\n\n## Limits\n\n{HTML_TABLE}"},
    "html_page": {"a.html": HTML},
    "rst": {"a.rst": RST},
    "MyST": {"conf.py": "", "index.md": MYST},
    "Hugo": {"hugo.toml": "", "a.md": MARKDOWN},
    "MkDocs": {"mkdocs.yml": "", "a.md": MARKDOWN},
    "VitePress": {".vitepress/config.ts": "", "a.md": MARKDOWN},
    "mdBook": {"book.toml": "", "src/a.md": MARKDOWN},
    "notebook": {"a.ipynb": notebook(*CELLS)},
    "pdf": {"a.pdf": pdf([PDF])},
    "word": {"a.docx": docx("".join(DOCX))},
}


@pytest.fixture(scope="module", params=[*SOURCES, "Confluence"])
def page(request, tmp_path_factory):
    if request.param == "Confluence":
        located = Located("1", "Shipping", "https://wiki.example.com/1")
        markdown = storage_to_markdown(HTML, located, SpaceMap("https://wiki.example.com", "A"))
        return Page(path="1", title=located.title, markdown=markdown)
    [page] = read(write(tmp_path_factory.mktemp("contract"), SOURCES[request.param])).pages.values()
    return page


def rendered(page):
    return BeautifulSoup(RENDERER.render(re.sub(r" \{#\S+\}", "", page.markdown)), "html.parser")


def test_every_format_is_under_this_contract():
    assert {kind.name for kind in FORMATS.values()} <= set(SOURCES)


def test_each_visible_word_survives_in_order(page):
    assert re.findall(r"\w+", rendered(page).get_text()) == WORDS
    assert SENTENCE in rendered(page).get_text()
    assert page.title == "Shipping"


def test_code_keeps_its_lines(page):
    assert rendered(page).pre.get_text().rstrip() == CODE


def test_lists_keep_their_items_and_tables_their_columns(page):
    assert [item.get_text(strip=True) for item in rendered(page)("li")] == ITEMS
    assert [[cell.get_text() for cell in row(["th", "td"])] for row in rendered(page)("tr")][-3:] == ROWS


def test_each_heading_has_an_anchor_of_its_own(page):
    found = sections(page.markdown, page.anchor_style)[1:]
    assert [section.trail for section in found] == [("Shipping",), ("Shipping", "Steps"), ("Shipping", "Limits")]
    assert len(set(filter(None, anchors(page)))) == 3


def test_no_markup_is_left(page):
    assert not MARKUP.findall(mask_code(page.markdown))


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    if not (archive := SHARED / "corpora" / "libraries.tar.xz").is_file():
        pytest.skip("the corpora in ../shared are absent")
    with tarfile.open(archive) as packed:
        packed.extractall(folder := tmp_path_factory.mktemp("corpora"), filter="data")
    return folder / "libraries"


@pytest.mark.parametrize(("name", "count"), [("flask", 76), ("vue", 94)])
def test_a_real_site_leaves_no_markup_and_its_links_reach_their_sections(libraries, name, count):
    reading = read(libraries / name)
    assert (len(reading.pages), reading.errors) == (count, {})
    known = {page.path: set(anchors(page)) for page in reading.pages.values()}
    for page in reading.pages.values():
        assert not MARKUP.findall(mask_code(page.markdown)), page.path
        if name == "flask":  # Vue's pages link to a tutorial and to examples that the corpus lacks
            for link in (link for link in links(page.markdown) if link.target in page.links):
                assert link.target.partition("#")[2] in {"", *known[page.links[link.target]]}, (page.path, link)
