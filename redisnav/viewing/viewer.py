"""All that the explorer asks besides the tools. Its calls run as tools do, with the gate and the audit log."""

from contextlib import suppress

from redisnav.access.gate import Gate
from redisnav.errors import Conflict, Unavailable
from redisnav.records import Caller
from redisnav.retrieval.reader import Corpus, Reader
from redisnav.retrieval.replies import Reply
from redisnav.tools.registry import Registry
from redisnav.tools.tool import Tool
from redisnav.viewing.links import make_links_absolute, resolve_links
from redisnav.viewing.overview import SourceOverview, describe_sources
from redisnav.viewing.pages import PageArguments, PageView, view_page
from redisnav.viewing.texts import MarkdownArguments, ParsedTexts, has_links, parse_texts


class Viewer:
    def __init__(self, corpus: Corpus, registry: Registry) -> None:
        self._corpus, self._registry = corpus, registry

    def page(self, arguments: bytes, caller: Caller) -> Reply:
        """Raises unless the caller may use `read`."""
        self._registry.find("read", caller)
        return self._registry.run(Tool("read", "", PageArguments, PageView, self._page), arguments, caller)

    def markdown(self, arguments: bytes, caller: Caller) -> Reply:
        tool = Tool("explorer_markdown", "", MarkdownArguments, ParsedTexts, self._markdown)
        return self._registry.run(tool, arguments, caller)

    def sources(self, caller: Caller) -> list[SourceOverview] | None:
        """None if Redis cannot be reached, so that the explorer still opens."""
        try:
            return describe_sources(Reader(self._corpus, self._corpus.database.catalog(), self._registry.gate(caller)))
        except Unavailable:
            return None

    def _page(self, given: PageArguments, gate: Gate) -> PageView:
        return self._corpus.read(gate, lambda reader: view_page(reader, given))

    def _markdown(self, given: MarkdownArguments, gate: Gate) -> ParsedTexts:
        texts = parse_texts(given)
        parsed = ParsedTexts(texts=[text.nodes for text in texts])

        def with_links(reader: Reader) -> ParsedTexts:
            return parsed.model_copy(update={"linked_ids": list(resolve_links(reader, texts))})

        if has_links(texts) and self._registry.is_fixed("read") and gate.caller.may_use("read"):
            with suppress(Conflict):  # nothing is indexed, and the text came from elsewhere
                parsed = self._corpus.read(gate, with_links)
        make_links_absolute(texts)
        return parsed
