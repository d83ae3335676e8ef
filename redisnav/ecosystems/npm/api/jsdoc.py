"""A JSDoc or TSDoc comment as Markdown."""

import re

from redisnav.text.markdown.code import line_roles

_TAG = re.compile(r"\s*@(\w+)\b ?(.*)")
_INLINE_LINK = re.compile(r"\{@link(?:code|plain)?\s+([^\s|}]+)[\s|]*([^}]*)\}")
_NAMED = re.compile(r"(?s)(?:\{.*?\}\s+)?\[?([\w$.]+)\S*\s*(?:- )?(.*)")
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
    if tag == "param" and (named := _NAMED.match(text)):
        return f"- `{named[1]}`: {' '.join(named[2].split())}" if named[2] else ""
    if tag not in _LABELS:
        return ""
    if tag in _TYPED:
        text = _TYPE.sub(r"`\1`", text)
    return f"**{_LABELS[tag]}:** {text.strip()}" if text else f"**{_LABELS[tag]}.**"


def _link(link: re.Match[str]) -> str:
    return f"[{link[2] or link[1]}]({link[1]})" if "://" in link[1] else link[2] or f"`{link[1]}`"
