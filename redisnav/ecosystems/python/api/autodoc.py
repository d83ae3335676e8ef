"""The text that stands for a Sphinx `auto…` directive or a mkdocstrings block, from the code in the same source."""

import re
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

from griffe import Class, Module, Object

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.api.python_docstrings import docstring_markdown
from redisnav.ecosystems.python.api.python_objects import describe
from redisnav.formats.document import Converted
from redisnav.formats.includes import Includes
from redisnav.formats.tree import FileTree
from redisnav.reference.objects import Api, ApiObject, short_names
from redisnav.reference.sections import code_of, command_of, doc_of
from redisnav.text.markdown.code import code_span

_MAX_NESTING = 3


@dataclass
class _TreeCode:
    code: PythonCode
    tree: FileTree
    on_own_pages: Mapping[str, ApiObject] = field(default_factory=dict)
    """By each of their names, the objects that the source's API reference has."""

    def __post_init__(self) -> None:
        self.to_markdown = cache(partial(docstring_markdown, tree=self.tree))


_CODE_BY_TREE: weakref.WeakKeyDictionary[FileTree, _TreeCode] = weakref.WeakKeyDictionary()


def use_package_code(tree: FileTree, code: PythonCode, api: Api) -> None:
    """The pages of `tree` then only name what `api` has, so that no docstring is indexed twice."""
    _CODE_BY_TREE[tree] = _TreeCode(code, weakref.proxy(tree), dict(api.names(short=True)) | api.by_name())


def from_code(name: str, options: Mapping[str, str], level: int, includes: Includes) -> Converted | None:
    """None if the source has no such object, or none that the page may show."""
    if includes.tree not in _CODE_BY_TREE:
        _CODE_BY_TREE[includes.tree] = _TreeCode(PythonCode(weakref.proxy(includes.tree)), weakref.proxy(includes.tree))
    known = _CODE_BY_TREE[includes.tree]
    if name in known.on_own_pages:
        return Converted(f"See {code_span(known.on_own_pages[name].name)} in the API reference.")
    if not (definition := known.code.resolve(name)):
        return None
    parts, commands = [], []
    for found, depth, files in _with_members(definition, name, options, known.code):
        # A package's code is in a tree of its own, and is as open as the package.
        if closed := [file for file in files if not known.on_own_pages and not includes.may_show(file)]:
            includes.closed.update(closed)
            continue
        doc = doc_of(found, known.to_markdown)
        heading = f"{'#' * min(6, level + depth)} {code_span(found.name)} {{#{found.name}}}"
        parts += [heading, code_of([found] * bool(found.signatures), "python"), doc]
        commands.append(command_of(found, found.short_names, found.name, doc, "python"))
    return Converted("\n\n".join(filter(None, parts)), commands=tuple(commands)) if commands else None


def _with_members(
    definition: Object, name: str, options: Mapping[str, str], code: PythonCode, depth: int = 0
) -> Iterator[tuple[ApiObject, int, list[str]]]:
    """Each with how deep it is nested, and the files that its text may come from."""
    found = describe(definition, name, code)
    is_member = isinstance(definition.parent, Class)
    found.short_names = [] if isinstance(definition, Module) else short_names(name)[is_member:]
    owners = code.lineage(definition) if isinstance(definition, Class) else [definition]
    yield found, depth, [file for owner in owners for file in code.files.get(owner.module.path, ())]
    if depth >= _MAX_NESTING or options.get("members", "false").lower() in ("false", "no", "[]"):
        return
    listed = _names(options["members"])
    shows_bare = bool(listed) or "undoc-members" in options or options.get("show_if_no_docstring") == "true"
    for member_name in listed or _public_members(definition, options, code):
        member = code.member(definition, member_name)
        if member and not member.is_module and member_name not in _names(options.get("exclude-members", "")):
            inner = list(_with_members(member, f"{name}.{member_name}", {**options, "members": ""}, code, depth + 1))
            if shows_bare or any(one.doc for one, _, _ in inner):
                yield from inner


def _public_members(definition: Object, options: Mapping[str, str], code: PythonCode) -> list[str]:
    if isinstance(definition, Module):
        return code.exports(definition)
    inherits = "inherited-members" in options or options.get("inherited_members") == "true"
    owners = code.lineage(definition) if inherits and isinstance(definition, Class) else [definition]
    names = (name for owner in owners if owner.is_class for name in owner.members)
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def _names(option: str) -> list[str]:
    return [] if option.lower() in ("true", "yes") else re.findall(r"\w+", option)
