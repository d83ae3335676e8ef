"""What the directives of docutils, Sphinx and its common extensions show. No directive reads outside the source."""

import ast
import html
import re
import textwrap
from fnmatch import fnmatchcase

from redisnav.formats.elements import callout_label
from redisnav.formats.line_ranges import numbered_lines
from redisnav.formats.plain_markdown import plain_markdown
from redisnav.formats.sphinx import objects
from redisnav.formats.sphinx.page import Directive, Reference, Rendered, SphinxPage
from redisnav.formats.unmarked_code import is_code
from redisnav.text.markdown.code import code_span, fence

_CALLOUTS = {"attention", "caution", "danger", "error", "hint", "important", "note", "tip", "warning"}
_VERSION_NOTES = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "versiondeprecated": "Deprecated since version",
}
_CODE = {"code", "code-block", "sourcecode", "code-cell", "ipython", "jupyter-execute"}
_VERBATIM = {"doctest", "testcode", "testoutput", "math", "productionlist", "graphviz", "mermaid", "plot", "uml"}
_WRAPPERS = {"container", "rst-class", "cssclass", "tabs", "tab-set", "grid", "grid-item", "hlist", "div", "glossary"}
_UNSEEN = {
    *("contents", "changelog_imports", "index", "meta", "sectnum", "tabularcolumns", "testsetup", "testcleanup"),
    *("role", "target-notes", "default-domain", "sectionauthor", "moduleauthor", "codeauthor", "spelling", "setting"),
    *("header", "footer", "highlightlang", "title", "todo", "todolist"),
}
_PROSE = {"rubric", "admonition", "topic", "sidebar"}
_OPTION = re.compile(r":([\w-]+):(?: +(.*)|$)")


def split(name: str, first_line: str, rest: str) -> Directive:
    """Take apart what follows a directive's name: the argument, the options, a blank line and the body."""
    lines = rest.split("\n")
    argument, options = [first_line], dict[str, str]()
    while lines and lines[0].strip() and not _OPTION.match(lines[0].strip()):
        argument.append(lines.pop(0))
    while lines and lines[0].strip() and (options or _OPTION.match(lines[0].strip())):
        if option := _OPTION.match(lines[0].strip()):
            options[last := option[1].lower()] = option[2] or ""
        elif lines[0].startswith(" "):
            options[last] += f" {lines[0].strip()}"
        else:
            break
        lines.pop(0)
    written, body = "\n".join(argument).strip("\n "), "\n".join(lines)
    below = "\n".join([*argument[1:], *lines]).strip("\n")
    if not written.endswith("::"):  # or the body starts with a literal block, which its indentation marks
        body = textwrap.dedent(body)
    elif body.lstrip("\n")[:1].strip():
        body = textwrap.indent(body, " ")
    return Directive(name, written, options, body.strip("\n"), first_line, below)


def render(directive: Directive, page: SphinxPage) -> Rendered:
    """Return what a directive shows. An unknown one shows its argument and its body, as code if that is code."""
    name, argument, options, body, first_line, below = directive
    whole = f"{argument}\n\n{body}".strip("\n")
    match name.removeprefix("py:").removeprefix("std:").replace("version-", "version"):
        case kind if kind in _CALLOUTS:
            return Rendered(callout_label(kind), body=whole)
        case "seealso":
            return Rendered("See also:", body=whole)
        case kind if kind in _VERSION_NOTES:
            version, text = [*argument.split(maxsplit=1), "", ""][:2]
            text = f"{text}\n\n{body}".strip("\n")
            return Rendered(f"{_VERSION_NOTES[kind]} {version}{':' if text else '.'}", body=text)
        case kind if kind in _CODE:
            return _code(below, first_line or page.language, options.get("caption", ""))
        case "code-tab":
            language, _, label = first_line.partition(" ")
            return _code(below, language, label or language)
        case "parsed-literal":
            return _code(_without_inline_markup(whole, page), "")
        case kind if kind in _VERBATIM:
            return Rendered() if "hide" in options else _code(below if kind != "math" else whole, "")
        case "literalinclude":
            return _literal_include(directive, page)
        case "include":
            return _include(directive, page)
        case "toctree":
            return Rendered() if "hidden" in options else _toctree(directive, page)
        case "raw":
            markup = page.includes.read(page.file_names(options["file"])) if "file" in options else body
            return Rendered(markdown=plain_markdown(markup) if "html" in argument.split() else "")
        case "image" | "figure":
            label = " ".join(re.sub(r"[\[\]]", "", options.get("alt", "")).split())
            return Rendered(markdown=label and f"![{label}]({''.join(argument.split())})", body=body)
        case "only" | "ifconfig":
            is_shown = not re.fullmatch(r"not html|(?:(?:latex|man|texinfo|epub|text|pdf)(?: or )?)+", argument)
            return Rendered(body=body if is_shown else "", has_sections=True)
        case "autosummary":
            entries = re.findall(r"(?m)^~?([\w.]+)$", whole)
            return Rendered(markdown="\n".join(f"- {code_span(entry)}" for entry in entries))
        case "changelog" if "version" in options:
            heading = f"{'#' * min(page.level + 1, 6)} {options['version']}"
            date = f" ({options['released']})" if options.get("released") else ""
            return Rendered(markdown=heading + date, body=body)
        case "describe" | "object":
            return Rendered(markdown=fence(argument), body=body)
        case "epigraph" | "highlights" | "pull-quote" | "compound" | "centered":
            return Rendered(body=whole)
        case kind if kind in _WRAPPERS:
            return Rendered(body=body)
    if _sets_state(directive, page):
        return Rendered(markdown=html.escape(options.get("synopsis", ""), quote=False), body=body)
    if described := objects.describe(directive, page):
        return described
    if name in _UNSEEN:
        return Rendered()
    if name not in _PROSE and is_code(below):
        return _code(below, "", first_line)
    is_title = body and "\n" not in argument
    return Rendered(argument, body=body) if is_title or name in ("rubric", "admonition") else Rendered(body=whole)


