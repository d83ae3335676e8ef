"""Jupyter notebooks: their Markdown and code cells, with the start of each text output."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from redisnav.errors import InvalidInput, MalformedAccess, describe
from redisnav.formats.document import Converted, Document
from redisnav.formats.front_matter import FrontMatter, declares_access, split_front_matter
from redisnav.formats.includes import Includes
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.text.markdown.blocks import blocks
from redisnav.text.markdown.code import fence, line_roles

MAX_OUTPUT_LINES = 20
MAX_OUTPUT_CHARACTERS = 1500
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0e-\x1f]")
_OBJECT_WITHOUT_TEXT = re.compile(r"\[?<[\w.]+[ :][^\n]*>\]?|<[\w.]+>")
_EMBEDDED_IMAGE = re.compile(r"!\[([^\[\]]*+)\]\((?:data|attachment):[^()]*+\)")


def _joined(value: object) -> object:
    return "".join(value) if isinstance(value, list) and all(isinstance(line, str) for line in value) else value


_Text = Annotated[str, BeforeValidator(_joined)]


class _Output(BaseModel):
    name: str = ""
    text: _Text = ""
    data: dict[str, Any] = {}
    ename: str = ""
    evalue: str = ""


class _Cell(BaseModel):
    cell_type: str
    source: _Text = ""
    metadata: dict[str, Any] = {}
    outputs: list[_Output] = []

    def is_without(self, part: str) -> bool:
        """Whether the author has tagged this part as one that is not published."""
        tags = {tag.replace("_", "-") for tag in FrontMatter.of(self.metadata).texts("tags")}
        return not tags.isdisjoint({"remove-cell", f"remove-{part}"}) or self.metadata.get("nbsphinx") == "hidden"


class _Notebook(BaseModel):
    cells: list[_Cell]
    metadata: dict[str, Any] = {}


def convert(document: Document, includes: Includes) -> Converted:
    try:
        return _convert(_Notebook.model_validate_json(document.data.removeprefix(b"\xef\xbb\xbf")), includes)
    except (ValidationError, InvalidInput) as error:
        cause = str(error)
        if isinstance(error, ValidationError):
            cause = f"it is not a notebook of format 4 ({describe(error)[:200]}); save it again with Jupyter"
        may_have_rights = re.search(rb'"access"\s*:|(?:"|\\n)access:', document.data)
        raise (MalformedAccess if may_have_rights else InvalidInput)(cause) from None


def _convert(notebook: _Notebook, includes: Includes) -> Converted:
    metadata, cells = FrontMatter.of(notebook.metadata), notebook.cells
    front = FrontMatter({key: metadata[key] for key in ("title", "access") if key in metadata})
    if cells and (cells[0].source.startswith("---") or declares_access(cells[0].source)):
        own, cells[0].source = split_front_matter(cells[0].source.replace("\r\n", "\n"))
        if own.has_access and front.has_access:
            raise MalformedAccess("it has two access blocks")
        front.update(own)
    if sum(len(cell.source) for cell in cells) > (limit := includes.tree.max_file_bytes):
        cells = [cell.model_copy(update={"source": _EMBEDDED_IMAGE.sub(r"\1", cell.source)}) for cell in cells]
        if sum(len(cell.source) for cell in cells) > limit:
            raise InvalidInput(f"its cells are over the limit of {limit:,} characters (limits.file_bytes)")
    language = metadata.table("language_info").text("name") or metadata.table("kernelspec").text("language")
    return Converted("\n\n".join(filter(None, (_cell(cell, language.lower()) for cell in cells))), front)


def _cell(cell: _Cell, language: str) -> str:
    source = "" if cell.is_without("input") else cell.source.replace("\r\n", "\n")
    if cell.cell_type == "markdown":
        return _markdown(source)
    code = fence(source, language if cell.cell_type == "code" and language.isalnum() else "") if source.strip() else ""
    shown = "" if cell.is_without("output") else "\n".join(filter(None, map(_output_text, cell.outputs)))
    return "\n\n".join(filter(None, [code, shown and f"Output:\n\n{fence(_start_of(shown))}"]))


def _markdown(source: str) -> str:
    """Convert a Markdown cell, and close a fence that it leaves open."""
    text = plain_markdown(_EMBEDDED_IMAGE.sub(r"\1", source))
    *_, (_, last_role) = line_roles(text)
    return f"{text}\n{blocks(text)[-1].text.splitlines()[-1]}" if last_role in ("opening", "code") else text


def _output_text(output: _Output) -> str:
    if output.ename:
        return _TERMINAL_CODE.sub("", f"{output.ename}: {output.evalue}")
    text = output.text or _joined(output.data.get("text/markdown") or output.data.get("text/plain", ""))
    if not isinstance(text, str) or output.name == "stderr" or _OBJECT_WITHOUT_TEXT.fullmatch(text[:2000].strip()):
        return ""
    lines = _TERMINAL_CODE.sub("", text[: 100 * MAX_OUTPUT_CHARACTERS]).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).rstrip()  # a progress bar's last state


def _start_of(text: str) -> str:
    start = "\n".join(text[:MAX_OUTPUT_CHARACTERS].split("\n")[:MAX_OUTPUT_LINES])
    return text if start == text else f"{start}\n…"
