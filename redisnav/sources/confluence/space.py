"""A Confluence space as a source.

Each sync lists the whole space without bodies, because no "changed since" query shows moves, labels or deletions.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from pydantic import AliasPath, Field

from redisnav import ids
from redisnav.atlassian.client import Batch, Client, confluence_client, quoted
from redisnav.atlassian.transport import Payload
from redisnav.config.settings import Settings
from redisnav.errors import InvalidInput, MalformedAccess, NotFound, RedisnavError
from redisnav.listing import Entry, Listing, Source
from redisnav.records import NO_AI, RESTRICTED, Access, Page, SourceSpec, is_misspelt_label
from redisnav.sources.confluence.links import Located, SpaceMap
from redisnav.sources.confluence.storage import storage_to_markdown
from redisnav.text.markdown.inline import links

PREFIX = "confluence:"
_BATCH = 200
_READERS = "restrictions.read.restrictions"
_NOT_APPLICABLE = ("base_url", "include", "exclude", "drafts", "archived", "ref", "subfolder")


class _Label(Payload):
    name: str = Field(min_length=1)


class _Content(Payload):
    id: str = Field(pattern=r"^[0-9]+$")


class _Readers(Payload):
    user: Batch[Payload]
    group: Batch[Payload]


class _Row(_Content):
    title: str
    status: str
    ancestors: list[_Content]
    space: str = Field(validation_alias=AliasPath("space", "key"), min_length=1)
    version: int = Field(validation_alias=AliasPath("version", "number"))
    labels: Batch[_Label] = Field(validation_alias=AliasPath("metadata", "labels"))
    web_path: str = Field(validation_alias=AliasPath("_links", "webui"))
    readers: _Readers | None = Field(None, validation_alias=AliasPath("restrictions", "read", "restrictions"))

    @property
    def is_unrestricted(self) -> bool:
        return self.readers is not None and not (self.readers.user.results or self.readers.group.results)


class _Body(Payload):
    storage: str = Field(validation_alias=AliasPath("body", "storage", "value"))


@contextmanager
def open_confluence(spec: SourceSpec, settings: Settings) -> Iterator[Source]:
    """The source for the origin `confluence:SPACEKEY`. Entries can be loaded until the block ends."""
    key = spec.origin.removeprefix(PREFIX)
    if not spec.origin.startswith(PREFIX) or not re.fullmatch(r"~?[\w.@:-]+", key):
        raise InvalidInput(f"{spec.origin!r} does not name a space. Write {PREFIX}KEY, with the key from its address.")
    if settings.confluence is None:
        raise InvalidInput("Confluence is not set up. Set confluence.url and confluence.token; see docs/confluence.md.")
    if given := [option for option in _NOT_APPLICABLE if getattr(spec, option)]:
        raise InvalidInput(f"A Confluence space is ingested whole, so these options do not apply: {', '.join(given)}.")
    with closing(confluence_client(settings.confluence)) as client:
        yield ConfluenceSpace(client, key, settings.limits.file_bytes)


class ConfluenceSpace:
    def __init__(self, client: Client, key: str, max_bytes: int) -> None:
        self._client = client
        self._key = key
        self._max_bytes = max_bytes

    def list_pages(self) -> Listing:
        # Check the token before and after. An expired one lists only public pages, and the rest would be removed.
        self._client.signed_in_as()
        rows = self._rows()
        labels = {row.id: self._labels(row) for row in rows}
        self._client.signed_in_as()
        if not rows:
            raise NotFound(f"Confluence has no space {self._key} with pages that the service account may view.")
        located = {row.id: Located(row.id, row.title, self._client.web_url + row.web_path) for row in rows}
        space = SpaceMap(self._client.web_url, rows[0].space, located.values(), is_cloud=self._client.is_cloud)
        unrestricted = {row.id for row in rows if row.is_unrestricted}
        entries = []
        for row in rows:
            is_restricted = not unrestricted.issuperset(page.id for page in (row, *row.ancestors))
            access = _access(labels[row.id], is_restricted=is_restricted)
            entries.append(self._entry(row, labels[row.id], access, located[row.id], space))
        return Listing(entries)

    def _rows(self) -> list[_Row]:
        query: dict[str, str | int] = {
            "cql": f"space = {quoted(self._key)} and type = page order by created",
            "expand": f"ancestors,metadata.labels,space,version,{_READERS}.user,{_READERS}.group",
            "limit": _BATCH,
        }
        rows = {row.id: row for row in self._client.rows("/rest/api/content/search", _Row, query)}
        return [row for row in rows.values() if row.status == "current"]

    def _labels(self, row: _Row) -> tuple[str, ...]:
        labels = row.labels.results
        if row.labels.may_continue:
            path = f"/api/v2/pages/{row.id}/labels" if self._client.is_cloud else f"/rest/api/content/{row.id}/label"
            labels = list(self._client.rows(path, _Label, {"limit": _BATCH}))
        return tuple(sorted({label.name for label in labels}))

    def _entry(self, row: _Row, labels: tuple[str, ...], access: Access, page: Located, space: SpaceMap) -> Entry:
        outline = Page(
            path=row.id,
            title=row.title,
            markdown="",
            url=page.url,
            tags=labels,
            access=access,
            parents=(row.space, *(ancestor.id for ancestor in row.ancestors)),
            confluence_space=row.space,
        )
        stamp = ids.digest(str(row.version), outline.model_dump_json())
        return Entry(row.id, page.url, partial(self._load, outline, page, space), stamp)

    def _load(self, outline: Page, page: Located, space: SpaceMap) -> Page:
        try:
            markdown = storage_to_markdown(self._storage(page.content_id), page, space)
        except RedisnavError as error:
            if NO_AI in outline.access.labels:  # an old copy, from before the label, must not stay
                raise MalformedAccess(f"it is labelled {NO_AI}, and cannot be loaded: {error}") from None
            raise
        targets = {link.target: space.content_id_at(link.target) for link in links(markdown)}
        linked = {target: content_id for target, content_id in targets.items() if content_id}
        return outline.model_copy(update={"markdown": markdown, "links": linked})

    def _storage(self, content_id: str) -> str:
        if self._client.is_cloud:
            body = self._client.get(f"/api/v2/pages/{content_id}", _Body, {"body-format": "storage"})
        else:
            body = self._client.get(f"/rest/api/content/{content_id}", _Body, {"expand": "body.storage"})
        if len(body.storage.encode()) > self._max_bytes:
            raise InvalidInput(f"it is over the limit of {self._max_bytes:,} bytes (limits.file_bytes)")
        return body.storage


def _access(labels: tuple[str, ...], *, is_restricted: bool) -> Access:
    if any(label.lower() == NO_AI or is_misspelt_label(label) for label in labels):
        return Access(labels=(NO_AI,))
    return Access(labels=(RESTRICTED,)) if is_restricted else Access()
