"""The reply of the three search tools."""

import json
from collections.abc import Iterator
from typing import Any, Self

from redisnav.markdown.split import shorten
from redisnav.retrieval.replies import Omittable, Part, Reply


class Hit(Part):
    id: str
    page_id: str
    title: str
    heading: Omittable[str] = ""
    url: str
    text: str
    """Verbatim Markdown."""
    truncated: Omittable[bool] = False
    """The text was cut to fit max_tokens; read(id) gives all of it."""
    command: Omittable[dict[str, str]] = {}
    """On the page of a command that the query names: its name, syntax and other facts."""
    previous: Omittable[str | None] = None
    next: Omittable[str | None] = None
    score: Omittable[float | None] = None
    """Compares with the others in this reply only."""
    signals: Omittable[dict[str, float]] = {}
    """With explain: each signal's share of the score."""
    via: Omittable[list[str]] = []
    """With explain: the pages whose best passages link here."""

    def shortened(self, characters: int) -> "Hit":
        if not characters:
            return Hit(id=self.id, page_id=self.page_id, title=self.title, url=self.url, text="", truncated=True)
        text = shorten(self.text, characters)
        facts = {name: fact for name, fact in self.command.items() if len(fact) <= characters}
        return self.model_copy(
            update={"text": text, "command": facts, "truncated": self.truncated or text != self.text}
        )

    def as_text(self) -> str:
        lines = [
            "## " + " › ".join(filter(None, [self.title, self.heading])),
            f"id: {self.id}" + (f" | page_id: {self.page_id}" if self.id != self.page_id else ""),
            f"url: {self.url}" if self.url else "",
            *(f"{name}: {value}" for name, value in self.command.items()),
            f"score {self.score}: " + ", ".join(f"{name} {share}" for name, share in self.signals.items())
            if self.signals
            else "",
            f"linked from: {', '.join(self.via)}" if self.via else "",
        ]
        return "\n".join([*filter(None, lines), "", self.text + ("\n[…]" if self.truncated else "")])


class DeniedResult(Part):
    page_id: str
    title: str
    url: str


class NextCall(Part):
    tool: str
    arguments: dict[str, Any]


class SearchReply(Reply):
    results: list[Hit]
    denied_results: list[DeniedResult] = []
    """Pages that exist but are closed to the caller, who may ask for access."""
    sufficient: bool
    """True when the results are enough evidence to stop searching."""
    next_call: Omittable[NextCall | None] = None
    route: Omittable[list[str]] = []
    """With explain: the steps that led to the results."""

    def paragraphs(self) -> Iterator[str]:
        yield "\n".join(f"route: {step}" for step in self.route)
        yield from [hit.as_text() for hit in self.results] or ["No results."]
        yield "\n".join(f"Closed to you, ask for access: {page.title} {page.url}" for page in self.denied_results)
        advice = self.next_call and f"{self.next_call.tool} {json.dumps(self.next_call.arguments, ensure_ascii=False)}"
        yield f"sufficient: {str(self.sufficient).lower()}" + (f". Try next: {advice}" if advice else "")

    def given_ids(self) -> list[str]:
        named = (*(page for hit in self.results for page in hit.via), *(page.page_id for page in self.denied_results))
        return [*(hit.id for hit in self.results), *named]

    def lengths(self) -> list[int]:
        return [len(text) for hit in self.results for text in (hit.text, *hit.command.values())]

    def shortened(self, characters: int) -> Self:
        update: dict[str, Any] = {"results": [hit.shortened(characters) for hit in self.results]}
        return self.model_copy(update=update if characters else {**update, "next_call": None, "route": []})
