"""What shortcodes become in Markdown, where that needs no knowledge of the site."""

import textwrap

from redisnav.markdown.code import fence
from redisnav.sources.shortcodes import Shortcode

_CALLOUTS = {"note", "tip", "info", "warning", "caution", "important", "alert", "hint", "notice", "callout"}
_TITLED = {"collapsible", "expand", "details", "definition", "tab"}
_CONSOLES = {"redis-cli", "usage"}
_TAB_SEPARATOR = "-tab-sep-"


def render(code: Shortcode) -> str:
    """An unknown shortcode leaves its body."""
    match code.name:
        case name if name in _CALLOUTS:
            return _labelled(f"{code.argument('title') or name.capitalize()}:", code.body, code)
        case name if name in _TITLED:
            return _labelled(code.argument("title", "summary", "name", "header"), code.body, code)
        case name if name in _CONSOLES:
            return code_block(code.body, "", code)
        case "highlight":
            return code_block(code.body, code.argument("lang"), code)
        case "multitabs":
            tabs = enumerate(code.body.split(_TAB_SEPARATOR), start=1)
            parts = (_labelled(code.named.get(f"tab{number}", ""), body, code) for number, body in tabs)
            return f"\n\n{code.indent}".join(parts)
        case "code":
            return f"<code>{code.body}</code>"
        case "image" | "figure" | "inline-icon":
            return code.named.get("alt") or code.named.get("caption", "")
        case "download":
            return code.argument()
        case "comment":
            return ""
    return indented(_dedent(code.body), code) if "\n" in code.body else code.body


def code_block(text: str, language: str, code: Shortcode) -> str:
    return f"\n{code.indent}" + indented(fence(_dedent(text), language), code) + f"\n{code.indent}"


def indented(markdown: str, code: Shortcode) -> str:
    """Lines that continue at the shortcode's own indentation, as inside a list item."""
    return markdown.replace("\n", f"\n{code.indent}")


def _labelled(label: str, body: str, code: Shortcode) -> str:
    text = _dedent(body)
    separator = "\n\n" if body.lstrip(" ").startswith("\n") else " "
    return indented(f"**{label}**{separator}{text}" if label else text, code)


def _dedent(body: str) -> str:
    return textwrap.dedent(body).strip("\n").rstrip()
