"""The documentation in an HTML page, without the navigation around it."""

import re
from typing import NamedTuple

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag

from redisnav.errors import InvalidInput
from redisnav.records import Command
from redisnav.sources.folder.front_matter import FrontMatter
from redisnav.sources.formats.html_markdown import HEADING, classes, to_markdown
from redisnav.sources.formats.html_objects import mark_objects

MAX_DEPTH = 150
MAX_TAGS = 100_000
NAVIGATION_PAGE = re.compile(r"(?:^|/)(?:genindex(?:-\w+)?|py-modindex)(?:\.html|/|$)|^(?:search|404)\.html$")
GENERATED_FOLDER = re.compile(r"(?:^|/)_(?:static|sources|modules|images|downloads)/")

# From the narrowest to the widest. The first that a page has exactly once is its content.
_CONTENT = ("[itemprop=articleBody]", ".theme-doc-markdown", "main article", "[role=main]", "main", "article", "body")
_CHROME_TAGS = {"head", "script", "style", "template", "noscript", "nav", "footer", "select", "svg", "iframe", "dialog"}
_CHROME_ROLES = {"navigation", "search", "banner", "contentinfo"}
_CHROME_CLASSES = re.compile(
    "sr-only|headerlink|hash-link|header-anchor|anchor-link|viewcode-(?:link|back)|linenos?|lnt|toc|breadcrumbs?"
    "|md-content__button|md-source-file|md-tags|footnote-backref|theme-edit-this-page|doc-labels"
)
_OTHER_CHROME = """
    button:not([role=tab]), form:not(:has(h1, h2)), div.toctree-wrapper:not(:has(h1, h2)), div.contents.topic,
    details.quote:has(.highlighttable)
"""
_OUTER_CHROME = "aside, header:not(:has(h1)), .sidebar, #sidebar, .navbar, .footer, #footer, .related, .sphinxsidebar"
_LABEL_CLASSES = re.compile(r"^(?:admonition-title|admonitionHeading\w*|rubric|code-block-caption|sd-tab-label)$")
_TAB_SETS = (
    (".tabbed-set", ":scope > .tabbed-labels > label", ":scope > .tabbed-content > .tabbed-block"),
    (".tabs-container, .sphinx-tabs", ":scope > [role=tablist] [role=tab]", "[role=tabpanel]"),
)


class HtmlPage(NamedTuple):
    front: FrontMatter
    markdown: str
    commands: tuple[Command, ...]
    canonical_url: str


def parse(markup: str | bytes, encoding: str | None = None) -> BeautifulSoup:
    if (markup.count("<") if isinstance(markup, str) else markup.count(b"<")) > MAX_TAGS:
        raise InvalidInput(f"its HTML is over the limit of {MAX_TAGS:,} tags")
    try:
        soup = BeautifulSoup(markup, "lxml", from_encoding=encoding)
    except ParserRejectedMarkup:
        raise InvalidInput("it is not HTML that can be read") from None
    level: list[Tag] = [soup]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element.children if isinstance(child, Tag)]
    if level:
        raise InvalidInput(f"its HTML nests deeper than the limit of {MAX_DEPTH}")
    return soup


def is_redirect(markup: str) -> bool:
    return bool(re.search(r"(?i)<meta[^<>]{1,200}refresh[^<>]{1,200}url=", markup[:3000]))


def read(soup: BeautifulSoup) -> HtmlPage:
    """Takes the soup apart."""
    window_title = soup.title.get_text() if soup.title else ""
    canonical = soup.select_one("link[rel=canonical][href^=http]")
    canonical_url = str(canonical["href"]) if canonical else ""
    content = next((found[0] for selector in _CONTENT if len(found := soup.select(selector)) == 1), soup)
    for heading in content.find_all(HEADING):
        _settle_anchor(heading)
    _label_tabs(soup, content)
    selectors = f"{_OTHER_CHROME}, {_OUTER_CHROME}" if content.name == "body" else _OTHER_CHROME
    for element in [*content.find_all(_is_chrome), *content.select(selectors)]:
        element.extract()
    for table in content.select("table.highlighttable, table.lntable"):
        table.replace_with(table.select("pre")[-1] if table.pre else "")
    for label in content.find_all(class_=_LABEL_CLASSES):
        label.name = "dt"
    commands = mark_objects(soup, content)
    title = (content.h1 and content.h1.get_text().strip()) or window_title
    return HtmlPage(FrontMatter(title=title), to_markdown(content), commands, canonical_url)


def _is_chrome(element: Tag) -> bool:
    return (
        element.name in _CHROME_TAGS
        or element.get("role") in _CHROME_ROLES
        or element.get("aria-hidden") == "true"
        or any(map(_CHROME_CLASSES.fullmatch, classes(element)))
    )


def _settle_anchor(heading: Tag) -> None:
    """Generators put the anchor on the heading, on its permalink, on a tag inside it or on its section."""
    permalink = heading.select_one("a.headerlink[href^='#'], a.hash-link[href^='#']")
    inner = heading.select_one("[id], a[name]")
    section = heading.parent
    opens_section = (
        section
        and (section.name == "section" or "section" in classes(section))
        and not heading.find_previous_sibling(HEADING)
    )
    anchors = (
        heading.get("id"),
        permalink and str(permalink["href"])[1:],
        inner and (inner.get("id") or inner.get("name")),
        section and opens_section and section.get("id"),
    )
    heading["id"] = str(next(filter(None, anchors), ""))
    for link in heading.select("a[href^='#']:not(.headerlink, .hash-link)"):
        if re.search(r"\w", link.get_text()):
            link.unwrap()
        else:
            link.extract()


def _label_tabs(soup: BeautifulSoup, content: Tag) -> None:
    """Each tab's label moves from the row of labels to the top of its panel."""
    for tab_set, labels, panels in _TAB_SETS:
        for tabs in reversed(content.select(tab_set)):
            for label, panel in zip(tabs.select(labels), tabs.select(panels), strict=False):
                panel.insert(0, soup.new_tag("dt", string=label.extract().get_text()))
                panel.attrs.clear()  # a closed panel is marked as hidden, and an outer set must not claim it
