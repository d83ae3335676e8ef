import html
import re
import time

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from redisnav.atlassian.adf import Node, adf_to_markdown
from redisnav.errors import InvalidInput
from redisnav.sources.confluence.links import Located, SpaceMap
from redisnav.sources.confluence.storage import storage_to_markdown
from redisnav.text.markdown.sections import sections

SITE = "https://wiki.example.com"
PAGE = Located("7", "Run book", f"{SITE}/x/7")
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
UNSEEN = r'ac:parameter(?! ac:name="title")|ac:default-parameter|ac:task-(?:id|uuid|status)|ac:placeholder'
PIECE = re.compile(
    rf"<!\[CDATA\[(?P<code>.*?)\]\]>|<!--.*?-->|<({UNSEEN})\b[^>]*(?<!/)>.*?</\2>|<[^>]*>|(?P<text>[^<]+)", re.DOTALL
)


def convert(storage, *, is_cloud=True):
    return storage_to_markdown(storage, PAGE, SpaceMap(SITE, "ENG", [PAGE], is_cloud=is_cloud))


def macro(name, body="", **parameters):
    given = "".join(f'<ac:parameter ac:name="{key}">{value}</ac:parameter>' for key, value in parameters.items())
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


def rich(body):
    return f"<ac:rich-text-body>{body}</ac:rich-text-body>"


def code(text, **parameters):
    return macro("code", f"<ac:plain-text-body><![CDATA[{text}]]></ac:plain-text-body>", **parameters)


def task(status, body):
    marks = f"<ac:task-id>9</ac:task-id><ac:task-status>{status}</ac:task-status>"
    return f"<ac:task>{marks}<ac:task-body>{body}</ac:task-body></ac:task>"


def lost_text(storage):
    """The pieces of visible text that the rendered Markdown lacks. They are found without the converter's parser."""
    pieces = [piece["code"] or html.unescape(piece["text"] or "") for piece in PIECE.finditer(storage)]
    rendered = "".join(BeautifulSoup(RENDERER.render(convert(storage)), "html.parser").get_text().split())
    return [piece for piece in pieces if "".join(piece.split()) not in rendered]


def test_real_pages_lose_no_visible_text(formats):
    files = sorted((formats / "confluence-storage").rglob("*.xml"))
    lost = {file.name: lost_text(file.read_text(encoding="utf-8")) for file in files}
    assert files
    assert {name: pieces for name, pieces in lost.items() if pieces} == {}


@pytest.mark.parametrize(
    ("storage", "markdown"),
    [
        (code("if a < b && c:\n    &amp; <p>", language="Python"), "```python\nif a < b && c:\n    &amp; <p>\n```"),
        (code("```\nx", language="none", title="Fences"), "**Fences**\n\n````\n```\nx\n````"),
        (code("a]]]]><![CDATA[>b"), "```\na]]>b\n```"),
        (
            f"<ol start='3'><li><p>Run</p>{code('ls')}</li><li>Stop</li></ol>",
            "3. Run\n\n   ```\n   ls\n   ```\n4. Stop",
        ),
        (f"<strong>{code('ls')}</strong>", "```\nls\n```"),
        (macro("warning", rich("<p>No undo.</p>"), title="Careful"), "> **Warning: Careful**\n>\n> No undo."),
        (macro("expand", rich("<p>Inside.</p>"), title="More"), "**More**\n\nInside."),
        (macro("unheard-of", rich("<p>Kept.</p>"), colour="red"), "Kept."),
        (f"<p>{macro('status', title='DONE')}</p><p>{macro('jira', key='OPS-1', server='x')}</p>", "DONE\n\nOPS-1"),
        (f"{code('a')}\n  {code('b')}", "```\na\n```\n\n```\nb\n```"),
        (macro("toc", maxLevel="2"), ""),
        (f"<ac:task-list>{task('complete', 'a')}{task('incomplete', 'b')}</ac:task-list>", "- [x] a\n- [ ] b"),
        (
            '<ac:adf-extension><ac:adf-node type="panel"><ac:adf-attribute key="panel-type">note</ac:adf-attribute>'
            "<ac:adf-content><p>Once.</p></ac:adf-content></ac:adf-node>"
            "<ac:adf-fallback><p>Once.</p></ac:adf-fallback></ac:adf-extension>",
            "> **Note**\n>\n> Once.",
        ),
        ('<ac:link><ri:page ri:content-title="Run book"/></ac:link>', f"[Run book]({SITE}/x/7)"),
        (
            '<ac:link ac:anchor="Step 2"><ri:page ri:space-key="HR" ri:content-title="A b"/>'
            "<ac:plain-text-link-body><![CDATA[see [this]]]></ac:plain-text-link-body></ac:link>",
            rf"[see \[this\]]({SITE}/display/HR/A+b#Step-2)",
        ),
        ('<ac:link><ri:user ri:account-id="123"/></ac:link>', "@user"),
        (
            '<ac:image><ri:attachment ri:filename="a b.png"/></ac:image>',
            f"![a b.png]({SITE}/download/attachments/7/a%20b.png)",
        ),
        ('<a href="javascript:go()">a</a> <a href="http://[">b</a>', "a b"),
        ('<p>Due <time datetime="2026-03-01"/> <ac:emoticon ac:name="tick"/></p>', "Due 2026-03-01 :tick:"),
        ("<p>&auml;&#x20AC;&nbsp;max_memory, a &lt; b, C:\\temp</p>", "ä€\xa0max_memory, a < b, C:\\temp"),
        ("<p># 1</p><p>1. a<br/>- b</p><p>&lt;key&gt; *x*</p>", "\\# 1\n\n1\\. a  \n\\- b\n\n\\<key> \\*x\\*"),
        (
            "<table><tbody><tr><th>a</th><th>b</th></tr><tr><td rowspan='2'><p>x|y</p></td>"
            f"<td>{code('p | q')}</td></tr><tr><td><ul><li>m</li><li>n</li></ul></td></tr></tbody></table>",
            "| a | b |\n| --- | --- |\n| x\\|y | `p \\| q` |\n| x\\|y | - m - n |",
        ),
        (
            "<table><tr><td colspan='2'>a</td><td><table><tr><td>b</td><td>c</td></tr></table></td></tr></table>",
            "|  |  |  |\n| --- | --- | --- |\n| a |  | b, c |",
        ),
    ],
)
def test_storage_becomes_markdown(storage, markdown):
    assert convert(storage) == markdown


