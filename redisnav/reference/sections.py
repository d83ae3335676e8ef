"""An API object as the parts of a section, and as a command."""

import re
from collections.abc import Iterable

from redisnav.records import Command
from redisnav.reference.objects import Api, ApiObject
from redisnav.text.markdown.blocks import blocks
from redisnav.text.markdown.code import fence
from redisnav.text.markdown.inline import plain_text
from redisnav.text.markdown.sections import heading_text
from redisnav.text.markdown.split import shorten

_MAX_PAGE_SIGNATURES = 700
_MAX_COMMAND_SIGNATURES = 4000
_MAX_SUMMARY = 300


def doc_of(found: ApiObject, api: Api) -> str:
    written = found.doc.encode(errors="replace").decode()  # a docstring may spell a lone surrogate
    doc = _without_headings(api.doc_to_markdown(written)) if written else ""
    if found.deprecated and not re.search(r"\*\*Deprecated", doc):
        since = f" since {found.deprecated_since}" if found.deprecated_since else ""
        doc = f"**Deprecated{since}.** {found.deprecation}".strip() + f"\n\n{doc}"
    described = (parameter for parameter in found.parameters if "description" in parameter)
    return "\n".join([f"{doc}\n", *(f"- `{one['name']}`: {one['description']}" for one in described)]).strip()


def code_of(objects: Iterable[ApiObject], api: Api) -> str:
    lines = [_signatures(found, _MAX_PAGE_SIGNATURES) or f"{found.kind} {found.name}" for found in objects]
    return fence("\n".join(lines), api.language) if lines else ""


def command_of(found: ApiObject, anchor: str, doc: str) -> Command:
    paragraphs = (block.text for block in blocks(doc[: _MAX_SUMMARY * 10]) if block.kind == "paragraph")
    summary = shorten(plain_text(next(paragraphs, "").replace("`", "")), _MAX_SUMMARY)
    is_said = summary.startswith("Deprecated") or not found.deprecated
    return Command(
        name=found.name,
        aliases=tuple(dict.fromkeys(found.aliases)),
        anchor=anchor,
        syntax=_signatures(found, _MAX_COMMAND_SIGNATURES),
        summary=summary if is_said else f"Deprecated. {summary}",
        arguments=tuple(found.parameters),
        group=found.kind,
        deprecated_since=found.deprecated_since,
    )


def _signatures(found: ApiObject, room: int) -> str:
    """The first, and the overloads that fit."""
    kept = found.signatures[:1]
    for signature in found.signatures[1:]:
        if (room := room - len(signature)) < 0:
            return "\n".join([*kept, f"… and {len(found.signatures) - len(kept)} more overloads"])
        kept.append(signature)
    return "\n".join(kept)


def _without_headings(markdown: str) -> str:
    """A docstring's headings would end its object's section."""
    found = blocks(markdown)
    return "\n\n".join(f"**{heading_text(block.text)}**" if block.level else block.text for block in found)
