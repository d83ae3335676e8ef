"""Replies as Markdown, to be posted on a pull request."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from urllib.parse import quote

from redisnav.upgrades.report import KINDS, LIMIT, ChangesReply, LineFinding, Note

MAX_CHARACTERS = 60_000
"""GitHub takes 65,536."""
_MAX_PLACES = 20
_CODE_SPAN = re.compile(r"(`[^`\n]+`)")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&!$]")
_TITLES = {"breaks": "Breaks", "deprecated": "Deprecated", "behaviour": "May behave differently"}


def comment(replies: Sequence[ChangesReply]) -> str:
    """The packages that break something come first, in case the end must be cut."""
    ordered = sorted(replies, key=lambda reply: (not reply.breaks, not reply.findings))
    text = "\n\n".join(block for reply in ordered for block in _blocks(reply))
    if len(text) > MAX_CHARACTERS:
        text = text[:MAX_CHARACTERS].rpartition("\n")[0] + "\n\nThis was cut. `redisnav changes` shows the rest."
    return f"{text}\n\n{LIMIT}"


def _blocks(reply: ChangesReply) -> Iterator[str]:
    yield f"## {_code(reply.package)} {_text(reply.from_version)} → {_text(reply.to_version)}: {reply.verdict()}"
    if reply.also_upgraded:
        yield f"With it: {_text(', '.join(reply.also_upgraded))}."
    for kind in KINDS:
        findings = sorted((one for one in reply.findings if one.kind == kind), key=_cause)
        if findings:
            yield f"### {_TITLES[kind]}"
            yield "\n".join(_item(list(same)) for _, same in groupby(findings, _cause))
    if reply.unchecked:
        yield "### Unchecked"
        yield "\n".join(f"- {_code(f'{one.file}:{one.line}')}: {_text(one.why)}" for one in reply.unchecked)
    others = [f"- {_code(one.api)}: {_text(one.why)}" for one in reply.other_changes]
    others += (f"- {_cited(note)}" for note in reply.other_notes)
    if others:
        yield f"<details><summary>Other changes (objects in the API: {reply.totals()})</summary>"
        yield "\n".join(others)
        yield "</details>"
    yield from (_text(notice) for notice in reply.notices.values() if notice != LIMIT)


def _cause(finding: LineFinding) -> tuple[str, str]:
    return finding.api, finding.why


def _item(same: Sequence[LineFinding]) -> str:
    places = [_code(f"{one.file}:{one.line}") for one in same[:_MAX_PLACES]]
    more = f" and {len(same) - _MAX_PLACES:,} more" if same[_MAX_PLACES:] else ""
    lines = [f"- {', '.join(places)}{more}: {_code(same[0].api)}. {_text(same[0].why)}"]
    return "\n".join([*lines, *(f"  > {_cited(note)}" for note in same[0].notes[:2])])


def _cited(note: Note) -> str:
    heading = _text(note.heading)
    source = f"[{heading}]({quote(note.url, safe=':/#?=&%@')})" if note.url.startswith("https://") else heading
    return f"{_text(note.excerpt())} ({source})"


def _code(text: str) -> str:
    return f"`{' '.join(text.replace('`', chr(39)).split())}`"


def _text(text: str) -> str:
    """A package's words may hold no markup but code, notify nobody, and link to no issue of this repository."""
    parts = _CODE_SPAN.split(" ".join(text.split()))
    parts[::2] = [re.sub(r"([@#])(?=\w)", "\\1\u200b", _MARKUP.sub(r"\\\g<0>", part)) for part in parts[::2]]
    return "".join(parts)
