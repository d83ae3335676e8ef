"""From what the user typed to the source that reads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from redisnav.errors import InvalidInput
from redisnav.records import SourceSpec
from redisnav.settings import Settings
from redisnav.sources import hugo
from redisnav.sources.base import Source
from redisnav.sources.folder import MarkdownFolder
from redisnav.sources.tree import FileTree


def canonical_origin(origin: str) -> str:
    """The form in which an origin is recorded, so that it means the same from any working directory."""
    return str(Path(origin).expanduser().resolve())


@contextmanager
def open_source(spec: SourceSpec, settings: Settings) -> Iterator[Source]:
    """Entries can be loaded until the block ends."""
    root = Path(spec.origin)
    if not root.is_dir():
        raise InvalidInput(f"{root} is not a folder.")
    tree = FileTree(root, spec, settings.limits.file_bytes)
    is_hugo = spec.format == "hugo" or (not spec.format and any(map(tree.has, hugo.CONFIG_FILES)))
    yield hugo.HugoSite(tree, spec) if is_hugo else MarkdownFolder(tree, spec)
