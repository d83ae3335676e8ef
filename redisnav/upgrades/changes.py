"""What upgrades change for the project around a folder. It asks no Redis, and indexes nothing."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from redisnav.config.settings import Settings
from redisnav.ecosystems.checker import Installation
from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.lookup import PrivateIndex
from redisnav.ecosystems.project import ProjectDependencies, project_around, project_root, read_project
from redisnav.ecosystems.release import Fetched
from redisnav.ecosystems.releases import Releases
from redisnav.errors import Forbidden, InvalidInput, NotFound, RedisnavError
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.reference.diff import api_changes
from redisnav.text.files import folder_and_parents
from redisnav.upgrades.findings import Outcome, outcomes_of
from redisnav.upgrades.history import dependencies_at
from redisnav.upgrades.moves import (
    DOWNLOADS_AT_ONCE,
    Companions,
    Move,
    Moves,
    private_index_refusal,
    without_their_types,
)
from redisnav.upgrades.pairs import ObjectPairs
from redisnav.upgrades.project_code import MAX_FILE_BYTES, ProjectCode
from redisnav.upgrades.replies import reply_on
from redisnav.upgrades.report import FAILED, ChangesReply
from redisnav.upgrades.stored_notes import stored_notes
from redisnav.upgrades.survey import survey
from redisnav.upgrades.upgrade import Upgrade, Version

_PLAIN_VERSION = re.compile(r"v?(\d[\w.+!-]{0,60})|latest|", re.ASCII)


class Changes:
    """With `for_agent`, only the project's dependencies may be named, and a private index needs the user's consent."""

    def __init__(self, folder: Path, settings: Settings, *, for_agent: bool = False) -> None:
        self._settings, self._for_agent = settings, for_agent
        project = _project_of(folder)
        self._is_in_project, self._project = project is not None, project or project_around(folder)
        public_only = for_agent and not settings.add_source_uses_private_indexes
        self._moves = Moves(self._project, Releases(self._project, settings.home, public_only=public_only))

    def of(self, package: str, from_version: str = "", to_version: str = "") -> ChangesReply:
        old, new = _plain(from_version), _plain(to_version)
        origins = self._moves.origins(package.strip())
        if self._for_agent and not self._moves.used(origins[0]):
            raise NotFound(f"This project does not depend on {package}, and this tool is only for its dependencies.")
        try:
            move = self._moves.asked_for(origins, old, new)
        except PrivateIndex:
            raise Forbidden(private_index_refusal(origins[0])) from None
        if move.stays:
            return _unmoved(move, "These are the same version, so nothing changes.")
        return self._replies([move], self._code(move.new.origin.ecosystem))[0]

    def since(self, ref: str) -> list[ChangesReply]:
        """All that moved is checked together, as it will run. A package that fails does not stop the others."""
        if not self._is_in_project:
            raise InvalidInput("There is no project here. Name a package, as in `redisnav changes httpx --from 0.27`.")
        for _, error in self._project.unreadable:
            raise InvalidInput(error)
        moved = list(self._moves.moved(dependencies_at(ref, self._project)))
        replies = []
        for ecosystem in dict.fromkeys(now.ecosystem for _, now in moved):
            replies += self._moved_in([pair for pair in moved if pair[1].ecosystem == ecosystem], self._code(ecosystem))
        return replies

    def _moved_in(self, moved: Sequence[tuple[Dependency, Dependency]], code: ProjectCode) -> list[ChangesReply]:
        """An indirect dependency counts if the project imports it, or if one that counts shares it with the project."""
        imported = {_spelling(site.path) for sites in code.imports.values() for site in sites}
        pending = {now.name: (then, now) for then, now in reversed(moved)}
        wanted = {name for name, (_, now) in pending.items() if now.is_direct or _spelling(name) in imported}
        moves: list[Move] = []
        not_checked = []
        while pairs := [pending.pop(name) for name in sorted(wanted & pending.keys())]:
            with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
                fetching = [pool.submit(self._moves.of, *pair) for pair in pairs]
            for (then, now), fetched in zip(pairs, fetching, strict=True):
                try:
                    move = fetched.result()
                    if move.stays:
                        not_checked.append(_unmoved(move, _same_by_both(then, now)))
                        continue
                    self._upgrade(move, code)  # here, so that unreadable code stops only its own package
                    moves.append(move)
                    wanted |= code.checker.requirements(move.new.folder).keys()
                except RedisnavError as error:
                    not_checked.append(_failed(then, now, error))
        return [*(self._replies(without_their_types(moves), code) if moves else ()), *not_checked]

    def _replies(self, moves: Sequence[Move], code: ProjectCode) -> list[ChangesReply]:
        """One for each move. The first also covers the companions that must move with them."""
        companions = self._moves.companions(moves, code.checker) if code.texts else Companions()
        upgrades = [self._upgrade(move, code) for move in (*moves, *companions.moves)]
        outcomes: Mapping[Upgrade, Outcome] = {upgrade: Outcome() for upgrade in upgrades}
        if code.texts:
            old = _folders(companions.old) | {one.package: one.old.folder for one in upgrades}
            new = _folders(companions.new) | {one.package: one.new.folder for one in upgrades}
            pairs = ObjectPairs(code, upgrades)
            outcomes = outcomes_of(survey(pairs, old, new), pairs)
        replies: list[ChangesReply] = []
        for move, upgrade in zip(moves, upgrades, strict=False):
            covered = [upgrade] if replies else [upgrade, *upgrades[len(moves) :]]
            changes = code.checker.packaging_changes(upgrade.old.folder, upgrade.new.folder)
            changes += api_changes(upgrade.old.api, upgrade.new.api)
            own = {one: outcomes[one] for one in covered}
            replies.append(reply_on(move.new.origin.ecosystem, own, changes, code))
        if companions.failed:
            missing = f"Checked without these of its requirements. {' '.join(companions.failed)}"
            replies[0] = replies[0].model_copy(update={"notices": {"incomplete": missing} | replies[0].notices})
        return replies

    def _upgrade(self, move: Move, code: ProjectCode) -> Upgrade:
        read_api = partial(ECOSYSTEMS[move.new.origin.ecosystem].api, move.name)

        def version(release: Fetched, folder: Path) -> Version:
            number = release.origin.version
            return Version(number, folder, read_api(folder), lambda: read_api(code.checker.without_types(folder)))

        old, new = map(version, move, code.checker.alike(move.old.folder, move.new.folder))
        return Upgrade(move.name, old, new, stored_notes(move.new, self._settings))

    def _code(self, ecosystem: str) -> ProjectCode:
        """Outside a project, only the folder's own files: it may be a home, with much below it."""
        root = self._project.files.reach.root
        copies = [one.copy for one in self._project.dependencies if one.ecosystem == ecosystem and one.copy]
        installed = Installation(copies, self._project.files.reach)
        tree = FileTree(root, SourceSpec(origin=str(root)), MAX_FILE_BYTES, is_users=True)
        if not self._is_in_project:
            tree.files = sorted(file.name for file in root.glob("[!.]*") if file.is_file())
        return ProjectCode(ECOSYSTEMS[ecosystem].checker(tree, installed, self._settings.home))


