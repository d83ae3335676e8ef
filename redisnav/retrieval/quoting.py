"""A stored chunk as it is shown in a search's reply."""

from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from redisnav import ids
from redisnav.retrieval.results import Hit
from redisnav.store.records import neighbours
from redisnav.store.views import ChunkText, PageHead
from redisnav.text.markdown.compact import unwrapped, without_padding, without_targets


def shown_text(chunk: ChunkText) -> str:
    """The text without table padding, wrapped lines, or the targets of links to indexed pages. `read` has those."""
    site = "/".join(chunk.url.split("/")[:3])
    indexed = {_last_name(ids.path_of(page_id)) for page_id in (chunk.page_id, *chunk.links)}

    def is_indexed(target: str) -> bool:
        path = target.partition("#")[0]
        is_elsewhere = ":" in path.partition("/")[0] and not (site and path.startswith(f"{site}/"))
        return not is_elsewhere and (not path.strip("./") or _last_name(path) in indexed)

    return without_targets(unwrapped(without_padding(chunk.text)), is_indexed)


def hit_of(chunk: ChunkText, page: PageHead, text: str, *, truncated: bool = False) -> Hit:
    previous, following = neighbours(chunk.id, page.outline)
    return Hit(
        id=chunk.id,
        page_id=chunk.page_id,
        title=chunk.title,
        heading=chunk.heading,
        url=chunk.url,
        text=text,
        truncated=truncated,
        previous=previous,
        next=following,
    )


@lru_cache(maxsize=4096)
def _last_name(path: str) -> str:
    plain = PurePosixPath(unquote(path).lower())
    bare = plain.with_suffix("") if plain.suffix in (".md", ".mdx", ".html", ".rst") else plain
    return ids.site_path(str(bare)).rpartition("/")[2]
