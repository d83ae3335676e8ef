"""The objects that Sphinx and mkdocstrings document (classes, functions, options), as headings and commands."""

import re
from itertools import islice

from bs4 import BeautifulSoup, Tag

from redisnav.records import Command
from redisnav.text.markdown.html_tree import HEADING, classes, one_line

_SPHINX_OBJECT = "dl > dt[id]:has(.descname, .sig-name)"
_MAX_OVERLOADS = 30
_DOTTED_NAME = re.compile(r"\w+(?:\.\w+)*")


def mark_objects(soup: BeautifulSoup, content: Tag) -> tuple[Command, ...]:
    """Give each object a section of its own, so that a hit on it links to its anchor."""
    commands = [_mkdocstrings_object(heading) for heading in content.select(".doc-object > .doc-heading[id]")]
    signatures = content.select(_SPHINX_OBJECT)
    # Levels are found first, since the new headings would change them.
    for signature, level in [(signature, _level(signature)) for signature in signatures]:
        if command := _sphinx_object(signature):
            heading = soup.new_tag(f"h{level}", id=command.anchor)
            heading.append(soup.new_tag("code", string=command.name))
            signature.insert_before(heading)
            commands.append(command)
    for signature in content.select("dt:has(.descname, .sig-name), .autodoc-signature"):
        signature.replace_with(soup.new_tag("pre", string=one_line(signature)))
    return tuple(command for command in commands if command)


def _sphinx_object(signature: Tag) -> Command | None:
    anchor = str(signature["id"])
    kinds = classes(signature.parent) if signature.parent else []
    names = [one_line(name) for name in signature.select(".descname, .sig-name")]
    # Python and JavaScript objects have their full name as their id; ids such as `cmdoption-v` are no names.
    is_full_name = _DOTTED_NAME.fullmatch(anchor) and anchor.endswith(names[0]) and not {"c", "cpp"} & set(kinds)
    name = anchor if is_full_name else names[0]
    if not name:
        return None
    nearby = islice(signature.next_siblings, _MAX_OVERLOADS * 2)
    description = next((tag for tag in nearby if isinstance(tag, Tag) and tag.name == "dd"), None)
    paragraphs = map(one_line, description.select(":scope > p") if description else [])
    return Command(
        name=name,
        aliases=short_names(name, is_member=bool(signature.find_parent("dd"))) + tuple(filter(None, names[1:])),
        anchor=anchor,
        syntax=one_line(signature),
        summary=next((text for text in paragraphs if not text.startswith("Bases:")), ""),
        group=kinds[-1] if kinds else "",
    )


def _mkdocstrings_object(heading: Tag) -> Command | None:
    name, block = str(heading["id"]), heading.parent
    if not block or not _DOTTED_NAME.fullmatch(name):
        return None
    return Command(
        name=name,
        aliases=short_names(name, is_member=bool(block.find_parent(class_="doc-class"))),
        anchor=name,
        syntax=one_line(block.select_one(":scope > .doc-signature") or heading),
        summary=one_line(block.select_one(":scope > .doc-contents > p:not(.doc-class-bases)")),
    )


def short_names(name: str, *, is_member: bool) -> tuple[str, ...]:
    """Return the alias of a dotted name: `Client` for `httpx.Client`, and `Client.get` for its member.

    A member gets no bare `get`, which many classes would share.
    """
    short = ".".join(name.split(".")[-2 if is_member else -1 :])
    return (short,) if short and short != name else ()


def _level(signature: Tag) -> int:
    section = signature.find_parent(lambda tag: tag.name == "section" or "section" in classes(tag))
    heading = section and section.find(HEADING, recursive=False)
    return min(6, (int(heading.name[1]) if heading else 1) + len(signature.find_parents("dl")))
