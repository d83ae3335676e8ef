"""What a Python package says of itself: its addresses, its description, and what it installs."""

import re
from contextlib import suppress
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from redisnav.ecosystems.release import ARCHIVE, CODE, Release, is_on_forge


def read_metadata(folder: Path) -> Release:
    fields = _fields(_metadata_file(folder))
    urls = {re.sub(r"\W", "", label.lower()): url for label, url in fields.get("project_urls", {}).items()}
    urls.setdefault("homepage", fields.get("home_page", ""))
    named = (url for label, url in urls.items() if re.match("source|repo|code|git", label))
    on_forge = (url for url in (urls["homepage"], *urls.values()) if is_on_forge(url) and "/sponsors/" not in url)
    sites = (url for label, url in urls.items() if label.startswith("doc") and not is_on_forge(url))
    return Release(
        repository=next(named, "") or next(on_forge, ""),
        site=next(sites, urls["homepage"]),
        readme=fields.get("description", ""),
        readme_suffix=".md" if "markdown" in fields.get("description_content_type", "") else ".rst",
    )


def requirement_for(module: str, folder: Path) -> tuple[str, str] | None:
    """The name and versions of the dependency that is named after this module."""
    name, required = canonicalize_name(module), requirements_in(_metadata_file(folder))
    return (name, required[name]) if name in required else None


def requirements_in(file: Path | None) -> dict[str, str]:
    """The versions of each package that it needs, by name. What only an extra needs is left out."""
    found: dict[str, str] = {}
    for text in _fields(file).get("requires_dist", []):
        with suppress(InvalidRequirement):
            required = Requirement(text)
            if "extra" not in str(required.marker) and not required.url:
                found[canonicalize_name(required.name)] = str(required.specifier)
    return found


def _metadata_file(folder: Path) -> Path | None:
    places = [*folder.glob(f"{CODE}/*-info/METADATA"), *folder.glob(f"{CODE}/*-info/PKG-INFO")]
    return next(filter(Path.is_file, [*places, folder / ARCHIVE / "PKG-INFO"]), None)


def _fields(file: Path | None) -> RawMetadata:
    return parse_email(file.read_bytes() if file and file.is_file() else b"")[0]
