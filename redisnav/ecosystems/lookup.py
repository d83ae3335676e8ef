"""Which index has a package, and the download of its archives."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from redisnav.ecosystems import archives, downloads
from redisnav.ecosystems.dependency import Installed, Locked
from redisnav.ecosystems.ecosystem import Ecosystem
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
        return self._ecosystem.indexes(self.package.name, self.folder, ProjectFiles(self.reach))

    @cached_property
    def asked(self) -> list[Index]:
        asked = [index for index in self.known if index.is_asked]
        if self.lock and self.lock.index:
            named = self.reach.index_named_in(self.lock.file, self.lock.index, self.known)
            # A lock that names the public registry is installed through the user's mirror of it.
            may_use_mirror = named.is_public and self.lock.fingerprint
            mirrors = [index for index in asked if index.is_final] if may_use_mirror else []
            asked = [*mirrors, named]
        return [self.allowed(index) for index in dict.fromkeys(asked)]

    def best(self, wanted: str) -> Found:
        """The best version that `wanted` allows, from the first index that has the name."""
        offers = dict(self._offers(wanted))
        if not offers:
            names = " or ".join(index.name for index in self.asked) or "any index"
            raise NotFound(f"No package is named {self.package.name} in {names}, or none that you may read.")
        together = Offer()
        for offer in reversed(offers.values()):
            together = Offer(together.versions | offer.versions, offer.tags)
        version = self._ecosystem.choose(wanted, together)
        if not version:
            raise no_such_version(replace(self.package, version=wanted), together.versions)
        found = [Found(index, version, offer.versions.get(version, [])) for index, offer in offers.items()]
        return max(found, key=lambda one: len(self.to_read(one.archives)))  # a partial mirror may lack the sdist

    def at(self, index_name: str, version: str) -> Found:
        """For a package whose source records its index."""
        named = [index for index in (*self.asked, *self.known) if index.name == index_name]
        if not named:
            raise InvalidInput(
                f"{self.package.label} is from {index_name}, which no package manager is set up with here."
            )
        index, offer = self.offer(self.allowed(named[0]), version)
        chosen = self._ecosystem.choose(version, offer)
        if not chosen:
            raise no_such_version(self.package, offer.versions)
        return Found(index, chosen, offer.versions[chosen])

    def offer(self, index: Index, wanted: str) -> tuple[Index, Offer]:
        """The public registry is asked without a credential first, which shows that a package is public."""
        if index.is_public and index.authorization:
            anonymous = replace(index, authorization="")
            offer = self._ecosystem.offer(anonymous, self.package.name, wanted)
            if offer.versions:
                return anonymous, offer
        return index, self._ecosystem.offer(index, self.package.name, wanted)

    def allowed(self, index: Index) -> Index:
        if not self.public_only:
            return index
        if not index.is_public:
            raise PrivateIndex(self.package.unversioned.label)
        return replace(index, authorization="", client_certificate=())

    def is_in_range(self, version: str, wanted: str) -> bool:
        return bool(self._ecosystem.choose(wanted, Offer({version: [Archive()]})))

    def to_read(self, offered: Sequence[Archive], like: Installed | None = None) -> dict[str, Archive]:
        return self._ecosystem.archives_to_read(offered, like)

    @property
    def _ecosystem(self) -> Ecosystem:
        return ECOSYSTEMS[self.package.ecosystem]

    def _offers(self, wanted: str) -> Iterator[tuple[Index, Offer]]:
        """The first index that has the name, and later ones that have the same package, as a file in common shows.

        A namesake counts only as it does for pip: if it alone has the exact version that was asked for.
        """
        is_exact = re.fullmatch(r"\d[\w.!+]*", wanted)
        first = Offer()
        for asked in self.asked:
            has_answer = self._ecosystem.choose(wanted, first)
            try:
                index, offer = self.offer(asked, wanted)
            except RedisnavError:
                if not has_answer:
                    raise
                continue
            if not offer.versions:
                continue
            if not first.versions or (is_exact and not has_answer):
                first = offer
            if offer is first or offer.digests & first.digests:
                yield index, offer
            if index.is_final:
                return


@contextmanager
def downloaded(index: Index, archive: Archive) -> Iterator[Path]:
    """The archive as a temporary file. It is refused if it does not have its hash."""
    with TemporaryDirectory(prefix="redisnav-") as folder:
        file = Path(folder, re.sub(r"[^\w.+!-]|^\.", "_", archive.filename or "archive"))
        downloads.download(index, archive, file)
        archives.check_hash(file, archive.digests)
        yield file
