"""Which releases an upgrade replaces with which."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import NamedTuple

from redisnav.ecosystems.checker import CodeChecker, Requirement
from redisnav.ecosystems.comparing import LEAST_SHARE_FOR_GUIDES
from redisnav.ecosystems.dependency import Dependency, Installed, is_same_version
from redisnav.ecosystems.index import Archive, Offer
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.lookup import PrivateIndex
from redisnav.ecosystems.origin import PackageOrigin, is_package
from redisnav.ecosystems.project import ProjectDependencies
from redisnav.ecosystems.release import ARCHIVE, BORROWED, CODE, Fetched, building
from redisnav.ecosystems.releases import Releases
from redisnav.errors import InvalidInput, NotFound, RedisnavError

DOWNLOADS_AT_ONCE = 8


class Move(NamedTuple):
    old: Fetched
    new: Fetched

    @property
    def name(self) -> str:
        return self.new.origin.name

    @property
    def stays(self) -> bool:
        return is_same_version(self.old.origin.version, self.new.origin.version)


@dataclass
class Companions:
    """What the moved packages require, where the project's environment does not have it as it is needed."""

    moves: list[Move] = field(default_factory=list)
    old: list[Fetched] = field(default_factory=list)
    new: list[Fetched] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


class Moves:
    def __init__(self, project: ProjectDependencies, releases: Releases) -> None:
        self._project, self._releases = project, releases

    def origins(self, package: str) -> list[PackageOrigin]:
        """What a name may mean: the project's dependency, or else a package of any ecosystem that it uses."""
        spellings = [package] if is_package(package) else [f"{name}:{package}" for name in ECOSYSTEMS]
        origins = list(filter(None, map(_plain_origin, spellings)))
        if not origins:
            raise InvalidInput(
                f"{package[:100]!r} is not a package. Name one as in httpx or pypi:httpx, with no version."
            )
        ecosystems = {one.ecosystem for one in self._project.dependencies}
        likely = [origin for origin in origins if origin.ecosystem in ecosystems] or origins
        return [origin for origin in likely if self.used(origin)] or likely

    def used(self, origin: PackageOrigin) -> Dependency | None:
        return next(iter(self._project.used_as(origin)), None)

    def asked_for(self, origins: Sequence[PackageOrigin], old: str, new: str) -> Move:
        """Without `old`, it is from the project's version. Without `new`, it is to the latest."""
        if not old and not self.used(origins[0]):
            raise NotFound(self._not_a_dependency(origins))
        found, absences = [], []
        for origin in origins:
            try:
                found.append(self._older(origin, old))
            except NotFound as error:
                absences.append(str(error))
        if not found:
            raise NotFound(" ".join(absences))
        if len(found) > 1:
            raise InvalidInput(f"Say which is meant: {' or '.join(one.origin.unversioned.label for one in found)}.")
        origin = found[0].origin.unversioned
        if (used := self.used(origin)) and not used.is_from_index and not (old and new):
            raise InvalidInput(
                f"The project takes {origin.name} from a folder, a URL or git, so an index's may be another package. "
                "Give both versions to compare an index's releases."
            )
        return Move(found[0], self._at(origin, new))

    def moved(self, earlier: Sequence[Dependency]) -> Iterator[tuple[Dependency, Dependency]]:
        """Each index's package, then and now, if its version differs, or its range where no lock settles it."""
        for used in (one for one in (*self._project.dependencies, *self._project.types) if one.is_from_index):
            namesakes = (one for one in earlier if (one.ecosystem, one.name) == (used.ecosystem, used.name))
            now, *then = (_as_declared(one, used.copy) for one in (used, *namesakes))
            then.sort(key=lambda one: (one.is_direct != now.is_direct, one.folder != now.folder))
            if then and not any(_is_same(one, now) for one in then if one.is_direct == then[0].is_direct):
                yield then[0], now

    def of(self, then: Dependency, now: Dependency) -> Move:
        return Move(self._own(then), self._own(now))

    def companions(self, moves: Sequence[Move], checker: CodeChecker) -> Companions:
        """Flask 3 needs Werkzeug 3, so a project's uses of Werkzeug 2 are part of that upgrade."""
        before: dict[str, Requirement] = {}
        after: dict[str, Requirement] = {}
        for move in moves:
            before |= checker.requirements(move.old.folder)
            after |= checker.requirements(move.new.folder)
        names = sorted((before.keys() | after.keys()) - {move.name for move in moves})
        origins = [PackageOrigin(moves[0].new.origin.ecosystem, name) for name in names]
        found = Companions()
        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            pending = [pool.submit(self._companion, origin, before, after) for origin in origins]
        for origin, one in zip(origins, pending, strict=True):
            try:
                old, new = one.result()
            except RedisnavError as error:
                is_private = isinstance(error, PrivateIndex)
                found.failed.append(private_index_refusal(origin) if is_private else f"{origin.name}: {error}")
                continue
            found.old += [old] if old else []
            found.new += [new] if new else []
            found.moves += [Move(old, new)] if old and new and old is not new else []
        return found

    def _companion(
        self, origin: PackageOrigin, before: Mapping[str, Requirement], after: Mapping[str, Requirement]
    ) -> tuple[Fetched | None, Fetched | None]:
        used, was, now = self.used(origin), before.get(origin.name), after.get(origin.name)
        if used and used.copy and _fits(used.version, was) and _fits(used.version, now):
            return None, None
        old = None
        if used and (not used.version or _fits(used.version, was)):
            old = self._own(used)
        elif was:
            old = self._at(origin, was.text)
        if not now or (old and _fits(old.origin.version, now)):
            return old, old
        if used and used.version and _fits(used.version, now):
            return old, self._own(used)
        return old, self._at(origin, now.text)

    def _older(self, origin: PackageOrigin, version: str) -> Fetched:
        used = self.used(origin)
        return self._own(used) if used and not version else self._at(origin, version)

    def _not_a_dependency(self, origins: Sequence[PackageOrigin]) -> str:
        lack = f"The project here does not depend on {' or '.join(origin.label for origin in origins)}"
        if meant := get_close_matches(origins[0].name, {one.name for one in self._project.dependencies}, n=1):
            return f"{lack}. Did you mean {meant[0]}? If not, give the version to compare from."
        return f"{lack}, so give the version to compare from."

    def _at(self, origin: PackageOrigin, version: str) -> Fetched:
        """The project's own copy, if that is the version."""
        used = self.used(origin)
        if version and used and used.is_from_index and not used.problem and is_same_version(used.version, version):
            return self._own(used)
        return self._releases.from_index(replace(origin, version=version))

    def _own(self, dependency: Dependency) -> Fetched:
        """An unchanged copy gives way to its release, so that types and notes do not depend on what is installed."""
        fetched = self._releases.of(dependency)
        if not dependency.copy:
            return fetched
        share = fetched.release.published_share if fetched.release.is_private else 1
        not_installed = replace(dependency, copy=None)
        with suppress(RedisnavError):
            if share == 1:
                return self._releases.of(not_installed)
            if share >= LEAST_SHARE_FOR_GUIDES and _lacks_types(fetched):
                return _with_types_of(self._releases.of(not_installed), fetched)
        return fetched


