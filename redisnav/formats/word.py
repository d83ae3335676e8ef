"""Word documents (`.docx`), which mammoth turns into HTML."""

import io
import re
import zipfile

import mammoth
from bs4 import BeautifulSoup

from redisnav.errors import InvalidInput
from redisnav.formats.document import Converted, Document
from redisnav.formats.html_prose import ProseConverter
from redisnav.formats.includes import Includes
from redisnav.formats.word_styles import CODE_STYLE, restyled
from redisnav.text.markdown.html_code import code_text
from redisnav.text.markdown.html_tree import HEADING, attribute, parse_html

MAX_XML_BYTES = 20_000_000
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_CODE_PARAGRAPHS = ("Code", "Source Code", "Code Block", "HTML Preformatted", "Preformatted Text", "macro")
_STYLE_MAP = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        f"p.{CODE_STYLE} => pre:separator('\\n')",
        f"r.{CODE_STYLE} => code",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_PARAGRAPHS),
        *(f"r[style-name='{name}'] => code" for name in ("Verbatim Char", "HTML Code", "Source Text", "Code Char")),
        *(f"p[style-name='{name}'] => blockquote > p:fresh" for name in ("Quote", "Intense Quote", "Block Text")),
        "p[style-name='List Bullet'] => ul > li:fresh",
        "p[style-name='List Number'] => ol > li:fresh",
        *(
            f"p[style-name='List {kind} 2'] => ul|ol > li > {tag} > li:fresh"
            for kind, tag in (("Bullet", "ul"), ("Number", "ol"))
        ),
        "p[style-name^='toc '] => !",
    ]
)


def convert(document: Document, includes: Includes) -> Converted:
    soup = parse_html(_to_html(document.data))
    _settle_links(soup)
    for bold in (bold for heading in soup.find_all(HEADING) for bold in heading.find_all("strong")):
        bold.unwrap()
    for code in soup.find_all("pre"):
        code.string = re.sub(r"(?m)^ $", "", code_text(code))
    markdown = ProseConverter().tree_to_markdown(soup)
    if not markdown and soup.img:
        raise InvalidInput("it has pictures, but no text")
    return Converted(markdown)


def _to_html(data: bytes) -> str:
    if data.startswith(_OLD_CONTAINER):
        raise InvalidInput("it is encrypted, or in Word's old format; save it as .docx without a password")
    try:
        without_pictures = mammoth.images.img_element(lambda picture: {})
        result = mammoth.convert_to_html(
            _text_parts(data), style_map=_STYLE_MAP, include_embedded_style_map=False, convert_image=without_pictures
        )
    except InvalidInput:
        raise
    except Exception as error:  # zipfile, the XML parser and mammoth each have their own for a damaged file
        raise InvalidInput(f"it is damaged, or no Word document ({error})") from None
    return str(result.value)


def _text_parts(data: bytes) -> io.BytesIO:
    """Copy the archive without its pictures and fonts.

    No part is read past its declared size, which stops a zip bomb.
    """
    text_only = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(text_only, "w") as copy:
        parts = {part.filename: part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))}
        if sum(part.file_size for part in parts.values()) > MAX_XML_BYTES:
            raise InvalidInput(f"its text unpacks to over the limit of {MAX_XML_BYTES:,} bytes")
        contents = {}
        for name, part in parts.items():
            with archive.open(part) as content:
                contents[name] = content.read(part.file_size)
        for name, xml in contents.items():
            is_body = re.fullmatch(r"word/document\d*\.xml", name)
            copy.writestr(name, restyled(xml, contents.get("word/styles.xml")) if is_body else xml)
    return text_only


def _settle_links(soup: BeautifulSoup) -> None:
    """Unlink links to bookmarks, which Markdown lacks, and write a footnote's mark as "(note 1)"."""
    for link in soup.select("a[href^='#']"):
        if re.fullmatch(r"#(?:foot|end)note-ref-\d+", attribute(link, "href")):
            link.decompose()
        elif re.fullmatch(r"#(?:foot|end)note-\d+", attribute(link, "href")):
            (link.find_parent("sup") or link).replace_with(f" (note {link.get_text().strip('[]')})")
        else:
            link.unwrap()
