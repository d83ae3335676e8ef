"""Which of a package's guides are its changelog, and which are guides to an upgrade."""

import re

from redisnav import ids
from redisnav.records import Page
from redisnav.text.markdown.changelog import CHANGELOG, MIGRATION, releases, with_release_headings

CHANGELOG_NAME = re.compile(
    r"(?:package-)?(?:change[-_]?logs?(?:[-_].+)?|changes|history(?:[-_]\d.*)?|news|updates|releases?|release[-_]?(?:notes|history)"
    r"|whats[-_]?new(?:[-_].+)?)",
    re.IGNORECASE,
)
NOTES_PATTERNS = ("*[cC]hange*", "*[rR]elease*", "*[wW]hats*", "*[mM]igrat*", "*[uU]pgrad*")
"""The paths of a website that are worth fetching for release notes, in .gitignore syntax."""
_VERSION_AS_NAME = re.compile(r"v?\d+\.\d[\w.-]*")
# "Migrations" and "Migration operations" are about databases.
_ABOUT_UPGRADING = re.compile(
    r"\bupgrad(?:e|ing)\b|\bmigrat(?:e|ion|ing) (?:guides?|notes|from|to|v?\d)|\d migration\b|^migrati(?:on|ng)$"
    r"|\bbreaking changes\b|\bdeprecations\b|^porting\b"
)


def may_be_release_notes(path: str) -> bool:
    """Whether the path alone makes a page worth loading as a changelog or a migration guide."""
    return has_changelog_name(path) or any(map(is_about_upgrading, _last_parts(path)))


def as_release_notes(page: Page) -> Page:
    """Tag a changelog or a migration guide. Any other page is returned as it is."""
    if has_changelog_name(page.path):
        markdown = with_release_headings(page.markdown)
        name = _last_parts(page.path)[-1]
        if _VERSION_AS_NAME.fullmatch(name) and not releases(markdown):
            markdown = with_release_headings(f"# {name}\n\n{markdown}")
        listed = releases(markdown)
        if listed:
            # Without a title of its own, a changelog would bear its latest release's, in every result.
            title = "Changelog" if len(listed) > 1 and listed[0] in page.title else page.title
            page = page.model_copy(update={"title": title, "markdown": markdown, "tags": (*page.tags, CHANGELOG)})
    if any(map(is_about_upgrading, (*_last_parts(page.path), page.title))):
        page = page.model_copy(update={"tags": (*page.tags, MIGRATION)})
    return page


def has_changelog_name(path: str) -> bool:
    return any(map(CHANGELOG_NAME.fullmatch, _last_parts(path)))


def is_about_upgrading(name: str) -> bool:
    return bool(_ABOUT_UPGRADING.search(" ".join(re.findall(r"[^\W_]+", name.lower()))))


def _last_parts(path: str) -> list[str]:
    """A page's own name and its folder's."""
    return ids.site_path(path).split("/")[-2:]
