"""Parsing the Markdown in a tool's reply, such as a search's passages or a research answer, for the browser."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field

from redisnav.retrieval.replies import Part, Reply
from redisnav.tools.tool import Arguments
from redisnav.viewing.links import PageText
from redisnav.viewing.markdown import Nodes, links_in, parse_markdown


class MarkdownText(Part):
    text: str
    page_id: Annotated[str, Field(max_length=2000)] = Field(
        default="", description="The page that it comes from, if there is one."
    )
    url: str = ""


class MarkdownArguments(Arguments):
    texts: list[MarkdownText]


class ParsedTexts(Reply):
    texts: list[Nodes]
    linked_ids: list[str] = []

    def given_ids(self) -> list[str]:
        return self.linked_ids

    def within(self, max_tokens: int | None, default: int) -> Self:
        return self  # no model reads it, so it has no budget


def parse_texts(given: MarkdownArguments) -> list[PageText]:
    return [PageText(parse_markdown(one.text), one.page_id, one.url) for one in given.texts]


def has_links(texts: Sequence[PageText]) -> bool:
    return any(link for text in texts for link in links_in(text.nodes))
