"""A page as the records that are stored for it: itself, its chunks and its commands."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from redisnav import ids
from redisnav.access import labels
from redisnav.errors import InvalidInput
from redisnav.ingest.sketch import sketch
from redisnav.markdown.inline import links, plain_text
from redisnav.markdown.sections import Section, sections
from redisnav.markdown.split import split_blocks
from redisnav.models.embedder import Embedder
from redisnav.records import Command, Page, Policy
from redisnav.store.entities import CHUNKS, COMMANDS, PAGES
from redisnav.store.query import tag, tags
from redisnav.store.rows import OutlineEntry, Row, text_to_embed, to_json

MAX_ID_BYTES = 1000
MAX_CHUNKS = 10_000
_MAX_CHUNK_CHARACTERS = 2400  # link targets are not embedded, so the model's window alone sets no bound
_MAX_TITLE = 300
_MAX_SUMMARY = 300


def page_rows(page: Page, source: str, policy: Policy, embedder: Embedder) -> list[Row]:
    """The page's own row comes first. Its `digest`, which all rows carry, changes if any of them does."""
    page_id = ids.page_id(page.path, source)
    to_json(page.model_dump()).encode()  # text that is not valid Unicode fails here, before anything is written
    if len(page_id.encode()) > MAX_ID_BYTES:
        raise InvalidInput(f"its path is over the limit of {MAX_ID_BYTES:,} bytes")
    text = re.sub(r"\r\n?", "\n", page.markdown).replace("\0", "\ufffd")
    title = " ".join(page.title.split())[:_MAX_TITLE]
    found = sections(text, page.anchor_style)
    place = _place(page.path)
    outline, chunks = _chunk_rows(page, page_id, found, {"place": " ".join(place[-3:-1]), "title": title}, embedder)
    commands = {ids.command_name(command.name): command for command in page.commands}
    own = {
        "place": " ".join(place),
        "title": title,
        "summary": _clip(plain_text(page.summary) or _opening(found)),
        "url": page.url,
        "text": text,
        "outline": to_json(outline),
        "commands": to_json(list(commands)),
        "links": _other_pages(page.links.values(), page, source),
        "sketch": sketch(plain_text(text)),
        "aliases": to_json([ids.page_id(alias, source) for alias in page.aliases]),
    }
    rows = [
        Row(PAGES, page_id, "", own),
        *chunks,
        *(Row(COMMANDS, page_id, name, _command_fields(command, page, chunks)) for name, command in commands.items()),
    ]
    inherited = _inherited_fields(page, page_id, source, policy)
    digest = ids.digest(to_json(inherited), *(to_json([row.name, row.fields]) for row in rows))
    return [Row(row.entity, page_id, row.name, {**inherited, **row.fields, "digest": digest}) for row in rows]


def _chunk_rows(
    page: Page, page_id: str, found: list[Section], context: dict[str, str], embedder: Embedder
) -> tuple[list[OutlineEntry], list[Row]]:
    outline: list[OutlineEntry] = []
    rows: list[Row] = []
    has_text = any(section.blocks for section in found)
    for section in found:
        heading = " › ".join(section.trail[1:] if section.trail[:1] == (context["title"],) else section.trail)
        shared = {**context, "heading": heading, "url": _url(page, section.anchor)}
        texts = _cut(section, shared, embedder)
        if not has_text and not section.level:
            texts = [_clip(page.summary or page.title)]  # so that even this page has something to quote
        outline.append(OutlineEntry(section.anchor, section.title, section.level, len(texts)))
        for chunk_id, text in zip(outline[-1].chunk_ids(page_id), texts, strict=True):
            linked = _linked_pages(text, page, ids.source_of(page_id))
            rows.append(Row(CHUNKS, page_id, chunk_id.removeprefix(page_id), {**shared, "text": text, "links": linked}))
        if len(rows) > MAX_CHUNKS:
            raise InvalidInput(f"it is over the limit of {MAX_CHUNKS:,} passages; split it into several pages")
    return outline, rows


def _cut(section: Section, context: dict[str, str], embedder: Embedder) -> list[str]:
    def fits(text: str) -> bool:
        if len(text) > _MAX_CHUNK_CHARACTERS:
            return False
        plain = plain_text(text)
        return len(plain.encode()) < room - 2 or embedder.count_tokens(plain) <= room

    if not section.blocks:
        return []
    # However long the headings are, a third of the window is left for the passage.
    room = max(embedder.window - embedder.count_tokens(text_to_embed(CHUNKS, context)), embedder.window // 3)
    return split_blocks(section.blocks, fits)


def _inherited_fields(page: Page, page_id: str, source: str, policy: Policy) -> dict[str, str]:
    parts = ids.path_of(page_id).split("/")
    prefixes = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return {
        "page_id": page_id,
        "source": tag(source),
        "paths": tags([*prefixes, *map(ids.page_id, page.parents)]),
        "tags": tags(name.lower() for name in page.tags),
        **labels.stored_fields(policy),
    }


def _command_fields(command: Command, page: Page, chunks: list[Row]) -> dict[str, str]:
    own_section = (chunk for chunk in chunks if chunk.name.startswith(ids.section_id("", command.anchor) + "~"))
    opening = next(own_section, chunks[0])
    details = command.model_dump(exclude={"aliases", "arguments", "acl_categories", "group"})
    return {
        **details,
        "names": tags(map(ids.command_name, (command.name, *command.aliases))),
        "group": tags(filter(None, [command.group])),
        "acl_categories": tags(command.acl_categories),
        "arguments": to_json(command.arguments),
        "url": _url(page, command.anchor),
        "opening": opening.page_id + opening.name,
    }


def _linked_pages(markdown: str, page: Page, source: str) -> str:
    paths = (page.links[link.target] for link in (links(markdown) if page.links else []) if link.target in page.links)
    return _other_pages(paths, page, source)


def _other_pages(paths: Iterable[str], page: Page, source: str) -> str:
    linked = dict.fromkeys(ids.page_id(path, source) for path in paths)
    return to_json([target for target in linked if target != ids.page_id(page.path, source)])


def _place(path: str) -> list[str]:
    """The folders and the name in a path, as words. They often say what the title leaves out."""
    return [re.sub(r"[-_]+", " ", part) for part in ids.site_path(path).split("/") if not part.isdigit()]


def _opening(found: list[Section]) -> str:
    paragraphs = (block.text for section in found for block in section.blocks if block.kind == "paragraph")
    return plain_text(next(paragraphs, "")[: _MAX_SUMMARY * 10])


def _clip(text: str) -> str:
    return text if len(text) <= _MAX_SUMMARY else text[:_MAX_SUMMARY].rsplit(" ", 1)[0] + " …"


def _url(page: Page, anchor: str) -> str:
    return f"{page.url}#{quote(anchor, safe='/:,=')}" if anchor and page.url else page.url
