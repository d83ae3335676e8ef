"""The pages that lie beside a package's manual: its README, its release notes, and its skills for agents."""

import re
from collections.abc import Iterator
from pathlib import Path

from redisnav.sources.packages.manuals import Files
from redisnav.sources.packages.release_notes import CHANGELOG_NAME, is_about_upgrading

MAX_LINES = 10_000
_TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".txt", "")
_MAIN_CHANGELOG = re.compile(r"change-?log|changes|history|news|release[-_]?notes|releases", re.IGNORECASE)
_SKILLS = ("skills", ".agents/skills")


def readme(folder: Files) -> Files | None:
    return next((file for file in _texts(folder) if file.root.stem.lower() == "readme"), None)


def changelog(folder: Files) -> Files | None:
    return next((file for file in _texts(folder) if _MAIN_CHANGELOG.fullmatch(file.root.stem)), None)


def further_changelogs(folder: Files, package: str) -> Iterator[Files]:
    """Files such as `CHANGELOG_V1.md`, and a folder with one for each release."""
    for file in _texts(folder):
        if CHANGELOG_NAME.fullmatch(file.root.stem) and file != changelog(folder):
            yield file
    listed = folder.inside(f"changelogs/{package.rpartition('/')[2]}") or folder.inside("changelogs")
    yield from _texts(listed) if listed else ()


def migration_guides(folder: Files) -> Iterator[Files]:
    return (file for file in _texts(folder) if is_about_upgrading(file.root.stem))


def skills(folder: Files) -> Iterator[Files]:
    """The folder of each skill that the package ships for agents that use it."""
    for parent in filter(None, map(folder.inside, _SKILLS)):
        names = sorted(file.parent.name for file in parent.root.glob("*/SKILL.md"))
        yield from filter(None, map(parent.inside, names))


def readable(file: Files, copies: Path) -> Files:
    """The file, or a copy in `copies`: `NEWS` gets the suffix of text, and an endless changelog is cut short."""
    lines = file.root.read_bytes().splitlines(keepends=True)
    if file.root.suffix and len(lines) <= MAX_LINES:
        return file
    copy = copies / (file.root.name if file.root.suffix else f"{file.root.name}.txt")
    copy.write_bytes(b"".join(lines[:MAX_LINES]))
    return Files(copy, file.url)


def _texts(folder: Files) -> list[Files]:
    files = sorted(file for file in folder.root.glob("*") if file.suffix.lower() in _TEXT_SUFFIXES)
    return [Files(file, folder.url) for file in files if file.is_file() and not file.is_symlink()]
