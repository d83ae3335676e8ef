"""Front matter in YAML or TOML, with keys in any case."""

import difflib
import re
from typing import Any

from pydantic import ValidationError

from redisnav.errors import InvalidInput, MalformedAccess, describe
from redisnav.files import parse_toml, parse_yaml
from redisnav.records import Access, Command

_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n")
_STARTS_WITH_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*[\"']?[\w.-]+[\"']?[ \t]*[:=]")
_HEAD_CHARACTERS = 20_000
_LOOSE_HEADER = re.compile(r"(?s)\s*+(?:<!--.*?-->\s*+)?(?:---|\+\+\+|\{(?=\s*\"))(.*?)(?:\n(?:---|\+\+\+|\})|\Z)")
_ACCESS_KEY = re.compile(r"^[ \t\[\"']*access[\"']?[ \t]*[:=.\]]", re.IGNORECASE | re.MULTILINE)


class FrontMatter(dict[str, Any]):
    """Keys are in lower case."""

    @classmethod
    def of(cls, values: object) -> "FrontMatter":
        """Empty unless `values` is a table."""
        return cls({str(key).lower(): value for key, value in values.items()} if isinstance(values, dict) else {})

    def table(self, key: str) -> "FrontMatter":
        return self.of(self.get(key))

    def text(self, *keys: str) -> str:
        """The first of `keys` that has a value, on one line."""
        values = (self.get(key) for key in keys)
        return next((" ".join(str(v).split()) for v in values if v and not isinstance(v, list | dict)), "")

    def texts(self, key: str) -> tuple[str, ...]:
        values = self.get(key) or []
        return tuple(str(value) for value in (values if isinstance(values, list) else [values]) if value)

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes")

    def access(self) -> Access:
        for key in difflib.get_close_matches("access", self, cutoff=0.8):
            if key != "access" and isinstance(self[key], dict):
                raise MalformedAccess(f"the front matter has {key}, which would leave the page open; write access")
        if not isinstance(self.get("access", {}), dict):
            raise MalformedAccess("the access block is malformed: write it as `access: {groups: [name]}`")
        try:
            return Access.model_validate(self.get("access", {}))
        except ValidationError as error:
            raise MalformedAccess(f"the access block is malformed: {describe(error)}") from None

    def commands(self) -> tuple[Command, ...]:
        """What `command:` declares: a name, a table of fields, or a list of either."""
        declared = self.get("command") or []
        try:
            return tuple(
                Command.model_validate({"summary": self.text("description", "summary"), **fields})
                for item in (declared if isinstance(declared, list) else [declared])
                for fields in [item if isinstance(item, dict) else {"name": item}]
            )
        except ValidationError as error:
            raise InvalidInput(f"the command block is malformed: {describe(error)}") from None


def declares_access(text: str) -> bool:
    """Whether the text seems to have front matter with rights in it, however badly it is written."""
    header = _LOOSE_HEADER.match(text[:_HEAD_CHARACTERS])
    return bool(header and _ACCESS_KEY.search(re.sub("[{,]", "\n", header[1])))


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    opening = _OPENING.match(text)
    if not opening:
        if declares_access(text):
            raise MalformedAccess("its access block is not read: front matter must come first, in YAML or TOML")
        return FrontMatter(), text
    rest = text[opening.end() :]
    closing = re.search(rf"^{re.escape(opening[1])}[ \t]*$", rest, re.MULTILINE)
    header = rest[: closing.start()] if closing else rest
    access_keys = len(_ACCESS_KEY.findall(header))
    if opening[1] == "---" and header.strip() and not access_keys and not _STARTS_WITH_KEY.match(header):
        return FrontMatter(), text  # the page opens with a horizontal rule
    try:
        if not closing:
            raise InvalidInput(f"it has no closing {opening[1]}")
        values = parse_yaml(f"\n{header}") if opening[1] == "---" else parse_toml(header)
        if not isinstance(values, dict | None):
            raise InvalidInput("it is not a table of keys and values")
        # YAML would keep the last of two equal keys, and so would lowering their case.
        written = re.findall(r"(?im)^[\"']?access[\"']?\s*:", header)
        if len(written) > 1 or sum(str(key).lower() == "access" for key in values or {}) > 1:
            raise InvalidInput("it has two access blocks")
    except InvalidInput as error:
        raise (MalformedAccess if access_keys else InvalidInput)(f"broken front matter: {error}") from None
    return FrontMatter.of(values), rest[closing.end() :]
