"""PDF: the text in reading order, with headings, and without running headers."""

from redisnav.formats.pdf.structure import convert

__all__ = ["convert"]
