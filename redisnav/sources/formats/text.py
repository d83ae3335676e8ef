"""Plain text, which is kept as it is."""

from redisnav.sources.folder.includes import Includes
from redisnav.sources.formats.document import Converted, Document


def convert(document: Document, includes: Includes) -> Converted:
    return Converted(document.body)
