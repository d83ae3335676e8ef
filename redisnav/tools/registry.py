"""The one registry. The library, the CLI, HTTP, MCP and OpenAI forms all call tools through it."""

import asyncio
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from redisnav.access import audit
from redisnav.access.checker import Checker
from redisnav.access.gate import Gate
from redisnav.access.signed_in import GROUPS_LEFT_OUT, SignedIn
from redisnav.errors import Forbidden, InvalidInput, NotFound, RedisnavError, Unavailable, describe
from redisnav.models.tokens import count_tokens, fits
from redisnav.records import ANONYMOUS, SCOPE_PREFIX, Caller
from redisnav.retrieval.reader import Corpus
from redisnav.retrieval.replies import Reply
from redisnav.store.catalog import Catalog
from redisnav.store.entities import BUILT_IN
from redisnav.tools.about import GUIDANCE, describe_corpus
from redisnav.tools.builtin import builtin_tools
from redisnav.tools.generated import generated_tools
from redisnav.tools.tool import Arguments, OnProgress, Tool

Prepare = Callable[[Iterable[str], str | None], None]
"""Indexes what the owner's request needs, given its texts and its `source`."""


class Registry:
    def __init__(self, corpus: Corpus, checkers: Mapping[str, Checker], prepare: Prepare) -> None:
        self._prepare = prepare
        self._corpus = corpus
        self._settings = corpus.settings
        self._checkers = checkers
        self._tools = {tool.name: tool for tool in builtin_tools(corpus)}

    def add(self, tools: Iterable[Tool]) -> None:
        self._tools |= {tool.name: tool for tool in tools}

    def gate(self, caller: Caller) -> Gate:
        return Gate(caller, self._settings, self._checkers)

    def all_tools(self, catalog: Catalog | None = None) -> dict[str, Tool]:
        """Every tool, exposed or not. A generated tool is left out if a written one has its name."""
        entities = (catalog or self._corpus.database.catalog()).declared.values()
        declared = (tool for entity in entities for tool in generated_tools(self._corpus, entity))
        generated = (tool for tool in (*self._generated_for_built_in, *declared) if tool.name not in self._tools)
        return self._tools | {tool.name: tool for tool in generated}

    def exposed_tools(self, catalog: Catalog | None = None, *, to_owner: bool = False) -> list[Tool]:
        tools = self.all_tools(catalog or self._catalog_if_reachable()).values()
        return [tool for tool in tools if self._is_exposed(tool) and (to_owner or not tool.owner_only)]

    def exposed(self, caller: Caller) -> list[Tool]:
        """The tools that this caller is offered. The first tool's description also says what the corpus holds."""
        catalog = self._catalog_if_reachable()
        tools = [tool for tool in self.exposed_tools(catalog, to_owner=caller.is_owner) if caller.may_use(tool.scope)]
        about = f" {self._about(catalog, caller)}".rstrip()
        return [replace(tools[0], description=tools[0].description + about), *tools[1:]] if tools else []

    def unknown_names(self) -> list[str]:
        """Warnings about names in the `tools` setting that are no tool's."""
        unknown = set(self._settings.tools or ()) - self.all_tools().keys()
        return [f"The tools setting names {name}, which is no tool. See `redisnav tools`." for name in sorted(unknown)]

    def is_fixed(self, name: str) -> bool:
        """Whether `find` answers without asking Redis."""
        return name in self._tools and self._is_callable(self._tools[name])

    def ping(self) -> None:
        self._corpus.database.catalog()

    def warm_up(self) -> None:
        if model := self._corpus.database.catalog().model:
            count_tokens(model)
            self._corpus.embedders[model]

    def instructions(self) -> str:
        about = self._about(self._catalog_if_reachable(), ANONYMOUS)
        return f"Exact, cited evidence from documentation. {about} {GUIDANCE}"

    def find(self, name: str, caller: Caller) -> Tool:
        """An exposed tool that the caller may use."""
        tool = self._tools.get(name) or self.all_tools().get(name)
        if not tool or not self._is_callable(tool) or (tool.owner_only and not caller.is_owner):
            offered = ", ".join(tool.name for tool in self.exposed(caller))
            raise NotFound(f"No tool is named {name[:100]!r}. The tools are: {offered}.")
        if not caller.may_use(tool.scope):
            with self._auditing_errors(tool, self.gate(caller)):
                raise Forbidden(f"Using {name} needs the scope {SCOPE_PREFIX}{tool.scope} or {SCOPE_PREFIX}*.")
        return tool

    def named(self, name: str) -> Tool:
        """The tool of this name, exposed or not. For the library and the command line, never for a remote caller."""
        if tool := self._tools.get(name) or self.all_tools().get(name):
            return tool
        raise NotFound(f"No tool is named {name[:100]!r} with these settings.")

    def run(self, tool: Tool, arguments: Mapping[str, Any] | str | bytes, caller: Caller) -> Reply:
        with self._auditing_errors(tool, gate := self.gate(caller)):
            given = parse_arguments(tool, arguments)
            if caller.is_owner:
                self._prepare(_texts_of(given), getattr(given, "source", None))
            return self._finish(tool, given, gate, tool.run(given, gate))

    async def run_async(
        self, tool: Tool, arguments: Mapping[str, Any] | str | bytes, caller: Caller, on_progress: OnProgress
    ) -> Reply:
        if not tool.run_with_progress:
            return await asyncio.to_thread(self.run, tool, arguments, caller)
        with self._auditing_errors(tool, gate := self.gate(caller)):
            given = parse_arguments(tool, arguments)
            reply = await tool.run_with_progress(given, gate, on_progress)
            return await asyncio.to_thread(self._finish, tool, given, gate, reply)

    def _finish(self, tool: Tool, given: Arguments, gate: Gate, reply: Reply) -> Reply:
        reply = reply.within(given.max_tokens, given.default_budget())
        if isinstance(gate.caller, SignedIn) and gate.caller.groups_left_out:
            reply = with_notice(reply, "groups_left_out", GROUPS_LEFT_OUT, given.max_tokens)
        if self._settings.audit_log:
            audit.record(self._settings.audit_log, tool.name, gate, reply.given_ids())
        return reply

    @contextmanager
    def _auditing_errors(self, tool: Tool, gate: Gate) -> Iterator[None]:
        try:
            yield
        except RedisnavError as error:
            if self._settings.audit_log:
                audit.record(self._settings.audit_log, tool.name, gate, (), error.code)
            raise

    def _about(self, catalog: Catalog, caller: Caller) -> str:
        with suppress(InvalidInput):  # a project's file is broken, which each call will say
            return describe_corpus(self._corpus, catalog, caller) if catalog.revision else ""
        return ""

    def _is_exposed(self, tool: Tool) -> bool:
        return tool.exposed_by_default if self._settings.tools is None else tool.name in self._settings.tools

    def _is_callable(self, tool: Tool) -> bool:
        return self._is_exposed(tool) or self._is_exposed(self._tools.get(tool.scope, tool))

    def _catalog_if_reachable(self) -> Catalog:
        """The catalog, or an empty one while Redis is down, so that a client can still connect and list the tools."""
        with suppress(Unavailable):
            return self._corpus.database.catalog()
        return Catalog()

    @cached_property
    def _generated_for_built_in(self) -> list[Tool]:
        return [tool for entity in BUILT_IN for tool in generated_tools(self._corpus, entity)]


def _texts_of(given: Arguments) -> Iterator[str]:
    for name in ("query", "name", "id"):
        yield str(getattr(given, name, ""))
    yield from getattr(given, "also", None) or ()


def with_notice(reply: Reply, code: str, text: str, max_tokens: int | None) -> Reply:
    """Add a notice to a finished reply, unless that would break the budget that its caller chose."""
    noted = reply.model_copy(update={"notices": reply.notices | {code: text}})
    return reply if max_tokens and not fits(noted.model_dump_json(), max_tokens) else noted


def parse_arguments(tool: Tool, arguments: Mapping[str, Any] | str | bytes) -> Arguments:
    """Validate a call's arguments. They pass through JSON, so that every transport accepts the same values."""
    try:
        text = (
            arguments
            if isinstance(arguments, str | bytes)
            else json.dumps(dict(arguments) if isinstance(arguments, Mapping) else arguments)
        )
        return tool.arguments.model_validate_json(text or "{}")
    except ValidationError as error:
        takes = ", ".join(tool.parameters()["properties"])
        raise InvalidInput(f"{describe(error)[:500]}. {tool.name} takes a JSON object with: {takes}.") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"The arguments of {tool.name} must be JSON values: {error}.") from None
