"""What shortcodes become in Markdown, where that needs no knowledge of the site."""

from redisnav.formats.elements import Element, code_block, content, labelled

_CALLOUTS = {"note", "tip", "info", "warning", "caution", "important", "alert", "hint", "notice", "callout"}
_TITLED = {"collapsible", "expand", "details", "definition", "tab"}
_CONSOLES = {"redis-cli", "usage"}
_TAB_SEPARATOR = "-tab-sep-"


def render(code: Element) -> str:
    """Return a shortcode as Markdown. An unknown one is replaced by its body."""
    match code.name:
        case name if name in _CALLOUTS:
            return labelled(f"{code.argument('title') or name.capitalize()}:", code.body, code)
        case name if name in _TITLED:
            return labelled(code.argument("title", "summary", "name", "header"), code.body, code)
        case name if name in _CONSOLES:
            return code_block(code.body, "", code)
        case "highlight":
            return code_block(code.body, code.argument("lang"), code)
        case "multitabs":
            tabs = enumerate(code.body.split(_TAB_SEPARATOR), start=1)
            parts = (labelled(code.named.get(f"tab{number}", ""), body, code) for number, body in tabs)
            return f"\n\n{code.indent}".join(parts)
        case "code":
            return f"<code>{code.body}</code>"
        case "image" | "figure" | "inline-icon":
            return code.named.get("alt") or code.named.get("caption", "")
        case "download":
            return code.argument()
        case "comment":
            return ""
    return content(code)
