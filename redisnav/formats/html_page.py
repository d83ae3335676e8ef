"""The documentation in an HTML page, without the navigation around it."""

import re

from bs4 import BeautifulSoup, Tag

from redisnav.errors import InvalidInput
from redisnav.formats.document import Converted, Document
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.html_objects import mark_objects
from redisnav.formats.html_prose import ProseConverter
from redisnav.formats.includes import Includes
from redisnav.text.markdown.html_tree import HEADING, attribute, classes, one_line, parse_html

NAVIGATION_PAGE = re.compile(r"(?:^|/)(?:genindex(?:-\w+)?|py-modindex)(?:\.html|/|$)|^(?:search|404)\.html$")
GENERATED_FOLDER = re.compile(r"(?:^|/)_(?:static|sources|modules|images|downloads)/")

# From the narrowest to the widest. The first that a page has exactly once is its content.
_CONTENT = ("[itemprop=articleBody]", ".theme-doc-markdown", "main article", "[role=main]", "main", "article", "body")
_CHROME_TAGS = {"head", "script", "style", "template", "noscript", "nav", "select", "iframe", "dialog"}
_CHROME_ROLES = {"navigation", "search", "banner", "contentinfo"}
_CHROME_CLASSES = re.compile(
    "headerlink|hash-link|header-anchor|anchor-link|viewcode-(?:link|back)|md-content__button|md-source-file|md-tags"
    "|footnote-backref|theme-edit-this-page|doc-labels|material-(?:icons|symbols).*|line-numbers-wrapper"
)
_OTHER_CHROME = "div.toctree-wrapper:not(:has(h1, h2)), div.contents.topic, details.quote:has(.highlighttable)"
_LIKELY_CHROME = "form, footer, .toc, .breadcrumb, .breadcrumbs"
_LIKELY_OUTER_CHROME = "aside, header, .sidebar, #sidebar, .navbar, .footer, #footer, .related, .sphinxsidebar"
_CALLOUT = re.compile(r"note|warning|tip|caution|important|danger|info|alert|callout|admonition|footnote", re.I)
_LABEL_CLASSES = re.compile(r"^(?:admonition-title|admonitionHeading\w*|rubric|code-block-caption|sd-tab-label)$")
_TAB_SETS = (
    (".tabbed-set", ":scope > .tabbed-labels > label", ":scope > .tabbed-content > .tabbed-block"),
    (".vp-code-group", ":scope > .tabs > label", ":scope > .blocks > div"),
)
_MAX_TAB_PARTS = 200
_RUNNING_TEXT = ("p", "li", "td", "th", "dt", "dd", "summary")
_REFRESH = re.compile(r"""(?i)\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""")
_MAX_REDIRECT_SECONDS = 10
_PLACEHOLDER = re.compile(r"(?i)\W*(?:(?:loading|please wait)\b.{0,30}|.{0,60}\b(?:enable|turn on) javascript.{0,80})?")


def convert(document: Document, includes: Includes) -> Converted:
    return read(parse_html(document.body))


def redirect_target(markup: str) -> str | None:
    """Where a page sends its reader at once, by `<meta http-equiv="refresh">`."""
    if not re.search(r"(?i)http-equiv\W{1,5}refresh", markup):
        return None
    for meta in parse_html(markup).select("meta[http-equiv='refresh' i]"):
        refresh = _REFRESH.match(attribute(meta, "content"))
        is_for_all = not meta.find_parent("noscript")
        if refresh and is_for_all and len(refresh[1]) < 4 and int(refresh[1]) <= _MAX_REDIRECT_SECONDS:
            return refresh[2].strip()
    return None


def read(soup: BeautifulSoup) -> Converted:
    """Convert a page's main content to Markdown.

    This changes `soup`. Raises InvalidInput if the page has content, but none of it could be read.
    """
    window_title = one_line(soup.head and soup.head.title)
    canonical_url = attribute(soup.select_one("link[rel=canonical][href^=http]"), "href")
    link_base = attribute(soup.find("base", href=True), "href")
    content = _content(soup)
    is_filled_later = _is_filled_later(soup, content)
    for heading in content.find_all(HEADING):
        settle_anchor(heading)
    _label_tabs(soup, content)
    had_text = _remove_chrome(content)
    for table in content.select("table.highlighttable, table.lntable, table.rouge-table"):
        table.replace_with(table.select("pre")[-1] if table.pre else "")
    for label in content.find_all(class_=_LABEL_CLASSES):
        label.name = "dt"
    commands = mark_objects(soup, content)
    title = one_line(content.h1) or window_title
    markdown = ProseConverter().tree_to_markdown(content)
    if is_filled_later and _PLACEHOLDER.fullmatch(markdown):
        raise InvalidInput("it has no text until its scripts or frames are loaded; ingest the site's sources instead")
    if had_text and not markdown:
        raise InvalidInput("it has no text but what looks like navigation; put its content in <main>")
    return Converted(markdown, FrontMatter(title=title), commands, canonical_url, link_base)


def _content(soup: BeautifulSoup) -> Tag:
    for selector in _CONTENT:
        found = soup.select(selector)
        if len(found) == 1 and not (selector.endswith("article") and _is_card(found[0], soup)):
            return found[0]
    return soup


