"""A project's source files in one language."""

import posixpath
from collections import defaultdict
from functools import cached_property

from redisnav import ids
from redisnav.ecosystems.checker import CodeChecker, UnreadableCode
from redisnav.ecosystems.uses import Outline, Role, Site
from redisnav.errors import InvalidInput
from redisnav.reference.stored import collector_paused
from redisnav.upgrades.report import Unchecked

MAX_FILE_BYTES = 2_000_000
_MINIFIED_LINE_CHARACTERS = 5000
_NOT_ITS_OWN = {"site-packages", "dist", "__pypackages__"}


class ProjectCode:
    def __init__(self, checker: CodeChecker) -> None:
        self.checker = checker
        self.texts: dict[str, str] = {}
        self.unreadable: dict[str, Unchecked] = {}
        self._names: dict[str, set[str]] = {}
        own = [file for file in checker.project.files if _NOT_ITS_OWN.isdisjoint(file.split("/")[:-1])]
        environments = tuple(f"{posixpath.dirname(file)}/" for file in own if file.endswith("/pyvenv.cfg"))
        own = [file for file in own if not file.startswith(environments) and ids.is_valid(file)]
        self.not_read = [file for file in own if file.endswith(checker.suffixes_not_read)]
        for file in own:
            if file.endswith(checker.suffixes) and checker.project.has(file):
                self._read(file)

    @cached_property
    def sites(self) -> list[Site]:
        return [site for outline in self._outlines for site in outline.sites]

    @cached_property
    def sites_in(self) -> dict[str, list[Site]]:
        found = defaultdict(list)
        for site in self.sites:
            found[site.file].append(site)
        return found

    @cached_property
    def imports(self) -> dict[str, list[Site]]:
        """By file."""
        importing = (Role.IMPORT, Role.REQUIRE)
        return {file: [site for site in self.sites_in[file] if site.role in importing] for file in self.texts}

    def names_of(self, site: Site) -> set[str]:
        """Its own, and all that it may stand for through aliases and subclasses anywhere in the project."""
        if site.name not in self._names:
            names, pending = set(), {site.name}
            while pending:
                names |= pending
                pending = {original for name in pending for original in self._originals.get(name, ())} - names
            self._names[site.name] = names
        return self._names[site.name]

    def add_syntax_error(self, file: str, line: int, cause: str) -> None:
        why = (
            f"A syntax error ({cause.removeprefix('Parse error: ').rstrip('.')}), so this file is checked only in part."
        )
        self.unreadable[file] = Unchecked(file=file, line=line, why=why)

    def _read(self, file: str) -> None:
        try:
            text = self.checker.read(file)
        except InvalidInput as error:
            self.unreadable[file] = Unchecked(file=file, line=1, why=f"This file is not checked: {error}.")
            return
        is_minified = len(text) > _MINIFIED_LINE_CHARACTERS * (text.count("\n") + 1)
        if not is_minified:
            self.texts[file] = text

    @cached_property
    def _outlines(self) -> list[Outline]:
        outlines = []
        with collector_paused():
            for file, text in self.texts.items():
                try:
                    outlines.append(self.checker.outline(file, text))
                except UnreadableCode as error:
                    self.add_syntax_error(file, error.line, str(error))
        return outlines

    @cached_property
    def _originals(self) -> dict[str, set[str]]:
        originals = defaultdict(set)
        for name, original in (pair for outline in self._outlines for pair in outline.renamed):
            originals[name].add(original)
        return originals
