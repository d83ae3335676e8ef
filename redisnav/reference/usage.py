"""Which objects of an API a guide uses."""

import re
from collections import Counter, defaultdict

from redisnav.reference.objects import Api
from redisnav.text.markdown.code import fenced_lines

_MAX_LINKS = 40
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*")
_SPAN = re.compile(r"`([^`]{1,200})`")


class Usage:
    def __init__(self, api: Api, paths: dict[str, str]) -> None:
        """`paths` has the page of each object, by its full name."""
        self._paths: dict[str, str] = {}
        pages_with: defaultdict[str, set[str]] = defaultdict(set)
        for name, found in api.names(short=True):
            if found.kind != "module":
                self._paths.setdefault(name, paths[found.name])
        for offered in api.objects:
            for member in offered.members:
                pages_with[member.own_name].add(paths[member.name])
        # `app.route(…)` does not name its class, but only one has such a method.
        self._unique_members = {name: min(pages) for name, pages in pages_with.items() if len(pages) == 1}

    def links(self, markdown: str) -> dict[str, str]:
        """The names that the guide's code uses most, each with the path of its page."""
        found: Counter[tuple[str, str]] = Counter()
        for line, is_fenced in fenced_lines(markdown):
            for code in [line] if is_fenced else _SPAN.findall(line):
                for name in _NAME.finditer(code):
                    # In an example, a plain word is a variable or a comment unless it is called.
                    is_word = name[0].isalpha() and name[0].islower() and not code.startswith(("(", "<"), name.end())
                    if not (is_word and name[0] != code) and (path := self._path(name[0])):
                        found[name[0], path] += 1
        return dict(link for link, _ in found.most_common(_MAX_LINKS))

    def _path(self, name: str) -> str | None:
        parts = name.split(".")
        starts = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
        named = next(filter(None, map(self._paths.get, starts)), None)
        return named or (self._unique_members.get(parts[-1]) if len(parts) > 1 else None)
