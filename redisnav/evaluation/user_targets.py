"""Targets that the user supplies: a saved trace, or Python code."""

import asyncio
import inspect
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from redisnav import ids
from redisnav.errors import InvalidInput, NotFound, describe
from redisnav.evaluation.adapter import Adapter, explain
from redisnav.evaluation.golden import GoldenQuestion, as_list, read_any_of
from redisnav.evaluation.trace import RetrievalTrace


def saved_trace(file: Path) -> Adapter:
    traces: dict[str, RetrievalTrace] = {}
    for number, record in enumerate(read_any_of(file, ("id", "page_ids"), ("id", "text")), start=1):
        where, question_id = f"{file}, row {number}", str(record.get("id", "")).strip()
        if not question_id or not ("page_ids" in record or "text" in record or record.get("errors")):
            raise InvalidInput(f"{where}: a row needs the question's id and its ranked page_ids, or its text.")
        if question_id in traces:
            raise InvalidInput(f"{where}: {question_id} has an earlier row; give all its pages in one.")
        try:
            traces[question_id] = _saved_row(record)
        except ValidationError as error:
            raise InvalidInput(f"{where}: {describe(error)}") from None

    def ask(question: GoldenQuestion) -> RetrievalTrace:
        if question.id not in traces:
            raise NotFound(f"{file.name} has no row with this id.")
        return traces[question.id]

    return Adapter(file.name, ask, is_live=False, version=ids.digest(repr(traces)))


def python_target(name: str) -> Adapter:
    """Load `module:attribute`. The module is looked for in the working folder first, as with `python -m`."""
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
        target = found() if inspect.isclass(found) else found
    except Exception as error:
        raise InvalidInput(f"Cannot load {name}: {explain(error)}") from None
    if not callable(target):
        raise InvalidInput(f"{name} must be a function that takes a question, or a class with __call__.")

    def ask(question: GoldenQuestion) -> RetrievalTrace:
        if inspect.iscoroutine(result := target(question.question)):
            result = asyncio.run(result)
        if isinstance(result, RetrievalTrace):
            return result
        if not isinstance(result, list | tuple):
            raise InvalidInput(f"{name} must return a RetrievalTrace or a list of pages, not {type(result).__name__}.")
        return RetrievalTrace(page_ids=list(result))

    return Adapter(name, ask)


def _saved_row(record: Mapping[str, Any]) -> RetrievalTrace:
    given = {name: record[name] for name in RetrievalTrace.model_fields if record.get(name) not in (None, "")}
    if isinstance(given.get("errors"), str):
        given["errors"] = [given["errors"]]
    return RetrievalTrace.model_validate(given | {"page_ids": as_list(given.get("page_ids"))})
