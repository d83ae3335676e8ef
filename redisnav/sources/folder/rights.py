"""Who may read a file of a folder, as far as front matter and rules tell. It decides what a page may include."""

import posixpath
from collections.abc import Iterable

from redisnav.errors import InvalidInput, MalformedAccess
from redisnav.formats.front_matter import FrontMatter, declares_access, split_front_matter
from redisnav.formats.tree import FileTree
from redisnav.records import Access, Policy
from redisnav.text.files import rule_matches

_SECTION_PAGES = ("_index.md", "_index.markdown", "_index.html")


class Cascades:
    """Hugo's `cascade`: a section's page, or the site's configuration, gives rights to every page below it."""

    def __init__(self, tree: FileTree, config: FrontMatter) -> None:
        self._tree = tree
        self._config = config
        self._by_folder: dict[str, object] = {}

    def apply(self, file: str, front: FrontMatter) -> FrontMatter:
        """`front` with the nearest cascade's `access`, unless it has its own."""
        if front.has_access or (access := self._of(posixpath.dirname(file))) is None:
            return front
        return FrontMatter(front, access=access)

    def _of(self, folder: str) -> object:
        if folder not in self._by_folder:
            own = self._declared_in(folder)
            if own is None:
                own = self._of(posixpath.dirname(folder)) if folder else self._config.cascaded_access()
            self._by_folder[folder] = own
        return self._by_folder[folder]

    def _declared_in(self, folder: str) -> object:
        file = next(filter(self._tree.has, (posixpath.join(folder, name) for name in _SECTION_PAGES)), None)
        if not file or not declares_access(start := self._tree.ascii_start(file)) or "cascade" not in start.lower():
            return None
        try:
            return split_front_matter(self._tree.read(file))[0].cascaded_access()
        except InvalidInput as error:
            raise MalformedAccess(f"the rights that it inherits from {file} cannot be read: {error}") from None


def policy_of(own: Access, paths: Iterable[str], tree: FileTree) -> Policy:
    """With the rules that match any of a file's `paths`."""
    paths = list(paths)
    rules = (rule for rule in tree.rules if any(rule_matches(rule.path, path) for path in paths))
    return Policy(own=own, rules=tuple(rule.access for rule in rules))
