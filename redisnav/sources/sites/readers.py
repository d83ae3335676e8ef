"""Which reader a folder or a file needs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from redisnav.config.settings import Rule
from redisnav.ecosystems.python.api.autodoc import Autodoc
from redisnav.errors import InvalidInput
from redisnav.formats.by_suffix import FORMATS, suffix_of
from redisnav.formats.html_page import GENERATED_FOLDER
from redisnav.formats.tree import FileTree
from redisnav.listing import Source
from redisnav.records import SourceSpec
from redisnav.sources.folder.pages import Folder
from redisnav.sources.openapi.source import OpenApi
from redisnav.sources.sites.built_html import BuiltHtml
from redisnav.sources.sites.docusaurus import DocusaurusSite
from redisnav.sources.sites.hugo import HugoSite
from redisnav.sources.sites.mdbook import MdBook
from redisnav.sources.sites.mkdocs import MkDocsSite
from redisnav.sources.sites.sphinx import SphinxSite
from redisnav.sources.sites.vitepress import VitePressSite
from redisnav.text.files import MAX_DATA_BYTES, read_text

GENERATORS: dict[str, type[Folder]] = {
    "mkdocs": MkDocsSite,
    "docusaurus": DocusaurusSite,
    "hugo": HugoSite,
    "vitepress": VitePressSite,
    "mdbook": MdBook,
    "sphinx": SphinxSite,
}
"""By the name that `--format` takes. The first that recognises a folder reads it."""
_READERS: dict[str, type[Folder]] = {"markdown": Folder, **GENERATORS, "html": BuiltHtml}


def read_folder(path: Path, spec: SourceSpec, max_file_bytes: int, root_url: str, rules: Sequence[Rule] = ()) -> Source:
    """Return the reader for a folder: the one that `--format` names, or that of its site generator, or a plain one.

    `path` may also be a single file, which is read as a folder that holds nothing else.
    """
    is_users = Path(spec.origin).is_absolute() and spec.ref is None
    tree = FileTree(path, spec, max_file_bytes, root_url, rules, is_users=is_users)
    tree.api_objects = Autodoc(tree)
    found = None if spec.format or path.is_file() else _generator(tree)
    name = spec.format or found or _commonest_kind(tree)
    if name not in _READERS:
        raise InvalidInput(f"A folder cannot be read as {name}; its formats are {', '.join(_READERS)}.")
    reader = _READERS[name](tree, spec)
    if path.is_file() and suffix_of(path.name) not in reader.suffixes:
        raise InvalidInput(f"{path.name} cannot be read as {name}, which takes {', '.join(reader.suffixes)}.")
    return reader


def is_site(folder: Path) -> bool:
    """Whether a site generator is set up there. Unlike `read_folder`, this never walks through all its files."""
    return _generator(FileTree(folder, SourceSpec(origin=str(folder)), MAX_DATA_BYTES)) is not None


def read_openapi(file: Path, spec: SourceSpec, url: str) -> Source:
    try:
        content = read_text(file)
    except InvalidInput as error:
        raise InvalidInput(f"{file.name}: {error}") from None
    return OpenApi(content, url, spec)


def _generator(tree: FileTree) -> str | None:
    return next((name for name, site in GENERATORS.items() if site.recognises(tree)), None)


def _commonest_kind(tree: FileTree) -> str:
    """Return "html" if most of the documents are HTML, and else "markdown".

    The copies of sources and downloads that a built site keeps are not counted.
    """
    named = ((FORMATS[suffix_of(file)].name, file) for file in tree.files if suffix_of(file) in FORMATS)
    kinds = Counter(
        name
        for name, file in named
        if name in ("html_page", "markdown", "mdx") or (name != "text" and not GENERATED_FOLDER.search(file))
    )
    return "html" if 2 * kinds["html_page"] > kinds.total() else "markdown"
