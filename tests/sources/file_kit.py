"""Small PDFs, Word documents and notebooks, written without the libraries that read them."""

import io
import json
import zipfile
from xml.sax.saxutils import escape

FONTS = {"roman": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def text(words, x, y, size=10, font="roman"):
    """Drawing commands for a line of a PDF page. `y` counts from the top."""
    escaped = words.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({escaped}) Tj ET\n"


def lines(words, x=72, y=120, **style):
    return "".join(text(line, x, y + 12 * number, **style) for number, line in enumerate(words.split("\n")))


def pdf(pages, outline=(), trailer=""):
    """`outline` holds a title and a page's index for each bookmark."""
    fonts = "".join(
        f"/{key} <</Type/Font/Subtype/Type1/BaseFont/{name}/Encoding/WinAnsiEncoding>>" for key, name in FONTS.items()
    )
    marks = 4 + 2 * len(pages)
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append(f"<</First {marks} 0 R>>" if outline else "<<>>")
    for content in pages:
        resources = f"/Resources<</Font<<{fonts}>>>>/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{resources}>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    for number, (title, page) in enumerate(outline, start=1):
        following = f"/Next {marks + number} 0 R" if number < len(outline) else ""
        objects.append(f"<</Title({title})/Parent 3 0 R/Dest[{4 + 2 * page} 0 R/Fit]{following}>>")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + end).encode("cp1252")


def paragraph(words, style=""):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f'<w:p>{properties}<w:r><w:t xml:space="preserve">{escape(words)}</w:t></w:r></w:p>'


def table(rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(body):
    names = ("Heading 1", "Heading 2", "Code", "List Bullet")
    styles = "".join(f'<w:style w:type="paragraph" w:styleId="{n}"><w:name w:val="{n}"/></w:style>' for n in names)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as parts:
        parts.writestr("word/document.xml", f"<w:document {WORD}><w:body>{body}</w:body></w:document>")
        parts.writestr("word/styles.xml", f"<w:styles {WORD}>{styles}</w:styles>")
    return archive.getvalue()


def cell(kind, source, **fields):
    return {"cell_type": kind, "source": source.splitlines(keepends=True), "metadata": {}, **fields}


def notebook(*cells, **metadata):
    return json.dumps({"nbformat": 4, "cells": cells, "metadata": {"language_info": {"name": "python"}, **metadata}})