def _is_card(article: Tag, soup: BeautifulSoup) -> bool:
    """Whether an `<article>` is only a part of the page, which has its own heading or most of its text outside it."""
    page = article.find_parent("main") or soup
    inside = {id(element) for element in article.find_all(True)}
    chrome = page.select(f"nav, {_LIKELY_CHROME}, {_LIKELY_OUTER_CHROME}")
    in_chrome = {id(inner) for element in chrome if not _is_content(element) for inner in element.find_all(True)}
    blocks = (block for block in page.find_all(["p", "pre", "li", "td"]) if id(block) not in inside)
    outside = sum(_prose(block) for block in blocks if id(block) not in in_chrome and not block.article)
    has_own_heading = any(id(heading) not in inside and id(heading) not in in_chrome for heading in page.find_all("h1"))
    return outside > 0 and (has_own_heading or not article.h1 or outside > len(one_line(article)))


def settle_anchor(heading: Tag) -> None:
    """Put the heading's anchor in its `id`, and remove its permalink.

    Generators keep the anchor on the heading, on its permalink, on a tag inside it or on its section.
    """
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
    for link in heading.select("a[href^='#']"):
        if re.search(r"\w", link.get_text()) and not any(map(_CHROME_CLASSES.fullmatch, classes(link))):
            link.unwrap()
        else:
            link.extract()


def _is_filled_later(soup: BeautifulSoup, content: Tag) -> bool:
    """Whether a script or a frame may supply the page's content.

    An empty `<div id="app">` waits for a script, whereas an empty `<main>` is a page that its author emptied.
    """
    has_slot = content.name not in ("main", "article") or content.find(["div", "noscript"])
    return bool(soup.find(["iframe", "frame"]) or (has_slot and soup.script))


def _remove_chrome(content: Tag) -> bool:
    """Remove navigation and other page furniture ("chrome"), and return whether it held any prose."""
    likely = f"{_LIKELY_CHROME}, {_LIKELY_OUTER_CHROME}" if content.name == "body" else _LIKELY_CHROME
    chrome = [element for element in content.select(likely) if not _is_content(element)]
    chrome += [*content.find_all(_is_chrome), *content.select(_OTHER_CHROME)]
    had_text = any(element.name not in ("nav", "footer", "head") and _prose(element) for element in chrome)
    for element in chrome:
        element.extract()
    return had_text


def _is_chrome(element: Tag) -> bool:
    names = classes(element)
    if element.name in _CHROME_TAGS or element.get("role") in _CHROME_ROLES:
        return True
    if element.name == "button":
        return _is_control(element)
    if not {"sr-only", "visually-hidden"}.isdisjoint(names):  # what an icon means, or advice on navigating
        return not element.find_parent(["td", "th", "li"]) or bool(element.find_parent("a"))
    if element.get("aria-hidden") == "true":  # an ornament, unless it has words: a script reveals those
        return not re.search(r"\w", element.get_text()) or (element.name in ("a", "i") and not element.find("p"))
    return any(map(_CHROME_CLASSES.fullmatch, names))


def _is_control(button: Tag) -> bool:
    """Whether a button is only a control. One that is named in a sentence, or titles what it opens, is text."""
    if re.search(r"(?i)copy|clipboard", " ".join(classes(button))):
        return True
    is_title = any(map(button.has_attr, ("aria-expanded", "aria-controls"))) or button.get("role") == "tab"
    is_title = is_title or bool(re.search(r"(?i)accordion|collaps|faq|question|tab", " ".join(classes(button))))
    return not (is_title or one_line(button).endswith("?") or button.find_parent([HEADING, *_RUNNING_TEXT]))


def _is_content(element: Tag) -> bool:
    """Whether an element of a kind that is usually navigation, such as `<aside>`, holds real content here."""
    if element.name == "footer" or "footer" in (*classes(element), element.get("id")):
        return bool(element.find_parent(["blockquote", "figure"]) or element.select_one(".footnotes, .footnote"))
    if element.h1 and (element.name in ("header", "form") or _prose(element)):
        return True
    if element.name == "form" and element.find([HEADING, "table"]):
        return True
    is_callout = element.name == "aside" and _CALLOUT.search(f"{classes(element)} {element.get('role')}")
    is_named_chrome = not {"sphinxsidebar", "related", "navbar"}.isdisjoint(classes(element))
    links = sum(len(one_line(link)) for link in element.find_all("a"))
    return bool(is_callout) or (not is_named_chrome and element.name != "header" and _prose(element) > links)


def _prose(element: Tag) -> int:
    """Count the element's characters outside links. Returns 0 unless they make a sentence or code."""
    text = " ".join(" ".join(str(s) for s in element.strings if not s.find_parent(["a", "label", "button"])).split())
    return len(text) if element.pre or re.search(r"\w+ \w+ \S+[.!?:](?: |$)|[。！？]", text) or len(text) > 200 else 0


def _label_tabs(soup: BeautifulSoup, content: Tag) -> None:
    """Move each tab's label from the row of labels to the top of its panel."""
    pairs = [
        pair
        for tab_set, labels, panels in _TAB_SETS
        for tabs in content.select(tab_set)
        for pair in zip(tabs.select(labels), tabs.select(panels), strict=False)
    ]
    parts = content.find_all(role=("tablist", "tabpanel"))
    for number, row in enumerate(parts):
        after = parts[number + 1 : number + _MAX_TAB_PARTS] if row["role"] == "tablist" else []
        panels = [panel for panel in after if panel["role"] == "tabpanel" and panel.parent is after[0].parent]
        for label, panel in zip(row.select("[role=tab]") if panels else [], panels, strict=False):
            named = (other for other in panels if other.get("id") and other["id"] == label.get("aria-controls"))
            pairs.append((label, next(named, panel)))
    for label, panel in pairs:
        panel.insert(0, soup.new_tag("dt", string=label.extract().get_text()))
