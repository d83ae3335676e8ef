"""Saying that a search's filters match no page. A closed page and an absent one get the same words."""

import difflib
from dataclasses import replace

from redisnav import ids
from redisnav.access import labels
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.results import SearchReply
from redisnav.store.entities import PAGES
from redisnav.store.query import Filter
from redisnav.store.views import Guarded

_MAX_COMPARED = 5000
_MAX_SUGGESTED = 3


def explain_empty_scope(
    reader: Reader, reply: SearchReply, source: str | None, path: str | None, tag: str | None
) -> SearchReply:
    """Add the notice `nothing_in_scope` to a reply without results, if the caller can read no page in its filters."""
    filters = {"source": source, "path": path or None, "tag": tag or None}
    given = " and ".join(f"the {name} {value[:100]!r}" for name, value in filters.items() if value is not None)
    if reply.results or not given or _has_open_page(reader, reader.scope(source, path, tag)):
        return reply
    similar = _similar_paths(reader, source, path) if path else []
    advice = f"Similar paths: {', '.join(similar)}." if similar else "Search without that filter."
    notice = {"nothing_in_scope": f"No page that you may read has {given}. {advice}"}
    return reply.model_copy(update={"notices": reply.notices | notice})


def _has_open_page(reader: Reader, scope: Filter) -> bool:
    def fetch(allowed: Filter, size: int) -> list[Guarded]:
        with reader.reads() as reads:
            found = reads.matching(PAGES, allowed & scope, size, Guarded)
        return found.value

    return bool(replace(reader, _notices={}).first_open(1, fetch))


def _similar_paths(reader: Reader, source: str | None, path: str) -> list[str]:
    """Folders and pages with a name like `path`, among public pages, whoever asks."""
    if reader.sources.named(prefix := ids.source_of(path)) and prefix:
        source, path = prefix, ids.path_of(path)
    with reader.reads() as reads:
        found = reads.matching(PAGES, reader.scope(source) & reader.visible & _public(reader), _MAX_COMPARED, Guarded)
    paths: set[str] = set()
    for page in found.value:
        if reader.gate.is_restricted(page.page_id):
            continue
        if labels.is_public(labels.parse_policy(page.policy), ids.source_of(page.page_id), reader.settings):
            parts = ids.path_of(page.page_id).split("/")
            paths.update("/".join(parts[: length + 1]) for length in range(len(parts)))
    if (typed := ids.page_id(path[:200])) in paths:
        return []  # another filter is at fault
    deeper = sorted((one for one in paths if one.endswith(f"/{typed}")), key=lambda one: (len(one), one))
    close = difflib.get_close_matches(typed, sorted(paths), n=_MAX_SUGGESTED)
    return list(dict.fromkeys([*deeper, *close]))[:_MAX_SUGGESTED]


def _public(reader: Reader) -> Filter:
    """So that closed pages do not use up the number that is compared."""
    everyone = Filter.any_of("readers", [labels.EVERYONE]) & Filter.any_of("conditions", [labels.NO_CONDITIONS])
    return everyone if reader.catalog.conditions else Filter()
