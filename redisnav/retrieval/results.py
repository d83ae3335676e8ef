"""The reply of the three search tools."""

import json
from collections.abc import Iterator
from typing import Any, Self
from urllib.parse import unquote

from pydantic import Field

from redisnav import ids
from redisnav.retrieval.replies import Omittable, Part, Reply
from redisnav.text.markdown.excerpts import with_gap
from redisnav.text.markdown.split import shorten

_GAP_ROOM = 5


class Passage(Part):
    id: str
    heading: Omittable[str] = Field(
        default="",
        description="Its nearest heading. It is left out if the passage is in the same section as the result's own.",
    )
    text: str
    truncated: Omittable[bool] = False
    line: Omittable[int] = Field(
        default=0, description="Of source code: the number of its first line, in the result's file."
    )

    def as_text(self) -> str:
        place = f" | line {self.line}" if self.line else ""
        return f"### {self.heading or '…'}\nid: {self.id}{place}\n\n{self.text}"


class Hit(Part):
    id: str
    page_id: str
    title: str
    heading: Omittable[str] = ""
    url: str
    text: str = Field(
        description="The page's best passage, as Markdown. "
        "Links to indexed pages are shown by their text; `read` has the targets."
    )
    truncated: Omittable[bool] = Field(
        default=False, description="Part of the passage is left out, where `[…]` stands; read(id) gives all of it."
    )
    file: Omittable[str] = Field(
        default="", description="Of source code: its file, as under site-packages or node_modules."
    )
    line: Omittable[int] = Field(default=0, description="Of source code: the number of the first line that is shown.")
    more: Omittable[list[Passage]] = Field(default=[], description="The page's further passages, best first.")
    command: Omittable[dict[str, str]] = Field(
        default={}, description="On the page of a command that the query names: its name, syntax and other facts."
    )
    previous: Omittable[str | None] = None
    next: Omittable[str | None] = None
    score: Omittable[float | None] = Field(default=None, description="Compares with the others in this reply only.")
    signals: Omittable[dict[str, float]] = Field(
        default={}, description="With explain: each signal's share of the score."
    )
    via: Omittable[list[str]] = Field(default=[], description="With explain: the pages whose best passages link here.")

    def passages(self) -> list[Passage]:
        """Its own, then those in `more`."""
        own = Passage(id=self.id, heading=self.heading, text=self.text, truncated=self.truncated, line=self.line)
        return [own, *self.more]

    def url_of(self, passage: Passage) -> str:
        """The address of the section that one of its passages is in."""
        page, anchor = self.url.partition("#")[0], ids.parse(passage.id).anchor
        if passage.line:
            return f"{page}#L{passage.line}"
        if anchor == ids.parse(self.id).anchor:
            return self.url
        return ids.section_url(page, unquote(anchor or ""))

    def shortened(self, characters: int) -> "Hit":
        if not characters:
            return Hit(id=self.id, page_id=self.page_id, title=self.title, url=self.url, text="", truncated=True)
        text = self.text if len(self.text) <= characters else with_gap(shorten(self.text, characters - _GAP_ROOM))
        facts = {name: fact for name, fact in self.command.items() if len(fact) <= characters}
        more = [passage for passage in self.more if len(passage.text) <= characters]
        is_cut = self.truncated or text != self.text
        return self.model_copy(update={"text": text, "command": facts, "truncated": is_cut, "more": more})

    def as_text(self) -> str:
        lines = [
            "## " + " › ".join(filter(None, [self.title, self.heading])),
            f"id: {self.id}" + (f" | page_id: {self.page_id}" if self.id != self.page_id else ""),
            f"file: {self.file}:{self.line}" if self.file else f"url: {self.url}" if self.url else "",
            *(f"{name}: {value}" for name, value in self.command.items()),
            f"score {self.score}: " + ", ".join(f"{name} {share}" for name, share in self.signals.items())
            if self.signals
            else "",
            f"linked from: {', '.join(self.via)}" if self.via else "",
        ]
        own = "\n".join([*filter(None, lines), "", self.text])
        return "\n\n".join([own, *(passage.as_text() for passage in self.more)])


class DeniedResult(Part):
    page_id: str
    title: str
    url: str


class NextCall(Part):
    tool: str
    arguments: dict[str, Any]


class SearchReply(Reply):
    results: list[Hit]
    denied_results: list[DeniedResult] = Field(
        default=[], description="Pages that exist but are closed to the caller, who may ask for access."
    )
    sufficient: bool = Field(description="True when the results are enough evidence to stop searching.")
    missing: Omittable[list[str]] = Field(
        default=[], description="When they are not: the question's words that the results lack."
    )
    next_call: Omittable[NextCall | None] = None
    route: Omittable[list[str]] = Field(default=[], description="With explain: the steps that led to the results.")

    def paragraphs(self) -> Iterator[str]:
        yield "\n".join(f"route: {step}" for step in self.route)
        yield from [hit.as_text() for hit in self.results] or ["No results."]
        yield "\n".join(f"Closed to you, ask for access: {page.title} {page.url}" for page in self.denied_results)
        advice = self.next_call and f"{self.next_call.tool} {json.dumps(self.next_call.arguments, ensure_ascii=False)}"
        lacks = f". The results lack: {', '.join(self.missing)}" if self.missing else ""
        yield f"sufficient: {str(self.sufficient).lower()}{lacks}" + (f". Try next: {advice}" if advice else "")

    def given_ids(self) -> list[str]:
        named = (*(page for hit in self.results for page in hit.via), *(page.page_id for page in self.denied_results))
        return [*(passage.id for hit in self.results for passage in hit.passages()), *named]

    def lengths(self) -> list[int]:
        return [
            len(text) for hit in self.results for text in (*(one.text for one in hit.passages()), *hit.command.values())
        ]

    def shortened(self, characters: int) -> Self:
        update: dict[str, Any] = {"results": [hit.shortened(characters) for hit in self.results]}
        return self.model_copy(
            update=update if characters else {**update, "missing": [], "next_call": None, "route": []}
        )
