"""An answer as the model gives it, before any check."""

from contextlib import suppress

from pydantic import BaseModel, Field, ValidationError

from redisnav.research.steps import Turn
from redisnav.retrieval.replies import Part
from redisnav.tools.schemas import openai_function

ANSWER = "answer"


class Quotation(Part):
    id: str
    quote: str


class Draft(Part):
    text: str
    citations: list[Quotation] = []


class _AnswerArguments(BaseModel):
    text: str = Field(description="Markdown, in which [1] marks the first citation's claim.")
    citations: list[Quotation]


ANSWER_TOOL = openai_function(
    ANSWER,
    "Gives the final answer. Leave both arguments empty if the sources do not answer the question.",
    _AnswerArguments,
)


def draft_in(turn: Turn) -> Draft | None:
    """Return the answer in a turn, or None if it only calls tools.

    Raises ValidationError if the answer is malformed.
    """
    if answer := next((request for request in turn.requests if request.tool == ANSWER), None):
        return Draft.model_validate_json(answer.arguments)
    if turn.requests:
        return None
    with suppress(ValidationError):
        return Draft.model_validate_json(turn.content)
    return Draft(text=turn.content.strip() or "…")  # an empty turn must fail the checks, and not mean "not found"
