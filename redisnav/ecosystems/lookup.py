"""Which index has a package, and the download of its archives."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from redisnav.ecosystems import archives, downloads
from redisnav.ecosystems.dependency import Installed, Locked
from redisnav.ecosystems.index import Archive, Index, Offer
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.reach import Reach
from redisnav.ecosystems.versions import no_such_version
from redisnav.errors import Forbidden, InvalidInput, NotFound, RedisnavError


class PrivateIndex(Forbidden):
    """Only the public registry may be used, and the package may come from another index."""

    def __init__(self, package: str) -> None:
        super().__init__(
            f"{package} may come from a private index, which this tool does not use. "
            f"Run `redisnav add {package}`, or set `add_source_uses_private_indexes`."
        )


@dataclass(frozen=True)
class Found:
    """One version at one index."""

    index: Index
    version: str
    archives: Sequence[Archive]


@dataclass(frozen=True)
class Lookup:
    """For one package, as the user's tools would look for it in `folder`."""

    package: PackageOrigin
    folder: Path
    reach: Reach
    lock: Locked | None = None
    """Where it names an index, no other is asked."""
    public_only: bool = False
    """Ask only the public registry, and send it no credential."""

    @cached_property
    def known(self) -> list[Index]:
        return ECOSYSTEMS[self.package.registry].indexes(self.package.name, self.folder, ProjectFiles(self.reach))

    @cached_property
    def asked(self) -> list[Index]:
        asked = [index for index in self.known if index.is_asked]
        if self.lock and self.lock.index:
            named = self._named_by_lock(self.lock.index)
            # A lock that names the public registry is installed through the user's mirror of it.
            asked = (
                [*(one for one in asked if one.is_final and self.lock.fingerprint), named]
                if named.is_public
                else [named]
            )
        return [self._allowed(index) for index in dict.fromkeys(asked)]

    def best(self, wanted: str) -> Found:
        """The best version that `wanted` allows, from the first index that has the name."""
        offers = dict(self._offers(wanted))
        if not offers:
            names = " or ".join(index.name for index in self.asked) or "any index"
            raise NotFound(f"No package is named {self.package.name} in {names}, or none that you may read.")
        ecosystem = ECOSYSTEMS[self.package.registry]
        together = Offer(
            {name: files for offer in offers.values() for name, files in offer.versions.items()},
            next(iter(offers.values())).tags,
        )
        version = ecosystem.choose(wanted, together)
        if not version:
            raise no_such_version(replace(self.package, version=wanted), together.versions)
        having = [
            Found(index, version, offer.versions[version])
            for index, offer in offers.items()
            if version in offer.versions
        ]
        return max(having, key=lambda found: len(self.to_read(found.archives)))

    def at(self, index_name: str, version: str) -> Found:
        """For a package whose source records its index."""
        index = next((self._allowed(one) for one in (*self.asked, *self.known) if one.name == index_name), None)
        if not index:
            raise InvalidInput(
                f"{self.package.label} is from {index_name}, which no package manager is set up with here."
            )
        index, offer = self._offer(index, version)
        if not (chosen := ECOSYSTEMS[self.package.registry].choose(version, offer)):
            raise no_such_version(self.package, offer.versions)
        return Found(index, chosen, offer.versions[chosen])

    def at_locked_address(self) -> Found | None:
        assert self.lock
        addressed = [archive for archive in self.lock.archives if archive.url]
        if not addressed:
            return None
        on_its_host = [index for index in self.known if index.is_on_host_of(addressed[0].url)]
        nearest = max(on_its_host, key=lambda index: addressed[0].url.startswith(index.url), default=None)
        scheme, host, *_ = urlsplit(addressed[0].url)
        index = nearest or self._named_by_lock(f"{scheme}://{host}")
        if not all(index.is_on_host_of(archive.url) for archive in addressed):
            index = replace(index, is_strangers=True)
        return Found(
            replace(index, authorization="") if index.is_public else self._allowed(index), self.lock.version, addressed
        )

    def by_locked_hash(self) -> Found:
        """From whichever index has the very files that the lock names, so no namesake can be taken."""
        assert self.lock
        locked = {digest for archive in self.lock.archives for digest in archive.digests.items()}
        failure: RedisnavError = NotFound(
            f"No index has {self.package.label} with the hash that {self.lock.file} gives."
        )
        for asked in self.asked if locked else ():
            try:
                index, offer = self._offer(asked, self.lock.version)
            except RedisnavError as error:
                failure = error
                continue
            offered = (archive for files in offer.versions.values() for archive in files)
            if same := [one for one in (self._as_locked(one, locked) for one in offered) if one]:
                return Found(index, self.lock.version, same)
        raise failure

    def survey(self) -> list[Index]:
        """Every index that it may use, with no request made."""
        at_address = self.at_locked_address() if self.lock else None
        return [*self.asked, *([at_address.index] if at_address else [])]

    def allows(self, wanted: str, version: str) -> bool:
        return bool(ECOSYSTEMS[self.package.registry].choose(wanted, Offer({version: [Archive()]})))

    def to_read(self, offered: Sequence[Archive], like: Installed | None = None) -> dict[str, Archive]:
        return ECOSYSTEMS[self.package.registry].archives_to_read(offered, like)

    def _as_locked(self, archive: Archive, locked: set[tuple[str, str]]) -> Archive | None:
        """An index's archive with the lock's hash, if the lock has it. Some indexes give no hash to compare."""
        assert self.lock
        if same := locked & archive.digests.items():
            return replace(archive, digests=dict(same))
        by_name = (one for one in self.lock.archives if one.filename == archive.filename and one.digests)
        named = None if archive.digests.keys() & dict(locked).keys() else next(by_name, None)
        return named and replace(archive, digests=named.digests)

    def _offers(self, wanted: str) -> Iterator[tuple[Index, Offer]]:
        """The first index that has the name, and later ones that have the same package, as a file in common shows.

        A namesake counts only as it does for pip: if it alone has the exact version that was asked for.
        """
        ecosystem, first = ECOSYSTEMS[self.package.registry], Offer()
        for asked in self.asked:
            chosen = ecosystem.choose(wanted, first)
            try:
                index, offer = self._offer(asked, wanted)
            except RedisnavError:
                if not chosen:
                    raise
                continue
            is_only_hope = not chosen and re.fullmatch(r"\d[\w.!+]*", wanted)
            if not first.versions or is_only_hope:
                first = offer if offer.versions else first
            if offer.versions and (offer is first or offer.digests & first.digests):
                yield index, offer
            if offer.versions and index.is_final:
                return

    def _offer(self, index: Index, wanted: str) -> tuple[Index, Offer]:
        """The public registry is asked without a credential first, which shows that a package is public."""
        ecosystem = ECOSYSTEMS[self.package.registry]
        if index.is_public and index.authorization:
            anonymous = replace(index, authorization="")
            offer = ecosystem.offer(anonymous, self.package.name, wanted)
            if offer.versions:
                return anonymous, offer
        return index, ecosystem.offer(index, self.package.name, wanted)

    def _named_by_lock(self, address: str) -> Index:
        assert self.lock
        return self.reach.index_named_in(self.lock.file, address, self.known)

    def _allowed(self, index: Index) -> Index:
        if self.public_only and not index.is_public:
            raise PrivateIndex(self.package.unversioned.label)
        return replace(index, authorization="", client_certificate=()) if self.public_only else index


@contextmanager
def downloaded(index: Index, archive: Archive) -> Iterator[Path]:
    """The archive as a temporary file. It is refused if it does not have its hash."""
    with TemporaryDirectory(prefix="redisnav-") as folder:
        file = Path(folder, re.sub(r"[^\w.+!-]|^\.", "_", archive.filename or "archive"))
        downloads.download(index, archive, file)
        archives.check_hash(file, archive.digests)
        yield file
