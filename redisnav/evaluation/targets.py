"""From `--target` to its adapter."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from redisnav.errors import InvalidInput
from redisnav.evaluation import own_targets
from redisnav.evaluation.adapter import Adapter, TargetOptions
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.trace import RetrievalTrace
from redisnav.evaluation.user_targets import python_target, saved_trace
from redisnav.navigator import Navigator
from redisnav.records import Caller

_NAMED = ("search", *own_targets.CHUNK_TOOLS, "agent", "research")
_SEARCH_OPTIONS = ("max_tokens", "also", "source_field")
_REMOTE_OPTIONS = ("timeout", "request", "results", "pattern", "header", *_SEARCH_OPTIONS)
_OPTIONS_OF = {
    "search": ("rerank", *_SEARCH_OPTIONS),
    **dict.fromkeys(own_targets.CHUNK_TOOLS, ("max_tokens", "source_field")),
    "agent": ("flat_tools", "steps", "timeout"),
    "HTTP": ("get", *_REMOTE_OPTIONS),
    "MCP": ("tool", *_REMOTE_OPTIONS),
}
_WARM_UP = GoldenQuestion(id="warm-up", question="How do I get started?")


@contextmanager
def open_target(docs: Navigator, caller: Caller, options: TargetOptions) -> Iterator[Adapter]:
    """Open the target that the options name. Client libraries are slow to import, so each is imported only on use."""
    kind = _kind(options.target)
    _check_options(kind, options)
    if kind == "HTTP":
        from redisnav.evaluation.http_api import open_http

        with open_http(options) as adapter:
            yield adapter
    elif kind == "MCP":
        from redisnav.evaluation.mcp_tool import open_mcp

        with open_mcp(options) as adapter:
            yield adapter
    elif kind == "trace file":
        yield saved_trace(Path(options.target))
    elif kind == "Python":
        yield python_target(options.target)
    else:
        # Loads the models, so that no question is timed with that, and fails early if nothing is indexed.
        own_targets.search(docs, caller, options.rerank, None, _WARM_UP)
        yield _own_target(docs, caller, options)


def _kind(target: str) -> str:
    if target in _NAMED:
        return target
    if target.lower().startswith(("http://", "https://")):
        return "HTTP"
    if target.startswith("mcp:"):
        return "MCP"
    if re.fullmatch(r"[\w.]+:[\w.]+", target):
        return "Python"
    if Path(target).suffix and "://" not in target:
        return "trace file"
    raise InvalidInput(
        f"--target must be {', '.join(_NAMED)}, an http(s) URL, mcp:URL, mcp:COMMAND, a trace file or module:attribute."
    )


def _check_options(kind: str, options: TargetOptions) -> None:
    """Refuse an option that the target would ignore, since the run would then not measure what was asked for."""
    allowed = ("target", "strip_prefix", *_OPTIONS_OF.get(kind, ()))
    for option in fields(options):
        if getattr(options, option.name) and option.name not in allowed:
            raise InvalidInput(f"--{option.name.replace('_', '-')} does not apply to the {kind} target.")
        if getattr(options, option.name) and option.name in _SEARCH_OPTIONS and options.request:
            raise InvalidInput(f"--{option.name.replace('_', '-')} does not apply with a --request of your own.")


def _own_target(docs: Navigator, caller: Caller, options: TargetOptions) -> Adapter:
    name, llm = options.target, docs.settings.llm
    if name == "search":
        return _own(
            name + " --rerank" * options.rerank,
            partial(own_targets.search, docs, caller, options.rerank, options.max_tokens),
        )
    if name in own_targets.CHUNK_TOOLS:
        return _own(
            name, partial(own_targets.search_chunks, docs, caller, own_targets.CHUNK_TOOLS[name], options.max_tokens)
        )
    if name == "research":
        docs.core.registry.find(name, caller)
        adapter = _own(f"research ({llm.model if llm else 'no model'})", partial(own_targets.research, docs, caller))
    elif llm:
        from redisnav.evaluation.agent import SECONDS, STEPS, BaselineAgent

        steps, seconds = options.steps or STEPS, options.timeout or SECONDS
        details = f"{llm.model}, {'flat' if options.flat_tools else 'linked'} tools, {steps} steps, {seconds:g} s"
        agent = BaselineAgent(docs.core.registry, caller, llm, options.flat_tools, steps, seconds)
        adapter = _own(f"agent ({details})", lambda asked: agent(asked.question))
    else:
        raise InvalidInput("The agent target needs a model. Set REDISNAV_LLM__MODEL and REDISNAV_LLM__BASE_URL.")
    return replace(adapter, secrets=[llm.key] if llm and llm.api_key and llm.key else [])


def _own(name: str, retrieve: Callable[[GoldenQuestion], RetrievalTrace]) -> Adapter:
    return Adapter(name, retrieve, gives_page_ids=True)
