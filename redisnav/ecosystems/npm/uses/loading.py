"""What Node.js makes of `require`, which a package's types do not always tell."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from redisnav.ecosystems.project_files import table
from redisnav.ecosystems.release import ARCHIVE
from redisnav.ecosystems.uses import Reaction
from redisnav.errors import InvalidInput
from redisnav.reference.diff import Change, ChangeKind
from redisnav.text.files import read_text

_CONDITIONS = ("require", "node", "default")
_NAMED_EXPORT = re.compile(r"(?m)^exports\.[\w$]+ = ")
_COMPUTED_EXPORTS = re.compile(r"module\.exports\s*=|exports\[|[(,]\s*exports\s*[,)](?! ?[\"'])")


def packaging_changes(old: Path, new: Path) -> Iterator[Change]:
    before, after = _manifest(old), _manifest(new)
    if _can_be_required(before) and not _can_be_required(after):
        why = "It is now only an ES module: `require` needs Node.js 20.19 or 22.12, and gives no default export."
        yield Change("", ChangeKind.CHANGED, why, needs_import=True)
    node = table(after, "engines").get("node")
    if node and node != table(before, "engines").get("node"):
        yield Change("", ChangeKind.CHANGED, f"It needs Node.js {node}.")
    for subpath in _subpaths(before):
        if not _is_exported(subpath, after):
            yield Change(f"{after.get('name')}{subpath[1:]}", ChangeKind.REMOVED, "It is no longer exported.")


def late_name(release: Path, path: str) -> Reaction | None:
    """For one of a package's files, such as `tide/lib/wave.js`, or for a member of it, such as `tide.wave`."""
    manifest = _manifest(release)
    rest = path.removeprefix(str(manifest.get("name")))
    if rest.startswith("/"):
        return None if _is_exported(f".{rest}", manifest) else Reaction(True, "The package no longer exports it.")
    if not re.fullmatch(r"\.[\w$]+", rest):
        return None
    code = _main_code(release / ARCHIVE, manifest)
    lists_its_exports = _NAMED_EXPORT.search(code) and not _COMPUTED_EXPORTS.search(code)
    is_listed = re.search(rf"exports(?:\.|, ?[\"']){re.escape(rest[1:])}\b", code)
    return Reaction(True, "What `require` gives no longer has it.") if lists_its_exports and not is_listed else None


def _manifest(release: Path) -> dict[str, Any]:
    try:
        return table(json.loads(read_text(release / ARCHIVE / "package.json")))
    except (InvalidInput, ValueError, RecursionError):
        return {}


def _can_be_required(manifest: dict[str, Any]) -> bool:
    entries = json.dumps([manifest.get("exports"), manifest.get("main")])
    return manifest.get("type") != "module" or '"require"' in entries or ".cjs" in entries


def _subpaths(manifest: dict[str, Any]) -> list[str]:
    return [key for key, target in table(manifest, "exports").items() if key.startswith(".") and target]


def _is_exported(subpath: str, manifest: dict[str, Any]) -> bool:
    """Without `exports`, every file is."""
    patterns = [f"{key}*" if key.endswith("/") else key for key in _subpaths(manifest) or ["."]]
    return not manifest.get("exports") or any(fnmatchcase(subpath, pattern) for pattern in patterns)


def _main_code(folder: Path, manifest: dict[str, Any]) -> str:
    target = table(manifest, "exports").get(".") or manifest.get("exports") or manifest.get("main") or "index.js"
    while isinstance(target, dict):
        target = next((target[condition] for condition in target if condition in _CONDITIONS), None)
    file = (folder / str(target)).resolve()
    is_its_own = file.is_relative_to(folder.resolve()) and file.is_file()
    return file.read_text(encoding="utf-8", errors="replace") if is_its_own else ""
