"""The reply about one upgrade."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, Self

from pydantic import ConfigDict, Field

from redisnav.models.tokens import fits
from redisnav.retrieval.replies import Omittable, Part, Reply, counted, too_small

Kind = Literal["breaks", "deprecated", "behaviour"]
KINDS: tuple[Kind, ...] = ("breaks", "deprecated", "behaviour")
"""The gravest first."""
LIMIT = "A change that neither the API nor the notes show cannot be seen here, so run the tests too."
FAILED = "failed"
"""The code of the notice that a package could not be checked."""
_COUNTED = {"breaks": "broken", "deprecated": "deprecated", "behaviour": "to review"}
_SHOWN_NOTE_CHARACTERS = 300
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])")


class Note(Part):
    """What the maintainers wrote of a change."""

    id: str
    url: str
    heading: str
    text: str

    def excerpt(self, characters: int = _SHOWN_NOTE_CHARACTERS) -> str:
        """In one line, without its examples and addresses."""
        text = " ".join(_LINK.sub(r"\1", self.text.partition("```")[0]).split())
        return text if len(text) <= characters else text[:characters].rpartition(" ")[0] + " …"


class LineFinding(Part):
    file: str = Field(description="From the project's folder.")
    line: int
    kind: Kind = Field(description="`behaviour`: a default changed, or the notes name something that this line uses.")
    api: str
    why: str
    notes: list[Note] = []


class Unchecked(Part):
    """A use of something that changed, which the code alone does not decide."""

    file: str
    line: int
    why: str


class ChangeSummary(Part):
    """How many objects of the package's API were affected."""

    removed: int = 0
    changed: int = 0
    deprecated: int = 0


class OtherChange(Part):
    api: str
    why: str


class ChangesReply(Reply):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    package: str
    from_version: str = Field(alias="from")
    to_version: str = Field(alias="to")
    findings: list[LineFinding] = []
    unchecked: list[Unchecked] = []
    summary: ChangeSummary = ChangeSummary()
    other_changes: Omittable[list[OtherChange]] = Field(
        default=[], description="The first few of the API's changes that no finding is about."
    )
    other_notes: Omittable[list[Note]] = Field(
        default=[], description="The first few of the notes on changed behaviour that no finding cites."
    )
    also_upgraded: Omittable[list[str]] = Field(
        default=[], description="Packages that the new version needs newer releases of. The findings cover them too."
    )
    files_checked: int = 0

    @property
    def breaks(self) -> bool:
        return any(finding.kind == "breaks" for finding in self.findings)

    @property
    def title(self) -> str:
        return f"{self.package} {self.from_version} → {self.to_version}"

    def verdict(self) -> str:
        if not self.files_checked:
            return "no code was checked"
        lines = {kind: len({(one.file, one.line) for one in self.findings if one.kind == kind}) for kind in KINDS}
        counts = [f"{count:,} {_COUNTED[kind]}" for kind, count in lines.items() if count]
        counts += [f"{len(self.unchecked):,} unchecked"] if self.unchecked else []
        return f"{', '.join(counts) or 'no findings'}, in {counted(self.files_checked, 'file')} checked"

    def totals(self) -> str:
        return ", ".join(f"{count:,} {what}" for what, count in self.summary)

    def paragraphs(self) -> Iterator[str]:
        also = f"\nWith it: {', '.join(self.also_upgraded)}" if self.also_upgraded else ""
        yield f"{self.title}: {self.verdict()}{also}"
        cited: set[Note] = set()
        for file, findings in groupby(self.findings, lambda finding: finding.file):
            yield "\n".join([file, *(line for finding in findings for line in _lines(finding, cited))])
        yield _listed("Unchecked", (f"{one.file}:{one.line}: {one.why}" for one in self.unchecked))
        others = (f"{one.api}: {one.why}" for one in self.other_changes)
        totals = f"Objects in the package's whole API: {self.totals()}."
        yield _listed(f"{totals} Other changes", others) or totals
        yield _listed("The notes also say", (f"{one.heading}: {one.excerpt(160)}" for one in self.other_notes))

    def given_ids(self) -> Iterable[str]:
        notes = (*(note for finding in self.findings for note in finding.notes), *self.other_notes)
        return dict.fromkeys(note.id for note in notes)

    def within(self, max_tokens: int | None, default: int) -> Self:
        """What matters least goes first: other changes, further notes, and then findings, the breaks last."""
        for reply in self._ever_shorter():
            if fits(reply.model_dump_json(), max_tokens or default):
                return reply
        if max_tokens:
            raise too_small(max_tokens, reply.tokens())
        return reply

    def _ever_shorter(self) -> Iterator[Self]:
        yield self
        for count in (10, 3):
            yield self.model_copy(
                update={name: getattr(self, name)[:count] for name in ("other_changes", "other_notes")}
            )
        by_gravity = sorted(self.findings, key=lambda finding: KINDS.index(finding.kind))
        entries: list[LineFinding | Unchecked] = [*_with_short_notes(by_gravity), *self.unchecked]
        count = len(entries)
        while count:
            yield self._with_only(entries[:count], len(entries) - count)
            count = count * 9 // 10
        yield self._with_only([], len(entries))

    def _with_only(self, kept: Sequence[LineFinding | Unchecked], left_out: int) -> Self:
        notice = f"Notes were shortened, and {left_out:,} of the findings left out. Raise max_tokens for more."
        update = {
            "findings": [one for one in kept if isinstance(one, LineFinding)],
            "unchecked": [one for one in kept if isinstance(one, Unchecked)],
            "other_changes": [],
            "other_notes": [],
            "notices": self.notices | {"shortened": notice},
        }
        return self.model_copy(update=update)


def _with_short_notes(findings: Sequence[LineFinding]) -> Iterator[LineFinding]:
    """Each finding's best note, unless an earlier finding has it."""
    cited: set[Note] = set()
    for finding in findings:
        new = [note for note in finding.notes[:1] if note not in cited]
        cited.update(new)
        yield finding.model_copy(update={"notes": [note.model_copy(update={"text": note.excerpt()}) for note in new]})


def _lines(finding: LineFinding, cited: set[Note]) -> Iterator[str]:
    yield f"  {finding.line}: {finding.kind}: {finding.api}: {finding.why}"
    for note in finding.notes[:2]:
        if note not in cited:
            cited.add(note)
            yield f"      > {note.excerpt()} ({note.heading}; {note.url or note.id})"


def _listed(title: str, items: Iterable[str]) -> str:
    lines = list(items)
    return "\n  ".join([f"{title}:", *lines]) if lines else ""
