"""A docstring as Markdown, whether it was written in Markdown or reStructuredText, with Google's sections or not."""

import re
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter

from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.formats import mkdocs_markup, rst
from redisnav.formats.includes import Includes
from redisnav.formats.sphinx import references
from redisnav.formats.sphinx.page import SphinxPage, SphinxProject
from redisnav.formats.tree import FileTree
from redisnav.formats.unmarked_code import is_code, is_code_paragraph
from redisnav.records import Policy
from redisnav.text.markdown.code import fence, fenced_lines

_SECTION = re.compile(
    r"(?m)^(?P<title>Args|Arguments|Keyword Arg\w+|Parameters|Attributes|Raises|Returns?|Yields?|Examples?|Usage|Notes?"
    r"|Warnings?|See Also):[ \t]*\n+(?P<body>(?:[ \t]+\S.*\n?|[ \t]*\n)+)"
)
_LISTS = ("Args", "Arguments", "Keyword", "Parameters", "Attributes", "Raises")
_ITEM = re.compile(r"(?m)^(\*{0,2}[\w.]+)( \(.*?\))?:\s*")
_DOCTEST = re.compile(r"(?m)^ *>>> .*\n?(?:^ *\S.*\n?)*")
_SENTENCE_BEFORE_DOCTEST = re.compile(r"(?:\A|(?<=\n\n))(?: *+(?!>>> |\.\. )\S.*\n)++(?= *>>> )")
_PARAGRAPH = re.compile(r"(?:\A|(?<=\n\n))(?P<indent> {0,3})(?![-*+] |\d+\. )\S.*(?:\n.+|\n\n+(?P=indent) .*)*")
"""With the further indented lines that follow it."""
_FENCE = re.compile(r"(?m)^ *```[^`\n]*$")
_RST = re.compile(r"(?m):\w+:`|^ *\.\. [\w:-]+::|::$|^ *:\w[^:\n]*:(?: |$)|^\w.*\n-{3,}$|`_")


def docstring_markdown(docstring: str, tree: FileTree) -> str:
    """`tree` is the code's. docutils is slow, so it gets only what has markup that is its own."""
    docstring = docstring.replace("\r\n", "\n").replace("\r", r"\r")  # as it was written, in a string that is not raw
    if _RST.search(docstring) and not _FENCE.search(docstring):
        page = SphinxPage("", Includes(tree, "", Policy(), _closed), SphinxProject())
        page.language, page.default_role = "python", "code"
        with suppress(InvalidInput):  # it is then shown as it was written
            markdown = rst.to_markdown(_with_doctests_apart(_SECTION.sub(_rst_section, docstring)), page)
            return references.finished(markdown, page, {}, lambda _: "").markdown
    markdown = mkdocs_markup.to_markdown(_SECTION.sub(_markdown_section, docstring))
    markdown = _outside_fences(markdown, partial(_DOCTEST.sub, _fenced))
    return _outside_fences(markdown, partial(_PARAGRAPH.sub, _fenced_if_code))


def _rst_section(section: re.Match[str]) -> str:
    return _plain_section(section, "``", lambda code: f"::\n\n{textwrap.indent(code, '    ')}")


def _markdown_section(section: re.Match[str]) -> str:
    return _plain_section(section, "`", lambda code: fence(code, "python"))


def _plain_section(section: re.Match[str], code_mark: str, as_code: Callable[[str], str]) -> str:
    """One of Google's sections, under a bold label."""
    body = textwrap.dedent(section["body"]).strip("\n")
    if section["title"].startswith(_LISTS):
        items = re.split(r"\n(?=\S)", body)
        body = "\n".join(_list_item(item, code_mark) for item in items)
    elif section["title"].startswith(("Example", "Usage")) and "```" not in body and is_code(body):
        body = as_code(body)
    return f"\n**{section['title']}:**\n\n{body}\n\n"


def _list_item(item: str, code_mark: str) -> str:
    """Its further lines keep their indentation among themselves, since they may be code."""
    first, newline, rest = item.partition("\n")
    if not _ITEM.match(first):
        return item
    first = _ITEM.sub(rf"- {code_mark}\1{code_mark}\2: ", first)
    rest = textwrap.dedent(rest)
    if first.endswith("::") and not re.match(r"\n* ", rest):
        rest = textwrap.indent(rest, "    ")
    return first.rstrip() + newline + textwrap.indent(rest, "  ")


def _with_doctests_apart(text: str) -> str:
    """docutils misreads a doctest that follows a sentence without a blank line, or a `::` without indentation."""
    return _SENTENCE_BEFORE_DOCTEST.sub(r"\g<0>\n", text).replace("::\n\n>>> ", ":\n\n>>> ")


def _outside_fences(markdown: str, rewrite: Callable[[str], str]) -> str:
    parts = []
    for is_fenced, run in groupby(fenced_lines(markdown), itemgetter(1)):
        text = "\n".join(line for line, _ in run)
        parts.append(text if is_fenced else rewrite(text))
    return "\n".join(parts)


def _fenced_if_code(paragraph: re.Match[str]) -> str:
    code = textwrap.dedent(paragraph[0])
    return textwrap.indent(fence(code, "python"), paragraph["indent"]) if is_code_paragraph(code) else paragraph[0]


def _fenced(doctest: re.Match[str]) -> str:
    return f"\n{fence(textwrap.dedent(doctest[0]), 'pycon')}\n"


def _closed(file: str) -> Policy:
    raise MalformedAccess("a docstring includes no file")
