"""Golden files: questions, each with the pages or the words that answer it."""

import difflib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from redisnav import ids
from redisnav.errors import InvalidInput, describe
from redisnav.evaluation.spans import letters
from redisnav.evaluation.trace import Observation
from redisnav.text.files import parse_yaml
from redisnav.text.record_files import read_records


def as_list(value: object) -> object:
    """Split a spreadsheet's cell into pages.

    They are a list in brackets, or are separated by `;`, `,`, `|` or lines.
    """
    if not isinstance(value, str):
        return [value] if isinstance(value, int) else [] if value is None else value
    if value.lstrip().startswith("["):
        return parse_yaml(value)
    return [part for part in re.split(r"[;,|\n]", value) if part.strip()]


def as_texts(value: object) -> object:
    """Split a spreadsheet's cell into spans or searches.

    These may hold any punctuation, so only a list in brackets, or line breaks, separate them.
    """
    if not isinstance(value, str):
        return as_list(value)
    with suppress(InvalidInput):
        if value.lstrip().startswith("[") and isinstance(listed := parse_yaml(value), list):
            return listed
    return [line for line in value.splitlines() if line.strip()]


Text = Annotated[str, Field(min_length=1)]
Labels = Annotated[list[Text], BeforeValidator(as_list)]
Texts = Annotated[list[Text], BeforeValidator(as_texts)]


class GoldenQuestion(Observation):
    id: Text
    group: str = ""
    question: Text
    primary: Labels = []
    related: Labels = []
    answers: Annotated[list[Texts], BeforeValidator(as_texts)] | None = None
    """The facts that answer it. Each is a list of spans of the documentation, any one of which gives it."""
    also: Texts = []
    source: str | None = None

    @property
    def is_about_words(self) -> bool:
        """Whether the reply's text is scored: the question has answer spans, or has empty `answers` and no pages."""
        return bool(self.answers) or (self.answers is not None and not self.primary)

    @property
    def is_answerable(self) -> bool:
        return bool(self.primary or self.answers)


_OWN_FIELDS = ("id", "group", "question", "primary", "related", "answers")


def read_golden(
    files: Sequence[Path], also_field: str | None = None, source_field: str | None = None
) -> list[GoldenQuestion]:
    """Read the questions.

    `also_field` and `source_field` name the fields that hold each search's `also` and `source`.
    """
    questions: dict[str, GoldenQuestion] = {}
    groups: dict[str, str] = {}  # Simple and simple are one group, spelled as it first was
    for file in files:
        if not (records := read_any_of(file, ("question", "primary"), ("question", "answers"))):
            raise InvalidInput(f"{file} holds no questions.")
        for named in filter(None, [also_field, source_field]):
            if not any(named in record for record in records):
                raise InvalidInput(f"No question in {file} has the field {named}.")
        for number, record in enumerate(records, start=1):
            try:
                question = _question(
                    record, {"also": record.get(also_field or ""), "source": record.get(source_field or "")}
                )
                if question.id in questions:
                    raise InvalidInput(f"its id, {question.id}, is also that of an earlier question")
            except InvalidInput as error:
                raise InvalidInput(f"{file}, question {number}: {error}") from None
            group = groups.setdefault(question.group.casefold(), question.group)
            questions[question.id] = question.model_copy(update={"group": group})
    return list(questions.values())


def read_any_of(file: Path, usual: Sequence[str], other: Sequence[str]) -> list[dict[str, Any]]:
    """Read a file's records. A spreadsheet's header must have the `usual` columns, or else the `other` ones."""
    try:
        return read_records(file, usual)
    except InvalidInput:
        with suppress(InvalidInput):
            return read_records(file, other)
        raise


def _question(record: Mapping[str, Any], arguments: Mapping[str, Any]) -> GoldenQuestion:
    """Validate one record. Unknown fields are ignored, except one that looks like a misspelling of a missing field."""
    absent = set(_OWN_FIELDS) - record.keys() - ({"answers"} if "primary" in record else set())
    for name in record.keys() - set(_OWN_FIELDS):
        if meant := difflib.get_close_matches(name, absent, n=1, cutoff=0.7):
            raise InvalidInput(f"it has the field {name} but not {meant[0]}; rename it")
    if "primary" not in record and "answers" not in record:
        raise InvalidInput("it has no field primary, and no answers; give an empty list if nothing answers it")
    if not str(record.get("question") or "").strip():
        raise InvalidInput("its field question is missing or empty")
    fields = {**{name: record.get(name) for name in _OWN_FIELDS}, **arguments}
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    if "answers" in record:
        given.setdefault("answers", [])
    try:
        question = GoldenQuestion.model_validate({"id": ids.digest(str(given["question"]))[:8], **given})
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
    if not all(fact and all(map(letters, fact)) for fact in question.answers or ()):
        raise InvalidInput("each fact in its answers needs a span, and each span a letter or a digit")
    return question
