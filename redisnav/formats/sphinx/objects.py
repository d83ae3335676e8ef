"""The objects that a page describes (functions, classes, options, settings), as sections and commands."""

import re

from redisnav.formats.api_objects import ApiRequest, api_reference
from redisnav.formats.html_objects import short_names
from redisnav.formats.sphinx.page import Directive, Rendered, SphinxPage
from redisnav.records import Command
from redisnav.text.markdown.code import code_span, fence

_CLASSES = {"class", "exception", "struct"}
_IN_CODE = _CLASSES | {
    *("function", "method", "classmethod", "staticmethod", "abstractmethod", "coroutinefunction", "coroutinemethod"),
    *("decorator", "decoratormethod", "attribute", "property", "data", "type", "macro", "member", "var", "enum"),
}
_SETTINGS = {"envvar", "confval", "setting"}
_HTTP = re.compile(r"http:(get|post|put|patch|delete|head|options)")
_SHOWN_OPTIONS = ("type", "default", "value")


def describe(directive: Directive, page: SphinxPage) -> Rendered | None:
    """Render a directive such as `py:class` as a section, and record its commands. None if it describes no object."""
    domain, _, kind = directive.name.rpartition(":")
    signatures = [line.strip() for line in directive.argument.replace("\\\n", "").splitlines() if line.strip()]
    if not signatures:
        return None
    level = min(6, page.level + len(page.owners) + 1)
    if kind.startswith("auto") and kind[4:] in (*_IN_CODE, "module"):
        return _from_source_code(directive, kind[4:], signatures[0], level, page)
    if kind in _IN_CODE:
        commands = [_code_object(domain, kind, signature, directive, page) for signature in signatures]
    elif kind in ("option", "cmdoption"):
        commands = [_option(", ".join(signatures), page)]
    elif kind in _SETTINGS and directive.body.strip():
        commands = [_named(kind, name, f"{kind}-{name}", page) for name in signatures]
    elif _HTTP.fullmatch(directive.name):
        anchor = f"{kind}-{re.sub(r'[<>:/ ]', '-', signatures[0])}"
        commands = [_named("operation", f"{kind.upper()} {signatures[0]}", anchor, page)]
    else:
        return None
    first = commands[0]
    page.includes.commands += [command.model_copy(update={"anchor": first.anchor}) for command in reversed(commands)]
    syntax = "\n".join(dict.fromkeys(command.syntax for command in commands))
    parts = [
        f"{'#' * level} {code_span(first.name)} {{#{first.anchor}}}",
        "" if first.name.endswith(syntax) else fence(syntax),
    ]
    given = ((name, directive.options[name]) for name in _SHOWN_OPTIONS if directive.options.get(name))
    parts += [f"{name.capitalize()}: {code_span(re.sub(r':[a-z:-]+:`|`', '', value))}" for name, value in given]
    return Rendered("", "\n\n".join(parts), directive.body, owner=first.name if kind in _CLASSES else "")


def _full_name(name: str, page: SphinxPage, module: str) -> str:
    """Qualify a name by its class or module, without repeating either if the name already starts with it."""
    owner = page.owners[-1] if page.owners and page.owners[-1] else module
    scope = owner.rpartition(".")[0] if owner != module and name.startswith(f"{owner.rpartition('.')[2]}.") else owner
    return name if not scope or name.startswith(f"{scope}.") else f"{scope}.{name}"


def _code_object(domain: str, kind: str, signature: str, directive: Directive, page: SphinxPage) -> Command:
    is_c = (domain or page.project.config.text("primary_domain")) in ("c", "cpp")
    words = re.findall(r"[\w.:$]+" if is_c else r"[\w.$]+", signature.partition("(")[0]) or ["_"]
    written = words[-1] if is_c else words[0]
    name = written if is_c else _full_name(written, page, directive.options.get("module", page.module))
    anchor = f"c.{name}" if is_c else name
    page.define("object", name, anchor)
    is_member = bool(page.owners) or kind.endswith(("method", "attribute", "property"))
    prefix = f"{kind} " if kind in _CLASSES else "@" if kind.startswith("decorator") else ""
    syntax = ("async " if "async" in directive.options else prefix) + signature
    return Command(name=name, aliases=short_names(name, is_member=is_member), anchor=anchor, syntax=syntax, group=kind)


def _option(signature: str, page: SphinxPage) -> Command:
    flags = re.findall(r"(?:^|, )([^\s=,\[]+)", signature) or [signature]
    words = (page.program, flags[0] if flags[0].startswith("-") else f"arg {flags[0]}")
    anchor = re.sub(r"[^\w.]+", "-", f"cmdoption {' '.join(words)}").strip("-")
    flags.sort(key=len, reverse=True)
    names = [*(f"{page.program} {flag}" for flag in flags if page.program), *flags]
    for name in names:
        page.define("option", name, anchor)
    return Command(name=names[0], aliases=tuple(names[1:]), anchor=anchor, syntax=signature, group="option")


def _named(kind: str, name: str, anchor: str, page: SphinxPage) -> Command:
    anchor = re.sub(r"[\s{}]+", "-", anchor)
    page.define(kind, name, anchor)
    return Command(name=name, anchor=anchor, syntax=name, group=kind)


def _from_source_code(directive: Directive, kind: str, signature: str, level: int, page: SphinxPage) -> Rendered:
    written = signature.partition("(")[0].replace("::", ".")
    name = written if kind == "module" else _full_name(written, page, page.module)
    if kind == "module":
        page.module = name
    reference = api_reference(ApiRequest(name, directive.options, level), page.includes)
    page.includes.commands += reference.commands
    for command in reference.commands:
        page.define("object", command.name, command.anchor)
    return Rendered("", reference.markdown, directive.body, owner=name if kind in _CLASSES else "")
