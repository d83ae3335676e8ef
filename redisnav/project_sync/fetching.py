"""From what a project wants to an exact origin, with a package's files put into the user's home."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from redisnav.config.settings import Settings
from redisnav.ecosystems.origin import package_of
from redisnav.ecosystems.release import Fetched, stored_release
from redisnav.ecosystems.stamps import deep_stamp, from_root
from redisnav.errors import InvalidInput
from redisnav.records import SourceSpec
from redisnav.sources.wanted import ProjectReading, WantedSource
from redisnav.store.catalog import Catalog, ProjectSource

if TYPE_CHECKING:
    from redisnav.ecosystems.releases import Releases

_UNUSED = "package that the project does not depend on; give it a version in redisnav.toml, or delete it there"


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
        spec = wanted.spec(wanted.name, str(fetched.origin)).model_copy(
            update={"owner_only": fetched.release.is_private}
        )
        installed_at = tuple(from_root(self.reading.root, path) for path in fetched.installed_at)
        notes = (*fetched.release.notes, *filter(None, [use.caveat, _UNUSED * wanted.is_unused]))
        return Arrival(spec, use.model_copy(update={"installed_at": installed_at, "stamp": fetched.stamp}), notes)

    def use_of(self, wanted: WantedSource) -> ProjectSource:
        use = ProjectSource(name=wanted.name, wanted=wanted.key(self.reading.root), is_listed=wanted.is_listed)
        if not wanted.dependency:
            return use
        return use.model_copy(update={"known_by": wanted.dependency.known_by, "caveat": wanted.dependency.caveat})

    @cached_property
    def _releases(self) -> "Releases":
        from redisnav.ecosystems.releases import Releases  # it loads the HTTP client

        return Releases(self.reading.dependencies, self.settings.home, public_only=self.public_only)

    def _anew(self, wanted: WantedSource) -> Fetched:
        assert wanted.package
        if wanted.dependency:
            return self._releases.of(wanted.dependency, offline=not wanted.is_listed)
        return self._releases.named(wanted.package)

    def _as_before(self, wanted: WantedSource, key: str) -> Fetched | None:
        """A package keeps its files while the project asks for the same, and the installed ones are untouched."""
        for use in self.earlier_uses:
            source = self.catalog.sources.get(use.source) if use.name == wanted.name and use.source else None
            package = package_of(source.spec.origin) if source else None
            is_left_over = package and wanted.is_unused and package.unversioned == wanted.package
            if not package or not (use.wanted == key or is_left_over):
                continue
            fetched = stored_release(package, self.settings.home)
            if not fetched:
                return self._releases.named(package) if package.is_on_index else None
            if is_left_over:
                return fetched
            installed_at = tuple(self.reading.root / path for path in use.installed_at)
            is_untouched = not installed_at or deep_stamp(installed_at) == use.stamp
            if is_untouched and (fetched.release.is_compared or not wanted.is_listed):
                return fetched._replace(installed_at=installed_at, stamp=use.stamp)
        return None

    def _require_trust(self, wanted: WantedSource) -> None:
        if self.is_in_file and not self.settings.trusts_origin(wanted.table):
            from redisnav.project_sync.strangers import require_harmless  # it loads the HTTP client

            require_harmless(wanted, self.reading.root, self.settings)
