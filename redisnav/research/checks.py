"""What a model's answer must pass before it leaves. A sentence that fails is removed."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from redisnav.research.claims import ClaimChecker
from redisnav.research.draft import Draft, Quotation
from redisnav.research.extractive import cite
from redisnav.research.jira_mentions import issue_keys
from redisnav.research.quotes import find_quote
from redisnav.research.replies import Citation, Removal
from redisnav.research.steps import Quotable
from redisnav.text.markdown.code import fenced_lines, mask_code, unmask

_MARKERS = re.compile(r"(?P<space> ?)(?<!\w)\[(?P<numbers>\d{1,4}(?:, ?\d{1,4})*)\](?!\()")
# Every character is in some match. A marker that follows the full stop still belongs to its sentence.
_SENTENCE = re.compile(r"(?m)\n|(?:[ \t]*\d+\. )?.+?(?:(?<!\be\.g)(?<!\bi\.e)[.!?](?: ?\[[\d, ]+\])*(?: +|$)|$)")


class Checked(NamedTuple):
    text: str
    citations: list[Citation]
    removed: list[Removal]


def check(draft: Draft, claims: ClaimChecker) -> Checked:
    """Verify the citations, remove each sentence that fails a check, and renumber the citations that are left."""
    verdicts = {number: _verify(one, claims.sources) for number, one in enumerate(draft.citations, start=1)}
    markers = _marked(mask_code(draft.text))
    verified = {number: verdict for number, verdict in verdicts.items() if isinstance(verdict, Citation)}
    reasons = [f"Citation {number} {verdict}." for number, verdict in verdicts.items() if number not in verified]
    reasons += (f"The text refers to [{number}], which is no citation." for number in sorted(markers - verdicts.keys()))
    removed = [Removal(check="citation", reason=reason) for reason in reasons or _absence(draft)]
    # A failed citation with no marker in the text could be behind any unmarked sentence, so then none is trusted.
    trust_unmarked = verdicts.keys() - verified.keys() <= markers
    kept = ""
    for sentence, issues in _with_issues(_sentences(draft.text)):
        removed += (faults := list(claims.faults(sentence, issues)))
        if sentence == "\n":
            kept = kept if kept.endswith("\n\n") else kept + sentence
        elif not faults and (bool(marked & verified.keys()) if (marked := _marked(sentence)) else trust_unmarked):
            kept += sentence
    cited = {number: one for number, one in verified.items() if number in _marked(kept) or number not in markers}
    return Checked(unmask(_renumbered(kept, list(cited))).strip(), list(cited.values()), list(dict.fromkeys(removed)))


def _verify(quotation: Quotation, sources: Sequence[Quotable]) -> Citation | str:
    """Return the citation if its quote is in the text that it names, or else why it fails.

    It may name a passage by its page's id.
    """
    named = [source for source in sources if quotation.id in (source.id, source.page_id)]
    for source in sorted(named, key=lambda source: "~" not in source.id):
        if quote := find_quote(quotation.quote, source.text):
            return cite(source, quote)
    return f"quotes words that are not in {quotation.id}" if named else "has an id that no tool gave in this run"


def _absence(draft: Draft) -> list[str]:
    return [] if draft.citations else ["The answer has no citation."]


def _sentences(markdown: str) -> Iterator[str]:
    """Split the text into sentences, line breaks and whole code blocks, with its code masked."""
    lines = zip(mask_code(markdown).split("\n"), fenced_lines(markdown), strict=True)
    for is_code, group in groupby(lines, key=lambda line: line[1][1]):
        text = "\n".join(masked for masked, _ in group)
        yield from [text] if is_code else _SENTENCE.findall(text)
        yield "\n"


def _with_issues(sentences: Iterator[str]) -> Iterator[tuple[str, list[str]]]:
    """Pair each sentence with the Jira issues that it is about.

    A sentence that names none, such as "It is closed", is about those last named in its paragraph.
    """
    issues: list[str] = []
    previous = ""
    for sentence in sentences:
        issues = [] if sentence == previous == "\n" else issue_keys(unmask(sentence)) or issues
        yield (previous := sentence), issues


def _marked(text: str) -> set[int]:
    return {number for marker in _MARKERS.finditer(text) for number in _numbers(marker)}


def _numbers(marker: re.Match[str]) -> Iterator[int]:
    return map(int, marker["numbers"].split(","))


def _renumbered(text: str, kept: list[int]) -> str:
    def renumber(marker: re.Match[str]) -> str:
        markers = "".join(f"[{kept.index(number) + 1}]" for number in _numbers(marker) if number in kept)
        return markers and marker["space"] + markers

    return _MARKERS.sub(renumber, text)
