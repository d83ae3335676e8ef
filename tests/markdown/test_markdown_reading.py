import pytest

from redisnav.text.markdown.blocks import blocks
from redisnav.text.markdown.code import code_span, fence, outside_code
from redisnav.text.markdown.inline import links, plain_text
from redisnav.text.markdown.sections import sections


@pytest.mark.parametrize(
    ("heading", "github", "python_markdown"),
    [
        ("Use `max_len` & [more](a.md)!", "use-max_len--more", "use-max_len-more"),
        ("Café", "café", "cafe"),
        ("Шаг", "шаг", "_1"),
        ("Title {#Own.id}", "Own.id", "Own.id"),
    ],
)
def test_a_heading_gets_its_site_s_anchor(heading, github, python_markdown):
    assert sections(f"## {heading}")[1].anchor == github
    assert sections(f"## {heading}", "python-markdown")[1].anchor == python_markdown


def test_anchors_never_collide():
    assert [section.anchor for section in sections("# A\n# A\n# A-1\n# A")] == ["", "a", "a-1", "a-1-1", "a-2"]


def test_a_section_knows_the_headings_above_it_and_code_holds_none():
    found = sections("Lead\n# A\n### B\n```\n# code\n```\n## C")
    assert [section.trail for section in found] == [(), ("A",), ("A", "B"), ("A", "C")]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_line_ending_gives_the_same_blocks(newline):
    text = newline.join(["```", "a", "```", "[error]: timeout"])
    assert [block.text for block in blocks(text)] == ["```\na\n```", "[error]: timeout"]


def test_links_in_code_and_images_are_no_links():
    text = '[**A**](a_(1).md "Title") ![B](b.png) `[C](c.md)` [[D](<d e.md>)\n```\n[E](e.md)\n```'
    assert links(text) == [("A", "a_(1).md"), ("D", "d e.md")]


def test_plain_text_has_no_targets_or_decoration():
    assert plain_text("**Use** [`max_len`](a.md)\n```sh\nls\n```\n| a |\n|---|") == "Use max_len ls a"


def test_a_rewrite_sees_no_markup_in_code():
    code = "`<a>`\n````\n```\n<a>\n````\n```\n    ```\n    <a>\n    ```\n```\n"
    assert outside_code(f"{code}<a>", lambda text: text.replace("<a>", "")) == code


def test_code_with_backticks_is_wrapped_in_more_of_them():
    assert (fence("```"), code_span("a`b")) == ("````\n```\n````", "`` a`b ``")