def _project_of(folder: Path) -> ProjectDependencies | None:
    """A repository may have its manifests only in subfolders, such as `backend/` and `frontend/`."""
    if root := project_root(folder):
        return read_project(root)
    *_, top = folder_and_parents(folder.resolve())
    project = read_project(top) if (top / ".git").exists() else None
    return project if project and (project.dependencies or project.failed) else None


def _plain(version: str) -> str:
    """Empty for the latest."""
    if not (found := _PLAIN_VERSION.fullmatch(version.strip())):
        raise InvalidInput(f"{version[:100]!r} is not a version. Give one such as 1.2.3.")
    return found[1] or ""


def _spelling(name: str) -> str:
    """The same for a package and for its modules, as far as their names tell."""
    top = "/".join(name.split("/")[: 2 if name.startswith("@") else 1])
    return top.partition(".")[0].lower().replace("_", "-")


def _folders(releases: Sequence[Fetched]) -> dict[str, Path]:
    return {one.origin.name: one.folder for one in releases}


def _unmoved(move: Move, why: str) -> ChangesReply:
    package, old, new = move.new.origin.unversioned.label, move.old.origin.version, move.new.origin.version
    return ChangesReply(package=package, from_version=old, to_version=new, notices={"same_version": why})


def _same_by_both(then: Dependency, now: Dependency) -> str:
    return (
        f"Its range moved from `{then.requirement or '*'}` to `{now.requirement or '*'}`, and both give this version. "
        f"To compare with an older one, run `redisnav changes {now.name} --from VERSION`."
    )


def _failed(then: Dependency, now: Dependency, error: RedisnavError) -> ChangesReply:
    old, new = (one.version or one.requirement for one in (then, now))
    package = f"{now.ecosystem}:{now.name}"
    return ChangesReply(package=package, from_version=old, to_version=new, notices={FAILED: str(error)})
