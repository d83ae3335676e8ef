"""Reading a page, a section or a chunk, in parts that fit a budget."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from redisnav import ids
from redisnav.errors import Conflict, InvalidInput, NotFound
from redisnav.models.tokens import count_tokens, fits
from redisnav.retrieval.locate import locate
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.replies import Omittable, Part, Reply, too_small
from redisnav.store.reads import Changed
from redisnav.store.records import OutlineEntry, chunk_ids, neighbours
from redisnav.store.views import ChunkText, PageTitle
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
    text: str
    """Markdown."""
    next_cursor: Omittable[str | None] = None
    """Pass it as `cursor`, with the same id, to read on."""
    previous: Omittable[str | None] = None
    """The chunk before what the id names."""
    next: Omittable[str | None] = None
    section: Omittable[str | None] = None
    """When a chunk is only part of its section: the id that reads all of it."""
    outline: Omittable[list[Heading]] = []
    """The page's sections, as many as the budget allows. Only the first part has it."""
    links: Omittable[list[Link]] = []
    """Pages that this text links to."""

    def paragraphs(self) -> Iterator[str]:
        places = self.model_dump(include={"id", "page_id", "url", "previous", "next"})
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


class Cursor(NamedTuple):
    version: str
    chunk: int = 0
    piece: int = 0
    """Not 0 when a chunk is larger than the budget."""

    def __str__(self) -> str:
        return f"{self.version}.{self.chunk}.{self.piece}"


class Step(NamedTuple):
    """Text that is given whole or not at all, and where reading goes on after it."""

    text: str
    links: Sequence[str]
    after: Cursor


def read(reader: Reader, identifier: str, cursor: str | None, budget: int) -> ReadReply:
    address, page = locate(reader, identifier)
    outline = list(page.outline)
    named, span = _span(address, outline)
    start = _parse_cursor(cursor, page.digest[:8], len(span))
    wanted = span[start.chunk :][: 2 + budget // 20]
    with reader.reads() as reads:
        found = [reads.record(reader.keys.chunk(chunk), ChunkText) for chunk in wanted]
    chunks = [chunk for one in found for chunk in one.value if chunk.digest == page.digest]
    if len(chunks) < len(wanted):
        raise Changed
    headings = _headings_before(address, outline)
    texts = [headings.get(chunk_id, "") + chunk.text for chunk_id, chunk in zip(wanted, chunks, strict=True)]
    last_headings = headings.get(_END, "").rstrip()
    if last_headings and texts and wanted[-1] == span[-1]:
        texts[-1] += f"\n\n{last_headings}"
    place = chunks[0].url if chunks and address.anchor else page.url
    empty = ReadReply(id=named, page_id=address.page_id, title=page.title, url=place, text="")
    if address.position is not None and (section := _span(address._replace(position=None), outline))[1] != span:
        empty = empty.model_copy(update={"section": section[0]})
    if span:
        before, _ = neighbours(span[0], outline)
        empty = empty.model_copy(update={"previous": before, "next": neighbours(span[-1], outline)[1]})

    def with_text(steps: Sequence[Step]) -> ReadReply:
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


def _span(address: ids.Address, outline: list[OutlineEntry]) -> tuple[str, list[str]]:
    """The id in its exact form, and the chunks that it names. A section includes its subsections."""
    if address.anchor is None:
        return address.page_id, chunk_ids(address.page_id, outline)
    anchors = [ids.escape(entry.anchor) for entry in outline]
    if address.anchor not in anchors:
        known = ", ".join(f"#{anchor}" for anchor in anchors[1:21]) or "none"
        raise NotFound(f"The page {address.page_id} has no section #{address.anchor}. Its sections are: {known}.")
    section = outline[anchors.index(address.anchor)]
    section_id = ids.section_id(address.page_id, section.anchor)
    if address.position is None:
        return section_id, chunk_ids(address.page_id, _with_subsections(section, outline))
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


def _parse_cursor(text: str | None, version: str, chunks: int) -> Cursor:
    if not text:
        return Cursor(version)
    given, *numbers = text.split(".")
    if len(numbers) != 2 or not all(number.isascii() and number.isdigit() for number in numbers):
        raise InvalidInput("The cursor must be the next_cursor of an earlier reply.")
    if given != version or int(numbers[0]) >= chunks:
        raise Conflict("The page has changed, or the cursor belongs to another id. Read again without a cursor.")
    return Cursor(version, *map(int, numbers))


def _whole_chunks(texts: Sequence[str], chunks: Sequence[ChunkText], start: Cursor) -> Iterator[Step]:
    for position, (text, chunk) in enumerate(zip(texts, chunks, strict=True), start=start.chunk):
        yield Step(text, chunk.links, Cursor(start.version, position + 1))


def _pieces(text: str, chunk: ChunkText, start: Cursor) -> list[Step]:
    """Always cut at the same places, so that a cursor holds whatever the next budget is."""
    # A table's header is repeated in each piece, so there must be room for it and a row.
    longest_row = max((len(line) for line in text.split("\n") if line.startswith("|")), default=0)
    pieces = split(text, lambda piece: len(piece) <= max(_PIECE_CHARACTERS, 4 * longest_row + 4)) or [""]
    cursors = [*(start._replace(piece=end) for end in range(1, len(pieces))), Cursor(start.version, start.chunk + 1)]
    steps = [Step(piece, chunk.links, after) for piece, after in zip(pieces, cursors, strict=True)]
    return steps[min(start.piece, len(steps) - 1) :]


def _sections(page_id: str, outline: list[OutlineEntry], tokens: int) -> list[Heading]:
    """When not all fit, the higher levels are kept."""
    headings = [Heading(id=ids.section_id(page_id, e.anchor), title=e.title, level=e.level) for e in outline if e.level]
    kept = {heading.id for heading in _within(sorted(headings, key=lambda heading: heading.level), tokens)}
    return [heading for heading in headings if heading.id in kept]


def _links(reader: Reader, steps: Sequence[Step]) -> list[Link]:
    targets = list(dict.fromkeys(target for step in steps for target in step.links))[:_MAX_LINKS]
    return [Link(page_id=page_id, title=page.title) for page_id, page in reader.pages(targets, PageTitle).items()]


def _within(parts: Sequence[P], tokens: int) -> list[P]:
    kept = []
    for part in parts:
        if (tokens := tokens - count_tokens(part.model_dump_json()) - 1) < 0:
            break
        kept.append(part)
    return kept


def _most(steps: Sequence[Step], is_allowed: Callable[[Sequence[Step]], bool]) -> Sequence[Step]:
    """The longest allowed start of `steps`."""
    low, high = 0, len(steps)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if is_allowed(steps[:middle]) else (low, middle - 1)
    return steps[:low]


def _fits(reply: ReadReply, tokens: int) -> bool:
    return fits(reply.model_dump_json(), tokens)
