"""What passes between the layers: pages, commands, rights, callers and source descriptions."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, StringConstraints, field_validator

NAME_PATTERN = r"[a-z0-9@][a-z0-9._@/+!-]{0,199}"
SCOPE_PREFIX = "redisnav:"
CODE = "code"  # the tag and the kind of a page of source code
LEGACY = "legacy"  # the tag of a page about a copy of an API that is kept for old callers
REFERENCE = "reference"  # the kind of a page of an API reference
NOT_VERSIONED = "not-versioned"  # the tag of a guide that may be about another version
NO_AI = "no-ai"
RESTRICTED = "restricted"  # the label of a wiki page that is checked live even in a public space
NOBODY = "nobody"  # the reader of a record that is closed to everyone

Name = Annotated[str, StringConstraints(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(lambda value: (value,) if isinstance(value, str) else value)]
AnchorStyle = Literal["github", "python-markdown", "vitepress"]
OriginFormat = Literal[
    "markdown",
    "hugo",
    "mkdocs",
    "docusaurus",
    "sphinx",
    "vitepress",
    "mdbook",
    "html",
    "openapi",
    "website",
    "confluence",
]
Format = Literal[OriginFormat, "python"]
"""`python` is that of a source whose pages come from `put_pages`."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Caller(Record):
    """Who is asking. `Caller()` is an anonymous stranger, who reads public pages only."""

    user: str | None = None
    groups: Names = ()
    scopes: tuple[str, ...] | None = None
    """The tools that the caller may use; None allows all."""
    email: str | None = None
    """Only an address that the identity provider has verified."""
    token: SecretStr | None = Field(default=None, exclude=True)
    """The verified bearer token, kept so that a hub can pass it on."""
    is_owner: bool = False
    """The owner holds the Redis connection, and also reads the sources that are the owner's alone."""

    def may_use(self, tool: str) -> bool:
        scopes = (scope.removeprefix(SCOPE_PREFIX) for scope in self.scopes or ())
        return self.scopes is None or not {tool, "*"}.isdisjoint(scopes)


ANONYMOUS = Caller()
OWNER = Caller(is_owner=True)


class Access(Record):
    """The stored labels of a page. With none, it is public."""

    users: Names = ()
    groups: Names = ()
    categories: Names = ()
    labels: Names = ()


def is_misspelt_label(label: str) -> bool:
    """Whether a label is nearly `no-ai`, and so would leave open a page that was meant to be closed."""
    letters = re.sub(r"[\W_]", "", label.lower())
    return label.strip().lower() != NO_AI and bool(re.fullmatch(r"n(?:o|0|ot|on|one)?(?:a[il1]s?|ia)|onai", letters))


class Command(Record):
    """Something that is looked up by its exact name: a command, an API operation, a class."""

    name: Name
    aliases: Names = ()
    anchor: str = ""
    syntax: str = ""
    summary: str = ""
    arguments: tuple[dict[str, Any], ...] = ()
    complexity: str = ""
    since: str = ""
    group: str = ""
    acl_categories: Names = ()
    deprecated_since: str = ""
    replaced_by: str = ""
    deprecated: str = ""
    """What the maintainers say of it, if it is."""
    file: str = ""
    """Of an object in a package's code, as is `line`."""
    line: int = 0


class Page(Record):
    """One page of documentation. A heading may name its anchor: `## Title {#anchor}`."""

    path: str
    """Where the page is on its site, without extension. Its id derives from this."""
    title: str
    markdown: str
    url: str = ""
    summary: str = ""
    tags: Names = ()
    aliases: tuple[str, ...] = ()
    """Paths that the page has moved from."""
    links: dict[str, str] = {}
    """For each link target in `markdown` that is a page of the same source, that page's path."""
    commands: tuple[Command, ...] = ()
    access: Access = Access()
    anchor_style: AnchorStyle = "github"
    parents: tuple[str, ...] = ()
    """What the `path` filter matches besides the prefixes of `path`: a wiki page's space and ancestors."""
    confluence_space: str = ""
    """Set on a Confluence page, which is then served only after a live check."""


class FilePage(Page):
    """A page that was read from a folder, with what rules may know its files by."""

    file_paths: tuple[str, ...]
    """Its own file, from the source's root and from the site's content folder."""
    includes: dict[str, tuple[str, ...]]
    """The other files whose text it holds, each with such paths."""


class CodePassage(NamedTuple):
    """Consecutive lines of a file: a function, a part of a long one, or the statements between two."""

    name: str
    """Of the function or class that it is in, such as `Client.send`. Empty at the top level."""
    line: int
    text: str
    symbols: tuple[str, ...]
    """The names that it defines, constants too, in the same form."""


class CodePage(FilePage):
    """A file of a package's source code. Its title is the file's name, and it has no Markdown."""

    language: str
    module: str
    passages: tuple[CodePassage, ...]


class Policy(Record):
    """All that decides who may read a page. It is stored on the page and on each record that belongs to it."""

    own: Access = Access()
    rules: tuple[Access, ...] = ()
    checker: str | None = None
    """Stored, so that a reader that lacks the setting denies the page."""
    confluence_space: str = ""

    @property
    def hidden(self) -> bool:
        return any(label.strip().lower() == NO_AI for access in (self.own, *self.rules) for label in access.labels)

    @property
    def conditions(self) -> "Policy":
        """What must hold besides the page's own list of users and groups. A corpus has few distinct values."""
        rules = tuple(rule.model_copy(update={"labels": ()}) for rule in self.rules)
        return Policy(own=Access(categories=tuple(sorted(self.own.categories))), rules=rules)

    def is_as_open_as(self, other: "Policy") -> bool:
        """Whether its labels admit everyone whom those of `other` admit. Live checks are not compared."""
        if self.hidden or other.hidden:
            return other.hidden
        return all(_follows(needed, (other.own, *other.rules)) for needed in (self.own, *self.rules))


def _follows(needed: Access, met: Sequence[Access]) -> bool:
    """Whether a caller who meets all of `met` also meets `needed`."""
    has_readers = not (needed.users or needed.groups) or any(
        (given.users or given.groups) and {*given.users} <= {*needed.users} and {*given.groups} <= {*needed.groups}
        for given in met
    )
    return has_readers and {*needed.categories} <= {category for given in met for category in given.categories}


class SourceSpec(Record):
    """Where a source's pages come from. It is recorded in Redis, so it holds no secret."""

    origin: str
    name: Annotated[str, StringConstraints(pattern=rf"^({NAME_PATTERN})?$")] = ""
    format: Format | None = None
    base_url: str | None = None
    include: Names = ()
    exclude: Names = ()
    drafts: bool = False
    archived: bool = False
    ref: str | None = None
    subfolder: str | None = None
    owner_only: bool = False
    """Its pages are the owner's alone, until a rule that names the source opens them."""
    keywords_only: bool = False
    """It gets no vectors, and if it is a package, only the guides that came with it."""

    @field_validator("base_url")
    @classmethod
    def _is_absolute(cls, url: str | None) -> str | None:
        if url and "://" not in url and not url.startswith("/"):
            raise ValueError("it must start with https:// or http://")
        return url
