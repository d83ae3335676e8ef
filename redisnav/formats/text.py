"""Plain text, which is kept as it is."""

from redisnav.formats.document import Converted, Document
from redisnav.formats.includes import Includes


def convert(document: Document, includes: Includes) -> Converted:
    return Converted(document.body)
