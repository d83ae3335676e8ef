"""Where the very files that a lock names can be had."""

from dataclasses import replace

from redisnav.ecosystems.dependency import Locked
from redisnav.ecosystems.index import Archive, url_parts
from redisnav.ecosystems.lookup import Found, Lookup
from redisnav.errors import NotFound, RedisnavError


def at_locked_address(lookup: Lookup, lock: Locked) -> Found | None:
    """None if the lock gives no address."""
    addressed = [archive for archive in lock.archives if archive.url]
    if not addressed:
        return None
    url = addressed[0].url
    holders = [index for index in lookup.known if index.holds(url)]
    index = max(holders, key=lambda index: url.startswith(index.url), default=None)
    if not index:
        scheme, host, *_ = url_parts(url)
        address = url.rpartition("/")[0] if scheme == "file" else f"{scheme}://{host}"
        index = lookup.reach.index_named_in(lock.file, address, lookup.known)
    if not all(index.holds(archive.url) for archive in addressed):
        index = replace(index, is_strangers=True)
    if index.is_public:
        index = replace(index, authorization="")  # which shows that the package is public too
    return Found(lookup.allowed(index), lock.version, addressed)


def by_locked_hash(lookup: Lookup, lock: Locked) -> Found:
    """From whichever index has files with the lock's hashes, so that no namesake can be taken."""
    failure: RedisnavError = NotFound(f"No index has {lookup.package.label} with the hash that {lock.file} gives.")
    if not any(archive.digests for archive in lock.archives):
        raise failure
    for asked in lookup.asked:
        try:
            index, offer = lookup.offer(asked, lock.version)
        except RedisnavError as error:
            failure = error
            continue
        offered = [_as_locked(archive, lock) for files in offer.versions.values() for archive in files]
        if any(offered):
            return Found(index, lock.version, list(filter(None, offered)))
    raise failure


def _as_locked(offered: Archive, lock: Locked) -> Archive | None:
    """An index's archive with the lock's hash, if the lock has it. Some indexes give no hash to compare."""
    for locked in lock.archives:
        if locked.digests.keys() & offered.digests.keys():
            is_same = bool(locked.digests.items() & offered.digests.items())
        else:
            is_same = locked.filename == offered.filename
        if is_same and locked.digests:
            return replace(offered, digests=locked.digests)
    return None
