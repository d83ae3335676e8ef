"""A folder of HTML that Sphinx, MkDocs or another generator has built."""

import posixpath
import re
from urllib.parse import quote

from redisnav.formats import html_page
from redisnav.formats.document import Converted, Document
from redisnav.sources.folder.pages import Folder


class BuiltHtml(Folder):
    suffixes = (".html", ".htm")
    reads_other_files = re.compile(r"(?!)")

    def reason_to_skip_file(self, file: str) -> str | None:
        if html_page.NAVIGATION_PAGE.search(file) or html_page.GENERATED_FOLDER.search(file):
            return "navigation or theme file"
        return "redirect" if html_page.redirect_target(self.tree.read(file)) else None

    def link_bases(self, document: Document) -> tuple[str, ...]:
        return (posixpath.dirname(document.name),)

    def page_url(self, document: Document, converted: Converted) -> str:
        if not self.base_url:
            return super().page_url(document, converted)
        return self.url("") + quote(re.sub(r"(?<![^/])index\.html$", "", document.file), errors="replace")
