"""What to say when a package lacks a version."""

import re
from bisect import bisect
from collections.abc import Iterable

from redisnav.ecosystems.origin import PackageOrigin
from redisnav.errors import NotFound

_SHOWN_EACH_SIDE = 3


def numbers(version: str) -> list[int]:
    """Its leading numbers, by which versions of either registry sort well enough."""
    found = re.search(r"\d{1,18}(\.\d{1,18})*", version)
    return [int(number) for number in found[0].split(".")] if found else []


def no_such_version(wanted: PackageOrigin, versions: Iterable[str]) -> NotFound:
    known = list(versions)
    known = sorted([version for version in known if re.fullmatch(r"[\d.]+", version)] or known, key=numbers)
    place = bisect(known, numbers(wanted.version), key=numbers) if numbers(wanted.version) else len(known)
    nearest = known[max(0, place - _SHOWN_EACH_SIDE) : place + _SHOWN_EACH_SIDE]
    return NotFound(
        f"{wanted.ecosystem}:{wanted.name} has no version {wanted.version}. The nearest: {', '.join(nearest)}."
    )