def _sets_state(directive: Directive, page: SphinxPage) -> bool:
    value = "" if directive.argument == "None" else directive.argument
    match directive.name.rpartition(":")[2]:
        case "module":
            page.module = value
            page.define("object", value)
        case "currentmodule":
            page.module = value
        case "program":
            page.program = value
        case "role" if declared := re.fullmatch(r"([\w-]+)\s*\((\w+)\)", value):
            page.base_roles[declared[1].lower()] = declared[2]
        case "highlight":
            page.language = value
        case "default-role":
            page.default_role = value
        case _:
            return False
    return True


def _code(code: str, language: str, caption: str = "") -> Rendered:
    is_named = re.fullmatch(r"[\w+#.-]+", language) and language not in ("none", "default", "text")
    return Rendered(caption, fence(textwrap.dedent(code), language if is_named else "") if code.strip() else "")


def _without_inline_markup(text: str, page: SphinxPage) -> str:
    text = re.sub(r"\|(\w+)\|", lambda used: page.project.substitutions.get(used[1], used[0]), text)
    return re.sub(r"\\ |\*\*(.+?)\*\*|(?::[\w:]+:)?`+([^`<]+?)(?: <[^`]*>)?`+_*", r"\1\2", text)


def _toctree(directive: Directive, page: SphinxPage) -> Rendered:
    """Render a toctree as a list of links, named by their pages' titles. The pages' own headings are not listed."""
    items: dict[str, str] = {}
    for entry in filter(None, map(str.strip, f"{directive.argument}\n{directive.body}".split("\n"))):
        titled = re.fullmatch(r"(.+?)\s*<([^<>]+)>", entry)
        title, target = titled.groups() if titled else ("", entry)
        if "://" in target:
            items[target] = f"- [{title or target}]({target})"
        elif target not in ("self", "genindex", "modindex", "search") and not entry.startswith(".. "):
            name = page.document_name(target)
            is_pattern = "glob" in directive.options and re.search(r"[*?\[]", name)
            for found in [other for other in page.project.documents if _matches(other, name)] if is_pattern else [name]:
                if found != page.name and found not in items:
                    items[found] = f"- [{title or found}]({page.refer(Reference('doc', (found,), not title))})"
    return Rendered(directive.options.get("caption", ""), "\n".join(items.values()))


def _matches(document: str, pattern: str) -> bool:
    return fnmatchcase(document, pattern) and ("**" in pattern or document.count("/") == pattern.count("/"))


def _include(directive: Directive, page: SphinxPage) -> Rendered:
    options = directive.options
    if directive.argument.startswith("<"):  # docutils' own tables of characters
        return Rendered()
    text = page.includes.read(page.file_names(directive.argument), lambda body: _cut(body, options))
    if "literal" in options or "code" in options:
        return _code(text, options.get("code", ""))
    if directive.argument.endswith(".md") and not page.includes.file.endswith(".md"):
        return Rendered(markdown=plain_markdown(text))
    return Rendered(body=text, has_sections=True)


def _cut(text: str, options: dict[str, str]) -> str:
    """Select the part that `include` asks for.

    Unlike `literalinclude`, it counts lines from 0, and cuts within a line.
    """
    start, end = (re.fullmatch(r"-?\d{1,9}", options.get(name, "")) for name in ("start-line", "end-line"))
    text = "\n".join(text.split("\n")[int(start[0]) if start else None : int(end[0]) if end else None])
    if mark := options.get("start-after"):
        text = text.partition(mark)[2]
    return text.partition(mark)[0] if (mark := options.get("end-before")) else text


def _literal_include(directive: Directive, page: SphinxPage) -> Rendered:
    options = directive.options
    code = page.includes.read(page.file_names(directive.argument), lambda body: _select(body, options))
    code = code and "\n".join(filter(None, [options.get("prepend"), code, options.get("append")]))
    language = options.get("language") or ("python" if directive.argument.endswith(".py") else page.language)
    return _code(code, language, (options["caption"] or directive.argument) if code and "caption" in options else "")


def _select(text: str, options: dict[str, str]) -> str:
    lines = (_python_object(text, options["pyobject"]) if "pyobject" in options else text).split("\n")
    if mark := options.get("start-at") or options.get("start-after"):
        found = next((number for number, line in enumerate(lines) if mark in line), len(lines))
        lines = lines[found + ("start-at" not in options) :]
    if mark := options.get("end-at") or options.get("end-before"):
        is_kept = "end-at" in options
        found = next((number for number, line in enumerate(lines) if mark in line and (number or is_kept)), len(lines))
        lines = lines[: found + is_kept]
    return numbered_lines("\n".join(lines), options.get("lines", ""))


def _python_object(code: str, name: str) -> str:
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""
    lines = ""
    for part in name.split("."):
        defined = (node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef))
        if not (found := next((node for node in defined if node.name == part), None)):
            return ""
        body, first = found.body, min([found.lineno, *(decorator.lineno for decorator in found.decorator_list)])
        lines = f"{first}-{found.end_lineno}"
    return numbered_lines(code, lines)
