"""From what a project wants to an exact origin, with a package's files put into the user's home."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from redisnav.config.settings import Settings
from redisnav.ecosystems.origin import PackageOrigin, package_of
from redisnav.ecosystems.release import Fetched, stored_release
from redisnav.ecosystems.stamps import deep_stamp, from_root
from redisnav.errors import InvalidInput
from redisnav.records import SourceSpec
from redisnav.sources.wanted import ProjectReading, WantedSource
from redisnav.store.catalog import Catalog, ProjectSource

if TYPE_CHECKING:
    from redisnav.ecosystems.releases import Releases


@dataclass(frozen=True)
class Arrival:
    spec: SourceSpec
    """Under the name that the project has for it."""
    use: ProjectSource
    """Without its source."""
    notes: tuple[str, ...] = ()


@dataclass
class Fetcher:
    reading: ProjectReading
    earlier_uses: Sequence[ProjectSource]
    catalog: Catalog
    settings: Settings
    public_only: bool
    is_in_file: bool
    """False for a table that the user has just typed, which needs no trust."""

    def fetch(self, wanted: WantedSource) -> Arrival:
        if wanted.problem:
            raise InvalidInput(wanted.problem)
        use = self.use_of(wanted)
        if not wanted.package:
            self._require_trust(wanted)
            return Arrival(wanted.spec(wanted.name, wanted.origin), use)
        fetched = self._as_before(wanted, use.wanted) or self._anew(wanted)
        spec = wanted.spec(wanted.name, str(fetched.origin))
        spec = spec.model_copy(update={"owner_only": fetched.release.is_private})
        installed_at = tuple(from_root(self.reading.root, path) for path in fetched.installed_at)
        notes = (*fetched.release.notes, use.caveat) if use.caveat else fetched.release.notes
        return Arrival(spec, use.model_copy(update={"installed_at": installed_at, "stamp": fetched.stamp}), notes)

    def use_of(self, wanted: WantedSource) -> ProjectSource:
        return ProjectSource(
            name=wanted.name,
            wanted=wanted.key(self.reading.root),
            is_listed=wanted.is_listed,
            known_by=wanted.dependency.known_by if wanted.dependency else "",
            caveat=wanted.caveat,
        )

    @cached_property
    def _releases(self) -> "Releases":
        from redisnav.ecosystems.releases import Releases  # it loads the HTTP client

        return Releases(self.reading.dependencies, self.settings.home, public_only=self.public_only)

    def _anew(self, wanted: WantedSource) -> Fetched:
        assert wanted.package
        if wanted.dependency:
            return self._releases.of(wanted.dependency, offline=not wanted.is_listed)
        if wanted.is_unused and wanted.caveat:  # an index's package of that name may be a stranger's
            raise InvalidInput(f"{wanted.caveat}. Give it a version there, or delete it.")
        return self._releases.named(wanted.package)

    def _as_before(self, wanted: WantedSource, key: str) -> Fetched | None:
        """A package keeps its files while the project asks for the same, and the installed ones are untouched."""
        for use, package in self._earlier_packages(wanted.name):
            is_left_over = wanted.is_unused and package.unversioned == wanted.package
            if use.wanted != key and not is_left_over:
                continue
            fetched = stored_release(package, self.settings.home)
            if not fetched:
                is_settled = wanted.dependency and wanted.dependency.version  # and may be on another index by now
                return self._releases.named(package) if package.is_on_index and not is_settled else None
            if is_left_over:
                return fetched
            installed_at = tuple(self.reading.root / path for path in use.installed_at)
            is_untouched = not installed_at or deep_stamp(installed_at) == use.stamp
            awaits_comparing = wanted.is_listed and not fetched.release.is_compared
            if is_untouched and not awaits_comparing:
                return fetched._replace(installed_at=installed_at, stamp=use.stamp)
        return None

    def _earlier_packages(self, name: str) -> Iterator[tuple[ProjectSource, PackageOrigin]]:
        for use in self.earlier_uses:
            if use.name != name or use.source not in self.catalog.sources:
                continue
            if package := package_of(self.catalog.sources[use.source].spec.origin):
                yield use, package

    def _require_trust(self, wanted: WantedSource) -> None:
        if self.is_in_file and not self.settings.trusts_origin(wanted.table):
            from redisnav.project_sync.strangers import require_harmless  # it loads the HTTP client

            require_harmless(wanted, self.reading.root, self.settings)
