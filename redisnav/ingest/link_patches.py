"""Keeping a source's links current through a small change, at a cost that does not grow with the source.

Aliases, counts and the guides that a changed page recommends are exact at once. A new page's standing, and the guides
that already linked to a new command, wait for the next whole build: after 2% of the pages have changed, or at `sync`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from redisnav import ids
from redisnav.access import labels
from redisnav.config.settings import Settings
from redisnav.ingest.apply import SourceWriter
from redisnav.ingest.links import MAX_GUIDES, TOPIC_CHARACTERS, aliases_of, counted_links, rebuild_links
from redisnav.store import pages
from redisnav.store.database import Database
from redisnav.store.records import to_json
from redisnav.store.views import Named, PageNode

_MAX_PATCHED_SHARE = 0.02

Graph = Mapping[str, PageNode]


@contextmanager
def patching_links(writer: SourceWriter, settings: Settings, page_ids: Sequence[str]) -> Iterator[None]:
    """Bring the links up to date after the block has changed these pages, and no others."""
    database, source = writer.database, writer.source
    page_ids = list(filter(ids.is_valid, page_ids))
    patched = source.patched_pages + len(page_ids)
    is_small = not source.links_are_stale and patched <= source.pages * _MAX_PATCHED_SHARE
    before = pages.read_pages(database, page_ids, PageNode) if is_small else {}
    yield
    if not writer.source.links_are_stale:
        return
    after = pages.read_pages(database, page_ids, PageNode) if is_small else {}
    was_public, is_public = _public(before, settings), _public(after, settings)
    titles = {node.title[:TOPIC_CHARACTERS] for node in was_public.values()} - {n.title for n in is_public.values()}
    if not is_small or was_public.keys() & after.keys() - is_public.keys() or not titles.isdisjoint(source.topics):
        writer.record(rebuild_links(database, writer.source, settings))  # what it names must be public at once
        return
    name = source.spec.name
    pages.change_hash(database, database.keys.aliases(name), aliases_of(after), without=aliases_of(before))
    pages.change_hash(database, database.keys.standing(name), {}, without=before.keys() - after.keys())
    _patch_guides(database, name, was_public, is_public)
    counts = {
        "pages": source.pages + len(after) - len(before),
        "public_pages": source.public_pages + len(is_public) - len(was_public),
    }
    writer.record(writer.source.model_copy(update={**counts, "patched_pages": patched, "links_are_stale": False}))


def _public(graph: Graph, settings: Settings) -> dict[str, PageNode]:
    return {
        page_id: node
        for page_id, node in graph.items()
        if labels.is_public(labels.parse_policy(node.policy), ids.source_of(page_id), settings)
    }


def _patch_guides(database: Database, source: str, before: Graph, after: Graph) -> None:
    keys = database.keys
    links = sorted({link for graph in (before, after) for node in graph.values() for link in counted_links(node)})
    aliases = pages.hash_entries(database, keys.aliases(source), links)
    targets = pages.read_pages(database, {*links, *aliases.values()}, PageNode)
    linked = (keys.command(target, suffix) for target, node in targets.items() for suffix in node.commands)
    commands = list(pages.read_records(database, linked, Named))
    names = sorted({name for command in commands for name in command.names})
    guides = {name: json.loads(text) for name, text in pages.hash_entries(database, keys.guides(source), names).items()}
    for command in commands:
        ways = {command.page_id, *(alias for alias, target in aliases.items() if target == command.page_id)}
        linking = [page for page, node in after.items() if not node.commands and ways.intersection(counted_links(node))]
        for name in command.names:
            old = guides.setdefault(name, {}).get(command.page_id, [])
            staying = (guide for guide in old if guide in linking or guide not in before)
            guides[name][command.page_id] = list(dict.fromkeys([*staying, *linking]))[:MAX_GUIDES]
    pages.change_hash(database, keys.guides(source), {name: to_json(found) for name, found in guides.items()})
