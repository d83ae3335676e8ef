"""From an id as an agent gives it to the page that it names."""

import difflib
from collections.abc import Iterator
from urllib.parse import unquote

from redisnav import ids
from redisnav.errors import Forbidden, NotFound, Unavailable
from redisnav.records import CODE
from redisnav.retrieval.commands import find_named
from redisnav.retrieval.question import search_terms
from redisnav.retrieval.reader import COULD_NOT_CHECK, Reader
from redisnav.store.entities import PAGES
from redisnav.store.query import Filter, any_term
from redisnav.store.views import Guarded, PageHead, WholeCommand

_MAX_COMPARED = 700


def locate(reader: Reader, identifier: str) -> tuple[ids.Address, PageHead]:
    """The address and the page. A hidden page gives the same error as an absent one."""
    for address in _meanings(reader, identifier.strip()):
        with reader.reads() as reads:
            found = reads.record(reader.keys.page(address.page_id), PageHead)
        if not (page := next(iter(found.value), None)):
            continue
        if reader.gate.admit({address.page_id: page.policy}):
            reader.notice_versions([ids.source_of(address.page_id)])
            return address, page
        if address.page_id in reader.gate.unchecked:
            raise Unavailable(COULD_NOT_CHECK)
        if reader.gate.may_name(address.page_id, page.policy):
            raise Forbidden(f"The page {page.title} ({page.url}) is closed to you. Ask for access.")
    similar = _similar_ids(reader, identifier)
    advice = f"Similar ids: {', '.join(similar)}." if similar else "Take an id from search or find_pages."
    raise NotFound(f"No page has the id {identifier!r}. {advice}")


def _meanings(reader: Reader, identifier: str) -> Iterator[ids.Address]:
    """The id itself; then a path, an old path, a URL or a command's name."""
    address = ids.parse(identifier)
    yield address
    source, path = ids.source_of(address.page_id), ids.path_of(address.page_id)
    named = reader.sources.named(source) if source else []
    tidied = [ids.page_id(unquote(path).removesuffix(".md"), one) for one in named or [source]]
    spellings = (address.page_id.rstrip("/"), *tidied)
    covered = reader.visible & Filter.any_of("source", named or reader.sources.default)
    with reader.reads() as reads:
        aliases = [reads.entries(reader.keys.aliases(name), spellings) for name in (*named, *reader.sources.known)]
        by_name = [find_named(reads, reader, name, covered) for name in dict.fromkeys([identifier, path])]
    for page_id in (*tidied, *(target for found in aliases for target in found.value.values())):
        yield address._replace(page_id=page_id)
    for namesake in (one for found in by_name for one in found()):
        record = namesake.record
        if isinstance(record, WholeCommand) and record.kind == CODE:
            yield ids.parse(record.opening)._replace(position=None)
        yield ids.Address(record.page_id, namesake.anchor)


def _similar_ids(reader: Reader, identifier: str) -> list[str]:
    words = any_term(search_terms(identifier, reader), "place_words")
    known = Filter.any_of("source", [*reader.sources.named(ids.source_of(identifier)), *reader.sources.known])
    with reader.reads() as reads:
        found = reads.matching(PAGES, reader.visible & known & words.optional(), _MAX_COMPARED, Guarded)
    by_id = {match.page_id: match for match in found.value}
    close = difflib.get_close_matches(ids.parse(identifier[:200]).page_id.lower(), by_id, n=5, cutoff=0.6)
    return [match.page_id for match in reader.admit(by_id[page_id] for page_id in close)][:3]
