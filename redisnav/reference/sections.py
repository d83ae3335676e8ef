"""An API object as the parts of a section, and as a command."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from redisnav.records import Command
from redisnav.reference.objects import ApiObject, Deprecation, Parameter, ParameterKind
from redisnav.text.markdown.blocks import blocks
from redisnav.text.markdown.code import fence
from redisnav.text.markdown.inline import plain_text
from redisnav.text.markdown.sections import heading_text
from redisnav.text.markdown.split import shorten

DocToMarkdown = Callable[[str], str]

_MAX_PAGE_SIGNATURES = 700
_MAX_COMMAND_SIGNATURES = 4000
_MAX_SUMMARY = 300
_MAX_DESCRIPTION = 200
_DESCRIBED = re.compile(r"(?m)^- `\*{0,2}([\w$]+)`(?: \(.*?\))?: (.+(?:\n  +[^-\s].*)*)")
_PLAIN_OPENING = re.compile(r"(?:[A-Za-z].*(?:\n|\Z))*+(?=\n|\Z)")
_MAY_HAVE_HEADING = re.compile(r"(?m)^ {0,3}(?:#|[-=]+ *$|```|~~~)")
_VARIADIC_MARKS = {
    ("python", ParameterKind.MORE_POSITIONAL): "*",
    ("python", ParameterKind.MORE_KEYWORDS): "**",
    ("ts", ParameterKind.MORE_POSITIONAL): "...",
}


def doc_of(found: ApiObject, to_markdown: DocToMarkdown) -> str:
    doc = _without_headings(to_markdown(found.doc)) if found.doc else ""
    if found.deprecation and "**Deprecated" not in doc:
        since = f" since {found.deprecation.since}" if found.deprecation.since else ""
        doc = f"**Deprecated{since}.** {found.deprecation.message}".strip() + f"\n\n{doc}"
    described = (f"- `{one.name}`: {one.description}" for one in found.parameters if one.description)
    return "\n".join([f"{doc}\n", *described]).strip()


def code_of(objects: Iterable[ApiObject], language: str) -> str:
    lines = [_signatures(found, _MAX_PAGE_SIGNATURES) or f"{found.kind} {found.name}" for found in objects]
    return fence("\n".join(lines), language) if lines else ""


def command_of(found: ApiObject, aliases: Iterable[str], anchor: str, doc: str, language: str) -> Command:
    summary = shorten(plain_text(_first_paragraph(doc).replace("`", "")), _MAX_SUMMARY)
    is_said = summary.startswith("Deprecated") or not found.deprecation
    descriptions = dict(reversed(_DESCRIBED.findall(doc))) if found.parameters else {}
    return Command(
        name=found.name,
        aliases=tuple(alias for alias in dict.fromkeys(aliases) if alias != found.name),
        anchor=anchor,
        syntax=_signatures(found, _MAX_COMMAND_SIGNATURES),
        summary=summary if is_said else f"Deprecated. {summary}",
        arguments=tuple(_argument(one, descriptions.get(one.name, ""), language) for one in found.parameters),
        group=found.kind,
        deprecated_since=found.deprecation.since if found.deprecation else "",
        replaced_by=found.deprecation.replacement if found.deprecation else "",
        deprecated=_deprecated(found.deprecation),
        file=found.location.file if found.location else "",
        line=found.location.line if found.location else 0,
    )


def _first_paragraph(doc: str) -> str:
    """Most docs open with plain lines, and parsing them all would take a fifth of the time."""
    if plain := _PLAIN_OPENING.match(doc):
        return plain[0]
    paragraphs = (block.text for block in blocks(doc[: _MAX_SUMMARY * 10]) if block.kind == "paragraph")
    return next(paragraphs, "")


def _argument(parameter: Parameter, description: str, language: str) -> dict[str, Any]:
    facts = {
        "name": _VARIADIC_MARKS.get((language, parameter.kind), "") + parameter.name,
        "type": parameter.type,
        "optional": parameter.optional and not parameter.default,
        "default": parameter.default,
        "default_value": parameter.default_value,
        "description": shorten(" ".join(description.split()), _MAX_DESCRIPTION),
        "deprecated": _deprecated(parameter.deprecation),
    }
    return {name: value for name, value in facts.items() if value}


def _deprecated(deprecation: Deprecation | None) -> str:
    return shorten(deprecation.message, _MAX_SUMMARY) or "Deprecated." if deprecation else ""


def _signatures(found: ApiObject, room: int) -> str:
    """The first, with the values of the constants that it names, and the overloads that fit."""
    texts = [signature.text for signature in found.signatures]
    constants = dict.fromkeys(f"# {one.default} = {one.default_value}" for one in found.parameters if one.default_value)
    if constants:
        texts[0] = "\n".join([texts[0], *constants])
    kept = texts[:1]
    for text in texts[1:]:
        room -= len(text)
        if room < 0:
            return "\n".join([*kept, f"… and {len(texts) - len(kept)} more overloads"])
        kept.append(text)
    return "\n".join(kept)


def _without_headings(markdown: str) -> str:
    """A docstring's headings would end its object's section, and a fence left open would swallow the next."""
    if not _MAY_HAVE_HEADING.search(markdown):
        return re.sub(r"\n{3,}(?=\S)", "\n\n", markdown.strip("\n"))
    found = blocks(markdown)
    return "\n\n".join(f"**{heading_text(block.text)}**" if block.level else block.text for block in found)
