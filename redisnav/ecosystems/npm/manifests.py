"""What package.json asks for, and the members of its workspace."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from redisnav.ecosystems.dependency import Declared
from redisnav.ecosystems.project_files import ProjectFiles, strings, table, workspace_members

PACKAGE_JSON = "package.json"
_OPTIONAL_GROUPS = ("optionalDependencies", "peerDependencies")
GROUPS = ("dependencies", "devDependencies", *_OPTIONAL_GROUPS)
NAME = re.compile(r"(?:@\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_ALIAS = re.compile(r"npm:(?P<name>@?[^@]+)(?:@(?P<versions>.*))?")
_PATCH = re.compile(r"patch:@?[^@]+@(?:npm(?::|%3A))?(?P<versions>[^#]*)#.*")


@dataclass(frozen=True)
class ManifestLine:
    """One line of package.json."""

    installed_as: str
    written: str
    declared: Declared


def members(root: Path, files: ProjectFiles) -> list[Path]:
    workspaces = files.data(root / PACKAGE_JSON).get("workspaces")
    patterns = [
        *strings(workspaces),
        *strings(table(workspaces).get("packages")),
        *strings(files.data(root / "pnpm-workspace.yaml").get("packages")),
    ]
    return workspace_members(root, patterns, PACKAGE_JSON)


def entries(folder: Path, workspace: Path, files: ProjectFiles) -> list[ManifestLine]:
    """A name that is in several groups counts as in the first."""
    manifest = folder / PACKAGE_JSON
    found: dict[str, ManifestLine] = {}
    for group in GROUPS:
        for name, written in table(files.data(manifest), group).items():
            wanted = _from_catalog(name, str(written), workspace, files)
            declared = _declared(name, wanted, manifest, is_optional=group in _OPTIONAL_GROUPS)
            if NAME.fullmatch(name) and NAME.fullmatch(declared.name):
                found.setdefault(name, ManifestLine(name, wanted, declared))
    return list(found.values())


def types_of(name: str) -> str:
    """The package that describes one which has no declarations of its own."""
    return "@types/" + name.removeprefix("@").replace("/", "__")


def _declared(name: str, wanted: str, manifest: Path, *, is_optional: bool) -> Declared:
    if alias := _ALIAS.fullmatch(wanted):
        return Declared(alias["name"], manifest, alias["versions"] or "", is_optional=is_optional)
    if patch := _PATCH.fullmatch(wanted):
        return Declared(name, manifest, unquote(patch["versions"]), is_optional=is_optional)
    is_elsewhere = bool(re.search(r"[:/]|\.tgz$", wanted)) and not wanted.startswith("catalog:")
    return Declared(name, manifest, "" if ":" in wanted or is_elsewhere else wanted, is_elsewhere, is_optional)


def _from_catalog(name: str, written: str, workspace: Path, files: ProjectFiles) -> str:
    """pnpm, Yarn and Bun each let the workspace's root hold the range."""
    if not written.startswith("catalog:"):
        return written
    catalog, root = written.removeprefix("catalog:"), files.data(workspace / PACKAGE_JSON)
    holders = (files.data(workspace / "pnpm-workspace.yaml"), files.data(workspace / ".yarnrc.yml"))
    for holder in (*holders, root, table(root, "workspaces")):
        ranges = table(holder, "catalogs", catalog or "default")
        if catalog in ("", "default"):
            ranges = ranges or table(holder, "catalog")
        if name in ranges:
            return str(ranges[name])
    return written
