"""PDF, Word and notebooks."""

import pytest
from file_kit import cell, docx, lines, notebook, paragraph, pdf, text
from source_kit import read, write

from redisnav.errors import MalformedAccess
from redisnav.text.markdown.sections import sections

LEFT = (
    "The left column opens the story and\nkeeps going down the page with a hy-\nphenated word until it has to stop, so"
)
RIGHT = "that the right column takes it over\nand carries it along for some more\nlines until the story is finished."
LOCKED = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<00><00>]"


def convert(root, name, content):
    [page] = read(write(root, {name: content})).pages.values()
    return page


def test_columns_are_read_one_after_the_other_however_they_were_drawn(tmp_path):
    rows = enumerate(zip(LEFT.split("\n"), RIGHT.split("\n"), strict=True))
    drawn = "".join(text(left, 72, 120 + 12 * n) + text(right, 320, 120 + 12 * n) for n, (left, right) in rows)
    page = convert(tmp_path, "a.pdf", pdf([text("A title that runs across both columns", 120, 90, 20) + drawn]))
    story = " ".join(f"{LEFT}\n{RIGHT}".replace("-\n", "").split())
    assert page.markdown == f"# A title that runs across both columns {{#page=1}}\n\n{story}"


def test_running_headers_go_and_each_passage_is_under_its_page_s_anchor(tmp_path):
    bodies = [
        text("Setup", 72, 100, 16) + lines("Unpack it."),
        lines("Then plug it in."),
        lines("Care", y=100) + lines("Oil it.", y=130),
    ]
    pages = [text("Kite manual", 72, 40) + body + text(f"Page {n} of 3", 280, 760) for n, body in enumerate(bodies, 1)]
    found = sections(convert(tmp_path, "a.pdf", pdf(pages, [("Setup", 0), ("Care", 2)])).markdown)[1:]
    assert [(section.anchor, section.trail, [block.text for block in section.blocks]) for section in found] == [
        ("page=1", ("Setup",), ["Unpack it."]),
        ("page=2", ("Setup", "Page 2"), ["Then plug it in."]),
        ("page=3", ("Care",), ["Oil it."]),
    ]


def test_a_raised_number_keeps_its_value(tmp_path):
    drawn = text("It holds at most 2", 72, 120) + text("32", 148.5, 116, 7) + text("jobs in all.", 160, 120)
    assert convert(tmp_path, "a.pdf", pdf([drawn])).markdown == "It holds at most 2^32 jobs in all."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf(["BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"]), "a scan, with no text"),
        ("a.pdf", pdf([lines("Text")], trailer=LOCKED), "encrypted"),
        ("a.pdf", pdf([lines("Text")])[:200], "damaged"),
        ("a.pdf", pdf([""] * 2001), "limit of 2,000 pages"),
        ("a.docx", b"PK\x03\x04", "damaged"),
        ("a.docx", docx("<w:p>"), "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "encrypted"),
        ("a.docx", docx(" " * 21_000_000), "unpacks to over the limit"),
        ("a.ipynb", "{", "not a notebook"),
        ("a.ipynb", '{"worksheets": []}', "not a notebook of format 4"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_file_that_cannot_be_read_is_named_and_fails_alone(tmp_path, name, content, cause):
    reading = read(write(tmp_path, {name: content, "b.md": "Text"}))
    assert cause in str(reading.errors[name]) and list(reading.pages) == ["b"]


def test_each_format_has_its_own_limit_of_size(tmp_path):
    write(tmp_path, {"a.pdf": pdf([lines("Text") + " " * 3_000_000]), "b.pdf": ""})
    with (tmp_path / "b.pdf").open("wb") as file:
        file.truncate(100_000_001)
    reading = read(tmp_path)
    assert list(reading.pages) == ["a.pdf"]
    assert reading.listing.skipped == {"b.pdf": "over the size limit of 100,000,000 bytes"}


def test_files_of_one_name_are_all_pages(tmp_path):
    files = {"guide.md": "[A](guide.pdf) [B](guide.rst) [C](notes.ipynb)", "guide.rst": "Text"}
    files |= {"guide.pdf": pdf([lines("Text")]), "guide.docx": docx(paragraph("Text")), "notes.ipynb": notebook()}
    reading = read(write(tmp_path, files), base_url="https://example.com")
    assert set(reading.pages) == {"guide", "guide.rst", "guide.pdf", "guide.docx", "notes"}
    assert list(reading.pages["guide"].links.values()) == ["guide.pdf", "guide.rst", "notes"]
    assert reading.urls["guide.pdf"] == "https://example.com/guide.pdf"


def test_a_notebook_keeps_the_start_of_its_text_outputs(tmp_path):
    outputs = [
        {"name": "stdout", "text": ["\x1b[31m1%\r", "100%\x1b[0m\n"]},
        {"name": "stderr", "text": "A warning"},
        {"data": {"image/png": "AAAA", "text/plain": ["<Figure size 640x480 with 1 Axes>"]}},
        {"ename": "KeyError", "evalue": "'a'", "traceback": ["long"]},
        {"data": {"text/plain": "row\n" * 100}},
    ]
    cells = [cell("markdown", "![Chart](attachment:a.png)\n```\nopen"), cell("code", "run()", outputs=outputs)]
    hidden = cell("code", "secret()", metadata={"tags": ["remove-cell"]})
    shown = "100%\nKeyError: 'a'\n" + "row\n" * 18
    assert convert(tmp_path, "a.ipynb", notebook(*cells, hidden)).markdown == (
        f"Chart\n```\nopen\n```\n\n```python\nrun()\n```\n\nOutput:\n\n```\n{shown}…\n```"
    )


def test_a_notebook_has_rights_in_its_metadata_or_its_first_cell(tmp_path):
    closed = notebook(cell("markdown", "Text"), access={"groups": ["ops"]})
    files = {
        "a.ipynb": closed,
        "b.ipynb": notebook(cell("raw", "---\naccess: {groups: ops}\n---")),
        "c.ipynb": closed[:-1],
    }
    reading = read(write(tmp_path, files))
    assert [page.access.groups for page in reading.pages.values()] == [("ops",), ("ops",)]
    assert isinstance(reading.errors["c.ipynb"], MalformedAccess)
