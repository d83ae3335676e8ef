"""From URLs, paths, aliases and section or chunk ids to page ids."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from redisnav import ids
from redisnav.errors import Forbidden, InvalidInput, NotFound
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.navigator import Navigator
from redisnav.records import Caller

_URL = re.compile(r"https?://(?:www\.)?(?P<host>[^/?]*)(?P<path>[^?]*)", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(?:mdx?|markdown|html?)$", re.IGNORECASE)


class Resolved(NamedTuple):
    page_id: str
    problem: str = ""
    """Why no page was found, with near matches. `page_id` is then the reference in its normal form."""


class PageMap:
    """Maps labels and results to page ids. It reads with the caller's rights, so a report names no closed page."""

    def __init__(self, docs: Navigator, caller: Caller, prefixes: Sequence[str] = ()) -> None:
        self._docs = docs
        self._caller = caller
        self._prefixes = prefixes
        self._sites = {source.name: source.base_url or "" for source in docs.status().sources}
        self._resolved: dict[str, Resolved] = {}

    @property
    def has_index(self) -> bool:
        return bool(self._sites)

    def resolve(self, reference: str) -> Resolved:
        if not ids.parse(reference).page_id:
            return Resolved(reference, "It names no page.")
        prefix = next((prefix for prefix in self._prefixes if reference.startswith(prefix)), "")
        page = ids.parse(reference.removeprefix(prefix)).page_id
        if page not in self._resolved:
            self._resolved[page] = self._look_up(page) if self.has_index else Resolved(_tidy(page))
        return self._resolved[page]

    def relabel(self, question: GoldenQuestion) -> GoldenQuestion:
        """Replace the question's labels by page ids. A label that names no page is kept, and so counts as a miss."""
        primary = dict.fromkeys(self.resolve(label).page_id for label in question.primary)
        related = dict.fromkeys(self.resolve(label).page_id for label in question.related)
        return question.model_copy(
            update={"primary": list(primary), "related": [page for page in related if page not in primary]}
        )

    def unknown_labels(self, questions: Sequence[GoldenQuestion]) -> list[str]:
        return [
            f"{question.id}: {label}: {problem}"
            for question in questions
            for label in (*question.primary, *question.related)
            if (problem := self.resolve(label).problem)
        ]

    def _look_up(self, page: str) -> Resolved:
        problems = []
        for spelling in dict.fromkeys(self._spellings(page)):
            try:
                return Resolved(self._docs.read(spelling, caller=self._caller).page_id)
            except (NotFound, Forbidden, InvalidInput) as error:
                problems.append(str(error))
        return Resolved(_tidy(page), problems[0])

    def _spellings(self, page: str) -> Iterator[str]:
        yield page
        url = _URL.match(page)
        yield _EXTENSION.sub("", page.partition("?")[0]).removesuffix("/index") if url else _tidy(page)
        path = url["path"] if url else page.partition("?")[0]
        for source, base_url in self._sites.items():
            site = _URL.match(base_url)
            if url and not (site and site["host"].lower() == url["host"].lower()):
                continue
            root = urlsplit(base_url).path.rstrip("/").lower()
            if f"{path.lower()}/".startswith(f"{root}/"):
                yield _page_id(path[len(root) :], source)
            if not url:
                yield _page_id(path, source)


def _tidy(page: str) -> str:
    if _URL.match(page):
        return page.rstrip("/")
    return _page_id(ids.path_of(page), ids.source_of(page))


def _page_id(path: str, source: str) -> str:
    return ids.page_id(_EXTENSION.sub("", unquote(path).removeprefix("./")), source)
