"""Reading a page, a section or a chunk, in parts that fit a budget."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pydantic import Field

from redisnav import ids
from redisnav.errors import NotFound
from redisnav.models.tokens import count_tokens, fits
from redisnav.records import CODE
from redisnav.retrieval.cursors import Cursor, Stretch, parse_cursor
from redisnav.retrieval.locate import locate
from redisnav.retrieval.read_code import code_id, code_lines, with_members
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.replies import Omittable, Part, Reply, too_small
from redisnav.store.reads import Changed
from redisnav.store.records import OutlineEntry, chunk_ids, neighbours
from redisnav.store.views import ChunkText, PageHead, PageTitle
from redisnav.text.markdown.code import fence
from redisnav.text.markdown.split import split

P = TypeVar("P", bound=Part)
_END = ""
_MAX_LINKS = 20
_PIECE_CHARACTERS = 240
_NAVIGATION_SHARE = 0.15  # of the budget, for the outline and again for the links


class Heading(Part):
    id: str
    title: str
    level: int


class Link(Part):
    page_id: str
    title: str


class ReadReply(Reply):
    id: str
    page_id: str
    title: str
    url: str
    file: Omittable[str] = Field(default="", description="Of source code, as under site-packages or node_modules.")
    line: Omittable[int] = Field(default=0, description="At which `text` starts.")
    text: str = Field(description="Markdown.")
    next_cursor: Omittable[str | None] = Field(
        default=None, description="Pass it as `cursor`, with the same id, to read on."
    )
    previous: Omittable[str | None] = Field(default=None, description="The chunk before what the id names.")
    next: Omittable[str | None] = None
    section: Omittable[str | None] = Field(
        default=None, description="When a chunk is only part of its section: the id that reads all of it."
    )
    outline: Omittable[list[Heading]] = Field(
        default=[], description="The page's sections, as many as the budget allows. Only the first part has it."
    )
    links: Omittable[list[Link]] = Field(default=[], description="Pages that this text links to.")

    def paragraphs(self) -> Iterator[str]:
        places = self.model_dump(include={"id", "page_id", "url", "file", "line", "previous", "next"})
        yield "\n".join([f"# {self.title}", *(f"{name}: {value}" for name, value in places.items() if value)])
        yield self.text
        if self.next_cursor:
            yield f"There is more: read again with the cursor {self.next_cursor}"
        if self.section:
            yield f"This is one passage. For its whole section, read {self.section}"
        if self.outline:
            yield "Sections:\n" + "\n".join(f"- {heading.id}" for heading in self.outline)
        if self.links:
            yield "Links:\n" + "\n".join(f"- {link.page_id}: {link.title}" for link in self.links)

    def given_ids(self) -> list[str]:
        return [self.id, *(link.page_id for link in self.links)]


def read(reader: Reader, identifier: str, cursor: str | None, budget: int, *, code: bool = False) -> ReadReply:
    address, page = locate(reader, code_id(reader, identifier) if code else identifier)
    if page.kind == CODE:
        return _read_code(reader, address, page, cursor, budget)
    return _read_prose(reader, address, page, cursor, budget)


def _read_code(reader: Reader, address: ids.Address, page: PageHead, cursor: str | None, budget: int) -> ReadReply:
    """As many lines as fit, in one block."""
    empty, span = _empty_reply(address, page)
    start = parse_cursor(cursor, page.digest[:8], len(span))
    chunks = _chunks(reader, page, span[start.chunk :][: 2 + budget // 10])
    if not (lines := code_lines(chunks, start)):
        return empty
    first, language = chunks[0].line + start.piece, chunks[0].text.split()[0].lstrip("`")
    known = {"file": page.title, "line": first, "url": f"{page.url}#L{first}", "notices": reader.notices}
    if address.anchor is None and not cursor:
        known["outline"] = _sections(page.page_id, list(page.outline), int(budget * _NAVIGATION_SHARE))

    def with_text(steps: Sequence[Stretch]) -> ReadReply:
        more = str(steps[-1].after) if steps[-1].after.chunk < len(span) else None
        text = fence("\n".join(step.text for step in steps), language)
        return empty.model_copy(update={**known, "text": text, "next_cursor": more})

    if not (taken := _most(lines, lambda some: _fits(with_text(some), budget))):
        raise too_small(budget, with_text(lines[:1]).tokens())
    return with_text(taken)


def _read_prose(reader: Reader, address: ids.Address, page: PageHead, cursor: str | None, budget: int) -> ReadReply:
    outline = list(page.outline)
    empty, span = _empty_reply(address, page)
    start = parse_cursor(cursor, page.digest[:8], len(span))
    wanted = span[start.chunk :][: 2 + budget // 20]
    chunks = _chunks(reader, page, wanted)
    headings = _headings_before(address, outline)
    texts = [headings.get(chunk_id, "") + chunk.text for chunk_id, chunk in zip(wanted, chunks, strict=True)]
    last_headings = headings.get(_END, "").rstrip()
    if last_headings and texts and wanted[-1] == span[-1]:
        texts[-1] += f"\n\n{last_headings}"
    if chunks and address.anchor:
        empty = empty.model_copy(update={"url": chunks[0].url})

    def with_text(steps: Sequence[Stretch]) -> ReadReply:
        after = steps[-1].after if steps else start
        more = str(after) if after.chunk < len(span) else None
        text = "\n\n".join(step.text for step in steps) if span else last_headings
        return empty.model_copy(update={"text": text, "next_cursor": more})

    allowance = int(budget * _NAVIGATION_SHARE)
    steps = [] if start.piece else list(_whole_chunks(texts, chunks, start))
    taken = _most(steps, lambda some: _fits(with_text(some), budget - (2 * allowance if some[1:] else 0)))
    if chunks and not taken:
        steps = _pieces(texts[0], chunks[0], start)
        if not (taken := _most(steps, lambda some: _fits(with_text(some), budget))):
            raise too_small(budget, with_text(steps[:1]).tokens())
    sections = [] if cursor else _sections(address.page_id, outline, allowance)
    links = _within(_links(reader, taken), allowance)
    reply = with_text(taken).model_copy(update={"notices": reader.notices})
    richer = ({"outline": sections, "links": links}, {"outline": sections}, {"links": links})
    return next((full for full in (reply.model_copy(update=more) for more in richer) if _fits(full, budget)), reply)


def _empty_reply(address: ids.Address, page: PageHead) -> tuple[ReadReply, list[str]]:
    """A reply that has only ids, and the chunks that are to be read."""
    named, span = _span(address, page)
    reply = ReadReply(id=named, page_id=address.page_id, title=page.title, url=page.url, text="")
    if address.position is not None:
        section, whole = _span(address._replace(position=None), page)
        reply = reply.model_copy(update={"section": section if whole != span else None})
    if span:
        before, after = neighbours(span[0], page.outline)[0], neighbours(span[-1], page.outline)[1]
        reply = reply.model_copy(update={"previous": before, "next": after})
    return reply, span


def _chunks(reader: Reader, page: PageHead, wanted: Sequence[str]) -> list[ChunkText]:
    with reader.reads() as reads:
        found = [reads.record(reader.keys.chunk(chunk), ChunkText) for chunk in wanted]
    chunks = [chunk for one in found for chunk in one.value if chunk.digest == page.digest]
    if len(chunks) < len(wanted):
        raise Changed
    return chunks


def _span(address: ids.Address, page: PageHead) -> tuple[str, list[str]]:
    """The id in its exact form, and the chunks that it names. A section includes its subsections."""
    outline = list(page.outline)
    if address.anchor is None:
        return address.page_id, chunk_ids(address.page_id, outline)
    anchors = [ids.escape(entry.anchor) for entry in outline]
    if address.anchor not in anchors:
        known = ", ".join(f"#{anchor}" for anchor in anchors[1:21]) or "none"
        raise NotFound(f"The page {address.page_id} has no section #{address.anchor}. Its sections are: {known}.")
    section = outline[anchors.index(address.anchor)]
    section_id = ids.section_id(address.page_id, section.anchor)
    if address.position is None:
        within = with_members if page.kind == CODE else _with_subsections
        return section_id, chunk_ids(address.page_id, within(section, outline))
    if address.position >= section.chunks:
        raise NotFound(f"The section has {section.chunks} chunks, counted from ~0. Read {section_id} for all of it.")
    return (chunk_id := ids.chunk_id(section_id, address.position)), [chunk_id]


def _with_subsections(section: OutlineEntry, outline: list[OutlineEntry]) -> list[OutlineEntry]:
    found = [section]
    for entry in outline[outline.index(section) + 1 :]:
        if not 0 < section.level < entry.level:
            break
        found.append(entry)
    return found


def _headings_before(address: ids.Address, outline: list[OutlineEntry]) -> dict[str, str]:
    """The heading lines that go before each section's first chunk, or at the end. A chunk read alone has none."""
    if address.position is not None:
        return {}
    named = [entry for entry in outline if ids.escape(entry.anchor) == address.anchor]
    headings, waiting = {}, ""
    for entry in _with_subsections(named[0], outline) if named else outline:
        waiting += f"{'#' * entry.level} {entry.title}\n\n" if entry.level else ""
        if entry.chunks:
            headings[entry.chunk_ids(address.page_id)[0]], waiting = waiting, ""
    return headings | {_END: waiting}