def private_index_refusal(origin: PackageOrigin) -> str:
    return (
        f"{origin.label} may come from a private index, which this tool does not use. "
        "Run `redisnav changes` in a terminal, or set `add_source_uses_private_indexes`."
    )


def without_their_types(moves: Sequence[Move]) -> list[Move]:
    """A release brings the package of its types with it, so that one is checked alone only if it moved alone."""
    brought = set()
    for move in moves:
        origin = move.new.origin
        if types := ECOSYSTEMS[origin.ecosystem].types_wanted(origin.name, origin.version, move.new.folder):
            brought.add(types[0])
    return [move for move in moves if move.name not in brought]


def _lacks_types(copy: Fetched) -> bool:
    origin = copy.origin
    wanted = ECOSYSTEMS[origin.ecosystem].types_wanted(origin.name, origin.version, copy.folder)
    return bool(wanted) and not (copy.folder / CODE).is_dir()


def _with_types_of(release: Fetched, patched: Fetched) -> Fetched:
    folder = patched.folder / "typed"
    if not folder.is_dir():
        with building(folder) as draft:
            for owner, part in ((patched, ARCHIVE), (release, CODE), (release, BORROWED)):
                if (owner.folder / part).is_dir():
                    shutil.copytree(owner.folder / part, draft / part)
    return patched._replace(folder=folder)


def _plain_origin(text: str) -> PackageOrigin | None:
    try:
        origin = PackageOrigin.parse(text)
    except InvalidInput:
        return None
    return None if origin.version else origin


def _fits(version: str, requirement: Requirement | None) -> bool:
    return not requirement or requirement.allows(version)


def _as_declared(dependency: Dependency, copy: Installed | None) -> Dependency:
    """Where nothing is locked, today's installed copy counts only if the manifest's range allows it."""
    if dependency.lock or dependency.problem:
        return dependency
    if copy and _allows(dependency, copy.version):
        return replace(dependency, version=copy.version, copy=copy)
    return replace(dependency, version="", copy=None)


def _allows(dependency: Dependency, version: str) -> bool:
    wanted, offer = dependency.requirement, Offer({version: [Archive()]})
    try:
        return not wanted or bool(ECOSYSTEMS[dependency.ecosystem].choose(wanted, offer))
    except ValueError:  # an installed copy may have any text for a version
        return False


def _is_same(then: Dependency, now: Dependency) -> bool:
    if then.version and now.version and not is_same_version(then.version, now.version):
        return False
    if then.lock and now.lock:
        return True
    is_lost = bool(then.version and now.problem)  # as from a lock that is half written
    return then.requirement == now.requirement and not is_lost
