"""What a Word document's paragraphs are, where only their formatting says so. mammoth goes by style names alone."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

CODE_STYLE = "FixedPitch"
"""The style that code is given. Headings get Word's own, `Heading1` to `Heading6`."""

_FIXED_PITCH = re.compile(r"(?i)consol|courier|\bmono\b|mono$|menlo|monaco|\bcode\b|typewriter|fixedsys")
_MAX_INHERITANCE = 20
_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)


def restyled(document: bytes, styles: bytes | None) -> bytes:
    """Give a heading's style to what has an outline level, and `CODE_STYLE` to text in a font of fixed pitch."""
    root = etree.fromstring(document, _PARSER)
    sheet = _StyleSheet(root, etree.fromstring(styles, _PARSER) if styles else None)
    follows_code = False
    for paragraph in list(root.iter("{*}p")):
        follows_code = sheet.restyle(paragraph, follows_code=follows_code)
    return bytes(etree.tostring(root))


class _StyleSheet:
    def __init__(self, document: Element, styles: Element | None) -> None:
        self._w = f"{{{etree.QName(document).namespace}}}"
        defined = () if styles is None else styles.iter("{*}style")
        # A whole document in a typewriter's font is no code.
        self._styles = {one.get(f"{self._w}styleId"): one for one in defined if one.get(f"{self._w}default") != "1"}

    def restyle(self, paragraph: Element, *, follows_code: bool) -> bool:
        """Returns whether the paragraph is code."""
        runs = [run for run in paragraph.iter("{*}r") if "".join(run.itertext()).strip()]
        if not runs:
            if follows_code:  # a blank line in code, which mammoth would drop if it were empty
                text = etree.SubElement(etree.SubElement(paragraph, f"{self._w}r"), f"{self._w}t")
                text.text = " "
                self._set_style(paragraph, "p", CODE_STYLE)
            return False
        level = self._value(paragraph, "p", "{*}pPr/{*}outlineLvl", "val")
        if re.fullmatch("[0-8]", level):
            self._set_style(paragraph, "p", f"Heading{min(int(level) + 1, 6)}")
            return False
        usual_font = self._value(paragraph, "p", "{*}rPr/{*}rFonts", "ascii")
        fixed = [
            run for run in runs if _FIXED_PITCH.search(self._value(run, "r", "{*}rPr/{*}rFonts", "ascii") or usual_font)
        ]
        is_item_or_cell = paragraph.find("{*}pPr/{*}numPr") is not None or self._is_alone_in_cell(paragraph)
        if len(fixed) == len(runs) and not is_item_or_cell:
            self._set_style(paragraph, "p", CODE_STYLE)
            return True
        for run in fixed:
            self._set_style(run, "r", CODE_STYLE)
        return False

    def _is_alone_in_cell(self, paragraph: Element) -> bool:
        parent = paragraph.getparent()
        return parent is not None and parent.tag == f"{self._w}tc" and len(parent.findall("{*}p")) == 1

    def _value(self, element: Element, kind: str, path: str, attribute: str) -> str:
        """A property of a paragraph ("p") or a run ("r"): its own, or its style's, or that of what this is based on."""
        holders = (holder.find(path) for holder in self._lineage(element, kind))
        values = (found.get(self._w + attribute) for found in holders if found is not None)
        return next(filter(None, values), "")

    def _lineage(self, element: Element, kind: str) -> Iterator[Element]:
        yield element
        named = element.find(f"{{*}}{kind}Pr/{{*}}{kind}Style")
        for _ in range(_MAX_INHERITANCE):
            style = None if named is None else self._styles.get(named.get(f"{self._w}val"))
            if style is None:
                return
            yield style
            named = style.find("{*}basedOn")

    def _set_style(self, element: Element, kind: str, style: str) -> None:
        properties = element.find(f"{{*}}{kind}Pr")
        if properties is None:
            properties = etree.SubElement(element, f"{self._w}{kind}Pr")
        etree.strip_elements(properties, f"{{*}}{kind}Style")
        etree.SubElement(properties, f"{self._w}{kind}Style", {f"{self._w}val": style})
