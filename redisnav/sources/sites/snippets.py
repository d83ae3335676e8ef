"""MkDocs snippets: `--8<-- "file"` stands for a file, a range of its lines or a named section."""

import posixpath
import re
import textwrap

from redisnav.formats.expansion_limit import ExpansionLimit
from redisnav.formats.includes import Includes
from redisnav.formats.line_ranges import numbered_lines

_SCISSORS = r"-{1,9}8<-{1,9}"
_SNIPPET = re.compile(
    rf"^(?P<indent>[ \t]{{0,80}}+)(?:;(?P<escaped>;*+{_SCISSORS})"
    rf"|{_SCISSORS}(?:[ \t]++[\"'](?P<file>[^\"'\n]++)[\"']|\n(?P<files>(?:(?!.*8<).*+\n){{1,200}}+)[ \t]*+{_SCISSORS})"
    r"[ \t]*+$)",
    re.MULTILINE,
)
_MARKER = re.compile(rf"(?<![;-]){_SCISSORS}[ \t]++\[ *+(start|end) *+: *+([\w-]++) *+\]")


def expand(text: str, includes: Includes, folders: tuple[str, ...]) -> str:
    """Like MkDocs, expand snippets in code too, and look for each file in `folders` in turn."""
    limit = ExpansionLimit()

    def read(target: str) -> str:
        name, _, part = target.partition(":")
        files = [posixpath.join(folder, name) for folder in folders]
        return includes.read(files, lambda body: expand(_select(body, part), includes, folders))

    def replace(snippet: re.Match[str]) -> str:
        if snippet["escaped"]:
            return snippet["indent"] + snippet["escaped"]
        targets = map(str.strip, (snippet["file"] or snippet["files"]).split("\n"))
        bodies = (read(target) for target in targets if target and not target.startswith(";"))
        return limit.spend(textwrap.indent("\n\n".join(bodies), snippet["indent"]))

    return _SNIPPET.sub(replace, "\n".join(line for line in text.split("\n") if not _MARKER.search(line)))


def _select(text: str, part: str) -> str:
    lines = text.split("\n")
    if re.fullmatch(r"(?:\d{0,9}(?::\d{0,9})?(?:,|$))++", part):
        # Here a single number is the first line of a range.
        return numbered_lines(text, ",".join("{0}-{2}".format(*piece.partition(":")) for piece in part.split(",")))
    markers = {marker.groups(): number for number, line in enumerate(lines) if (marker := _MARKER.search(line))}
    return "\n".join(lines[markers.get(("start", part), len(lines)) : markers.get(("end", part))])
