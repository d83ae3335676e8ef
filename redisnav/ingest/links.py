"""What derives from many pages of a source: inbound links, guides, aliases, and what the source is about."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping

from redisnav import ids
from redisnav.access import labels
from redisnav.settings import Settings
from redisnav.store import pages
from redisnav.store.catalog import Catalog, SourceRecord
from redisnav.store.database import Database
from redisnav.store.rows import Inbound, to_json
from redisnav.words import terms

_MAX_LINK_TERMS = 40
_MAX_GUIDES = 6
_MAX_SECTIONS = 12
_MAX_TOPICS = 8


def rebuild_links(database: Database, catalog: Catalog, source: SourceRecord, settings: Settings) -> SourceRecord:
    """Only public pages count, so that nothing here can tell of a closed one."""
    name, keys = source.spec.name, database.keys
    aliases: dict[str, str] = {}
    commands: dict[str, list[str]] = {}
    public: list[str] = []
    wanted = ("url", "aliases", "policy", "commands")
    for page_id, page in pages.read_pages(database, pages.page_ids(database, [name]), wanted):
        commands[page_id] = json.loads(page["commands"])
        aliases |= dict.fromkeys([*json.loads(page["aliases"]), *filter(None, [page["url"].rstrip("/")])], page_id)
        if labels.is_public(labels.parse_policy(page["policy"]), name, settings):
            public.append(page_id)

    link_terms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    linked_from: defaultdict[str, dict[str, int]] = defaultdict(dict)  # with the number of links that each has
    for page_id, page in pages.read_pages(database, public, ("links",)):
        links: dict[str, list[str]] = json.loads(page["links"])
        for target, texts in links.items():
            if (target := target if target in commands else aliases.get(target, "")) in commands:
                link_terms[target].update(sorted(set(terms(" ".join(texts), catalog.language))))
                linked_from[target][page_id] = len(links)

    inbound = {
        target: to_json(Inbound(len(origins), dict(link_terms[target].most_common(_MAX_LINK_TERMS))))
        for target, origins in linked_from.items()
    }
    pages.replace_hash(database, keys.inbound(name), inbound)
    pages.replace_hash(database, keys.aliases(name), aliases)
    pages.replace_hash(database, keys.guides(name), _guides(database, commands, linked_from))
    folders = Counter("/".join(ids.path_of(page_id).split("/")[:-1][:2]) for page_id in public)
    most_linked = sorted(public, key=lambda page: (bool(commands[page]), -len(linked_from.get(page, ()))))
    titles = (page["title"][:60] for _, page in pages.read_pages(database, most_linked[:_MAX_TOPICS], ("title",)))
    return source.model_copy(
        update={
            "pages": len(commands),
            "sections": tuple(folder for folder, _ in folders.most_common(_MAX_SECTIONS) if folder),
            "topics": tuple(dict.fromkeys(titles)),
            "links_are_stale": False,
        }
    )


def _guides(
    database: Database, commands: Mapping[str, list[str]], linked_from: Mapping[str, Mapping[str, int]]
) -> dict[str, str]:
    """For each name of a command, its page and the guides that link there, so that a lookup is one round trip."""
    linked = [(page_id, name) for page_id in linked_from for name in commands[page_id]]
    records = pages.read_fields(database, (database.keys.command(*command) for command in linked), ("names",))
    by_name: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for (page_id, _), record in zip(linked, records, strict=True):
        origins = linked_from[page_id]
        # A guide is a page that is no command's own. One near the top of the site is the more general.
        guides = sorted((origin.count("/"), -size, origin) for origin, size in origins.items() if not commands[origin])
        for name in record["names"].split(","):
            by_name[name][page_id] = [origin for *_, origin in guides[:_MAX_GUIDES]]
    return {name: to_json(dict(sorted(found.items()))) for name, found in by_name.items()}
