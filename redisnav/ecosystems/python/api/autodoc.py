"""The text that stands for a Sphinx `auto…` directive or a mkdocstrings block, from the code in the same source."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, partial

from griffe import Class, Module, Object

from redisnav.ecosystems.python.api.python_code import PythonCode
from redisnav.ecosystems.python.api.python_docstrings import docstring_markdown
from redisnav.ecosystems.python.api.python_objects import describe
from redisnav.formats.api_objects import ApiRequest
from redisnav.formats.document import Converted
from redisnav.formats.includes import Includes
from redisnav.formats.tree import FileTree
from redisnav.reference.objects import Api, ApiObject, short_names
from redisnav.reference.sections import code_of, command_of, doc_of
from redisnav.text.markdown.code import code_span

_MAX_NESTING = 3


class Autodoc:
    """What a tree's pages get for an object. The code is parsed when the first of them asks."""

    def __init__(self, tree: FileTree, release: tuple[PythonCode, Api] | None = None) -> None:
        """A release's guides only name what its reference has, so that no docstring is indexed twice."""
        self._tree, self._release = tree, release
        self._to_markdown = cache(partial(docstring_markdown, tree=tree))

    @cached_property
    def _code(self) -> PythonCode:
        return self._release[0] if self._release else PythonCode(self._tree)

    @cached_property
    def _in_reference(self) -> dict[str, ApiObject]:
        return dict(self._release[1].names(short=True)) | self._release[1].by_name() if self._release else {}

    def __call__(self, request: ApiRequest, includes: Includes) -> Converted | None:
        """None if the source has no such object, or none that the page may show."""
        if request.name in self._in_reference:
            return Converted(f"See {code_span(self._in_reference[request.name].name)} in the API reference.")
        definition = self._code.resolve(request.name)
        if not definition:
            return None
        parts, commands = [], []
        for found, depth, files in _with_members(definition, request.name, request.options, self._code):
            # A release's code is outside the tree, and is as open as the package.
            closed = [] if self._release else [file for file in files if not includes.may_show(file)]
            if closed:
                includes.closed.update(closed)
                continue
            doc = doc_of(found, self._to_markdown)
            heading = f"{'#' * min(6, request.level + depth)} {code_span(found.name)} {{#{found.name}}}"
            parts += [heading, code_of([found] if found.signatures else [], "python"), doc]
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
