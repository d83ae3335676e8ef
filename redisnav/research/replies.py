"""What research returns."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field

from redisnav.research.quotes import start_of
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.retrieval.results import DeniedResult
from redisnav.text.markdown.excerpts import GAP
from redisnav.text.markdown.split import shorten

RunStatus = Literal["running", "completed", "timed_out", "cancelled", "failed"]
Outcome = Literal["answered", "not_found", "denied"]


class Citation(Part):
    id: str = Field(description="As a tool gave it: a chunk's id, the id that was read, or a Jira issue's key.")
    page_id: str
    title: str
    heading: Omittable[str] = ""
    url: str
    quote: str = Field(description="As the tool gave it.")


class Removal(Part):
    check: Literal["citation", "jira_key", "jira_details", "url"]
    reason: str


class Answer(Part):
    outcome: Outcome | None = Field(default=None, description="Null unless the run has completed.")
    answer: str = Field(default="", description="Markdown, in which [1] refers to the first citation.")
    citations: list[Citation] = []
    extractive: bool = Field(default=False, description="The answer is made of quotes alone; no model wrote it.")
    denied_results: Omittable[list[DeniedResult]] = Field(
        default=[], description="Pages that exist but are closed to the caller, who may ask for access."
    )
    removed: Omittable[list[Removal]] = Field(default=[], description="What the checks took out of the model's answer.")
    notices: Omittable[dict[str, str]] = Field(default={}, description="What limited this reply, by a stable code.")


class ResearchReply(Answer, Reply):
    run_id: str
    status: RunStatus
    steps: int = Field(default=0, description="How many tool calls the run has finished.")
    instructions: Omittable[dict[str, str]] = Field(
        default={}, description="The version of each file of instructions that the model was given."
    )
    truncated: Omittable[bool] = Field(default=False, description="Text was cut to fit max_tokens.")

    def paragraphs(self) -> Iterator[str]:
        yield self.answer + ("\n[…]" if self.truncated else "")
        yield "\n".join(
            f"[{number}] {citation.title}: {citation.url or citation.id}"
            + ("" if self.extractive else f"\n    “{' '.join(citation.quote.split())}”")
            for number, citation in enumerate(self.citations, start=1)
        )
        yield "\n".join(f"Closed to you, ask for access: {page.title} {page.url}" for page in self.denied_results)
        yield "\n".join(f"Removed: {removal.reason}" for removal in self.removed)
        outcome = f" | outcome: {self.outcome}" if self.outcome else ""
        yield f"status: {self.status}{outcome}{' | extractive' if self.extractive else ''} | run_id: {self.run_id}"

    def given_ids(self) -> list[str]:
        return [citation.id for citation in self.citations]

    def lengths(self) -> list[int]:
        return [len(self.answer), *(len(citation.quote) for citation in self.citations)]

    def shortened(self, characters: int) -> Self:
        citations = [one.model_copy(update={"quote": _cut(one.quote, characters)}) for one in self.citations]
        cut = {"answer": shorten(self.answer, characters), "citations": citations, "truncated": True}
        return self.model_copy(update=cut)


def _cut(quote: str, characters: int) -> str:
    if len(quote) <= characters or not characters:
        return quote[:characters]
    start = start_of(quote, max(0, characters - len(GAP) - 1))
    return start if start.endswith(GAP) else f"{start} {GAP}".lstrip()
