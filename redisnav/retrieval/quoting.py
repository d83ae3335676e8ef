"""A stored chunk as it is shown in a search's reply."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from redisnav import ids
from redisnav.records import CODE, REFERENCE
from redisnav.retrieval.results import Hit, Passage
from redisnav.store.records import OutlineEntry, neighbours
from redisnav.store.views import Chunk, ChunkText
from redisnav.text.code_excerpts import CodeExcerpts
from redisnav.text.markdown.compact import unwrapped, without_padding, without_targets
from redisnav.text.markdown.excerpts import Excerpts
from redisnav.text.words import prose_terms, source_terms


def shown_text(chunk: ChunkText) -> str:
    """The text without table padding, wrapped lines, or the targets of links to indexed pages. `read` has those."""
    text = unwrapped(without_padding(chunk.text))
    if "](" not in text:
        return text
    site = "/".join(chunk.url.split("/")[:3])
    indexed = {_last_name(ids.path_of(page_id)) for page_id in (chunk.page_id, *chunk.links)}

    def is_indexed(target: str) -> bool:
        path = target.partition("#")[0]
        is_elsewhere = ":" in path.partition("/")[0] and not (site and path.startswith(f"{site}/"))
        return not is_elsewhere and (not path.strip("./") or _last_name(path) in indexed)

    return without_targets(text, is_indexed)


class Quote:
    """A chunk as pieces, and those of them that are quoted."""

    def __init__(self, chunk: Chunk, language: str) -> None:
        self.chunk = chunk
        self.kept: list[int] = []
        self._language = language
        self._excerpts = CodeExcerpts(chunk.text) if chunk.file else Excerpts(shown_text(chunk))
        self.pieces = self._excerpts.pieces

    @classmethod
    def whole(cls, chunk: Chunk, language: str) -> "Quote":
        quote = cls(chunk, language)
        quote.kept = list(range(len(quote.pieces)))
        return quote

    @property
    def is_cut(self) -> bool:
        return len(self.kept) < len(self.pieces)

    def terms(self) -> set[str]:
        """Those of what is quoted, and of its title and heading."""
        chunk, terms_of = self.chunk, source_terms if self.chunk.file else prose_terms
        found = terms_of(self.text_of(self.kept), self._language) if self.is_cut else chunk.text_words.split()
        return {*found, *chunk.title_words.split(), *chunk.heading_words.split()}

    def text_of(self, places: Sequence[int]) -> str:
        return self._excerpts.join(places)

    def passage(self, above: Hit | None = None) -> Passage:
        """Its heading is the last of the trail, and is left out if that is the heading `above`."""
        heading = "" if above and above.heading == self.chunk.heading else self.chunk.heading.rpartition(" › ")[2]
        return Passage(id=self.chunk.id, heading=heading, **self._shown())

    def hit(self, outline: Callable[[], Sequence[OutlineEntry]], **details: Any) -> Hit:
        """As its page's result. Only a guide reads on from passage to passage, so only that names its neighbours."""
        chunk = self.chunk
        previous, following = (None, None) if chunk.kind in (CODE, REFERENCE) else neighbours(chunk.id, outline())
        return Hit(
            id=chunk.id,
            page_id=chunk.page_id,
            title=chunk.title,
            heading=chunk.heading,
            url=chunk.url,
            file=chunk.file,
            previous=previous,
            next=following,
            **self._shown(),
            **details,
        )

    def _shown(self) -> dict[str, Any]:
        rows_above = self._excerpts.first_row(self.kept) if isinstance(self._excerpts, CodeExcerpts) else 0
        return {"text": self.text_of(self.kept), "truncated": self.is_cut, "line": self.chunk.line + rows_above}


@lru_cache(maxsize=4096)
def _last_name(path: str) -> str:
    plain = PurePosixPath(unquote(path).lower())
    bare = plain.with_suffix("") if plain.suffix in (".md", ".mdx", ".html", ".rst") else plain
    return ids.site_path(str(bare)).rpartition("/")[2]
