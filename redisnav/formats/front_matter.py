"""Front matter in YAML or TOML, with keys in any case."""

import difflib
import re
from typing import Any

from pydantic import ValidationError

from redisnav.errors import InvalidInput, MalformedAccess, describe
from redisnav.records import NO_AI, Access, Command, is_misspelt_label
from redisnav.text.files import parse_toml, parse_yaml

_OPENING = re.compile(r"\s*(---|\+\+\+)[ \t]*\n")
_STARTS_WITH_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[ \t]*[\"']?[\w.-]+[\"']?[ \t]*[:=]")
_HEAD_CHARACTERS = 20_000
_LOOSE_HEADER = re.compile(r"(?s)\s*+(?:<!--.*?-->\s*+)?(?:---|\+\+\+|\{(?=\s*\"))(.*?)(?:\n(?:---|\+\+\+|\})|\Z)")
_ACCESS_KEY = re.compile(r"(?im)^[ \t\[\"'-]*(?:(?:cascade|params)\.)*access[\"']?[ \t]*[:=.\]]")
_ACCESS_FIELD = re.compile(r"(?im)^:access:.*(?:\n+[ \t]+\S.*)*")
_LEADING_FIELDS = re.compile(r"\s*+((?::[\w -]++:(?: .*+)?(?:\n[ \t]++\S.*+)*+(?:\n|\Z))++)")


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

    @property
    def has_access(self) -> bool:
        return "access" in self or "access" in self.table("params")

    def access(self) -> Access:
        """The page's own rights. Whatever looks like a slip that would leave it open is an error."""
        tables = [table for table in (self, self.table("params")) if table]
        for table in tables:
            table._refuse_near_misses()
        blocks = [table["access"] for table in tables if "access" in table] or [{}]
        if len(blocks) > 1:
            raise MalformedAccess("it has both access and params.access; keep one")
        if not isinstance(block := blocks[0], dict):
            raise MalformedAccess("the access block is malformed: write it as `access: {groups: [name]}`")
        try:
            access = Access.model_validate(block)
        except ValidationError as error:
            raise MalformedAccess(f"the access block is malformed: {describe(error)}") from None
        if label := next(filter(is_misspelt_label, access.labels), None):
            raise MalformedAccess(f"the label {label} would leave the page open; write {NO_AI}")
        if (empty := block.keys() - {"labels"}) and not (access.users or access.groups or access.categories):
            raise MalformedAccess(
                f"`{min(empty)}: []` would leave the page open; name readers, or use the label {NO_AI}"
            )
        return access

    def cascaded_access(self) -> object:
        """The `access` block that Hugo's `cascade` gives the pages below this one, or None."""
        listed = self.get("cascade")
        tables = [self.of(table) for table in (listed if isinstance(listed, list) else [listed])]
        giving = [table for table in tables if table.access() != Access() or table.has_access]
        if len(giving) > 1 or any("target" in table or "_target" in table for table in giving):
            raise MalformedAccess("access in a cascade with a target is not read; use a rule, or a cascade without one")
        return giving[0].access().model_dump(exclude_defaults=True) if giving else None

    def _refuse_near_misses(self) -> None:
        for key, value in self.items():
            is_similar = isinstance(value, dict) and difflib.get_close_matches("access", [key], cutoff=0.8)
            if key != "access" and (is_similar or re.search(r"^access\.|^(?:params|cascade)\.access", key)):
                raise MalformedAccess(f"the front matter has {key}, which would leave the page open; write access")
        if any(label.lower() == NO_AI or is_misspelt_label(label) for label in self.texts("labels")):
            raise MalformedAccess(f"labels outside access leave the page open; write `access: {{labels: [{NO_AI}]}}`")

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


def declares_access(text: str, file: str = "") -> bool:
    """Whether the text seems to have front matter with rights in it, however badly it is written."""
    header = _LOOSE_HEADER.match(text[:_HEAD_CHARACTERS])
    has_field = _may_be_rst(file) and _ACCESS_FIELD.search(text)
    return bool(has_field or (header and _ACCESS_KEY.search(re.sub("[{,]", "\n", header[1]))))


def split_front_matter(text: str, file: str = "") -> tuple[FrontMatter, str]:
    """In reStructuredText, the fields that open the file are front matter too, and so is `:access:` anywhere."""
    front, body = _split_header(text)
    if not _may_be_rst(file):
        return front, body
    if written := _ACCESS_FIELD.findall(body):
        if len(written) > 1 or front.has_access:
            raise MalformedAccess("it has two access blocks")
        try:
            value = re.sub(r"(?m)^(\s+):(?=\w+:)", r"\1", written[0][len(":access:") :])
            front, body = FrontMatter(front, access=parse_yaml(value)), _ACCESS_FIELD.sub("", body)
        except InvalidInput as error:
            raise MalformedAccess(f"its :access: field is {error}") from None
    if file.lower().endswith(".rst") and (fields := _LEADING_FIELDS.match(body)):
        values = FrontMatter.of(dict(re.findall(r"(?m)^:([\w -]+): *(.*)", fields[1])))
        front, body = FrontMatter(values | front), body[fields.end() :]
    return front, body


def _may_be_rst(file: str) -> bool:
    return file.lower().endswith((".rst", ".txt"))


def _split_header(text: str) -> tuple[FrontMatter, str]:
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
