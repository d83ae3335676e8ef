"""Markdown files."""

from redisnav.formats.document import Converted, Document
from redisnav.formats.includes import Includes
from redisnav.formats.plain_markdown import plain_markdown


def convert(document: Document, includes: Includes) -> Converted:
    return Converted(plain_markdown(document.body))
