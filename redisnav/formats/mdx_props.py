"""The text that components show from their attributes, as the common documentation frameworks name them."""

import re
from contextlib import suppress

from redisnav.errors import InvalidInput
from redisnav.formats.elements import Element
from redisnav.text.files import parse_yaml
from redisnav.text.markdown.code import code_span, mask

TITLES = ("title", "label", "summary", "heading", "header", "question", "name")
_PLACES = ("query", "path", "header", "cookie")
_DESCRIPTIONS = ("description", "text", "subtitle", "caption", "content", "message", "answer", "tip", "details")
_NOT_SHOWN = re.compile(r"(?i)class(?:name)?|style|icon\w*|id|key|src\w*|href|to|d|sizes|rel|allow|children|on[A-Z]\w*")
_FLAGS = ("required", "optional", "deprecated")
_MAX_DEPTH = 4


def description(element: Element, title: str) -> str:
    """Join the element's descriptive attributes, and any other attribute that holds a sentence."""
    texts = (
        value
        for name, value in element.named.items()
        if name in _DESCRIPTIONS or (re.search(r"\w+ \w+ \w", value) and _is_shown(name) and value[0] not in "[{")
    )
    return " ".join(dict.fromkeys(text for text in texts if text != title))


def field(named: dict[str, str], name: str = "") -> str:
    """A parameter's name and facts: `size` (integer, required, default: 3)."""
    place = next((place for place in _PLACES if place in named), "")
    name = name or next((named[key] for key in ("name", "body", "prop", "property", place) if key in named), "")
    default = named.get("default") or named.get("defaultValue")
    facts = [place, named.get("type"), *(flag for flag in _FLAGS if named.get(flag) == "true")]
    listed = ", ".join(filter(None, [*facts, default and f"default: {default}"]))
    return mask(code_span(name)) + (f" ({mask(listed)})" if listed else "") if name else ""


def listed(literal: str) -> list[str]:
    """The items of an array of strings."""
    value = _value(literal)
    return (
        [str(item.get("label", "") if isinstance(item, dict) else item) for item in value]
        if isinstance(value, list)
        else []
    )


def data(element: Element) -> str:
    """Write the arrays and objects in the element's attributes, such as a table of types, as a Markdown list."""
    literals = (text for name, text in element.named.items() if text[:1] in ("[", "{") and _is_shown(name))
    return "\n".join(line for literal in literals for line in _items(_value(literal), 0))


def _is_shown(name: str) -> bool:
    return not _NOT_SHOWN.fullmatch(name) and not name.startswith((":", "@", "v-"))


def _value(literal: str) -> object:
    """Parse a JavaScript literal as YAML, which nearly always works. Failing that, return the phrases quoted in it."""
    with suppress(InvalidInput):
        return parse_yaml(re.sub(r"`([^`'\n]*)`(?=\s*[,}\]])", r"'\1'", literal))
    return [text for _, text in re.findall(r"""(["'`])(\w[^"'`\n]* [^"'`\n]*)\1""", literal)]


def _items(value: object, depth: int) -> list[str]:
    entries = (
        value.items() if isinstance(value, dict) else (("", item) for item in value) if isinstance(value, list) else ()
    )
    lines = []
    for name, entry in entries if depth < _MAX_DEPTH else ():
        if isinstance(entry, dict):
            texts = {str(key): str(text).lower() if isinstance(text, bool) else text for key, text in entry.items()}
            named = {key: text for key, text in texts.items() if isinstance(text, str)}
            title = next((named[key] for key in TITLES if key in named), "")
            parts = [field(named, str(name)) or title, description(Element("", named=named), title)]
            lines += [f"{'  ' * depth}- {': '.join(filter(None, parts))}"] if any(parts) else []
            nested = (inner for inner in entry.values() if isinstance(inner, list | dict))
            lines += [line for inner in nested for line in _items(inner, depth + 1)]
        elif isinstance(entry, list):
            lines.append(f"{'  ' * depth}- {', '.join(map(str, [*filter(None, [name]), *entry]))}")
        elif isinstance(entry, str) and (" " in entry or not name):
            lines.append(f"{'  ' * depth}- {f'{name}: ' if name else ''}{entry}")
    return lines
