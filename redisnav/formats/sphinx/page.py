"""What is known while one document of a Sphinx project is read."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.includes import Includes

REFERENCE_PREFIX = "/@reference/"


class Directive(NamedTuple):
    name: str
    argument: str
    options: dict[str, str]
    body: str
    first_line: str
    """What follows the name on its own line."""
    below: str
    """The lines under that, without the options. Code may start there with no blank line before it."""


class Rendered(NamedTuple):
    """What a directive shows, in this order. `label` and `body` are still in the page's own markup."""

    label: str = ""
    markdown: str = ""
    body: str = ""
    has_sections: bool = False
    """Whether the body is read as if it stood in the directive's place."""
    owner: str | None = None
    """Set for a described object: the name that its members go under, if any."""


class Reference(NamedTuple):
    kind: str
    names: tuple[str, ...]
    """The names that it may mean, likeliest first. One that starts with a dot is the end of a name."""
    takes_title: bool = False
    fallback: str = ""
    """The link's target if none of the names is known."""


class Destination(NamedTuple):
    """Where a reference leads."""

    file: str
    anchor: str = ""
    title: str = ""


@dataclass(frozen=True)
class SphinxProject:
    root: str = ""
    """The folder that a path with a leading slash starts at."""
    config: FrontMatter = field(default_factory=FrontMatter)
    """The literal values in `conf.py`."""
    documents: tuple[str, ...] = ()

    @property
    def substitutions(self) -> dict[str, str]:
        return {name: self.config.text(name) or f"<{name}>" for name in ("version", "release", "today")}


@dataclass
class SphinxPage:
    name: str
    includes: Includes
    project: SphinxProject
    references: list[Reference] = field(default_factory=list)
    targets: dict[tuple[str, str], Destination] = field(default_factory=dict)
    """What this page defines for references to lead to, by kind and name."""
    owners: list[str] = field(default_factory=list)
    """For each object whose description is being read, the name that its members go under."""
    base_roles: dict[str, str] = field(default_factory=dict)
    """For each role that the page declares, the one that it is made from."""
    level: int = 1
    """The heading level of the section that is being read."""
    module: str = ""
    program: str = ""
    language: str = ""
    default_role: str = ""

    def __post_init__(self) -> None:
        self.language = self.project.config.text("highlight_language")
        self.default_role = self.project.config.text("default_role")

    @contextmanager
    def inside(self, shown: Rendered) -> Iterator[None]:
        """While a directive's body is read, put the objects that it describes under the directive's own object."""
        outer = self.owners
        self.owners = outer if shown.owner is None else [*outer, shown.owner]
        yield
        self.owners = outer

    def refer(self, reference: Reference) -> str:
        """Record a reference, and return a placeholder for its link. `references.finished` resolves it."""
        self.references.append(reference)
        return f"{REFERENCE_PREFIX}{len(self.references) - 1}"

    def define(self, kind: str, name: str, anchor: str = "", title: str = "") -> None:
        self.targets.setdefault((kind, name), Destination(self.includes.file, anchor, title))

    def document_name(self, written: str) -> str:
        name = posixpath.normpath(posixpath.join("/", posixpath.dirname(self.name), written)).lstrip("/")
        return name.removesuffix(".rst").removesuffix(".md").removesuffix(".ipynb")

    def file_names(self, written: str) -> list[str]:
        """Where a directive's file may be."""
        folder = self.project.root if written.startswith("/") else posixpath.dirname(self.includes.file)
        return [posixpath.join(folder, written.lstrip("/"))]
