"""The ids of pages, sections, chunks and commands."""

import hashlib
import re
import unicodedata
from typing import NamedTuple
from urllib.parse import quote

API_FOLDER = "api-reference"  # of a package's source
CODE_FOLDER = "code"

_RESERVED = re.compile(r"[%:#~{},`\x00-\x1f\x7f-\x9f]|^\s|\s$")
_LATER_ON_PDF_PAGE = re.compile(r"^(page=\d+)-\d+$")  # a viewer can only open the page
_INDEX_NAMES = ("index", "_index")


class Address(NamedTuple):
    """An id taken apart. `anchor` is None in a page's id, and `position` in all but a chunk's."""

    page_id: str
    anchor: str | None = None
    position: int | None = None


def escape(text: str) -> str:
    """Percent-encode the characters that have a meaning in ids, keys or tags."""
    return _RESERVED.sub(lambda match: quote(match[0], safe="").replace("~", "%7E"), text)


def site_path(path: str) -> str:
    """A path without outer slashes or a trailing `index`; the root is empty."""
    parts = [part for part in re.split(r"[/\\]", unicodedata.normalize("NFC", path)) if part]
    if parts and parts[-1].lower() in _INDEX_NAMES:
        parts.pop()
    return "/".join(parts)


def page_id(path: str, source: str = "") -> str:
    """The id of the page at `path` (without extension) on the published site."""
    return _qualify(escape(site_path(path).lower()) or "index", source)


def code_path(file: str) -> str:
    """The path of the page that holds a package's file, which is named as under site-packages or node_modules."""
    return f"{CODE_FOLDER}/{file}"


def section_id(page: str, anchor: str) -> str:
    return f"{page}#{escape(anchor)}"


def section_url(page_url: str, anchor: str) -> str:
    anchor = _LATER_ON_PDF_PAGE.sub(r"\1", anchor)
    return f"{page_url}#{quote(anchor, safe='/:,=')}" if anchor and page_url else page_url


def chunk_id(section: str, position: int) -> str:
    return f"{section}~{position}"


def command_name(text: str) -> str:
    """A command's name however it was typed: `client|kill` and "`Client  Kill`" are CLIENT KILL."""
    return written_name(text).upper()


def written_name(text: str) -> str:
    """A command's name in its own letter case, which tells `request` from `Request`."""
    return " ".join(text.replace("`", " ").replace("|", " ").split()).removesuffix("()")


def bare_name(text: str) -> str:
    """A command's name without the signs around it, as in `--frozen` or `<Teleport>`."""
    return command_name(text).strip("-.:<>")


def command_id(name: str, source: str = "") -> str:
    return _qualify(name, source)


def parse(identifier: str) -> Address:
    page, has_section, fragment = identifier.partition("#")
    if not has_section:
        return Address(page)
    if chunk := re.fullmatch(r"(.*)~([0-9]{1,9})", fragment):
        return Address(page, chunk[1], int(chunk[2]))
    return Address(page, fragment)


def is_valid(identifier: str) -> bool:
    """False if it has a lone surrogate, as the name of a file in another encoding does."""
    return not re.search("[\\ud800-\\udfff]", identifier)


def source_of(page: str) -> str:
    return page.rpartition(":")[0]


def names_of_source(source: str) -> tuple[str, ...]:
    """The names by which settings refer to a source: its own, and for `npm/zod@3.23.8` also `zod` and `npm/zod`."""
    package = re.fullmatch(r"(.*?(@[^/@]+/[^/@]+|[^/@]+))@[^/@]+", source)
    return (source, *dict.fromkeys(package.groups())) if package else (source,)


def path_of(page: str) -> str:
    return page.rpartition(":")[2]


def digest(*parts: str) -> str:
    """A short fingerprint, for noticing change."""
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:32]


def _qualify(name: str, source: str) -> str:
    return f"{source}:{name}" if source else name
