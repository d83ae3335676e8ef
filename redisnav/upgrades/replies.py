"""From what the check found to the reply about a package."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from redisnav.reference.diff import Change, ChangeKind
from redisnav.upgrades.entries import distinct_notes
from redisnav.upgrades.findings import Outcome
from redisnav.upgrades.project_code import ProjectCode
from redisnav.upgrades.report import LIMIT, ChangesReply, ChangeSummary, LineFinding, Note, OtherChange, Unchecked
from redisnav.upgrades.upgrade import Upgrade

OTHERS_BESIDE_FINDINGS = 6
OTHERS_ALONE = 100
_REASONS_SHOWN = 3


def reply_on(
    ecosystem: str, outcomes: Mapping[Upgrade, Outcome], changes: Sequence[Change], code: ProjectCode
) -> ChangesReply:
    """The first upgrade is the one that was asked about, and `changes` are its own."""
    upgrade, *others = outcomes
    findings = sorted((one for outcome in outcomes.values() for one in outcome.findings), key=_place)
    unchecked = [one for outcome in outcomes.values() for one in outcome.unchecked]
    shown = OTHERS_BESIDE_FINDINGS if code.texts else OTHERS_ALONE
    return ChangesReply(
        package=f"{ecosystem}:{upgrade.package}",
        from_version=upgrade.old.number,
        to_version=upgrade.new.number,
        findings=findings,
        unchecked=sorted([*unchecked, *code.unreadable.values()], key=_place),
        summary=ChangeSummary(
            **Counter(kind.value for name, kind in {(one.name, one.kind) for one in changes} if name)
        ),
        other_changes=_other_changes(upgrade, changes, findings)[:shown],
        other_notes=_other_notes(upgrade, findings)[: shown // 2],
        also_upgraded=[f"{one.package} {one.old.number} → {one.new.number}" for one in others],
        files_checked=len(code.texts),
        notices=_notices(upgrade, code),
    )


def _place(one: LineFinding | Unchecked) -> tuple[str, int]:
    return one.file, one.line


def _other_changes(upgrade: Upgrade, changes: Sequence[Change], findings: Sequence[LineFinding]) -> list[OtherChange]:
    """Those of the package as a whole first, and then what the notes name, which is what people use."""
    found = {(finding.api, finding.why) for finding in findings}
    named = {name for entry in upgrade.notes.entries for name in entry.names}

    def rank(change: Change) -> tuple[bool, bool, int, int]:
        is_named = change.name.rpartition(".")[2] in named
        return bool(change.name), not is_named, change.name.count("."), list(ChangeKind).index(change.kind)

    reasons = defaultdict(list)
    for change in sorted((change for change in changes if (change.name, change.why) not in found), key=rank):
        reasons[change.name or upgrade.package].append(change.why)
    return [OtherChange(api=name, why=_together(whys)) for name, whys in reasons.items()]


def _together(reasons: Sequence[str]) -> str:
    """What is gone first."""
    shown = sorted(reasons, key=lambda why: "removed" not in why)[:_REASONS_SHOWN]
    return " ".join(shown) + (f" And {len(reasons) - len(shown)} more." if reasons[_REASONS_SHOWN:] else "")


def _other_notes(upgrade: Upgrade, findings: Sequence[LineFinding]) -> list[Note]:
    cited = {note for finding in findings for note in finding.notes}
    entries = [one for one in upgrade.notes.entries if one.changes_behaviour and not one.is_guide]
    entries.sort(key=lambda entry: (not entry.is_breaking, "`" not in entry.note.text[:60], not entry.ends_something))
    return [note for note in distinct_notes(entries) if note not in cited]


def _notices(upgrade: Upgrade, code: ProjectCode) -> dict[str, str]:
    notices = {}
    old, new = upgrade.old, upgrade.new
    if not upgrade.notes.entries:
        lack = "Its changelog has nothing on these versions" if upgrade.pages else "No changelog of it was found"
        notices["no_changelog"] = f"{lack}, so only changes of the API of {upgrade.package} are seen."
    for version in (old, new):
        if not version.api.objects:
            notices["no_api"] = f"{upgrade.package} {version.number} has no code or types whose API can be read."
    if code.not_read:
        notices["not_read"] = f"{len(code.not_read):,} files such as {code.not_read[0]} are of a kind that is not read."
    return notices | {"limit": LIMIT}
