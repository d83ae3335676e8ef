"""A page for a person to read: its whole outline, and its passages one by one, so that any of them can be marked."""

from typing import Annotated, Self

from pydantic import Field

from redisnav import ids
from redisnav.records import CODE
from redisnav.retrieval.locate import locate
from redisnav.retrieval.reader import Reader
from redisnav.retrieval.replies import Part, Reply
from redisnav.store.reads import Changed
from redisnav.store.records import OutlineEntry
from redisnav.store.views import ChunkText, PageHead
from redisnav.tools.tool import Arguments, Id
from redisnav.viewing.links import PageText, make_links_absolute, resolve_links
from redisnav.viewing.markdown import Nodes, parse_markdown

BLOCKS_IN_A_PART = 200


class PageArguments(Arguments):
    id: Id = Field(description="Whatever `read` accepts.")
    part: Annotated[int, Field(ge=1)] | None = Field(
        default=None, description="A long page comes in parts. By default, the one that has what the id names."
    )


class PageBlock(Part):
    """A heading, or a passage."""

    id: str
    level: int = Field(default=0, description="0 for a passage.")
    nodes: Nodes = []
    is_marked: bool = False


class PageView(Reply):
    id: str = Field(description="What is marked, or the page's id if nothing is.")
    page_id: str
    title: str
    url: str
    outline: list[PageBlock]
    blocks: list[PageBlock]
    part: int
    parts: int
    is_code: bool = Field(description="A file of source code has no blocks here: `read` gives its lines.")
    links: dict[str, str] = Field(description="The title of each other page that this part links to, by its id.")

    def given_ids(self) -> list[str]:
        return [self.page_id, *self.links]

    def within(self, max_tokens: int | None, default: int) -> Self:
        return self  # no model reads it, so it has no budget


def view_page(reader: Reader, given: PageArguments) -> PageView:
    address, page = locate(reader, given.id)
    marked_id, marked = _marked_blocks(reader, address, page)
    outline = [] if page.kind == CODE else page.outline
    every = [block for section in outline for block in _blocks_of(section, address.page_id)]
    first_marked = next((place for place, block in enumerate(every) if block.id in marked), 0)
    parts = max(len(every) - 1, 0) // BLOCKS_IN_A_PART + 1
    part = min(given.part or first_marked // BLOCKS_IN_A_PART + 1, parts)
    shown = every[(part - 1) * BLOCKS_IN_A_PART : part * BLOCKS_IN_A_PART]
    texts = _read_passages(reader, page, [block.id for block in shown if not block.level])
    titles = resolve_links(reader, list(texts.values()))
    make_links_absolute(list(texts.values()))

    def filled(block: PageBlock) -> PageBlock:
        nodes = block.nodes if block.level else texts[block.id].nodes
        return block.model_copy(update={"nodes": nodes, "is_marked": block.id in marked})

    return PageView(
        id=marked_id,
        page_id=address.page_id,
        title=page.title,
        url=page.url,
        outline=[block for block in every if block.level],
        blocks=list(map(filled, shown)),
        part=part,
        parts=parts,
        is_code=page.kind == CODE,
        links={page_id: title for page_id, title in titles.items() if page_id != address.page_id},
        notices=reader.notices,
    )


def _blocks_of(section: OutlineEntry, page_id: str) -> list[PageBlock]:
    heading = PageBlock(id=ids.section_id(page_id, section.anchor), level=section.level, nodes=[section.title])
    passages = [PageBlock(id=chunk_id) for chunk_id in section.chunk_ids(page_id)]
    return [heading, *passages] if section.level else passages


def _marked_blocks(reader: Reader, address: ids.Address, page: PageHead) -> tuple[str, set[str]]:
    """Return the id of the passage or section to mark, and the ids of its blocks. Add a notice if there is none."""
    if address.anchor is None:
        return address.page_id, set()
    section = next((one for one in page.outline if ids.escape(one.anchor) == address.anchor), None)
    if not section:
        reader.notice("no_such_section", f"Nothing is marked, because this page has no section #{address.anchor}.")
        return address.page_id, set()
    section_id = ids.section_id(address.page_id, section.anchor)
    if address.position is not None and address.position < section.chunks:
        return (chunk_id := ids.chunk_id(section_id, address.position)), {chunk_id}
    if address.position is not None:
        reader.notice("no_such_passage", "The section no longer has that passage, so all of it is marked.")
    return section_id, {section_id, *section.chunk_ids(address.page_id)}


def _read_passages(reader: Reader, page: PageHead, chunk_ids: list[str]) -> dict[str, PageText]:
    with reader.reads() as reads:
        found = [reads.record(reader.keys.chunk(chunk_id), ChunkText) for chunk_id in chunk_ids]
    # The digest covers the page's rights, so a chunk with the same digest is as open as the page.
    chunks = [chunk for one in found for chunk in one.value if chunk.digest == page.digest]
    if len(chunks) < len(chunk_ids):
        raise Changed
    return {one.id: PageText(parse_markdown(one.text), page.page_id, page.url, one.links) for one in chunks}
