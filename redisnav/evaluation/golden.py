"""Golden files: questions, each with the pages that answer it."""

import difflib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from redisnav import ids
from redisnav.errors import InvalidInput, describe
from redisnav.evaluation.trace import Observation
from redisnav.files import parse_yaml
from redisnav.tables import read_records


def as_list(value: object) -> object:
    """A spreadsheet's cell holds several pages in brackets, or between separators."""
    if not isinstance(value, str):
        return [value] if isinstance(value, int) else [] if value is None else value
    if value.lstrip().startswith("["):
        return parse_yaml(value)
    return [part for part in re.split(r"[;,|\n]", value) if part.strip()]


Text = Annotated[str, Field(min_length=1)]
Labels = Annotated[list[Text], BeforeValidator(as_list)]


class Question(Observation):
    id: Text
    group: str = ""
    question: Text
    primary: Labels = []
    related: Labels = []

    @property
    def is_answerable(self) -> bool:
        return bool(self.primary)


def read_golden(files: Sequence[Path]) -> list[Question]:
    questions: dict[str, Question] = {}
    groups: dict[str, str] = {}  # Simple and simple are one group, spelled as it first was
    for file in files:
        if not (records := read_records(file, ("question", "primary"))):
            raise InvalidInput(f"{file} holds no questions.")
        for number, record in enumerate(records, start=1):
            try:
                question = _question(record)
                if question.id in questions:
                    raise InvalidInput(f"its id, {question.id}, is also that of an earlier question")
            except InvalidInput as error:
                raise InvalidInput(f"{file}, question {number}: {error}") from None
            group = groups.setdefault(question.group.casefold(), question.group)
            questions[question.id] = question.model_copy(update={"group": group})
    return list(questions.values())


def _question(record: Mapping[str, Any]) -> Question:
    """Other fields are the author's notes, unless one looks like a slip that would lose labels."""
    absent = Question.model_fields.keys() - record.keys()
    for name in record.keys() - Question.model_fields.keys():
        if meant := difflib.get_close_matches(name, absent, n=1, cutoff=0.7):
            raise InvalidInput(f"it has the field {name} but not {meant[0]}; rename it")
    if "primary" not in record:
        raise InvalidInput("it has no field primary; give an empty list if no page answers it")
    if not str(record.get("question") or "").strip():
        raise InvalidInput("its field question is missing or empty")
    given = {name: record[name] for name in Question.model_fields if record.get(name) not in (None, "")}
    try:
        return Question.model_validate({"id": ids.digest(str(given["question"]))[:8], **given})
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
