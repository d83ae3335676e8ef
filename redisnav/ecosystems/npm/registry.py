"""What an npm registry offers."""

import json
from contextlib import suppress
from typing import Any

import nodesemver

from redisnav.ecosystems import downloads
from redisnav.ecosystems.index import Archive, Index, Offer
from redisnav.ecosystems.npm.locks import VERSION, digests_of
from redisnav.ecosystems.project_files import table
from redisnav.errors import Unavailable

_ABBREVIATED = "application/vnd.npm.install-v1+json, application/json; q=0.8"


def offer(index: Index, package: str, version: str) -> Offer:
    """Empty if the registry has no such package. The public one can tell of one version, which is much shorter."""
    url = f"{index.url}/{package.replace('/', '%2F')}"
    if index.is_public and VERSION.fullmatch(version) and (manifest := _document(index, f"{url}/{version}")):
        return Offer({version: [_archive(manifest)]})
    document = _document(index, url)
    versions = {name: [_archive(one)] for name, one in table(document, "versions").items() if VERSION.fullmatch(name)}
    return Offer(versions, {tag: str(name) for tag, name in table(document, "dist-tags").items()})


def choose(wanted: str, offered: Offer) -> str | None:
    """As npm does: the version tagged `latest` if it fits, and otherwise the newest that does."""
    named = offered.tags.get(wanted or "latest", wanted)
    if named in offered.versions:
        return named
    allowed = wanted or "*"
    latest = offered.versions.keys() & {offered.tags.get("latest")}
    with suppress(ValueError):
        if not nodesemver.valid_range(allowed, True):
            return None
        for candidates in (latest, offered.versions):
            if found := nodesemver.max_satisfying(list(candidates), allowed):
                return str(found)
    return None


def _document(index: Index, url: str) -> dict[str, Any]:
    if not (page := downloads.get(index, url, _ABBREVIATED)):
        return {}
    with suppress(ValueError, RecursionError):
        if "name" in (document := table(json.loads(page.content))):
            return document
    raise Unavailable(f"{index.name} did not answer as an npm registry does. It may want you to sign in.")


def _archive(manifest: Any) -> Archive:
    dist = table(manifest, "dist")
    sha1 = {"sha1": str(dist["shasum"])} if dist.get("shasum") else {}
    return Archive("package.tgz", str(dist.get("tarball", "")), sha1 | digests_of(str(dist.get("integrity", ""))))