@pytest.mark.parametrize(("is_cloud", "anchor"), [(True, "Fail-over-now"), (False, "Runbook-Failovernow")])
def test_a_heading_has_the_anchor_that_confluence_gives_it(is_cloud, anchor):
    storage = f"<h2>{macro('anchor', id='x')}Fail <em>over</em> now</h2>"
    section = sections(convert(storage, is_cloud=is_cloud))[1]
    assert (section.title, section.anchor) == ("Fail over now", anchor)


@pytest.mark.parametrize(
    ("storage", "message"),
    [
        ("<div>" * 50_000, "deeper than the limit of 150"),
        ("<br/>" * 100_001, "limit of 100,000 tags"),
        (f"<table><tr>{'<td>x</td>' * 500}</tr>{'<tr><td>x</td></tr>' * 500}</table>", "limit of 200,000 cells"),
        (f"<h{'9' * 5000}>", "malformed"),
    ],
    ids=["deep", "long", "wide", "absurd"],
)
def test_what_is_over_a_limit_is_refused(storage, message):
    with pytest.raises(InvalidInput, match=message):
        convert(storage)


def test_nesting_up_to_the_limit_is_converted():
    assert convert("<blockquote>" * 100 + "deep") == "> " * 100 + "deep"


def test_unclosed_void_elements_take_linear_time():
    started = time.process_time()
    assert convert("<wbr>" * 20_000 + "</p>" * 20_000 + '<img alt="a>b">') == "a>b"
    assert time.process_time() - started < 5


def test_declared_entities_are_never_expanded():
    assert "boom" not in convert('<!DOCTYPE r [<!ENTITY a "boom">]><p>&a;</p>')


WRAPPERS = [
    *(f"<{tag}>{{}}</{tag}>" for tag in ("p", "strong", "em", "s", "code", "pre", "h2", "blockquote", "span", "li")),
    "<ol><li>{}</li></ol>",
    "<table><tbody><tr><td>{}</td></tr></tbody></table>",
    '<a href="/a">{}</a>',
    "<ac:link><ac:link-body>{}</ac:link-body></ac:link>",
    f"<ac:task-list>{task('complete', '{}')}</ac:task-list>",
    macro("info", rich("{}")),
    macro("expand", rich("{}"), title="t"),
]
TEXTS = st.text("ab1. \n*_`[]()<>&#|~!-+=\\{}:", max_size=8)
STORAGE = st.recursive(
    TEXTS.map(html.escape) | TEXTS.filter(lambda text: "]]" not in text).map(code) | st.just("<br/>"),
    lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), st.lists(inner, max_size=3).map("".join)),
    max_leaves=8,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(STORAGE)
@example("<s><s>[</s></s>")
@example("<p>~<s>a</s></p>")
@example('<p>Look!<b><a href="/a">here</a><br/>now</b></p>')
@example(f"<em>{code('a')}</em>&gt;")
@example(f"<h2>&gt;{macro('expand', rich('a'), title='t')}</h2>")
@example("<blockquote><h2>#</h2></blockquote>")
@example(f"<ac:task-list>{task('complete', '<ol><li>' + code('_a_') + '</li></ol>')}</ac:task-list>")
def test_no_nesting_of_elements_loses_text(storage):
    assert lost_text(storage) == []


def test_jira_rich_text_becomes_markdown():
    def node(kind, *content, **attrs):
        children = [{"type": "text", "text": child} if isinstance(child, str) else child for child in content]
        return {"type": kind, "content": children, "attrs": attrs}

    marks = [{"type": "link", "attrs": {"href": "/browse/OPS-2"}}, {"type": "code"}]
    document = node(
        "doc",
        node("heading", "Steps", level=2),
        node("paragraph", node("mention", text="@agent"), " <b> ", {"type": "text", "text": "INFO", "marks": marks}),
        node("codeBlock", "a < b\n  c", language="python"),
        node("panel", node("paragraph", "By ", node("date", timestamp="86400000")), panelType="warning"),
        node("taskList", node("taskItem", "restart", state="DONE")),
        node("table", node("tableRow", node("tableHeader", "h")), node("tableRow", node("tableCell", "c"))),
        node("unheard-of", node("paragraph", "kept")),
    )
    assert adf_to_markdown(Node.model_validate(document), "https://jira.example.com").split("\n\n") == [
        "## Steps",
        r"@agent \<b> [`INFO`](https://jira.example.com/browse/OPS-2)",
        "```python\na < b\n  c\n```",
        "> **Warning**\n>\n> By 1970-01-02",
        "- ☑ restart",
        "| h |\n| --- |\n| c |",
        "kept",
    ]
