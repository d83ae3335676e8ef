"""Which reader a folder or a file needs."""

from collections import Counter
from pathlib import Path, PurePosixPath

from redisnav.errors import InvalidInput
from redisnav.files import read_text
from redisnav.records import SourceSpec
from redisnav.sources.base import Source
from redisnav.sources.folder.pages import MarkdownFolder
from redisnav.sources.folder.tree import FileTree
from redisnav.sources.formats.openapi import OpenApi
from redisnav.sources.sites import docusaurus, hugo, mkdocs
from redisnav.sources.sites.built_html import BuiltHtml

_READERS: dict[str, type[MarkdownFolder]] = {
    "markdown": MarkdownFolder,
    "hugo": hugo.HugoSite,
    "mkdocs": mkdocs.MkDocsSite,
    "docusaurus": docusaurus.DocusaurusSite,
    "html": BuiltHtml,
}


def read_folder(path: Path, spec: SourceSpec, max_file_bytes: int, root_url: str) -> Source:
    """`path` may also be a single file, which is read as a folder that holds nothing else."""
    tree = FileTree(path, spec, max_file_bytes, root_url)
    name = spec.format or (path.is_dir() and _generator(tree)) or _commonest_kind(tree)
    if name not in _READERS:
        raise InvalidInput(f"A folder cannot be read as {name}; its formats are {', '.join(_READERS)}.")
    reader = _READERS[name]
    if path.is_file() and path.suffix.lower() not in reader.suffixes:
        raise InvalidInput(f"{path.name} is not a Markdown, text, HTML or OpenAPI file that can be read as {name}.")
    return reader(tree, spec)


def read_openapi(file: Path, spec: SourceSpec, url: str) -> Source:
    try:
        content = read_text(file)
    except InvalidInput as error:
        raise InvalidInput(f"{file.name}: {error}") from None
    return OpenApi(content, url, spec)


def _generator(tree: FileTree) -> str | None:
    if any(map(tree.has, mkdocs.CONFIG_FILES)):
        return "mkdocs"
    if any(map(tree.has, docusaurus.CONFIG_FILES)):
        return "docusaurus"
    return "hugo" if hugo.is_hugo_site(tree) else None


def _commonest_kind(tree: FileTree) -> str:
    suffixes = Counter(PurePosixPath(file).suffix.lower() for file in tree.files)
    html, markdown = (sum(suffixes[s] for s in kind) for kind in (BuiltHtml.suffixes, (".md", ".mdx", ".markdown")))
    return "html" if html > markdown else "markdown"
