"""Sphinx's roles, such as :ref: and :class:, as links and plain names."""

import re
from typing import NamedTuple

from redisnav.formats.sphinx.page import Reference, SphinxPage

_TITLED = re.compile(r"(?s)(.+?)\s*(?<![\\\0])<([^<>]*)>")
_CALLABLES = {"func", "meth"}
_OBJECTS = _CALLABLES | {"class", "attr", "data", "exc", "mod", "obj", "const", "type", "member", "macro", "struct"}
_NAMED = {"option", "envvar", "confval", "setting"}
_CODE = {"code", "literal", "file", "samp", "command", "program", "mimetype", "regexp", "makevar", "kbd", "keyword"}
_NUMBERED = {
    "pep": ("PEP {}", "https://peps.python.org/pep-{:0>4}/"),
    "rfc": ("RFC {}", "https://datatracker.ietf.org/doc/html/rfc{}"),
}


class Inline(NamedTuple):
    text: str
    style: str = ""
    """The HTML element that shows it, if any."""
    href: str = ""


def render(role: str, content: str, page: SphinxPage) -> Inline:
    """Return what a role shows. An unknown one shows its text."""
    name = page.base_roles.get(role, role or page.default_role).rpartition(":")[2]
    content = " ".join(content.split())
    if name in _CODE or name in ("math", "python", "py"):
        return Inline(re.sub(r"(?<!\\)\{(\w+)\}", r"<\1>", content) if name in ("file", "samp") else content, "code")
    titled = _TITLED.fullmatch(content)
    title, target = titled.groups() if titled else ("", content)
    shown = title or target
    if name in _OBJECTS or (name == "any" and "/" not in target):
        return _object(name, title, target, page)
    if link := _external_link(name, title, target, page):
        return link
    match name:
        case "doc":
            return Inline(shown.lstrip("/"), "", page.refer(Reference("doc", (page.document_name(target),), not title)))
        case "ref" | "numref":
            title = "" if re.search(r"%s|\{number\}", title) else title
            return Inline(title or target, "", page.refer(Reference("label", (target.lower(),), not title)))
        case _ if name in _NAMED:
            names = (f"{page.program} {target}", target, re.split(r"[= ]", target)[0])
            return Inline(shown, "code", page.refer(Reference(name, names)))
        case "sup" | "superscript" | "sub" | "subscript":
            return Inline(content, name[:3])
        case "sub-ref":
            return Inline(page.project.substitutions.get(content, content))
        case "strong":
            return Inline(content, "strong")
        case "guilabel" | "menuselection":
            return Inline(re.sub(r"&(?=\w)", "", content).replace("-->", "›"))
        case "octicon" | "fa" | "fas" | "fab" | "far" | "material-regular" | "material-outlined":
            return Inline("")
    return Inline(shown.lstrip("!") if role else content)


def _object(role: str, title: str, target: str, page: SphinxPage) -> Inline:
    name = target.lstrip("!~").removesuffix("()")
    shown = name.rpartition(".")[2] if "~" in target[:2] else name.lstrip(".")
    shown += "()" if role in _CALLABLES and not shown.endswith(")") else ""
    scopes = ("", page.module, *page.owners[-1:])
    names = (*(f"{scope}.{name.lstrip('.')}".lstrip(".") for scope in scopes), name)
    return Inline(title or shown, "code", "" if target.startswith("!") else page.refer(Reference("object", names)))


def _external_link(role: str, title: str, target: str, page: SphinxPage) -> Inline | None:
    if role in _NUMBERED:
        number, mark, anchor = target.partition("#")
        caption, url = (form.format(number) for form in _NUMBERED[role])
        return Inline(title or caption, "", url + mark + anchor)
    match page.project.config.table("extlinks").get(role):
        case (str(url), str() | None as pattern):
            named = url if pattern is None else pattern if "%s" in pattern else f"{pattern}%s"
            return Inline(title or named.replace("%s", target), "", url.replace("%s", target))
    return None
