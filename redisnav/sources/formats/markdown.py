"""Markdown files."""

from redisnav.sources.folder.includes import Includes
from redisnav.sources.formats.document import Converted, Document
from redisnav.sources.formats.plain_markdown import plain_markdown


def convert(document: Document, includes: Includes) -> Converted:
    return Converted(plain_markdown(document.body))
