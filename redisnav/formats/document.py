"""What a converter is given, and what it gives back."""

from dataclasses import dataclass, field
from hashlib import sha256

from redisnav import ids
from redisnav.formats.by_suffix import suffix_of
from redisnav.formats.front_matter import FrontMatter
from redisnav.records import Command


@dataclass(frozen=True)
class Document:
    file: str
    """The file's path from the source's root."""
    name: str
    """Its path from the content folder, without the suffix unless that is part of the page's id."""
    front: FrontMatter
    body: str
    """A text file's content, after its front matter."""
    data: bytes = field(default=b"", repr=False)
    """The content of a file that is read as bytes. `body` is then empty."""

    @property
    def suffix(self) -> str:
        return suffix_of(self.file)

    @property
    def digest(self) -> str:
        return ids.digest(repr(self), sha256(self.data).hexdigest())


@dataclass(frozen=True)
class Converted:
    markdown: str
    front: FrontMatter = field(default_factory=FrontMatter)
    """Metadata that the format keeps in its own way, such as an HTML title. The file's front matter overrides it."""
    commands: tuple[Command, ...] = ()
    canonical_url: str = ""
    link_base: str = ""
    """What relative links start from, if not the page itself."""
