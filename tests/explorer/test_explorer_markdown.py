import re

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from support import SAMPLE

RENDER = """async (text) => {
  const { renderMarkdown } = await import("/explorer/markdown.js");
  const given = { text };
  return (await renderMarkdown([given]))(given).innerHTML;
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
        tag.name = {"h1": "h2"}.get(tag.name, tag.name)
        tag.attrs = {name: value for name, value in tag.attrs.items() if name in ("href", "start")}
    text = str(soup).replace(' start="1"', "")
    return re.sub(r"\s*\n\s*(?=<)|(?<=>)\n", "", text)


@pytest.mark.parametrize("text", CASES)
def test_markdown_is_read_as_markdown_it_reads_it(page, text):
    assert shape(page.evaluate(RENDER, text)) == shape(REFERENCE.render(text))


def test_so_is_every_page_of_the_sample(page):
    # A text that comes from no page has nowhere for a relative link to lead, so they are made absolute.
    texts = [
        file.read_text().split("---\n", 2)[2].replace("](", "](https://a.example/x/") for file in SAMPLE.rglob("*.md")
    ]
    texts = [text.replace("/x/../", "/") for text in texts]
    assert texts
    assert [shape(page.evaluate(RENDER, text)) for text in texts] == [shape(REFERENCE.render(text)) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one<br>two \\<br> <b>three</b>", "<p>one<br/>two &lt;br&gt; &lt;b&gt;three&lt;/b&gt;</p>"),
        ("[error]: timeout", "<p>[error]: timeout</p>"),
        ("setup.py, https://a.example/x.", '<p>setup.py, <a href="https://a.example/x">https://a.example/x</a>.</p>'),
        (
            "[![badge](https://a.example/b.png)](https://c.example/)",
            '<p><a href="https://c.example/">Image: badge</a></p>',
        ),
        ("[us](mailto:team@x.example) [file](picture.png)", "<p><span>us</span> <span>file</span></p>"),
    ],
)
def test_what_documents_need_beyond_commonmark(page, text, expected):
    assert shape(page.evaluate(RENDER, text)) == expected


def test_more_text_than_one_request_takes_is_rendered_in_order(page):
    render_many = """async () => {
      const { renderMarkdown } = await import("/explorer/markdown.js");
      const texts = [1, 2, 3, 4].map((number) => ({ text: `${number} \\`${"я".repeat(45_000)}\\`` }));
      return texts.map(await renderMarkdown(texts)).map((prose) => prose.textContent[0]);
    }"""
    assert page.evaluate(render_many) == ["1", "2", "3", "4"]


@pytest.mark.parametrize("unit", ["> ", "- ", "[", "*a ", "[a](", "` ``", "|-", "\u2028", "\r"])
def test_endless_nesting_loses_no_text(page, unit):
    assert "the end" in page.evaluate(RENDER, f"## {unit} the end")
    assert "the end" in page.evaluate(RENDER, unit * 3000 + " the end")
