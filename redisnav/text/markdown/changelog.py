"""A changelog's releases, and its single changes."""

import re
import textwrap
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from redisnav.records import AnchorStyle
from redisnav.text.markdown.blocks import Block, blocks
from redisnav.text.markdown.code import fenced_lines
from redisnav.text.markdown.sections import heading_text, sections

CHANGELOG = "changelog"
"""The tag of a page that lists what releases changed."""
MIGRATION = "migration"
"""The tag of a guide to moving from one version to another."""
UNRELEASED = "Unreleased"

_VERSION = re.compile(
    r"(?<![\w.])(?:[vV]\.?)?(?P<dotted>\d+(?:\.\d+)+(?:[-.]?(?:a|b|c|rc|alpha|beta|dev|post|pre|next|canary)"
    r"(?:[-.]?\d+)*(?![a-z]))*)|\b(?:[vV]|[vV]ersion )(?P<major>\d+)\b(?!\.\d)"
)
_UNRELEASED = re.compile(r"\W*(?:unreleased|upcoming|in development|latest changes|(?:dev|next|main|master)$)", re.I)
_GUIDE = re.compile(r"(?i)\W*(?:\S+ )?(?:migrat|upgrad)")
_PLAIN_PREFIXES = ("", "version", "release", "release version", "changes in", "changes in version", "new in")
_TITLE_LINE = re.compile(r"(?i)[*_\[]*(?:version |release )?v?\d+\.\d[\w.+-]*[*_\]:]*(?: +[-–(/,].{0,40}| +\d.{0,20})?")
_HEADING = re.compile(r"(#{1,6}) (.*)")
_LABEL = re.compile(r"\*\*([^*\n]{1,40}?):?\*\*:?|(\w+(?: \w+){0,2}):")
_ITEM_MARKER = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])")
_MAX_NESTING = 4
_title = lru_cache(maxsize=4096)(heading_text)


class ChangelogEntry(NamedTuple):
    """One change: a list's item, a table's row or a paragraph, with the code that follows it."""

    version: str
    """As the page spells it, without a "v". Empty for text that stands under no release."""
    heading: str
    """Such as "0.28.0 › Removed"."""
    text: str
    anchor: str
    lead: str = ""
    """What introduces it, such as "Remove previously deprecated code.", or its table's header."""


class _Heading(NamedTuple):
    title: str
    level: int


def changelog_entries(markdown: str, style: AnchorStyle = "github") -> list[ChangelogEntry]:
    """Split a changelog or a migration guide into its entries, in the page's order."""
    found = sections(with_release_headings(markdown), style)
    versions = _versions([_Heading(section.title, section.level) for section in found])
    entries = []
    version, release_depth = "", 0
    for section, own_version in zip(found, versions, strict=True):
        if own_version:
            version, release_depth = own_version, len(section.trail)
        elif len(section.trail) <= release_depth:
            version, release_depth = "", 0
        trail = (version, *section.trail[release_depth:]) if version else section.trail
        for label, lead, text in _changes(section.blocks):
            heading = " › ".join(filter(None, (*trail, label)))
            entries.append(ChangelogEntry(version, heading, text, section.anchor, lead))
    return entries


def releases(markdown: str) -> list[str]:
    """The versions in a text from `with_release_headings`, in its order. That needs no second parsing."""
    marked = (_HEADING.fullmatch(line) for line, is_code in fenced_lines(markdown) if not is_code)
    return _releases([Block("heading", heading[2], len(heading[1])) for heading in marked if heading])


def with_release_headings(markdown: str) -> str:
    """Put all that is said of a release under one heading, which has its version, and under no other release's.

    Changelogs name a release in a plain line, give "Fixed" the release's own level, or nest patches under the
    next minor release.
    """
    found = blocks(markdown)
    titled = [part for block in found for part in _with_title_line(block)]
    if len(_releases(titled)) > 2 * len(_releases(found)):
        found = titled
    headings = _headings(found)
    levels = iter(_nested_levels(headings, _versions(headings)))
    return "\n\n".join(
        f"{'#' * next(levels)} {' '.join(block.text.split())}" if block.level else block.text for block in found
    )


