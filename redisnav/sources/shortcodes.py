"""The syntax of Hugo's shortcodes: `{{< name key="value" >}}`, with or without a body and a closing tag."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

_TAG = re.compile(r"\{\{[<%](?P<inside>(?:\"[^\"\n]{0,2000}\"|(?!\{\{[<%]|[>%]\}\}).){0,5000}+)[>%]\}\}", re.DOTALL)
_HEAD = re.compile(r"\s*(?P<closing>/?)\s*(?P<name>[\w./-]*[\w-])")
_ARGUMENT = re.compile(r"(?:([\w-]+)\s*=\s*)?(?:\"((?:\\.|[^\"\\])*+)\"|`([^`]*+)`|([^\s\"`]+))", re.DOTALL)


@dataclass
class Shortcode:
    name: str
    positional: list[str] = field(default_factory=list)
    named: dict[str, str] = field(default_factory=dict)
    indent: str = ""
    """The white space that starts the opening tag's line."""
    body: str = ""

    def argument(self, *names: str) -> str:
        """The first of the named arguments that is given, or else the first positional one."""
        return next((self.named[name] for name in names if name in self.named), next(iter(self.positional), ""))


def expand(text: str, render: Callable[[Shortcode], str]) -> str:
    """Replace every shortcode, innermost first, by what `render` makes of it. Like Hugo, do so in code too."""
    # Text, and the tags that a closing tag may yet give a body.
    pending: list[str | Shortcode] = []
    unclosed: Counter[str] = Counter()
    position, indent = 0, ""

    def finish(items: list[str | Shortcode]) -> str:
        unclosed.subtract(item.name for item in items if isinstance(item, Shortcode))
        return "".join(item if isinstance(item, str) else render(item) for item in items)

    for tag in _TAG.finditer(text):
        before, position = text[position : tag.start()], tag.end()
        pending.append(before)
        if "\n" in before:
            line = before.rpartition("\n")[2]
            indent = line[: len(line) - len(line.lstrip())]
        inside = tag["inside"]
        head = _HEAD.match(inside)
        if inside.startswith("/*"):
            pending.append(tag[0][:3] + inside[2:].removesuffix("*/") + tag[0][-3:])
        elif head and not head["closing"]:
            code = _parse(head["name"], inside[head.end() :], indent)
            if inside.rstrip().endswith(('"/', " /")):
                pending.append(render(code))
            else:
                pending.append(code)
                unclosed[code.name] += 1
        elif head and unclosed[head["name"]]:
            body: list[str | Shortcode] = []
            while not (isinstance(item := pending.pop(), Shortcode) and item.name == head["name"]):
                body.append(item)
            item.body = finish(body[::-1])
            pending.append(finish([item]))
    return finish(pending) + text[position:]


def _parse(name: str, arguments: str, indent: str) -> Shortcode:
    code = Shortcode(name, indent=indent)
    for key, quoted, raw, bare in _ARGUMENT.findall(arguments):
        value = quoted.replace('\\"', '"') or raw or bare
        if key:
            code.named[key] = value
        elif bare != "/":
            code.positional.append(value)
    return code
