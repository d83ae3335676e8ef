import re

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from support import SAMPLE

RENDER = """async (text) => {
  const { renderMarkdown } = await import("/explorer/markdown.js");
  const { el } = await import("/explorer/dom.js");
  return renderMarkdown(text, (href, label) => el("a", { href }, label)).innerHTML;
}"""
FOLLOW = """async ([page, known, target]) => {
  const { linksOf } = await import("/explorer/links.js");
  const href = linksOf(page, known)(target, "label").getAttribute("href");
  return href?.startsWith("#") ? new URLSearchParams(href.split("?")[1]).get("q") : href;
}"""
REFERENCE = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
CASES = [
    "**bold *both* bold** and *it **both** it* and ***both*** and ~~gone~~",
    "snake_case_name, 2 * 3 * 4, __init__ and a lone * or ** or [bracket]",
    r"\*not emphasis\* &amp; &lt;b&gt; &#65;&#x42; &unknown; &constructor;",
    "``a ` b`` and `*code*` and **`key`** and ` unclosed",
    "`<a>` **[`LINK`](https://a.example/x_(y)_z 'title')** <https://b.example/>",
    "KEYS user:* and *.md, then (*aside*) and a*b*c",
    "[a [nested] label](https://a.example/?x=1&amp;y=2)",
    "one  \ntwo\\\nthree",
    "3. three\n4. four\n   - inner\n\n     ```\n     code\n\n     more\n     ```\n5. five\nlazy\n\n- other",
    "A sentence that ends in\n2020. It goes on.",
    "> quoted\n>\n> - item\n\n---\n\n    indented\n\n## Heading `code`",
    "text\n| a | b |\n|:-:|--:|\n| `x \\| y` | **z** |\n| short |",
    "````md\n```\ninner\n```\n````\n\n```\n\tcut short",
]


@pytest.fixture(scope="module")
def page(tab, sample_url):
    tab.goto(sample_url)
    return tab


def shape(html):
    """Tags, link targets and text, less the wrappers and white space in which renderers may differ."""
    soup = BeautifulSoup(html, "html.parser")
    for wrapper in soup.select("div, li > p"):
        wrapper.unwrap()
    for tag in soup.find_all(True):
        tag.name = {"s": "del", "h1": "h2"}.get(tag.name, tag.name)
        tag.attrs = {name: value for name, value in tag.attrs.items() if name in ("href", "start")}
    text = str(soup).replace(' start="1"', "")
    return re.sub(r"\s*\n\s*(?=<)|(?<=>)\n", "", text)


@pytest.mark.parametrize("text", CASES)
def test_markdown_is_read_as_markdown_it_reads_it(page, text):
    assert shape(page.evaluate(RENDER, text)) == shape(REFERENCE.render(text))


def test_so_is_every_page_of_the_sample(page):
    texts = [file.read_text().split("---\n", 2)[2] for file in SAMPLE.rglob("*.md")]
    assert texts
    assert [shape(page.evaluate(RENDER, text)) for text in texts] == [shape(REFERENCE.render(text)) for text in texts]


@pytest.mark.parametrize("unit", ["> ", "- ", "[", "*a ", "[a](", "` ``", "|-", "\u2028", "\r"])
def test_endless_nesting_loses_no_text(page, unit):
    assert "the end" in page.evaluate(RENDER, f"## {unit} the end")
    assert "the end" in page.evaluate(RENDER, unit * 3000 + " the end")


@pytest.mark.parametrize(
    ("page_id", "url", "target", "expected"),
    [
        ("guides/a", "", "../commands/B.md#options", "commands/b#options"),
        ("wiki:guides/a", "", "../index.md", "wiki:index"),
        ("guides", "https://x.example/docs/guides/", "known.md", "guides/known"),
        ("guides/a", "https://x.example/docs/guides/a/#top", "../known/", "guides/known"),
        ("index", "https://x.example/docs/", "https://x.example/docs/guides/known.html", "guides/known"),
        ("guides/a", "https://x.example/docs/guides/a/", "#part", "guides/a#part"),
        ("guides/a", "https://x.example/docs/guides/a/", "../other/", "https://x.example/docs/guides/other/"),
        ("guides/a", "https://x.example/guides/a", "//y.example/known.md", "https://y.example/known.md"),
        ("guides/a", "", "picture.png", None),
        ("guides/a", "https://x.example/guides/a", "mailto:team@x.example", None),
    ],
)
def test_a_link_opens_in_the_explorer_when_its_page_is_indexed(page, page_id, url, target, expected):
    assert page.evaluate(FOLLOW, [{"page_id": page_id, "url": url}, ["guides/known"], target]) == expected