def _whole_chunks(texts: Sequence[str], chunks: Sequence[ChunkText], start: Cursor) -> Iterator[Stretch]:
    for position, (text, chunk) in enumerate(zip(texts, chunks, strict=True), start=start.chunk):
        yield Stretch(text, chunk.links, Cursor(start.version, position + 1))


def _pieces(text: str, chunk: ChunkText, start: Cursor) -> list[Stretch]:
    """Always cut at the same places, so that a cursor holds whatever the next budget is."""
    # A table's header is repeated in each piece, so there must be room for it and a row.
    longest_row = max((len(line) for line in text.split("\n") if line.startswith("|")), default=0)
    pieces = split(text, lambda piece: len(piece) <= max(_PIECE_CHARACTERS, 4 * longest_row + 4)) or [""]
    cursors = [*(start._replace(piece=end) for end in range(1, len(pieces))), Cursor(start.version, start.chunk + 1)]
    steps = [Stretch(piece, chunk.links, after) for piece, after in zip(pieces, cursors, strict=True)]
    return steps[min(start.piece, len(steps) - 1) :]


def _sections(page_id: str, outline: list[OutlineEntry], tokens: int) -> list[Heading]:
    """When not all fit, the higher levels are kept."""
    headings = [Heading(id=ids.section_id(page_id, e.anchor), title=e.title, level=e.level) for e in outline if e.level]
    kept = {heading.id for heading in _within(sorted(headings, key=lambda heading: heading.level), tokens)}
    return [heading for heading in headings if heading.id in kept]


def _links(reader: Reader, steps: Sequence[Stretch]) -> list[Link]:
    targets = list(dict.fromkeys(target for step in steps for target in step.links))[:_MAX_LINKS]
    return [Link(page_id=page_id, title=page.title) for page_id, page in reader.pages(targets, PageTitle).items()]


def _within(parts: Sequence[P], tokens: int) -> list[P]:
    kept = []
    for part in parts:
        if (tokens := tokens - count_tokens(part.model_dump_json()) - 1) < 0:
            break
        kept.append(part)
    return kept


def _most(steps: Sequence[Stretch], is_allowed: Callable[[Sequence[Stretch]], bool]) -> Sequence[Stretch]:
    """The longest allowed start of `steps`."""
    low, high = 0, len(steps)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if is_allowed(steps[:middle]) else (low, middle - 1)
    return steps[:low]


def _fits(reply: ReadReply, tokens: int) -> bool:
    return fits(reply.model_dump_json(), tokens)
