"""Comparing an installed copy with its index's release, which shows whether it is public and whose guides fit it."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from redisnav.ecosystems import archives
from redisnav.ecosystems.copies import CopyPart
from redisnav.ecosystems.dependency import Installed
from redisnav.ecosystems.downloads import TooLarge
from redisnav.ecosystems.known import ECOSYSTEMS
from redisnav.ecosystems.lookup import Found, Lookup, downloaded
from redisnav.ecosystems.release import ARCHIVE, CODE, Fetched, building, record_release
from redisnav.errors import NotFound

LEAST_SHARE_FOR_GUIDES = 0.5
_MAX_COMPARED_BYTES = 60_000_000
_EMPTY = hashlib.sha256().hexdigest()


def compare(fetched: Fetched, parts: list[CopyPart], lookup_of: Callable[[Installed], Lookup]) -> Fetched:
    """Record the outcome, and add the sdist's guides. Raises a RedisnavError if an index cannot tell now."""
    own, *others = parts
    found, share = _published(own, lookup_of(own.copy))
    release = fetched.release
    if found and share >= LEAST_SHARE_FOR_GUIDES:
        _add_sdist(found, lookup_of(own.copy), fetched)
        release = ECOSYSTEMS[fetched.origin.ecosystem].read_metadata(fetched.folder)
    is_public = _is_public(found, share) and all(_is_public(*_published(one, lookup_of(one.copy))) for one in others)
    differs = ("installed copy that differs from its index's release",) if found and share < 1 else ()
    outcome = {"is_private": not is_public, "is_compared": True, "notes": fetched.release.notes + differs}
    release = release.model_copy(update={**outcome, "published_share": share})
    record_release(release, fetched.folder)
    return fetched._replace(release=release)


def _published(part: CopyPart, lookup: Lookup) -> tuple[Found | None, float]:
    """The release of the copy's name and version, and the share of the copy's files that it has."""
    # A namesake has the same empty files and top-level names too.
    own = [digest for name, digest in part.digests.items() if digest != _EMPTY and not name.endswith("/top_level.txt")]
    if not part.copy.is_from_index or not own:
        return None, 0
    try:
        found = lookup.best(part.copy.version)
    except NotFound:
        return None, 0
    to_read = lookup.to_read(found.archives, part.copy)
    archive = to_read.get(CODE) or to_read.get(ARCHIVE)
    if not archive or (archive.size or 0) > _MAX_COMPARED_BYTES:
        return None, 0
    with suppress(TooLarge), downloaded(found.index, archive) as file:
        digests = archives.content_digests(file)
        return found, sum(digest in digests for digest in own) / len(own)
    return None, 0


def _is_public(found: Found | None, share: float) -> bool:
    return found is not None and found.index.is_public and not found.index.needs_credential and share == 1


def _add_sdist(found: Found, lookup: Lookup, fetched: Fetched) -> None:
    sdist = lookup.to_read(found.archives).get(ARCHIVE)
    if sdist and not (fetched.folder / ARCHIVE).exists():
        with suppress(TooLarge), downloaded(found.index, sdist) as file, building(fetched.folder / ARCHIVE) as draft:
            archives.unpack(file, draft)
