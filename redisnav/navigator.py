"""The one object that a program needs."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

import redis

from redisnav.core import Core
from redisnav.errors import InvalidInput, RedisnavError
from redisnav.ingest.check import CheckReport, check
from redisnav.ingest.declare import read_entity
from redisnav.ingest.entities import load_entity, unload_entity
from redisnav.ingest.ingester import SyncOptions, source_spec
from redisnav.ingest.reindex import reindex
from redisnav.ingest.report import IngestReport, Progress, no_progress
from redisnav.ingest.status import Status, status
from redisnav.ingest.transfer import export_namespace, import_namespace
from redisnav.project_sync.sync import ProjectSync
from redisnav.record_files import read_records
from redisnav.records import ANONYMOUS, Caller, Format, Page
from redisnav.research.replies import ResearchReply
from redisnav.research.tools import blocking
from redisnav.retrieval.commands import CommandReply
from redisnav.retrieval.read import ReadReply
from redisnav.retrieval.replies import Reply
from redisnav.retrieval.results import SearchReply
from redisnav.settings import Settings
from redisnav.sources.editions import all_formats
from redisnav.sources.origins import canonical_origin

StrPath = str | os.PathLike[str]
Listener = Callable[[str], None]


class Navigator:
    """One namespace of documentation. It is safe to share between threads.

    Given an application's Redis client, it copies the connection settings and opens a pool of its own.
    """

    def __init__(self, redis_client: redis.Redis | None = None, *, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.core = Core(self.settings, redis_client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.core.close()

    # Asking. Each method is the tool of its name, and takes that tool's other arguments as keywords.

    def search(self, query: str, *, caller: Caller = ANONYMOUS, **options: Any) -> SearchReply:
        """Options: also, limit, max_tokens, rerank, explain, source, path, tag."""
        return cast(SearchReply, self._run("search", caller, query=query, **options))

    def find_pages(self, query: str, *, caller: Caller = ANONYMOUS, **options: Any) -> SearchReply:
        """Options: limit, max_tokens, source, path, tag."""
        return cast(SearchReply, self._run("find_pages", caller, query=query, **options))

    def search_chunks(
        self, query: str, page_id: str | Sequence[str] | None = None, *, caller: Caller = ANONYMOUS, **options: Any
    ) -> SearchReply:
        """Options: limit, max_tokens, source, path, tag."""
        return cast(SearchReply, self._run("search_chunks", caller, query=query, page_id=page_id, **options))

    def get_command(self, name: str, *, caller: Caller = ANONYMOUS, **options: Any) -> CommandReply:
        """Options: source, max_tokens."""
        return cast(CommandReply, self._run("get_command", caller, name=name, **options))

    def read(self, id: str, *, caller: Caller = ANONYMOUS, **options: Any) -> ReadReply:
        """Options: cursor, max_tokens."""
        return cast(ReadReply, self._run("read", caller, id=id, **options))

    def research(
        self, question: str, *, caller: Caller = ANONYMOUS, on_progress: Listener | None = None, **options: Any
    ) -> ResearchReply:
        """Waits for the run to end. `on_progress` is called from another thread. Options: max_tokens."""
        return self._run_long("research", caller, on_progress, question=question, **options)

    def research_resume(
        self, run_id: str, *, caller: Caller = ANONYMOUS, on_progress: Listener | None = None, **options: Any
    ) -> ResearchReply:
        """Options: max_tokens."""
        return self._run_long("research_resume", caller, on_progress, run_id=run_id, **options)

    # For a model's tool calls. Only exposed tools are reached, within the caller's scopes.

    def openai_tools(self, *, caller: Caller = ANONYMOUS) -> list[dict[str, Any]]:
        return [tool.as_openai_function() for tool in self.core.registry.exposed(caller)]

    def call(self, tool: str, arguments: Mapping[str, Any] | str, *, caller: Caller = ANONYMOUS) -> Reply:
        return self.core.registry.run(self.core.registry.find(tool, caller), arguments, caller)

    def dispatch(self, tool: str, arguments: Mapping[str, Any] | str, *, caller: Caller = ANONYMOUS) -> str:
        """The content for a tool message. An error is given as text, so that the model can correct its call."""
        try:
            return self.call(tool, arguments, caller=caller).as_text()
        except RedisnavError as error:
            return f"Error ({error.code}): {error}"

    # Writing.

    def ingest(
        self,
        origin: StrPath,
        *,
        name: str = "",
        base_url: str | None = None,
        format: Format | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        drafts: bool = False,
        archived: bool = False,
        ref: str | None = None,
        subfolder: str | None = None,
        new_formats: bool = False,
        moved: bool = False,
        dry_run: bool = False,
        confirm_removals: bool = False,
        confirm_opening: bool = False,
        embed: bool = True,
        progress: Progress = no_progress,
    ) -> IngestReport:
        """Index a folder, file, git URL, website or `confluence:SPACE`, and record it for `sync`."""
        spec = source_spec(
            origin=canonical_origin(os.fspath(origin)),
            name=name,
            base_url=base_url,
            format=format,
            include=include,
            exclude=exclude,
            drafts=drafts,
            archived=archived,
            ref=ref,
            subfolder=subfolder,
            known_formats=all_formats() if new_formats else None,
        )
        if moved:
            if dry_run:
                raise InvalidInput("A move is recorded at once, so it has no dry run.")
            self.core.ingester.move(name, spec.origin)
        options = SyncOptions(
            progress=progress,
            dry_run=dry_run,
            confirm_removals=confirm_removals,
            confirm_opening=confirm_opening,
            embed=embed,
        )
        return self.core.ingester.sync(spec, options)

    def sync(
        self,
        name: str | None = None,
        *,
        dry_run: bool = False,
        confirm_removals: bool = False,
        confirm_opening: bool = False,
        embed: bool = True,
        progress: Progress = no_progress,
    ) -> list[IngestReport]:
        """Refresh one recorded source, or all. A source that fails does not stop the others."""
        options = SyncOptions(
            progress=progress,
            dry_run=dry_run,
            confirm_removals=confirm_removals,
            confirm_opening=confirm_opening,
            embed=embed,
        )
        if (project := self.core.project) and project.wanted():
            return ProjectSync(self.core.ingester, project, options).run(name)
        return self.core.ingester.sync_recorded(name, options)

    def embed_pending(self, *, progress: Progress = no_progress) -> int:
        """Make the vectors that `embed=False` or an interruption left out. Return the number of chunks embedded."""
        return self.core.ingester.embed_pending(progress)

    def put_pages(self, pages: Iterable[Page], *, name: str = "", progress: Progress = no_progress) -> IngestReport:
        """Add or update an application's own pages. The source's other pages stay."""
        return self.core.ingester.put(name, pages, progress)

    def delete_page(self, page_id: str) -> IngestReport:
        return self.core.ingester.delete(page_id)

    def remove_source(self, name: str) -> IngestReport:
        return self.core.ingester.remove_source(name)

    def load_entity(self, schema: StrPath, records: StrPath | Iterable[Mapping[str, Any]]) -> int:
        """Declare an entity from a RedisVL YAML file, and replace its records. Returns how many there are."""
        entity = read_entity(Path(schema))
        if isinstance(records, str | os.PathLike):
            records = read_records(Path(records), ("page_id", entity.id_field))
        return load_entity(self.core.ingester, entity, records)

    def unload_entity(self, name: str) -> None:
        unload_entity(self.core.ingester, name)

    # Operating.

    def status(self) -> Status:
        return status(self.core.database, self.settings)

    def check(self) -> CheckReport:
        return check(self.core.database)

    def reindex(self, *, progress: Progress = no_progress) -> None:
        """Build a new generation with the settings' model and language, and switch to it. Searches go on."""
        reindex(self.core.ingester, progress)

    def export_to(self, file: StrPath, *, progress: Progress = no_progress) -> int:
        return export_namespace(self.core.database, Path(file), progress)

    def import_from(self, file: StrPath, *, progress: Progress = no_progress) -> int:
        return import_namespace(self.core.database, self.settings, Path(file), progress)

    def _run(self, tool: str, caller: Caller, /, **arguments: Any) -> Reply:
        return self.core.registry.run(self.core.registry.named(tool), arguments, caller)

    def _run_long(self, tool: str, caller: Caller, on_progress: Listener | None, /, **arguments: Any) -> ResearchReply:
        work = partial(self.core.registry.run_async, self.core.registry.named(tool), arguments, caller)
        return cast(ResearchReply, blocking(work, on_progress))
