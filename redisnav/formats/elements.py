"""Markup that nests, such as shortcodes and JSX, and the Markdown that its common kinds become."""

import textwrap
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from redisnav.formats.expansion_limit import ExpansionLimit
from redisnav.text.markdown.code import fence

MAX_INDENT = 80


@dataclass
class Element:
    name: str
    positional: list[str] = field(default_factory=list)
    named: dict[str, str] = field(default_factory=dict)
    indent: str = ""
    """The white space that starts the opening tag's line."""
    body: str = ""

    def argument(self, *names: str) -> str:
        """The first of the named arguments that is given, or else the first positional one."""
        return next((self.named[name] for name in names if name in self.named), next(iter(self.positional), ""))


class Nesting:
    """Takes text and tags in document order, and renders each element, innermost first.

    An element that is never closed is rendered with an empty body.
    """

    def __init__(self, render: Callable[[Element], str]) -> None:
        self._render = render
        self._pending: list[str | Element] = []
        self._unclosed: Counter[str] = Counter()
        self._indent = ""
        self._limit = ExpansionLimit()

    def text(self, text: str) -> None:
        self._pending.append(self._limit.spend(text))
        if "\n" in text:
            line = text.rpartition("\n")[2][:MAX_INDENT]
            self._indent = line[: len(line) - len(line.lstrip())]

    def open(self, element: Element) -> None:
        element.indent = self._indent
        self._pending.append(element)
        self._unclosed[element.name] += 1

    def close(self, name: str) -> None:
        if self._unclosed[name]:
            body: list[str | Element] = []
            while not (isinstance(item := self._pending.pop(), Element) and item.name == name):
                body.append(item)
            item.body = self._join(body[::-1])
            self._pending.append(self._join([item]))

    def result(self) -> str:
        return self._join(self._pending)

    def _join(self, items: list[str | Element]) -> str:
        return "".join(item if isinstance(item, str) else self._finish(item) for item in items)

    def _finish(self, element: Element) -> str:
        self._unclosed[element.name] -= 1
        return self._limit.spend(self._render(element))


def content(element: Element) -> str:
    return indented(_dedent(element.body), element) if "\n" in element.body else element.body


def labelled(label: str, body: str, element: Element) -> str:
    text = _dedent(body)
    separator = "\n\n" if body.lstrip(" ").startswith("\n") else " "
    return indented(f"**{label}**{separator}{text}" if label else text, element)


def code_block(text: str, language: str, element: Element) -> str:
    return f"\n{element.indent}" + indented(fence(_dedent(text), language), element) + f"\n{element.indent}"


def indented(markdown: str, element: Element) -> str:
    """Indent every line after the first like the element, so that the text stays inside its list item."""
    return markdown.replace("\n", f"\n{element.indent}")


def callout_label(kind: str, title: str = "") -> str:
    """Return a label such as "Warning: Title". The kind is kept, since it changes what a passage means."""
    kind, title = kind.capitalize(), title.strip().strip("*")
    return f"{kind}: {title}" if title and title.lower() != kind.lower() else f"{kind}:"


def _dedent(body: str) -> str:
    return textwrap.dedent(body).strip("\n").rstrip()
