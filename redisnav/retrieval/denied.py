"""Pages that a caller may know of but not read, in sources that opt in."""

from collections.abc import Sequence

from redisnav.records import NOBODY
from redisnav.retrieval.question import Question
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import DeniedResult
from redisnav.store.entities import PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.views import PageTitle

_MAX_TITLES = 20


def denied_results(
    reader: Reader, question: Question, scope: Filter, limit: int, refused_live: Sequence[str]
) -> list[DeniedResult]:
    """Those that a live check refused, then those closed by stored labels whose title alone matches the question."""
    sources = list(filter(reader.settings.shows_denied, reader.catalog.sources))
    if not sources:
        return []
    closed = scope & Filter.any_of("source", sources) & ~reader.visible & ~Filter.any_of("readers", [NOBODY])
    with reader.reads() as reads:
        refused = [reads.record(reader.keys.page(page_id), PageTitle) for page_id in refused_live]
        titled = reads.matching(PAGES, any_term(question.terms, "title_words") & closed, _MAX_TITLES, PageTitle)
    # Ordered here, not by BM25, which counts a word in the hidden text too.
    by_title = sorted(titled.value, key=lambda page: (-_overlap(question, page), page.page_id))
    pages = [*(page for one in refused for page in one.value), *(p for p in by_title if _overlap(question, p) >= 0.5)]
    reader.admit(pages)
    return [
        DeniedResult(page_id=page.page_id, title=page.title, url=page.url)
        for page in pages
        if reader.gate.may_name(page.page_id, page.policy)
    ][:limit]


def _overlap(question: Question, page: PageTitle) -> float:
    title = set(page.title_words)
    return len(title.intersection(question.terms)) / (min(len(title), len(question.terms)) or 1)
