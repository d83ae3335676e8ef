"""PDF: the text in reading order, with headings, and without running headers."""

from redisnav.sources.formats.pdf.structure import convert

__all__ = ["convert"]
