"""The direct dependencies in package.json, and in those of its workspaces."""

import re
from pathlib import Path

from redisnav.ecosystems.dependency import Dependency
from redisnav.ecosystems.project_files import ProjectFiles, strings, table, workspace_members

PACKAGE_JSON = "package.json"
GROUPS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_ALIAS = re.compile(r"npm:(?P<name>@?[^@]+)(?:@(?P<versions>.*))?")


def npm_dependencies(root: Path, files: ProjectFiles) -> list[Dependency]:
    workspaces = files.data(root / PACKAGE_JSON).get("workspaces")
    patterns = [
        *strings(workspaces),
        *strings(table(workspaces).get("packages")),
        *strings(files.data(root / "pnpm-workspace.yaml").get("packages")),
    ]
    manifests = [folder / PACKAGE_JSON for folder in (root, *workspace_members(root, patterns, PACKAGE_JSON))]
    own = {str(files.data(manifest).get("name")) for manifest in manifests[1:]}
    found: dict[tuple[Path, str], Dependency] = {}
    for manifest in manifests:
        for group in GROUPS:
            for name, wanted in table(files.data(manifest), group).items():
                if name not in own and not str(wanted).startswith("workspace:"):
                    found.setdefault((manifest, name), _dependency(name, str(wanted), manifest))
    return list(found.values())


def _dependency(name: str, wanted: str, manifest: Path) -> Dependency:
    if alias := _ALIAS.fullmatch(wanted):
        return Dependency("npm", alias["name"], manifest, alias["versions"] or "", alias=name)
    if wanted.startswith("catalog:"):  # the range is in the workspace's file, and the version in the lock file
        return Dependency("npm", name, manifest)
    is_elsewhere = bool(re.search(r"[:/]|\.tgz$", wanted))
    return Dependency("npm", name, manifest, "" if is_elsewhere else wanted, in_registry=not is_elsewhere)
