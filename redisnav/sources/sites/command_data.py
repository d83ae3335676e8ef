"""Commands described in a site's `data/commands*.json`, in the format of Redis's COMMAND DOCS."""

import json
import re
from collections.abc import Iterable
from typing import Any

from redisnav.errors import InvalidInput
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.tree import FileTree
from redisnav.records import Command

_TEXT_FIELDS = ("summary", "complexity", "since", "group", "deprecated_since", "replaced_by")
_ARGUMENT_FIELDS = ("name", "type", "token", "optional", "multiple")


class CommandData:
    def __init__(self, tree: FileTree) -> None:
        self.entries: dict[str, tuple[str, dict[str, Any]]] = {}
        """Each command's name and description, by the path that its page would have."""
        for file in tree.files:
            if re.fullmatch(r"data/commands[^/]*\.json", file):
                try:
                    for name, entry in json.loads(tree.read(file)).items():
                        self.entries[f"commands/{name.lower().replace(' ', '-')}"] = (name, dict(entry))
                except (ValueError, TypeError, AttributeError, InvalidInput) as error:
                    raise InvalidInput(f"{file} is not a JSON object of commands: {error}") from None

    def for_page(self, path: str, front: FrontMatter) -> tuple[Command, ...]:
        """Return the command that the page at `path` documents, if any.

        The page's front matter overrides the JSON, since that is what the site shows.
        """
        if path not in self.entries:
            return ()
        name, entry = self.entries[path]
        fields = FrontMatter(entry | {key: value for key, value in front.items() if value})
        texts: dict[str, Any] = {key: _without_references(fields.text(key)) for key in _TEXT_FIELDS}
        return (
            Command(
                name=name,
                syntax=fields.text("syntax_fmt", "syntax") or name,
                arguments=tuple(_arguments(fields.get("arguments"))),
                acl_categories=fields.texts("acl_categories"),
                **texts,
            ),
        )

    def without_page(self, paths: Iterable[str]) -> list[str]:
        return sorted(self.entries[path][0] for path in self.entries.keys() - set(paths))

    def in_group(self, group: str) -> list[tuple[str, str]]:
        return [(name, path) for path, (name, entry) in sorted(self.entries.items()) if entry.get("group") == group]


def _arguments(listed: object) -> list[dict[str, Any]]:
    if not isinstance(listed, list | None) or not all(isinstance(argument, dict) for argument in listed or []):
        raise InvalidInput("its command's arguments are not a list of tables")
    return [_argument(argument) for argument in listed or []]


def _argument(argument: dict[str, Any]) -> dict[str, Any]:
    kept = {key: argument[key] for key in _ARGUMENT_FIELDS if key in argument}
    if "arguments" in argument:
        kept["arguments"] = _arguments(argument["arguments"])
    return kept


def _without_references(text: str) -> str:
    return re.sub(r"\[([^\[\]]*)\]\(\{\{.*?\}\}\)", r"\1", text)
