"""The one place where a page asks for the reference of an API object, which its site's build takes from source code.

Sphinx's `auto…` directives and mkdocstrings' `:::` blocks both come here. If the source lacks the code, only the name
shows.
"""

from collections.abc import Mapping
from typing import NamedTuple

from redisnav.formats.document import Converted
from redisnav.formats.includes import Includes
from redisnav.text.markdown.code import code_span

FROM_SOURCE_CODE = "texts that the site's build takes from source code, left out"


class ApiRequest(NamedTuple):
    name: str
    """The object's full dotted name."""
    options: Mapping[str, str]
    """The directive's options as the page gives them, such as `members`."""
    level: int
    """The level of the object's heading."""


def api_reference(request: ApiRequest, includes: Includes) -> Converted:
    """The Markdown and the commands that stand for the object on its page."""
    from_code = includes.tree.api_objects
    if from_code and (converted := from_code(request, includes)):
        return converted
    includes.notes[FROM_SOURCE_CODE] += 1
    return Converted(code_span(request.name))
