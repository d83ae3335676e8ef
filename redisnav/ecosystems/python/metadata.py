"""What a Python package says of itself: its addresses, its description, and what it installs."""

import re
from pathlib import Path

from packaging.metadata import parse_email

from redisnav.ecosystems.release import ARCHIVE, CODE, Release, is_on_forge


def read_metadata(folder: Path) -> Release:
    file = next(
        filter(Path.is_file, [*folder.glob(f"{CODE}/*.dist-info/METADATA"), folder / ARCHIVE / "PKG-INFO"]), None
    )
    fields, _ = parse_email(file.read_bytes() if file else b"")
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
