"""A page from its front matter and its Markdown, wherever they came from."""

import posixpath
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from redisnav import ids
from redisnav.formats.front_matter import FrontMatter
from redisnav.records import AnchorStyle, Command, Page
from redisnav.text.markdown.blocks import blocks
from redisnav.text.markdown.inline import links
from redisnav.text.markdown.sections import heading_text

PAGE_SUFFIX = re.compile(r"\.(md|mdx|markdown|txt|html?|rst|ipynb|pdf|docx)$", re.IGNORECASE)
_OPENING_TITLE = re.compile(r"# +(\S.{0,300}[^#\s])\n")


def build_page(
    front: FrontMatter,
    markdown: str,
    *,
    name: str,
    path: str,
    url: str,
    linked_path: Callable[[str], str | None],
    commands: tuple[Command, ...],
    anchor_style: AnchorStyle = "github",
) -> Page:
    """`name`, a file's path without extension, gives the title when nothing else does."""
    targets = {target: linked_path(target) for target in dict.fromkeys(link.target for link in links(markdown))}
    return Page(
        path=path,
        title=front.text("title", "linktitle") or first_heading(markdown) or _title_from(name),
        markdown=markdown,
        url=url,
        summary=front.text("description", "summary"),
        tags=front.texts("tags"),
        aliases=tuple(_alias_path(alias, path) for alias in front.texts("aliases")),
        links={target: linked for target, linked in targets.items() if linked is not None},
        commands=commands,
        access=front.access(),
        anchor_style=anchor_style,
    )


def first_heading(markdown: str) -> str:
    opening = _OPENING_TITLE.match(markdown)
    if opening:  # as most pages start, which saves parsing them
        return heading_text(opening[1])
    return next((heading_text(block.text) for block in blocks(markdown[:5000]) if block.level == 1), "")


def _title_from(name: str) -> str:
    return re.sub(r"[-_]+", " ", PurePosixPath(ids.site_path(name) or "Home").name)


def _alias_path(alias: str, path: str) -> str:
    folder = posixpath.dirname(ids.site_path(path))
    return posixpath.normpath(posixpath.join("/", folder, PAGE_SUFFIX.sub("", alias)))
