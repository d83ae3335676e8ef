"""A docstring as Markdown, whether it was written in Markdown or reStructuredText, with Google's sections or not."""

import re
import textwrap
from contextlib import suppress
from functools import partial

from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.formats import rst
from redisnav.formats.includes import Includes
from redisnav.formats.sphinx import references
from redisnav.formats.sphinx.page import SphinxPage, SphinxProject
from redisnav.formats.tree import FileTree
from redisnav.records import Policy
from redisnav.sources.sites import mkdocs_markup
from redisnav.text.markdown.code import fence, outside_code

_SECTION = re.compile(
    r"(?m)^(?P<title>Args|Arguments|Keyword Arg\w+|Parameters|Attributes|Raises|Returns?|Yields?|Examples?|Notes?"
    r"|Warnings?|See Also):[ \t]*\n+(?P<body>(?:[ \t]+\S.*\n?|[ \t]*\n)+)"
)
_LISTS = ("Args", "Arguments", "Keyword", "Parameters", "Attributes", "Raises")
_ITEM = re.compile(r"(?m)^(\*{0,2}[\w.]+)( \(.*?\))?:\s*")
_DOCTEST = re.compile(r"(?m)^ *>>> .*\n?(?:^ *\S.*\n?)*")
_RST = re.compile(r"(?m):\w+:`|^ *\.\. [\w:-]+::|::$|^ *:\w[^:\n]*:(?: |$)|^\w.*\n-{3,}$|`_")


def docstring_markdown(docstring: str, tree: FileTree) -> str:
    """`tree` is the code's. docutils is slow, so it gets only what has markup that is its own."""
    if _RST.search(docstring) and "```" not in docstring:
        page = SphinxPage("", Includes(tree, "", Policy(), _closed), SphinxProject())
        page.language = "python"
        with suppress(InvalidInput):  # it is then shown as it was written
            markdown = rst.to_markdown(_SECTION.sub(partial(_plain_section, "``"), docstring), page)
            return references.finished(markdown, page, {}, lambda _: "").markdown
    markdown = mkdocs_markup.to_markdown(_SECTION.sub(partial(_plain_section, "`"), docstring))
    return outside_code(markdown, lambda prose: _DOCTEST.sub(_fenced, prose))


def _plain_section(code_mark: str, section: re.Match[str]) -> str:
    body = textwrap.dedent(section["body"]).strip("\n")
    if section["title"].startswith(_LISTS):
        body = _ITEM.sub(rf"- {code_mark}\1{code_mark}\2: ", re.sub(r"(?m)^ +", "  ", body))
    return f"\n**{section['title']}:**\n\n{body}\n\n"


def _fenced(doctest: re.Match[str]) -> str:
    return f"\n{fence(textwrap.dedent(doctest[0]), 'pycon')}\n"


def _closed(file: str) -> Policy:
    raise MalformedAccess("a docstring includes no file")
