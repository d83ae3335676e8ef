"""A JSDoc or TSDoc comment: where it is, what its tags say, and its text as Markdown."""

import re

from tree_sitter import Node

from redisnav.ecosystems.npm.api.typescript_symbols import text_of
from redisnav.reference.deprecations import deprecation
from redisnav.reference.objects import Deprecation
from redisnav.text.markdown.code import line_roles

_TAG = re.compile(r"\s*@(\w+)\b ?(.*)")
_INLINE_LINK = re.compile(r"\{@link(?:code|plain)?\s+([^\s|}]+)[\s|]*([^}]*)\}")
_PARAMETER = re.compile(
    r"(?s)(?:\{(?P<type>.*?)\}\s+(?=[\[\w$]))?"
    r"\[?(?P<name>[\w$.]+)(?: ?= ?(?P<default>.*?)\](?=\s|$))?\S*\s*(?:- )?(?P<text>.*)"
)
_WRAPPERS = (
    *("ambient_declaration", "export_statement", "expression_statement", "assignment_expression"),
    *("lexical_declaration", "variable_declaration"),
)
_TYPE = re.compile(r"^\{(.+?)\}(?=\s|$)")
_TYPED = ("returns", "return", "throws")
_PROSE = ("", "description", "remarks", "summary")
_LABELS = {
    "returns": "Returns",
    "return": "Returns",
    "throws": "Throws",
    "default": "Default",
    "defaultValue": "Default",
    "deprecated": "Deprecated",
    "since": "Since",
    "see": "See",
    "experimental": "Experimental",
    "note": "Note",
}


def comment_of(node: Node) -> str:
    """The text of the `/** … */` before a declaration."""
    while node.parent and node.parent.type in _WRAPPERS:
        node = node.parent
    before = node.prev_named_sibling
    while before and before.type == "comment" and not text_of(before).startswith("/**"):
        before = before.prev_named_sibling
    if not before or before.type != "comment":
        return ""
    return re.sub(r"(?m)^[ \t]*\* ?", "", text_of(before)[3:-2]).strip()


def deprecation_in(comment: str) -> Deprecation | None:
    if "@deprecated" not in comment:
        return None
    tagged = _tagged(re.sub(r"(?<=\S) +(?=@deprecated\b)", "\n", comment))
    return next((deprecation(text.partition("\n\n")[0]) for tag, text in tagged if tag == "deprecated"), None)


def parameter_types(comment: str) -> dict[str, str]:
    tagged = _tagged(comment) if "@param {" in comment else []
    parameters = (_PARAMETER.match(text) for tag, text in tagged if tag == "param")
    return {one["name"]: " ".join(one["type"].split()) for one in parameters if one and one["type"]}


def jsdoc_markdown(comment: str) -> str:
    """Tags that only steer a tool, such as `@category`, are left out."""
    parts = filter(None, (_part(tag, text.strip("\n").rstrip()) for tag, text in _tagged(comment)))
    return re.sub(r"(?m)^(- .*)\n\n(?=- )", r"\1\n", "\n\n".join(dict.fromkeys(parts)))


def _tagged(comment: str) -> list[tuple[str, str]]:
    found: list[tuple[str, list[str]]] = [("", [])]
    for line, role in line_roles(comment):
        if role != "code" and (tag := _TAG.match(line)):
            found.append((tag[1], [tag[2]]))
        else:
            found[-1][1].append(line)
    return [(tag, _INLINE_LINK.sub(_link, "\n".join(lines))) for tag, lines in found]


def _part(tag: str, text: str) -> str:
    if tag in _PROSE or (tag == "example" and "```" in text):
        return text
    if tag == "example":
        return f"```ts\n{text}\n```" if text else ""
    if tag == "param" and (parameter := _PARAMETER.match(text)):
        return _item(parameter)
    if tag not in _LABELS:
        return ""
    if tag in _TYPED:
        text = _TYPE.sub(r"`\1`", text)
    return f"**{_LABELS[tag]}:** {text.strip()}" if text else f"**{_LABELS[tag]}.**"


def _item(parameter: re.Match[str]) -> str:
    facts = [f"`{parameter['type']}`"] if parameter["type"] else []
    facts += [f"default `{parameter['default']}`"] if parameter["default"] else []
    if not facts and not parameter["text"]:
        return ""
    item = f"- `{parameter['name']}`" + (f" ({', '.join(facts)})" if facts else "")
    return " ".join((f"{item}: {parameter['text']}" if parameter["text"] else item).split())


def _link(link: re.Match[str]) -> str:
    return f"[{link[2] or link[1]}]({link[1]})" if "://" in link[1] else link[2] or f"`{link[1]}`"
