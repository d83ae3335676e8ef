"""mkdocstrings' blocks: `::: package.Class` stands for that object's reference."""

import re

from redisnav.formats.api_objects import ApiRequest, api_reference
from redisnav.formats.includes import Includes
from redisnav.text.markdown.code import outside_code, unmask

_BLOCK = re.compile(r"(?m)^::: ++([\w.]++)[ \t]*+$((?:\n[ \t]++\S.*)*+)")


def expand(text: str, includes: Includes) -> str:
    def reference(block: re.Match[str]) -> str:
        listed = re.search(r"\bmembers:((?:\n[ \t]+- .*)+)", text := unmask(block[2]))
        options = {"members": listed[1] if listed else "", **dict(re.findall(r"(\w+): +(\S.*)", text))}
        level = options.get("heading_level", "")
        converted = api_reference(
            ApiRequest(block[1], options, int(level) if level in tuple("123456") else 2), includes
        )
        includes.commands += converted.commands
        return converted.markdown

    return outside_code(text, lambda prose: _BLOCK.sub(reference, prose)) if ":::" in text else text
