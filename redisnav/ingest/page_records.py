"""A page as the records that are stored for it: itself, its chunks and its commands."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from redisnav import ids
from redisnav.access import labels
from redisnav.ecosystems.origin import is_package
from redisnav.errors import InvalidInput
from redisnav.ingest.code_records import code_records, with_anchor
from redisnav.ingest.sketch import sketch
from redisnav.models.embedder import TokenWindow
from redisnav.records import CODE, LEGACY, REFERENCE, CodePage, FilePage, Page, Policy
from redisnav.store.entities import CHUNKS
from redisnav.store.query import tag, tags
from redisnav.store.records import OutlineEntry
from redisnav.store.rows import text_to_embed
from redisnav.store.written import (
    Inherited,
    Rights,
    StoredChunk,
    StoredCode,
    StoredCommand,
    StoredOpening,
    StoredPage,
    WholePage,
)
from redisnav.text.markdown.changelog import CHANGELOG
from redisnav.text.markdown.compact import without_padding
from redisnav.text.markdown.inline import links, plain_text
from redisnav.text.markdown.names import names_in
from redisnav.text.markdown.passages import passages
from redisnav.text.markdown.sections import Section, sections

MAX_ID_BYTES = 1000
MAX_CHUNKS = 10_000
_MAX_CHUNK_CHARACTERS = 2400  # link targets are not embedded, so the model's window alone sets no bound
_STRETCH = 1.5  # a passage may pass the model's window by this much, to keep code whole and with its lead-in
_MAX_TITLE = 300
_MAX_SUMMARY = 300


class _ByLength:
    """For text that is not embedded whole, and so need not be tokenized to be cut."""

    window = 256

    def count_tokens(self, text: str) -> int:
        return len(text) * 2 // 7


_BY_LENGTH = _ByLength()


def whole_page(
    page: Page, page_id: str, policy: Policy, tokens: TokenWindow, *, keywords_only: bool = False
) -> WholePage:
    source = ids.source_of(page_id)
    if len(page_id.encode()) > MAX_ID_BYTES:
        raise InvalidInput(f"its path is over the limit of {MAX_ID_BYTES:,} bytes")
    if isinstance(page, CodePage):
        return _code_page(page, page_id, policy)
    page.model_dump_json()  # text that is not valid Unicode fails here, before anything is written
    text = re.sub(r"\r\n?", "\n", page.markdown).replace("\0", "\ufffd")
    title = " ".join(page.title.split())[:_MAX_TITLE]
    found = sections(text, page.anchor_style)
    place = _place(page.path)
    kind = _kind(page)
    window = _BY_LENGTH if keywords_only or kind == REFERENCE else tokens
    outline, chunks = _chunks(page, page_id, found, " ".join(place[-3:-1]), title, window)
    commands = list(_commands(page, page_id, chunks))
    own = StoredPage(
        page_id=page_id,
        place=" ".join(place),
        title=title,
        summary=_clip(plain_text(page.summary) or _opening(found)),
        url=page.url,
        text=text,
        outline=outline,
        commands=tuple(command.suffix for command in commands),
        links=_other_pages(page.links.values(), page, source),
        sketch=sketch(plain_text(text)),
        aliases=tuple(ids.page_id(alias, source) for alias in page.aliases),
        file_paths=page.file_paths if isinstance(page, FilePage) else (),
        includes=page.includes if isinstance(page, FilePage) else {},
    )
    inherited = _inherited(page, page_id, source, policy)
    is_old_copy = kind == REFERENCE and LEGACY in page.tags
    return WholePage(inherited, own, chunks, commands, kind, keywords_only or is_old_copy)


def _code_page(page: CodePage, page_id: str, policy: Policy) -> WholePage:
    own, chunks = code_records(page, page_id)
    placed = page.model_copy(update={"commands": [with_anchor(command, chunks) for command in page.commands]})
    commands = list(_commands(placed, page_id, chunks))
    own.commands = tuple(command.suffix for command in commands)
    inherited = _inherited(page, page_id, ids.source_of(page_id), policy)
    return WholePage(inherited, own, chunks, commands, CODE, keywords_only=True)


def _kind(page: Page) -> str:
    if CHANGELOG in page.tags:
        return CHANGELOG
    is_from_code = (
        page.path.startswith(f"{ids.API_FOLDER}/") and is_package(page.url) and not isinstance(page, FilePage)
    )
    return REFERENCE if is_from_code else ""


def rights_of(page_id: str, policy: Policy) -> Rights:
    readers, conditions = labels.reader_tags(policy), labels.conditions_tag(policy)
    return Rights(page_id=page_id, readers=readers, conditions=conditions, policy=labels.policy_json(policy))


def _chunks(
    page: Page, page_id: str, found: list[Section], place: str, title: str, tokens: TokenWindow
) -> tuple[list[OutlineEntry], list[StoredChunk]]:
    outline: list[OutlineEntry] = []
    chunks: list[StoredChunk] = []
    has_text = any(section.blocks for section in found)
    declared = {ids.command_name(name) for command in page.commands for name in (command.name, *command.aliases)}
    waiting: dict[str, str] = {}  # names whose heading has had no text yet
    for section in found:
        heading = " › ".join(section.trail[1:] if section.trail[:1] == (title,) else section.trail)
        texts = _cut(section, {"place": place, "title": title, "heading": heading}, tokens)
        if not has_text and not section.level:
            texts = [_clip(page.summary or page.title)]  # so that even this page has something to quote
        outline.append(OutlineEntry(section.anchor, section.title, section.level, len(texts)))
        names = names_in(section.heading, section.title) if section.level else names_in(title, title)
        waiting |= {name: section.anchor for name in names if ids.command_name(name) not in declared}
        for chunk_id, text in zip(outline[-1].chunk_ids(page_id), texts, strict=True):
            chunk = StoredChunk(
                page_id=page_id,
                suffix=chunk_id.removeprefix(page_id),
                place=place,
                title=title,
                heading=heading,
                url=ids.section_url(page.url, section.anchor),
                text=text,
                links=_linked_pages(text, page, ids.source_of(page_id)),
            )
            chunks.append(
                StoredOpening(**vars(chunk), names=_name_tags(waiting), defines=waiting) if waiting else chunk
            )
            waiting = {}
        if len(chunks) > MAX_CHUNKS:
            raise InvalidInput(f"it is over the limit of {MAX_CHUNKS:,} passages; split it into several pages")
    return outline, chunks


def _cut(section: Section, context: dict[str, str], tokens: TokenWindow) -> list[str]:
    def fits(text: str, stretch: float = 1) -> bool:
        if len(text) > _MAX_CHUNK_CHARACTERS * stretch:
            return False
        plain = plain_text(text)
        return len(plain.encode()) < room - 2 or tokens.count_tokens(plain) <= room * stretch

    if not section.blocks:
        return []
    # However long the headings are, a third of the window is left for the passage.
    room = max(tokens.window - tokens.count_tokens(text_to_embed(CHUNKS, context)), tokens.window // 3)
    tight = [one._replace(text=without_padding(one.text)) if one.kind == "table" else one for one in section.blocks]
    return passages(tight, fits, lambda text: fits(text, _STRETCH))


def _inherited(page: Page, page_id: str, source: str, policy: Policy) -> Inherited:
    parts = ids.path_of(page_id).split("/")
    prefixes = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return Inherited(
        **vars(rights_of(page_id, policy)),
        source=tag(source),
        paths=tags([*prefixes, *map(ids.page_id, page.parents)]),
        tags=tags(name.lower() for name in page.tags),
    )


def _commands(page: Page, page_id: str, chunks: Sequence[StoredChunk | StoredCode]) -> Iterator[StoredCommand]:
    """A command's key has its name in upper case, unless another on the page differs from it only in case."""
    by_name = {ids.written_name(command.name): command for command in page.commands}
    spellings = Counter(map(str.upper, by_name))
    openings = {chunk.suffix: chunk for chunk in chunks}
    for name, command in by_name.items():
        yield StoredCommand(
            **command.model_dump(exclude={"acl_categories", "group"}),
            page_id=page_id,
            suffix=name if spellings[name.upper()] > 1 else name.upper(),
            names=tags(map(ids.command_name, (command.name, *command.aliases))),
            group=tag(command.group) if command.group else "",
            acl_categories=tags(command.acl_categories),
            url=ids.section_url(page.url, command.anchor),
            opening=openings.get(ids.chunk_id(ids.section_id("", command.anchor), 0), chunks[0]).id,
        )


def _name_tags(names: Iterable[str]) -> list[str]:
    return tags(form for name in names for form in (ids.command_name(name), ids.bare_name(name)) if form)


def _linked_pages(markdown: str, page: Page, source: str) -> tuple[str, ...]:
    paths = (page.links[link.target] for link in (links(markdown) if page.links else []) if link.target in page.links)
    return _other_pages(paths, page, source)


def _other_pages(paths: Iterable[str], page: Page, source: str) -> tuple[str, ...]:
    linked = dict.fromkeys(ids.page_id(path, source) for path in paths)
    return tuple(target for target in linked if target != ids.page_id(page.path, source))


def _place(path: str) -> list[str]:
    """The folders and the name in a path, as words. They often say what the title leaves out."""
    return [re.sub(r"[-_]+", " ", part) for part in ids.site_path(path).split("/") if not part.isdigit()]


def _opening(found: list[Section]) -> str:
    paragraphs = (block.text for section in found for block in section.blocks if block.kind == "paragraph")
    return plain_text(next(paragraphs, "")[: _MAX_SUMMARY * 10])


def _clip(text: str) -> str:
    return text if len(text) <= _MAX_SUMMARY else text[:_MAX_SUMMARY].rsplit(" ", 1)[0] + " …"
