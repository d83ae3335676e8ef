"""References between documents, settled once all of them have been read."""

import re
from collections.abc import Callable, Mapping

from redisnav.formats.document import Converted
from redisnav.formats.sphinx.page import REFERENCE_PREFIX, Destination, Reference, SphinxPage
from redisnav.records import Command
from redisnav.text.markdown.inline import LINK, plain_text
from redisnav.text.markdown.sections import sections

Targets = Mapping[tuple[str, str], Destination]
_UNSETTLED = re.compile(rf"\]\({REFERENCE_PREFIX}\d+\)")


def finished(markdown: str, page: SphinxPage, targets: Targets, link_to: Callable[[Destination], str]) -> Converted:
    """Turn the page's references into links.

    An unknown reference becomes plain text. A link takes no title or anchor from a page that is more restricted than
    this one.
    """

    def settle(link: re.Match[str]) -> str:
        number = re.fullmatch(rf"{REFERENCE_PREFIX}(\d{{1,9}})", link["bare"] or "")
        if not number or int(number[1]) >= len(page.references):
            return link[0]
        reference = page.references[int(number[1])]
        target = _find(reference, targets)
        if not target:
            return f"[{link['text']}]({reference.fallback})" if reference.fallback else link["text"]
        # A section's anchor is made from its title, so it would reveal a closed title too.
        takes_title = reference.takes_title and target.title
        reveals_title = takes_title or (target.anchor and reference.kind in ("label", "any"))
        if reveals_title and not page.includes.may_show(target.file):
            takes_title, target = False, Destination(target.file)
        href = link_to(target)
        text = re.sub(r"[\[\]]", r"\\\g<0>", target.title) if takes_title else link["text"]
        return f"[{text}]({href})" if href else text

    # A placeholder that is still there was in a malformed link, and is removed.
    markdown = _UNSETTLED.sub("]", LINK.sub(settle, markdown)) if page.references else markdown
    commands, page.includes.commands = _with_summaries(page.includes.commands, markdown), []
    return Converted(markdown, commands=commands)


def _find(reference: Reference, targets: Targets) -> Destination | None:
    kinds = ("label", "doc") if reference.kind == "any" else (reference.kind,)
    for name in reference.names:
        if name.startswith(".") and reference.kind == "object":
            return next((target for (_, known), target in targets.items() if known.endswith(name)), None)
        if found := next(filter(None, (targets.get((kind, name)) for kind in kinds)), None):
            return found
    return None


def _with_summaries(commands: list[Command], markdown: str) -> tuple[Command, ...]:
    openings = {
        section.anchor: next((plain_text(block.text) for block in section.blocks if _is_prose(*block[:2])), "")
        for section in (sections(markdown) if commands else [])
    }
    by_name = {command.name: command for command in commands}.values()
    return tuple(
        command.model_copy(update={"summary": command.summary or openings.get(command.anchor, "")})
        for command in by_name
    )


def _is_prose(kind: str, text: str) -> bool:
    return kind == "paragraph" and not re.match(r"\*\*|(?:Type|Default|Value): `", text)
