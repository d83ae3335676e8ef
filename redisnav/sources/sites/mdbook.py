"""An mdBook's source folder."""

import posixpath
import re
from urllib.parse import unquote

from redisnav import ids
from redisnav.formats.document import Converted, Document
from redisnav.formats.fences import plain_fences
from redisnav.formats.front_matter import FrontMatter
from redisnav.formats.includes import Includes
from redisnav.formats.line_ranges import between_markers, numbered_lines
from redisnav.formats.tree import FileTree
from redisnav.records import SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.text.markdown.code import line_roles, outside_code
from redisnav.text.markdown.inline import links

_HELPER = re.compile(r"(\\?)\{\{ *+#(include|rustdoc_include|playground|title) ++([^{}\n]{1,500}+)\}\}")
_ANCHOR_LINE = re.compile(r"(?m)^.*\bANCHOR(?:_END)?: *+[\w-]++.*\n?")
_HEADING_ATTRIBUTES = re.compile(r"(?m)^(#{1,6} .{0,500}?) *\{ *+((?:[#.][\w-]++ *+|[\w-]++=\S+ *+){1,20})\}[ \t]*+$")
_LISTING = re.compile(r"</?Listing\b((?:\s++[\w-]++=\"[^\"]*+\")*+)\s*+>")


class MdBook(Folder):
    suffixes = (".md",)
    reads_other_files = re.compile(r"\{\{ *#")

    def __init__(self, tree: FileTree, spec: SourceSpec) -> None:
        super().__init__(tree, spec)
        config = tree.read_config(("book.toml",))
        html = config.table("output").table("html")
        self.content_folder = tree.folder(config.table("book").text("src") or "src")
        self.base_url = spec.base_url or (html.text("site-url") if "://" in html.text("site-url") else None)
        self._hiding_prefixes = html.table("code").table("hidelines")
        summary = posixpath.join(self.content_folder, "SUMMARY.md")
        text = re.sub(r"(?s)<!--.*?-->", "", tree.read(summary)) if tree.has(summary) else ""
        self._titles = {
            posixpath.normpath(posixpath.join(self.content_folder, unquote(link.target))): link.text
            for link in links(text)
        }
        self.configuration = repr((config, self._titles))

    @classmethod
    def recognises(cls, tree: FileTree) -> bool:
        return tree.has("book.toml")

    def reason_to_skip_file(self, file: str) -> str | None:
        return "not in SUMMARY.md" if self._titles and file not in self._titles else None

    def published_path(self, document: Document) -> str:
        return re.sub(r"(?i)(?<![^/])README$", "index", document.name)

    def url(self, path: str) -> str:
        is_index = not path or ids.site_path(path) != path
        return super().url(path).rstrip("/") + "/" if is_index else super().url(path) + ".html"

    def convert(self, document: Document, includes: Includes) -> Converted:
        own = next((helper[3].strip() for helper in _HELPER.finditer(document.body) if helper[2] == "title"), "")
        title = own or self._titles.get(document.file, "")
        return Converted(super().convert(document, includes).markdown, FrontMatter(title=title))

    def to_markdown(self, document: Document, includes: Includes) -> str:
        text = plain_fences(self._without_hidden_lines(_expand(document.body, includes)))
        return outside_code(text, lambda prose: _LISTING.sub(_caption, _HEADING_ATTRIBUTES.sub(_anchor_only, prose)))

    def _without_hidden_lines(self, text: str) -> str:
        """Remove the lines that mdBook hides in code, such as Rust's that start with `# `."""
        lines: list[str] = []
        language = prefix = ""
        for line, role in line_roles(text):
            if role == "opening":
                language = re.split(r"[\s,]", line.lstrip(" >`~"))[0]
                own = re.search(r"hidelines=([^\s,]+)", line)
                prefix = own[1] if own else self._hiding_prefixes.text(language)
            elif role == "code" and prefix and line.lstrip().startswith(prefix):
                continue
            elif role == "code" and language == "rust" and not prefix:
                if re.match(r"[ \t>]*#(?: |$)", line):
                    continue
                line = re.sub(r"^([ \t>]*)##", r"\1#", line)
            lines.append(line)
        return "\n".join(lines)


def _expand(text: str, includes: Includes) -> str:
    """Like mdBook, expand helpers in code too."""

    def replace(helper: re.Match[str]) -> str:
        is_escaped, kind, arguments = helper.groups()
        if is_escaped or kind == "title":
            return helper[0][1:] if is_escaped else ""
        name, _, part = (arguments.split() or [""])[0].partition(":")
        file = posixpath.join(includes.folder, name)
        included = includes.read([file], lambda body: _expand(_select(body, part), includes))
        return f"```rust\n{included}\n```" if kind == "playground" and included else included

    return _HELPER.sub(replace, text)


def _select(text: str, part: str) -> str:
    if re.fullmatch(r"\d*(?::\d*)?", part):
        return _ANCHOR_LINE.sub("", numbered_lines(text, part.replace(":", "-")))
    start, end = (rf"\b{word}: *{re.escape(part)}(?![\w-])" for word in ("ANCHOR", "ANCHOR_END"))
    return _ANCHOR_LINE.sub("", between_markers(text, start, end))


def _anchor_only(heading: re.Match[str]) -> str:
    anchor = re.search(r"(?<!\S)#[\w-]+", heading[2])
    return f"{heading[1]} {{{anchor[0]}}}" if anchor else heading[1]


def _caption(listing: re.Match[str]) -> str:
    """Turn `<Listing>`, which Rust's own books put around an example, into a bold caption."""
    given = dict(re.findall(r"([\w-]+)=\"([^\"]*)\"", listing[1]))
    parts = [given.get("number") and f"Listing {given['number']}", given.get("file-name"), given.get("caption")]
    return f"**{label}**" if (label := ": ".join(filter(None, parts))) else ""
