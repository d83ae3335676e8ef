"""What derives from many pages of a source: inbound links, aliases, and what the source is about."""

import json
from collections import Counter, defaultdict

from redisnav import ids
from redisnav.access import labels
from redisnav.settings import Settings
from redisnav.store import pages
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.rows import Inbound, to_json
from redisnav.words import terms

_MAX_LINK_TERMS = 40
_MAX_GUIDES = 8
_MAX_SECTIONS = 12


def rebuild_links(database: Database, catalog: Catalog, source: SourceRecord, settings: Settings) -> SourceRecord:
    """Only public pages count, so that nothing here can tell of a closed one."""
    name = source.spec.name
    aliases: dict[str, str] = {}
    stored: dict[str, bool] = {}  # whether each page is public
    for page_id, page in pages.read_pages(database, pages.page_ids(database, [name]), ("url", "aliases", "policy")):
        stored[page_id] = labels.is_public(labels.parse_policy(page["policy"]), name, settings)
        aliases |= dict.fromkeys([*json.loads(page["aliases"]), *filter(None, [page["url"].rstrip("/")])], page_id)
    public = [page_id for page_id, is_public in stored.items() if is_public]

    link_terms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    linked_from: defaultdict[str, list[tuple[bool, int, str]]] = defaultdict(list)
    for page_id, page in pages.read_pages(database, public, ("links", "commands")):
        links: dict[str, list[str]] = json.loads(page["links"])
        for target, texts in links.items():
            target = target if target in stored else aliases.get(target, target)
            link_terms[target].update(sorted(set(terms(" ".join(texts), catalog.language))))
            # A guide is a page that is no command's own; one that links to few others says more of each.
            linked_from[target].append((page["commands"] != "[]", len(links), page_id))

    inbound = {
        target: Inbound(
            pages=len(origins),
            terms=dict(link_terms[target].most_common(_MAX_LINK_TERMS)),
            guides=tuple(page_id for is_command, _, page_id in sorted(origins)[:_MAX_GUIDES] if not is_command),
        )
        for target, origins in linked_from.items()
        if target in stored
    }
    pages.replace_hash(database, database.keys.inbound(name), {key: to_json(value) for key, value in inbound.items()})
    pages.replace_hash(database, database.keys.aliases(name), aliases)
    folders = Counter("/".join(ids.path_of(page_id).split("/")[:-1][:2]) for page_id in public)
    sections = tuple(folder for folder, _ in folders.most_common(_MAX_SECTIONS) if folder)
    return source.model_copy(update={"pages": len(stored), "sections": sections, "links_are_stale": False})
