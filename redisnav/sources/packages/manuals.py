"""Which folder of an archive or a repository is a manual, and which of its files are guides."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from redisnav.ecosystems.release import DOCS_FOLDERS
from redisnav.errors import InvalidInput
from redisnav.formats.by_suffix import suffix_of
from redisnav.sources.folder.pages import Folder
from redisnav.sources.packages.release_notes import has_changelog_name, may_be_release_notes
from redisnav.sources.sites.readers import GENERATORS, is_site

LANGUAGES = (
    *("ar", "bn", "cn", "de", "es", "fa", "fr", "he", "hi", "id", "it", "ja", "jp", "ko", "kr", "nl", "pl", "pt"),
    *("pt-br", "ru", "sk", "th", "tr", "uk", "uz", "vi", "zh", "zh-cn", "zh-hans", "zh-hant", "zh-tw"),
)
"""The names of the folders that hold a manual's translations."""

_BUILT_DOCS_FOLDERS = ("dist/docs", "build/docs", "lib/docs")
_TRANSLATION = re.compile(rf"(?i)^(?:{'|'.join(LANGUAGES)})/|readme[-_.](?:{'|'.join(LANGUAGES)})\.\w+$")
_FOR_CONTRIBUTORS = "file for the project's contributors"
_CODE_OF_CONDUCT = re.compile(r"(?i)code[-_]of[-_]conduct")
_HOUSEKEEPING = re.compile(
    r"(?:^|/)(?:SECURITY|SUPPORT|AGENTS|CLAUDE|(?i:contribut(?:ing|ors)|licen[sc]e|authors"
    r"|maintain(?:ers|ing)|governance|releasing|incident[-_]response|threat[-_]model|\w+[-_]template))\.\w+$"
    r"|(?:^|/)(?i:contribut(?:e|ing|ors?)|maintain(?:ers?|ing)?|_includes|_layouts)/"
    r"|^public/|(?:^|/)(?:robots|requirements[\w-]*|llms[\w-]*|CMakeLists)\.txt$"
)
_WORKING_NOTES = re.compile(
    r"(?i)(?:^|/)(?:plans?|planning|adrs?|rfcs?|decisions|proposals|specs|onboarding|meetings)/"
)
_ENTRANCE = re.compile(
    r"(?i)(?:^|/)(?:\d+[-_])?(?:index|intro(?:duction)?|overview|get(?:ting)?[-_]?started|quick[-_]?start"
    r"|install(?:ation|ing)?|usage|tutorial)\.\w+$"
)
_INCLUDED = re.compile(r"""(?:include[-:}\w]+|-8<-+|\{!) *["']?(?:\.\./)*([\w./-]+)""")
_BUILD_FILES = ("package.json", "Makefile", "Gemfile")
_FEWEST_GUIDES = 2


@dataclass(frozen=True)
class Files:
    """A file or a folder of the package, with the address at which the folder can be seen."""

    root: Path
    url: str

    def inside(self, name: str) -> "Files | None":
        """The folder of that name, unless it is missing or a link leads it elsewhere."""
        folder = (self.root / name).resolve() if "\0" not in name else None
        if not folder or not folder.is_dir() or not folder.is_relative_to(self.root.resolve()):
            return None
        return Files(folder, f"{self.url}/{name.strip('/')}".rstrip("/"))


OpenFolder = Callable[[Files], Folder]


class PossibleManual:
    """A folder that may be the package's manual. No page is converted before one is chosen."""

    def __init__(self, reader: Folder, name: str) -> None:
        self.reader = reader
        self.name = Path(name, reader.content_folder).as_posix()
        self._is_site = type(reader) in GENERATORS.values()
        self.is_proven = self._is_site
        """Whether its guides are known to be for the package's users, however few they are."""
        self._prefix = f"{reader.content_folder}/".lstrip("/")
        self.files = [
            file
            for file in reader.tree.files
            if file.startswith(self._prefix) and suffix_of(file) in reader.suffixes and reader.tree.has(file)
        ]
        self.leave_out(self._matching(_TRANSLATION), "translation")
        self.leave_out(self._matching(_CODE_OF_CONDUCT), _FOR_CONTRIBUTORS)
        self._notes = [] if self._is_site else self._matching(_WORKING_NOTES)
        if not self._is_site:  # a site's authors chose what its readers see
            how_to_build = ["README.md"] if any(map(reader.tree.has, _BUILD_FILES)) else []
            others = [*self._matching(_HOUSEKEEPING), *self._notes, *how_to_build]
            self.leave_out(others, _FOR_CONTRIBUTORS)

    def leave_out(self, files: list[str], reason: str) -> None:
        left_out = self.reader.tree.left_out
        left_out.update(dict.fromkeys(files, reason))
        self.files = [file for file in self.files if file not in left_out]

    def is_manual(self, readme: str, *, needs_proof: bool) -> bool:
        """Whether it is written for the package's users.

        The proof is a site's configuration, a page to start at, or a link from the README to one of its guides.
        """
        guides = [file for file in self.files if not may_be_release_notes(file.rpartition(".")[0])]
        if self.is_proven:
            return bool(guides)
        if 2 * len(self._notes) > len(guides):
            return False
        if any(f"{self.name}/{file}" in readme for file in guides):
            return True
        return len(guides) >= _FEWEST_GUIDES and (not needs_proof or any(map(_ENTRANCE.search, guides)))

    def has_changelog(self, version: str) -> bool:
        """Whether a changelog in it names the version or includes a file that exists. It may be only a pointer."""
        tree = self.reader.tree
        for file in self.files:
            with suppress(InvalidInput):
                text = tree.read(file) if has_changelog_name(file.rpartition(".")[0]) else ""
                if re.search(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", text):
                    return True
                if any(map(tree.has, _INCLUDED.findall(text))):
                    return True
        return False

    def _matching(self, pattern: re.Pattern[str]) -> list[str]:
        return [file for file in self.files if pattern.search(file.removeprefix(self._prefix))]


def candidates(files: Files, open_folder: OpenFolder) -> Iterator[PossibleManual]:
    """The site that is set up at the root, then the usual folders of documentation."""
    root = open_folder(files) if is_site(files.root) else None
    if root and root.content_folder:
        yield PossibleManual(root, "")
    for name in (*DOCS_FOLDERS, *_BUILT_DOCS_FOLDERS):
        if folder := files.inside(name):
            yield PossibleManual(open_folder(folder), name)
