"""The syntax of Hugo's shortcodes: `{{< name key="value" >}}`, with or without a body and a closing tag."""

import re
from collections.abc import Callable

from redisnav.formats.elements import Element, Nesting

_TAG = re.compile(r"\{\{[<%](?P<inside>(?:\"[^\"\n]{0,2000}\"|(?!\{\{[<%]|[>%]\}\}).){0,5000}+)[>%]\}\}", re.DOTALL)
_HEAD = re.compile(r"\s*+(?P<closing>/?)\s*+(?P<name>[\w./-]*[\w-])")
_ARGUMENT = re.compile(r"(?:([\w-]+)\s*=\s*)?(?:\"((?:\\.|[^\"\\])*+)\"|`([^`]*+)`|([^\s\"`]+))", re.DOTALL)


def expand(text: str, render: Callable[[Element], str]) -> str:
    """Replace every shortcode, innermost first, by what `render` makes of it. Like Hugo, do so in code too."""
    nesting = Nesting(render)
    position = 0
    for tag in _TAG.finditer(text):
        nesting.text(text[position : tag.start()])
        position, inside = tag.end(), tag["inside"]
        head = _HEAD.match(inside)
        if inside.startswith("/*"):
            nesting.text(tag[0][:3] + inside[2:].removesuffix("*/") + tag[0][-3:])
        elif head:
            if not head["closing"]:
                nesting.open(_parse(head["name"], inside[head.end() :]))
            if head["closing"] or inside.rstrip().endswith(('"/', " /")):
                nesting.close(head["name"])
    return nesting.result() + text[position:]


def _parse(name: str, arguments: str) -> Element:
    code = Element(name)
    for key, quoted, raw, bare in _ARGUMENT.findall(arguments):
        value = quoted.replace('\\"', '"') or raw or bare
        if key:
            code.named[key] = value
        elif bare != "/":
            code.positional.append(value)
    return code
