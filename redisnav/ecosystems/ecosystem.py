"""All that redisnav needs to know of one language's packages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from redisnav.errors import InvalidInput

if TYPE_CHECKING:
    from redisnav.ecosystems.checker import CodeChecker, Installation
    from redisnav.ecosystems.code import CodeFiles
    from redisnav.ecosystems.dependency import Dependency, Installed
    from redisnav.ecosystems.index import Archive, Index, Offer
    from redisnav.ecosystems.project_files import ProjectFiles
    from redisnav.ecosystems.reach import Reach
    from redisnav.ecosystems.release import Release
    from redisnav.formats.tree import FileTree
    from redisnav.reference.objects import Api


class Ecosystem(ABC):
    """Every command loads each ecosystem, so its methods import their parsers and HTTP clients only when called."""

    name: str
    """What a package's name starts with, as in `pypi:flask`."""

    manifests: tuple[str, ...]
    """Patterns for the files that make a folder a project."""

    def canonical(self, name: str) -> str:
        """The one spelling of a package's name. Empty if no package can have it."""
        return name

    def has_manifest(self, folder: Path) -> bool:
        return any(any(folder.glob(name)) if "*" in name else (folder / name).is_file() for name in self.manifests)

    # What a project has.

    @abstractmethod
    def dependencies(self, folder: Path, files: "ProjectFiles") -> list["Dependency"]:
        """Those of the project in `folder` and of its members, direct or not, as `dependency.settle` gives them."""

    def members(self, folder: Path, files: "ProjectFiles") -> list[Path]:
        """The folders of its workspace."""
        return []

    @abstractmethod
    def places(self, copy: "Installed", reach: "Reach") -> dict[str, Path]:
        """Where a copy's files and folders are, each by the path that it gets in a release's folder."""

    def lender(self, name: str, borrower: "Installed", reach: "Reach") -> "Installed | None":
        """The installed package that has what `borrower` imports under this name."""
        return None

    def types_beside(self, copy: "Installed", reach: "Reach") -> "Installed | None":
        """The installed package that declares the types of this one."""
        return None

    # How to get a release that is not installed.

    def indexes(self, package: str, folder: Path, files: "ProjectFiles") -> list["Index"]:
        """Those to ask for this package, in order, and then the others that are set up."""
        return []

    def offer(self, index: "Index", package: str, wanted: str) -> "Offer":
        """Empty if the index lacks the package. It may leave out the versions that `wanted` does not allow."""
        raise NotImplementedError

    def choose(self, wanted: str, offered: "Offer") -> str | None:
        """The best version that a range or a version allows."""
        raise NotImplementedError

    def archives_to_read(self, archives: Sequence["Archive"], like: "Installed | None") -> dict[str, "Archive"]:
        """Among those of one version, the one for each folder of a release. `like` is a copy that they should match."""
        return {"archive": archives[0]} if archives else {}

    def requirement_for(self, name: str, folder: Path) -> tuple[str, str] | None:
        """The package, with its range, from which the release in `folder` borrows this name."""
        return None

    def types_wanted(self, package: str, version: str, folder: Path) -> tuple[str, str] | None:
        """The package, with its range, that would declare the types which the release in `folder` lacks."""
        return None

    # How to read a release.

    @abstractmethod
    def read_metadata(self, folder: Path) -> "Release":
        """What the release in `folder` says of itself."""

    def api(self, package: str, folder: Path) -> "Api":
        """The API of the release in `folder`, where it is stored at its first reading."""
        from redisnav.reference.stored import stored_api

        return stored_api(package, folder, self.read_api)

    @abstractmethod
    def read_api(self, package: str, folder: Path) -> "Api":
        """From the code, which is never run."""

    @abstractmethod
    def code_files(self, package: str, folder: Path) -> "CodeFiles":
        """The files of the release in `folder` that are worth searching: no tests, and each piece of code once."""

    def borrowed(self, folder: Path) -> set[str]:
        """What the release's API passes on or inherits from, as the folders that `borrowed/` in it should have."""
        return set()

    def doc_reader(self, folder: Path) -> Callable[[str], str]:
        """What turns the comments in that code into Markdown."""
        return str

    def share_api(self, api: "Api", folder: Path, guides: "FileTree") -> None:  # noqa: B027
        """Let guides that take text from the code, when their site is built, refer to the reference instead."""

    # How a project uses its packages.

    def checker(self, project: "FileTree", installed: "Installation", home: Path) -> "CodeChecker":
        """What finds the uses of packages in the files of `project`."""
        raise InvalidInput(f"redisnav cannot check code that uses packages of {self.name}.")
