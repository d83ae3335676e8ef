"""Jira Cloud's rich text (Atlassian Document Format) as Markdown.

Jira could render it, but would add the summaries of mentioned issues, as the service account sees them.
"""

from datetime import UTC, datetime
from html import escape
from typing import Any

from pydantic import Field

from redisnav.atlassian.transport import Payload
from redisnav.errors import InvalidInput
from redisnav.text.markdown.from_html import HtmlConverter
from redisnav.text.markdown.html_tree import MAX_DEPTH

_ELEMENTS = {
    "paragraph": "p",
    "blockquote": "blockquote",
    "bulletList": "ul",
    "taskList": "ul",
    "decisionList": "ul",
    "listItem": "li",
    "decisionItem": "li",
    "table": "table",
    "tableRow": "tr",
    "hardBreak": "br",
    "rule": "hr",
}
_MARKS = {"strong": "strong", "em": "em", "strike": "del", "code": "code"}


class Node(Payload):
    type: str
    text: str = ""
    attrs: dict[str, Any] = Field(default_factory=dict)
    marks: tuple["Node", ...] = ()
    content: tuple["Node", ...] = ()

    def attribute(self, *names: str) -> str:
        """The first of these that is set, escaped for HTML."""
        return escape(next((str(self.attrs[name]) for name in names if self.attrs.get(name)), ""))


def adf_to_markdown(document: Node, url: str) -> str:
    return HtmlConverter(url).to_markdown(_html(document, 0))


def _html(node: Node, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise InvalidInput(f"its elements are nested deeper than the limit of {MAX_DEPTH}")
    inner = "".join(_html(child, depth + 1) for child in node.content)
    match node.type:
        case "text":
            return _marked(node)
        case "heading":
            level = node.attrs.get("level") if node.attrs.get("level") in range(1, 7) else 1
            return f"<h{level}>{inner}</h{level}>"
        case "codeBlock":
            return f'<pre class="language-{node.attribute("language")}">{inner}</pre>'
        case "orderedList":
            return f'<ol start="{node.attribute("order")}">{inner}</ol>'
        case "taskItem":
            return f"<li>{'☑' if node.attribute('state') == 'DONE' else '☐'} {inner}</li>"
        case "tableHeader" | "tableCell":
            tag = "th" if node.type == "tableHeader" else "td"
            return f'<{tag} colspan="{node.attribute("colspan")}" rowspan="{node.attribute("rowspan")}">{inner}</{tag}>'
        case "panel":
            return f"<blockquote><p><b>{node.attribute('panelType').capitalize()}</b></p>{inner}</blockquote>"
        case "expand" | "nestedExpand":
            return f"<p><b>{node.attribute('title')}</b></p>{inner}"
        case "inlineCard" | "blockCard" | "embedCard":
            return f'<a href="{node.attribute("url")}"></a>'
        case "date":
            return _date(node.attribute("timestamp"))
        case kind if tag := _ELEMENTS.get(kind, ""):
            return f"<{tag}>{inner}</{tag}>" if inner else f"<{tag}/>"
        case _:
            return inner or node.attribute("text", "shortName", "alt")


def _marked(node: Node) -> str:
    html = escape(node.text)
    for mark in sorted(node.marks, key=lambda mark: mark.type != "code"):  # nothing can be marked up inside code
        if mark.type == "link":
            html = f'<a href="{mark.attribute("href")}">{html}</a>'
        elif tag := _MARKS.get(mark.type):
            html = f"<{tag}>{html}</{tag}>"
    return html


def _date(milliseconds: str) -> str:
    try:
        return datetime.fromtimestamp(int(milliseconds) / 1000, UTC).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return milliseconds
