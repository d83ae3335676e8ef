"""A folder of HTML that Sphinx, MkDocs or another generator has built."""

import posixpath
import re
from urllib.parse import quote

from redisnav.records import Page
from redisnav.sources.folder.front_matter import FrontMatter
from redisnav.sources.folder.pages import Document, MarkdownFolder
from redisnav.sources.formats import html_page
from redisnav.sources.page_building import PAGE_SUFFIX, build_page


class BuiltHtml(MarkdownFolder):
    suffixes = (".html", ".htm")
    reads_other_files = re.compile(r"(?!)")

    def reason_to_skip_file(self, file: str) -> str | None:
        if html_page.NAVIGATION_PAGE.search(file) or html_page.GENERATED_FOLDER.search(file):
            return "navigation or theme file"
        return "redirect" if html_page.is_redirect(self.tree.read(file)) else None

    def read(self, file: str) -> Document:
        return Document(file, PAGE_SUFFIX.sub("", file), FrontMatter(), self.tree.read(file))

    def link_bases(self, document: Document) -> tuple[str, ...]:
        return (posixpath.dirname(document.name),)

    def page(self, document: Document) -> Page:
        page = html_page.read(html_page.parse(document.body))
        if self.base_url:
            url = self.url("") + quote(re.sub(r"(?<![^/])index\.html$", "", document.file), errors="replace")
        else:
            url = page.canonical_url or self.tree.url(document.file)
        return build_page(
            page.front,
            page.markdown,
            name=document.name,
            path=document.name,
            url=url,
            linked_path=lambda target: self.linked_path(target, document),
            commands=page.commands,
        )
