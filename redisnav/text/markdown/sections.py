"""A page's sections, with the anchors that its site gives them."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

from redisnav.records import AnchorStyle
from redisnav.text.markdown.blocks import Block, blocks, parser

_EXPLICIT_ANCHOR = re.compile(r"\{#([^\s{}]+)[^{}]*\}$")
_MAX_HEADING = 300


@dataclass
class Section:
    anchor: str = ""
    title: str = ""
    level: int = 0
    trail: tuple[str, ...] = ()
    """The titles of the enclosing headings, then this one's."""
    blocks: list[Block] = field(default_factory=list)
    heading: str = ""
    """The heading as Markdown."""


def sections(markdown: str, style: AnchorStyle = "github") -> list[Section]:
    """The text before the first heading, then one section for each heading."""
    found = [Section()]
    enclosing: list[Section] = []
    taken = Counter([""])
    for block in blocks(markdown):
        if not block.level:
            found[-1].blocks.append(block)
            continue
        explicit = _EXPLICIT_ANCHOR.search(block.text)
        title = heading_text(block.text)
        anchor = _unique(explicit[1] if explicit else slug(title, style), taken, style)
        enclosing = [section for section in enclosing if section.level < block.level]
        found.append(Section(anchor, title, block.level, (*(section.title for section in enclosing), title)))
        found[-1].heading = block.text
        enclosing.append(found[-1])
    return found


def heading_text(content: str) -> str:
    children = parser().parseInline(_EXPLICIT_ANCHOR.sub("", content)[: _MAX_HEADING * 5])[0].children or []
    parts = (" " if child.type == "softbreak" else child.content for child in children if child.type != "image")
    return "".join(parts).strip()[:_MAX_HEADING]


def slug(title: str, style: AnchorStyle = "github") -> str:
    if style == "python-markdown":
        ascii_title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
        return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", ascii_title).strip().lower())
    if style == "vitepress":
        plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title))
        words = re.sub(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""", "-", plain).strip("-")
        return re.sub(r"^(?=[0-9])", "_", words).lower()
    return re.sub(r"\s", "-", re.sub(r"[^\w\s-]", "", title.lower()))


def _unique(anchor: str, taken: Counter[str], style: AnchorStyle) -> str:
    candidate = anchor
    while candidate in taken:
        candidate = f"{anchor}{'_' if style == 'python-markdown' else '-'}{taken[anchor]}"
        taken[anchor] += 1
    taken[candidate] += 1
    return candidate
