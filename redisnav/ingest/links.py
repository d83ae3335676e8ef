"""What derives from many pages of a source: their standing, aliases, guides, and what the source is about."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from redisnav import ids
from redisnav.access import labels
from redisnav.config.settings import Settings
from redisnav.ingest.sketch import shared_shares
from redisnav.store import pages
from redisnav.store.catalog import SourceRecord
from redisnav.store.database import Database
from redisnav.store.records import to_json
from redisnav.store.rows import Standing
from redisnav.store.views import Named, PageNode

MAX_GUIDES = 6
TOPIC_CHARACTERS = 60
_MAX_SECTIONS = 12
_MAX_TOPICS = 8
_PRIOR_PAGES = 5  # of usual standing, added to each section so that a few links prove little
_INDEX_PAGE_LINKS = 150  # a page with more is a list of everything, and recommends nothing


def rebuild_links(database: Database, source: SourceRecord, settings: Settings) -> SourceRecord:
    """Derive it all again from the stored pages, and return the source's new record.

    Names come from public pages only. Standing is two numbers, and counts all pages, so rights alter no score.
    """
    name, keys = source.spec.name, database.keys
    graph = pages.read_pages(database, pages.page_ids(database, [name]), PageNode)
    policies = {page_id: labels.parse_policy(node.policy) for page_id, node in graph.items()}
    aliases = aliases_of(graph)
    linked_from: defaultdict[str, list[str]] = defaultdict(list)
    for page_id, node in graph.items():
        for target in {link if link in graph else aliases.get(link, "") for link in counted_links(node)} & graph.keys():
            linked_from[target].append(page_id)
    pages.replace_hash(database, keys.standing(name), _standing(graph, linked_from))
    pages.replace_hash(database, keys.aliases(name), aliases)

    public = {page_id: node for page_id, node in graph.items() if labels.is_public(policies[page_id], name, settings)}
    recommended = {target: [page for page in origins if page in public] for target, origins in linked_from.items()}
    pages.replace_hash(database, keys.guides(name), _guides(database, graph, recommended))
    most_linked = sorted(public, key=lambda page: (bool(public[page].commands), -len(recommended.get(page, ()))))
    return source.model_copy(
        update={
            "pages": len(graph),
            "public_pages": len(public),
            "sections": tuple(filter(None, dict(Counter(map(_section, public)).most_common(_MAX_SECTIONS)))),
            "topics": tuple(dict.fromkeys(public[page].title[:TOPIC_CHARACTERS] for page in most_linked[:_MAX_TOPICS])),
            "patched_pages": 0,
            "links_are_stale": False,
        }
    )


def aliases_of(graph: Mapping[str, PageNode]) -> dict[str, str]:
    return {alias: page for page, node in graph.items() for alias in (*node.aliases, node.url.rstrip("/")) if alias}


def counted_links(node: PageNode) -> tuple[str, ...]:
    return node.links if len(node.links) < _INDEX_PAGE_LINKS else ()


def _section(page_id: str) -> str:
    return "/".join(ids.path_of(page_id).split("/")[:-1][:2])


def _standing(graph: Mapping[str, PageNode], linked_from: Mapping[str, list[str]]) -> dict[str, str]:
    sizes = Counter(map(_section, graph))
    from_outside: Counter[str] = Counter()
    for target, origins in linked_from.items():
        from_outside[_section(target)] += sum(_section(origin) != _section(target) for origin in origins)
    # Relative to the whole source, so that a source without links is neither above nor below one with many.
    usual = (from_outside.total() + 1) / (len(graph) + 1)
    by_section = {
        section: math.log((from_outside[section] / usual + _PRIOR_PAGES) / (size + _PRIOR_PAGES))
        for section, size in sizes.items()
        if from_outside.total()
    }
    shared = shared_shares([node.sketch for node in graph.values()])
    return {
        page_id: to_json(Standing(round(by_section.get(_section(page_id), 0), 2), round(share, 2)))
        for page_id, share in zip(graph, shared, strict=True)
    }


def _guides(database: Database, graph: Mapping[str, PageNode], linked_from: Mapping[str, list[str]]) -> dict[str, str]:
    """For each name of a command, its page and the guides that link there, so that a lookup is one round trip."""
    linked = (database.keys.command(page, suffix) for page in sorted(linked_from) for suffix in graph[page].commands)
    by_name: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for command in pages.read_records(database, linked, Named):
        page_id = command.page_id
        # A guide is a page that is no command's own. Those that others link to come first.
        guides = [origin for origin in linked_from[page_id] if not graph[origin].commands]
        for name in command.names:
            by_name[name][page_id] = sorted(guides, key=lambda guide: -len(linked_from.get(guide, ())))[:MAX_GUIDES]
    return {name: to_json(found) for name, found in by_name.items()}
