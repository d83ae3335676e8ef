"""A file of source code as its stored page and chunks."""

from bisect import bisect_right
from itertools import groupby
from urllib.parse import unquote

from redisnav import ids
from redisnav.records import CodePage, Command
from redisnav.store.query import tags
from redisnav.store.records import OutlineEntry
from redisnav.store.written import StoredCode, StoredPage
from redisnav.text.markdown.code import fence


def code_records(page: CodePage, page_id: str) -> tuple[StoredPage, list[StoredCode]]:
    """Each function, and each stretch of statements between them, is a section. The text is in the chunks alone."""
    outline: list[OutlineEntry] = []
    chunks: list[StoredCode] = []
    named = {""}
    for name, run in groupby(page.passages, lambda passage: passage.name):
        passages = list(run)
        anchor = f"line-{passages[0].line}" if name in named else name
        named.add(name)
        outline.append(OutlineEntry(anchor, name, name.count(".") + 1 if anchor == name else 0, len(passages)))
        for chunk_id, passage in zip(outline[-1].chunk_ids(page_id), passages, strict=True):
            bare_names = [symbol.rpartition(".")[2] for symbol in passage.symbols]
            chunks.append(
                StoredCode(
                    page_id=page_id,
                    suffix=chunk_id.removeprefix(page_id),
                    title=page.title,
                    heading=".".join(filter(None, [page.module, name])),
                    url=f"{page.url}#L{passage.line}",
                    text=fence(passage.text, page.language),
                    file=page.title,
                    line=passage.line,
                    symbols=tags([*passage.symbols, *bare_names]),
                )
            )
    own = StoredPage(
        page_id=page_id,
        place="",
        title=page.title,
        summary=f"The source code of {page.module or page.title}",
        url=page.url,
        text="",
        outline=outline,
        commands=(),
        links=(),
        sketch="",
        aliases=(),
        file_paths=page.file_paths,
        includes={},
    )
    return own, chunks


def with_anchor(command: Command, chunks: list[StoredCode]) -> Command:
    """The anchor is that of the section in which the command's line is."""
    chunk = chunks[max(bisect_right(chunks, command.line, key=lambda chunk: chunk.line) - 1, 0)]
    return command.model_copy(update={"anchor": unquote(ids.parse(chunk.id).anchor or "")})
