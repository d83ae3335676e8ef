"""From a package's name to its files, as one project has them: installed, or else locked, or else from an index."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from redisnav.ecosystems.comparing import compare
from redisnav.ecosystems.copies import keep_copy
from redisnav.ecosystems.dependency import Dependency, Installed, Locked, is_same_version
from redisnav.ecosystems.downloads import Unreachable
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.locked import at_locked_address, by_locked_hash
from redisnav.ecosystems.lookup import Found, Lookup
from redisnav.ecosystems.origin import LOCKED, PackageOrigin, origin_of
from redisnav.ecosystems.project import ProjectDependencies, project_around
from redisnav.ecosystems.published import download_release
from redisnav.ecosystems.release import Fetched, stored_release
from redisnav.errors import InvalidInput, RedisnavError


class Releases:
    """Each release is put into `home` once, and later needs neither index nor credential.

    With `public_only`, only the public registries are asked, and without credentials.
    """

    def __init__(self, project: ProjectDependencies, home: Path, *, public_only: bool = False) -> None:
        self._project = project
        self._home = home
        self._public_only = public_only
        self._reach = project.files.reach
        self._unreachable: dict[str, RedisnavError] = {}

    def named(self, wanted: PackageOrigin) -> Fetched:
        """Without a version, or with the project's own, it is the project's copy. Outside a project, the latest."""
        if wanted.place:
            return stored_release(wanted, self._home) or self._again(wanted)
        used = sorted(self._project.used_as(wanted), key=_distance)
        same = [one for one in used if not wanted.version or is_same_version(one.version, wanted.version)]
        if same and not (wanted.version and same[0].problem):
            return self.of(same[0])
        return self.from_index(wanted)

    def of(self, dependency: Dependency, *, offline: bool = False) -> Fetched:
        """With `offline`, an installed copy is not compared with its index's release."""
        if dependency.problem:
            raise InvalidInput(dependency.problem)
        if dependency.copy:
            return self._installed(dependency, dependency.copy, offline)
        wanted = origin_of(dependency)
        if dependency.lock and dependency.lock.fingerprint:
            return self._locked(wanted, dependency, dependency.lock)
        return self._best(wanted, self._lookup(wanted, dependency))

    def from_index(self, wanted: PackageOrigin) -> Fetched:
        """Any version, from the index that the project takes this package from."""
        return self._best(wanted, self._lookup(wanted))

    def _installed(self, dependency: Dependency, copy: Installed, offline: bool) -> Fetched:
        fetched, parts = keep_copy(ECOSYSTEMS[dependency.ecosystem], copy, self._reach, self._home)
        if offline or fetched.release.is_compared:
            return fetched

        def lookup_of(part: Installed) -> Lookup:
            return self._lookup(PackageOrigin(dependency.ecosystem, part.name), dependency if part is copy else None)

        try:
            if dependency.ecosystem in self._unreachable:
                raise self._unreachable[dependency.ecosystem]
            return compare(fetched, parts, lookup_of)
        except RedisnavError as error:
            if isinstance(error, Unreachable):
                self._unreachable[dependency.ecosystem] = error  # so that a project without a network waits only once
            note = f"installed copy that is not compared with its release, and is the owner's alone: {error}"
            release = fetched.release.model_copy(update={"notes": (*fetched.release.notes, note)})
            return fetched._replace(release=release)

    def _locked(self, wanted: PackageOrigin, dependency: Dependency, lock: Locked) -> Fetched:
        """If the lock's address fails, its hash makes any index as good."""
        origin = replace(wanted, place=LOCKED + lock.fingerprint)
        if stored := stored_release(origin, self._home):
            return stored
        lookup = self._lookup(origin, dependency)
        try:
            if found := at_locked_address(lookup, lock):
                return self._download(origin, lookup, found)
        except RedisnavError as at_address:
            try:
                return self._download(origin, lookup, by_locked_hash(lookup, lock))
            except RedisnavError:
                raise at_address from None
        return self._download(origin, lookup, by_locked_hash(lookup, lock))

    def _best(self, wanted: PackageOrigin, lookup: Lookup) -> Fetched:
        """An exact version that the first index has given before needs no request."""
        for index in lookup.asked[:1]:
            if stored := stored_release(replace(wanted, place=index.name), self._home):
                return stored
        found = lookup.best(wanted.version)
        origin = replace(wanted, version=found.version, place=found.index.name)
        return stored_release(origin, self._home) or self._download(origin, lookup, found)

    def _again(self, origin: PackageOrigin) -> Fetched:
        """For a source whose files are gone from the home."""
        if origin.is_on_index:
            lookup = self._lookup(origin)
            return self._download(origin, lookup, lookup.at(origin.place, origin.version))
        for dependency in self._project.used_as(origin):
            if (fetched := self.of(dependency)).origin == origin:
                return fetched
        raise InvalidInput(f"The files of {origin.label} are a project's. Run `redisnav sync` in that project.")

    def _download(self, origin: PackageOrigin, lookup: Lookup, found: Found) -> Fetched:
        return download_release(origin, lookup, found, partial(self._companion, origin.ecosystem), self._home)

    def _companion(self, ecosystem: str, name: str, versions: str) -> tuple[Lookup, Found]:
        """At the project's version, if the range allows it."""
        wanted = PackageOrigin(ecosystem, name)
        lookup = self._lookup(wanted)
        for used in self._project.used_as(wanted):
            if used.version and used.is_from_index and lookup.is_in_range(used.version, versions):
                return lookup, lookup.best(used.version)
        return lookup, lookup.best(versions)

    def _lookup(self, wanted: PackageOrigin, dependency: Dependency | None = None) -> Lookup:
        dependency = dependency or next(iter(self._project.used_as(wanted)), None)
        if not dependency:
            return Lookup(wanted, self._reach.root, self._reach, public_only=self._public_only)
        return Lookup(wanted, dependency.folder, self._reach, dependency.lock, self._public_only)


def _distance(dependency: Dependency) -> tuple[bool, int]:
    """In a monorepo, the member around the working folder comes first."""
    return not Path.cwd().is_relative_to(dependency.folder), -len(dependency.folder.parts)


def fetch(wanted: PackageOrigin, home: Path, folder: Path = Path()) -> Fetched:
    """A package as the project around `folder` has it."""
    stored = stored_release(wanted, home) if wanted.place else None
    return stored or Releases(project_around(folder), home).named(wanted)
