"""How far a project's files are followed. What came with a clone is a stranger's until the user trusts it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from redisnav.config import trust
from redisnav.config.file import FILE_NAME
from redisnav.ecosystems.index import Index, expanded, index_at, variables_in, without_credentials
from redisnav.errors import InvalidInput
from redisnav.text.files import folder_and_parents

TO_ALLOW = "To allow that, run `redisnav trust` in the project."
# Where package managers keep what they link into projects.
_STORE_VARIABLES = ("UV_CACHE_DIR", "PDM_CACHE_DIR", "PNPM_HOME", "BUN_INSTALL_CACHE_DIR", "CONDA_PKGS_DIRS")
_STORES = (
    *("~/.cache/uv", "~/.cache/pdm", "~/Library/Caches/pdm", "~/.local/share/pnpm", "~/Library/pnpm", "~/.pnpm-store"),
    *("~/.bun/install/cache", "~/.yarn/berry", "/nix/store"),
)


class Reach:
    def __init__(self, root: Path, *, allows_all: bool = False) -> None:
        """`allows_all` is for finding out what there is to trust."""
        self.root = root
        *_, top = folder_and_parents(root)
        self.top = top if (top / ".git").exists() else root
        """The repository's folder, or else the project's."""
        self.asked: dict[str, None] = {}
        """Each thing that needed trust, in words."""
        self.refused: list[str] = []
        """Why an environment was passed over."""
        self._allows_all = allows_all
        stores = (*_STORES, *filter(None, map(os.environ.get, _STORE_VARIABLES)))
        self._open_paths = [self.top, *(Path(store).expanduser().resolve() for store in stores)]
        self._users_own: list[Path] = []

    def upwards_from(self, folder: Path) -> list[Path]:
        """The folder, and those above it in the repository."""
        return [folder, *(parent for parent in folder.parents if parent.is_relative_to(self.top))]

    def allows(self, thing: str) -> bool:
        """Whether the user has agreed to it, as in "the index https://…"."""
        self.asked[thing] = None
        return self._allows_all or trust.is_trusted(self.root / FILE_NAME, thing)

    def open(self, path: Path) -> None:
        """For a workspace that has the project as a member, and for a Python installation."""
        self._open_paths.append(path)

    def add_users_own(self, folder: Path) -> None:
        """Where the user's tools keep environments outside the project. No clone brought those."""
        self._users_own.append(folder.resolve())

    def is_users_own(self, resolved: Path) -> bool:
        return not resolved.is_relative_to(self.top) and any(map(resolved.is_relative_to, self._users_own))

    def follow(self, path: Path) -> Path:
        """Where a path leads. Raises InvalidInput if that is outside the project and the package managers' stores."""
        target = Path(os.path.realpath(str(path).replace("\0", "")))
        if any(map(target.is_relative_to, self._open_paths)) or self.is_users_own(target):
            return target
        if not self.allows(f"the path {target}"):
            raise InvalidInput(f"{path} leads out of the project, to {target}. {TO_ALLOW}")
        self.open(target)
        return target

    def index_named_in(self, file: Path, address: str, users: Iterable[Index], secret: str = "") -> Index:
        """An index that the project names, given those that the user has set up.

        `secret` names a credential of the user's that the file asks to have sent there. The caller adds it, unless the
        result is a stranger's.
        """
        secrets = [*variables_in(address), *filter(None, [secret])]
        index = index_at(address, file.parent)
        own = next((one for one in users if one.url == index.url), None)
        if own and not secrets:
            return replace(own, authorization=own.authorization or index.authorization)
        thing = f"the index {without_credentials(address)}" + "".join(f", with {one}" for one in secrets)
        if self.allows(thing):
            return index_at(expanded(address), file.parent)
        if variables_in(address) or index.url.startswith("file:"):
            return replace(index, is_strangers=True, refusal=f"{file} names {thing}. {TO_ALLOW}")
        return replace(index, is_strangers=True)