def _releases(found: list[Block]) -> list[str]:
    return [version for version in _versions(_headings(found)) if version not in ("", UNRELEASED)]


def _headings(found: list[Block]) -> list[_Heading]:
    return [_Heading(_title(block.text), block.level) for block in found if block.level]


def _versions(headings: list[_Heading]) -> list[str]:
    """For each heading, the version of the release that it opens, or "".

    "Tide 1.2" opens one if the page's first release is written like that. "Support for Python 3.12" then does not.
    """
    versions: list[str] = []
    prefixes = set(_PLAIN_PREFIXES)
    has_release = False
    first_title = next((heading.title for heading in headings if heading.level), "")
    for title, _ in headings:
        number = _VERSION.search(title)
        if not number or _GUIDE.match(title):
            versions.append(UNRELEASED if _UNRELEASED.match(title) else "")
            continue
        before, rest = title[: number.start()], title[number.start() :]
        prefix = " ".join(re.findall(r"[^\W\d]+", before.lower()))
        if not has_release and number["dotted"] and (title == first_title or _TITLE_LINE.fullmatch(rest)):
            prefixes.add(prefix)
        is_release = prefix in prefixes or before.endswith("@")
        has_release |= is_release
        versions.append((number["dotted"] or number["major"]) if is_release else "")
    return versions


def _nested_levels(headings: list[_Heading], versions: list[str]) -> list[int]:
    """Levels at which all releases are siblings, with their other headings below them."""
    release_level = min((one.level for one, version in zip(headings, versions, strict=True) if version), default=0)
    levels = []
    enclosing: list[int] | None = None
    for heading, version in zip(headings, versions, strict=True):
        if version:
            enclosing = []
        elif enclosing is None or heading.level < release_level:
            enclosing = None
        else:
            enclosing = [*(level for level in enclosing if level < heading.level), heading.level]
        levels.append(heading.level if enclosing is None else min(6, release_level + len(enclosing)))
    return levels


def _with_title_line(block: Block) -> list[Block]:
    """Make a heading of a paragraph's first line, if that only names a release."""
    first, _, rest = block.text.partition("\n")
    if block.kind != "paragraph" or not _TITLE_LINE.fullmatch(first.strip()):
        return [block]
    return [Block("heading", first.strip().rstrip(":"), 2), *blocks(textwrap.dedent(rest))]


def _changes(found: list[Block]) -> Iterator[tuple[str, str, str]]:
    """Each change in a section, as its label ("**Fixed**" in a line of its own), its lead and its text."""
    label = lead = ""
    for block in _with_code_joined(found):
        labelled = _LABEL.fullmatch(block.text)
        if labelled:
            label, lead = labelled[1] or labelled[2], ""
        elif block.item_lines:
            yield from ((label, *item) for item in _items(block, lead))
        elif block.kind == "table":
            header, _, *rows = block.text.split("\n")
            yield from ((label, header, row) for row in rows)
        elif block.kind != "hr":
            yield label, "", block.text
            lead = block.text if block.text.endswith(":") else ""


def _with_code_joined(found: list[Block]) -> list[Block]:
    joined: list[Block] = []
    for block in found:
        if block.kind in ("fence", "code_block") and joined and joined[-1].kind != "table":
            joined[-1] = joined[-1]._replace(text=f"{joined[-1].text}\n\n{block.text}")
        else:
            joined.append(block)
    return joined


def _items(listed: Block, lead: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The lead and the text of each item. One that ends in a list of its own leads that list's items."""
    lines = listed.text.split("\n")
    for start, end in pairwise((*listed.item_lines, len(lines))):
        text = _without_marker(lines[start:end])
        parts = blocks(text) if "\n" in text and depth < _MAX_NESTING else []
        if len(parts) > 1 and parts[-1].item_lines:
            own = "\n\n".join(part.text for part in parts[:-1])
            yield lead, own
            yield from _items(parts[-1], own, depth + 1)
        elif text:
            yield lead, text


def _without_marker(item: list[str]) -> str:
    first = _ITEM_MARKER.sub("", item[0], count=1).lstrip()
    indent = re.compile(rf" {{0,{len(item[0]) - len(first)}}}")
    return "\n".join([first, *(indent.sub("", line, count=1) for line in item[1:])]).strip()
