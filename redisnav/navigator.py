"""The one object that a program needs."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, cast

import redis

from redisnav.config.file import FILE_NAME
from redisnav.config.settings import Settings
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
from redisnav.project_sync.adding import add, exact_origin
from redisnav.project_sync.applying import Reread
from redisnav.project_sync.driver import Driver
from redisnav.project_sync.initializing import InitReport, init
from redisnav.project_sync.pruning import PruneReport, prune
from redisnav.records import OWNER, Caller, Format, Page
from redisnav.research.replies import ResearchReply
from redisnav.research.tools import blocking
from redisnav.retrieval.commands import CommandReply
from redisnav.retrieval.read import ReadReply
from redisnav.retrieval.replies import Reply
from redisnav.retrieval.results import SearchReply
from redisnav.retrieval.source_list import SourcesReply
from redisnav.sources.wanted import Project
from redisnav.text.record_files import read_records
from redisnav.tools.changes import changes_tool
from redisnav.upgrades.report import ChangesReply

StrPath = str | os.PathLike[str]
Listener = Callable[[str], None]
P = ParamSpec("P")
R = TypeVar("R")


def _refuse_unknown_options(method: Callable[P, R]) -> Callable[P, R]:
    """Raise InvalidInput for an unknown keyword, as every other way of calling a tool does, and not TypeError."""
    known = list(inspect.signature(method).parameters)[1:]

    @wraps(method)
    def checked(*arguments: P.args, **keywords: P.kwargs) -> R:
        if unknown := [name for name in keywords if name not in known]:
            raise InvalidInput(f"{unknown[0]}: this name is unknown. {method.__name__} takes: {', '.join(known)}.")
        return method(*arguments, **keywords)

    return checked


class Navigator:
    """One namespace of documentation. It is synchronous, and safe to share between threads.

    Args:
        redis_client: An application's client, of one server or of a cluster. Its connection settings are copied
            for a pool of redisnav's own. Without it, the setting `redis_url` is used, or else the embedded Redis.
        settings: By default, those of the environment and of `redisnav.toml`.
    """

    def __init__(
        self, redis_client: redis.Redis | redis.RedisCluster | None = None, *, settings: Settings | None = None
    ) -> None:
        self.settings = settings or Settings()
        self.core = Core(self.settings, redis_client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the connections and threads. A `with` block does this at its end. The embedded Redis runs on."""
        self.core.close()

    # Asking. Each method is the tool of its name, whether or not the `tools` setting exposes it.

    @_refuse_unknown_options
    def search(
        self,
        query: str,
        *,
        also: Sequence[str] | None = None,
        limit: int | None = None,
        max_tokens: int | None = None,
        source: str | None = None,
        path: str | None = None,
        tag: str | None = None,
        rerank: bool = False,
        explain: bool = False,
        caller: Caller = OWNER,
    ) -> SearchReply:
        """Return the passages that best answer a question, grouped by page.

        Args:
            query: A question, keywords, or a pasted error.
            also: At most four more searches for the same need, such as likely names or other wordings.
            limit: Exactly this many pages. Leave it out for the best passages, from up to five.
            max_tokens: A bound on the whole reply.
            source: Only this source.
            path: Only pages under this path.
            tag: Only pages with this tag.
            rerank: Also score with a cross-encoder, which is much slower.
            explain: Show the route taken and each signal's share.
            caller: Who is asking. By default the owner, with no user or group. A `Caller` is not the owner unasked.
        """
        options = {"also": also, "limit": limit, "max_tokens": max_tokens, "rerank": rerank, "explain": explain}
        return cast(SearchReply, self._run("search", caller, query=query, source=source, path=path, tag=tag, **options))

    @_refuse_unknown_options
    def find_pages(
        self,
        query: str,
        *,
        limit: int = 10,
        max_tokens: int | None = None,
        source: str | None = None,
        path: str | None = None,
        tag: str | None = None,
        caller: Caller = OWNER,
    ) -> SearchReply:
        """Return the pages on a topic, each with its summary. The other arguments are those of `search`.

        Args:
            limit: How many pages.
        """
        options = {"limit": limit, "max_tokens": max_tokens, "source": source, "path": path, "tag": tag}
        return cast(SearchReply, self._run("find_pages", caller, query=query, **options))

    @_refuse_unknown_options
    def search_chunks(
        self,
        query: str,
        page_id: str | Sequence[str] | None = None,
        *,
        limit: int = 5,
        max_tokens: int | None = None,
        source: str | None = None,
        path: str | None = None,
        tag: str | None = None,
        caller: Caller = OWNER,
    ) -> SearchReply:
        """Return the best passages, one to a result. The other arguments are those of `search`.

        Args:
            page_id: Only this page, or these pages.
            limit: How many passages.
        """
        options = {"limit": limit, "max_tokens": max_tokens, "source": source, "path": path, "tag": tag}
        return cast(SearchReply, self._run("search_chunks", caller, query=query, page_id=page_id, **options))

    @_refuse_unknown_options
    def get_command(
        self, name: str, *, source: str | None = None, max_tokens: int | None = None, caller: Caller = OWNER
    ) -> CommandReply:
        """Look up a command, option, setting or API object by its exact name. It loads no model.

        Args:
            name: In any letter case.
            source: Only this source.

        Raises:
            NotFound: Nothing has that name. The message gives the nearest names.
        """
        return cast(CommandReply, self._run("get_command", caller, name=name, source=source, max_tokens=max_tokens))

    @_refuse_unknown_options
    def read(
        self,
        id: str,
        *,
        cursor: str | None = None,
        code: bool = False,
        max_tokens: int | None = None,
        caller: Caller = OWNER,
    ) -> ReadReply:
        """Return a page, a section or a passage as Markdown. Long text comes in parts.

        Args:
            id: An id from another reply, a page's URL or a command's name.
            cursor: The `next_cursor` of the part before.
            code: Return the source code of the object or the file that `id` names.

        Raises:
            NotFound: There is no such page, or none that the caller may know of.
            Conflict: The page has changed since the cursor was given.
        """
        return cast(ReadReply, self._run("read", caller, id=id, cursor=cursor, code=code, max_tokens=max_tokens))

    @_refuse_unknown_options
    def list_sources(self, *, max_tokens: int | None = None, caller: Caller = OWNER) -> SourcesReply:
        """Return the names and versions of the indexed sources. Each name can be given as `source`."""
        return cast(SourcesReply, self._run("list_sources", caller, max_tokens=max_tokens))

    @_refuse_unknown_options
    def changes(
        self,
        package: str,
        from_version: str | None = None,
        to_version: str | None = None,
        *,
        max_tokens: int | None = None,
        caller: Caller = OWNER,
    ) -> ChangesReply:
        """Return the project's lines that an upgrade breaks, deprecates or changes, with the maintainers' notes.

        Unlike the tool, it takes any package, from any index that the project uses, and by default leaves nothing out.

        Args:
            package: Such as `httpx` or `pypi:httpx`.
            from_version: By default, the project's version.
            to_version: By default, the latest release.

        Raises:
            Forbidden: The caller is not the owner. It reads the project's files.
        """
        versions = {"from_version": from_version, "to_version": to_version}
        arguments = {"package": package, **versions, "max_tokens": max_tokens}
        tool = changes_tool(self.settings, for_agent=False)
        return cast(ChangesReply, self.core.registry.run(tool, arguments, caller))

    @_refuse_unknown_options
    def research(
        self,
        question: str,
        *,
        max_tokens: int | None = None,
        caller: Caller = OWNER,
        on_progress: Listener | None = None,
    ) -> ResearchReply:
        """Answer a whole question, with checked citations. It returns when the run has ended.

        Args:
            question: The whole question, in the user's words.
            on_progress: Called with a line of text at each step, from another thread.
        """
        return self._run_long("research", caller, on_progress, question=question, max_tokens=max_tokens)

    @_refuse_unknown_options
    def research_resume(
        self,
        run_id: str,
        *,
        max_tokens: int | None = None,
        caller: Caller = OWNER,
        on_progress: Listener | None = None,
    ) -> ResearchReply:
        """Continue a run that failed, timed out or was cancelled, from its last step.

        Args:
            run_id: From the run's reply.
        """
        return self._run_long("research_resume", caller, on_progress, run_id=run_id, max_tokens=max_tokens)

    # For a model's tool calls. Only exposed tools are reached, within the caller's scopes.

    def openai_tools(self, *, caller: Caller = OWNER) -> list[dict[str, Any]]:
        """Return the exposed tools that the caller may use, as OpenAI function schemas."""
        return [tool.as_openai_function() for tool in self.core.registry.exposed(caller)]

    def call(self, tool: str, arguments: Mapping[str, Any] | str, *, caller: Caller = OWNER) -> Reply:
        """Run an exposed tool by its name.

        Args:
            arguments: A mapping, or its JSON text.

        Raises:
            NotFound: No such tool is exposed.
            Forbidden: The caller lacks the tool's scope.
        """
        return self.core.registry.run(self.core.registry.find(tool, caller), arguments, caller)

    def dispatch(self, tool: str, arguments: Mapping[str, Any] | str, *, caller: Caller = OWNER) -> str:
        """Like `call`, but return text for a tool message. An error is text too, so the model can correct its call."""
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
        moved: bool = False,
        dry_run: bool = False,
        confirm_removals: bool = False,
        confirm_opening: bool = False,
        embed: bool = True,
        progress: Progress = no_progress,
    ) -> IngestReport:
        """Index a source, and record it with these options for `sync`. A page that fails is named in the report.

        Args:
            origin: A folder, a file, a git URL, a website, `pypi:NAME`, `npm:NAME` or `confluence:SPACE`.
            name: Prefixes the ids. One source in a namespace may have none.
            base_url: Where the pages are published.
            format: The kind of site, when no configuration file tells.
            include: Only files that match these patterns, in `.gitignore` syntax.
            exclude: No files that match these patterns.
            drafts: Index drafts too.
            archived: Index archived versions too.
            ref: A git branch, tag or commit.
            subfolder: The folder in a repository that holds the documentation.
            moved: The recorded source of this name is now at `origin`. Its vectors are kept.
            dry_run: Report what would change, and write nothing.
            confirm_removals: Remove pages even if they are more than `limits.removal_share` of the source.
            confirm_opening: Drop the recorded rules and exclusions that the settings and `exclude` lack.
            embed: If false, return once keywords answer, and leave the vectors to `embed_pending`.
            progress: Called with a stage's name, the pages done and the pages in all.
        """
        spec = source_spec(
            origin=exact_origin(os.fspath(origin), self._driver(SyncOptions())),
            name=name,
            base_url=base_url,
            format=format,
            include=include,
            exclude=exclude,
            drafts=drafts,
            archived=archived,
            ref=ref,
            subfolder=subfolder,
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
        return self.core.ingester.ingest(spec, options)

    def init(self, *, embed: bool = True, progress: Progress = no_progress) -> InitReport:
        """List the project's direct dependencies, its `docs/` and its README in `redisnav.toml`, and index them.

        The project is the one that the settings name, or else the one around the working folder. A package that
        fails is named in the report. The arguments are those of `sync`.
        """
        project = self.core.project or Project(Path.cwd() / FILE_NAME)
        return init(Driver(self.core.ingester, project, SyncOptions(progress=progress, embed=embed), Reread.OUTDATED))

    def add(
        self, origin: StrPath, *, name: str = "", embed: bool = True, progress: Progress = no_progress
    ) -> list[IngestReport]:
        """Index a package, a folder or an address, and in a project list it in `redisnav.toml`.

        There is one report, or one for each version that the members of a workspace use.

        Args:
            origin: As for `ingest`. A package without `@VERSION` is the project's.
            name: By default the package's or the folder's.
        """
        return add(self._driver(SyncOptions(progress=progress, embed=embed)), os.fspath(origin), name)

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
        """Refresh the recorded sources, and return a report on each. One that fails does not stop the others.

        In a project, it indexes what `redisnav.toml` lists, as the project has it, and then all else that is
        installed. The other arguments are those of `ingest`.

        Args:
            name: Only this source.
            embed: If false, return once the listed sources answer by keyword, and leave the rest to `embed_pending`.
        """
        options = SyncOptions(
            progress=progress,
            dry_run=dry_run,
            confirm_removals=confirm_removals,
            confirm_opening=confirm_opening,
            embed=embed,
        )
        return self._driver(options).sync(name)

    def prune(self, *, dry_run: bool = False) -> PruneReport:
        """Remove the sources that projects brought in and no project uses now, with their files in the home."""
        return prune(self.core.ingester, self.core.project, dry_run=dry_run)

    def embed_pending(self, *, progress: Progress = no_progress) -> int:
        """Do what `embed=False` or an interruption left out: a project's indirect dependencies, then the vectors.

        Returns the number of chunks embedded.
        """
        self._driver(SyncOptions(progress=progress), Reread.OUTDATED).index_unlisted()
        return self.core.ingester.embed_pending(progress)

    def put_pages(self, pages: Iterable[Page], *, name: str = "", progress: Progress = no_progress) -> IngestReport:
        """Add or update an application's own pages. The source's other pages stay.

        Args:
            name: The source that holds them.
        """
        return self.core.ingester.put(name, pages, progress)

    def delete_page(self, page_id: str) -> IngestReport:
        """Remove one page that `put_pages` added."""
        return self.core.ingester.delete(page_id)

    def remove_source(self, name: str) -> IngestReport:
        """Remove a source and all its pages."""
        return self.core.ingester.remove_source(name)

    def load_entity(self, schema: StrPath, records: StrPath | Iterable[Mapping[str, Any]]) -> int:
        """Declare an entity and replace its records. Return their number. If any is wrong, nothing is written.

        Args:
            schema: A RedisVL YAML file.
            records: Mappings, or a file of them.
        """
        entity = read_entity(Path(schema))
        if isinstance(records, str | os.PathLike):
            records = read_records(Path(records), ("page_id", entity.id_field))
        return load_entity(self.core.ingester, entity, records)

    def unload_entity(self, name: str) -> None:
        """Remove an entity, with its records and its tools."""
        unload_entity(self.core.ingester, name)

    # Operating.

    def status(self) -> Status:
        """Return what the namespace holds, with warnings about unfinished work and Redis's settings."""
        return status(self.core.database, self.settings)

    def check(self) -> CheckReport:
        """Look for orphans, missing records and vectors, and broken links. It changes nothing."""
        return check(self.core.database)

    def reindex(self, *, progress: Progress = no_progress) -> None:
        """Build new indexes with the settings' model and language, and switch to them. Searches go on meanwhile."""
        reindex(self.core.ingester, progress)

    def export_to(self, file: StrPath, *, progress: Progress = no_progress) -> int:
        """Write the namespace to a file, with its vectors and its closed pages. Return the number of pages."""
        return export_namespace(self.core.database, Path(file), progress)

    def import_from(self, file: StrPath, *, progress: Progress = no_progress) -> int:
        """Load an export into this namespace, which must be empty. Return the number of pages."""
        return import_namespace(self.core.database, self.settings, Path(file), progress)

    def _driver(self, options: SyncOptions, reread: Reread = Reread.UNFINISHED) -> Driver:
        return Driver(self.core.ingester, self.core.project, options, reread)

    def _run(self, tool: str, caller: Caller, /, **arguments: Any) -> Reply:
        return self.core.registry.run(self.core.registry.named(tool), arguments, caller)

    def _run_long(self, tool: str, caller: Caller, on_progress: Listener | None, /, **arguments: Any) -> ResearchReply:
        work = partial(self.core.registry.run_async, self.core.registry.named(tool), arguments, caller)
        return cast(ResearchReply, blocking(work, on_progress))
