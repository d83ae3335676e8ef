"""The lock files of npm, pnpm, Yarn and Bun."""

import base64
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from redisnav.ecosystems.dependency import Locked
from redisnav.ecosystems.index import Archive
from redisnav.ecosystems.npm.manifests import GROUPS, PACKAGE_JSON, ManifestLine
from redisnav.ecosystems.project_files import ProjectFiles, strings, table
from redisnav.errors import InvalidInput
from redisnav.text.files import parse_yaml

VERSION = re.compile(r"\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]+)?")
_FROM_GIT = re.compile(r"^git|\.git(#|$)|#(commit=)?[0-9a-f]{7,40}$|//codeload\.")


class JavaScriptLock(ABC):
    def __init__(self, file: Path, files: ProjectFiles) -> None:
        self.file, self._files = file, files

    @abstractmethod
    def direct(self, member: PurePosixPath, entry: ManifestLine) -> Locked | None:
        """What it holds for a line of the package.json in the folder `member`."""

    @abstractmethod
    def every(self) -> Iterator[Locked]: ...

    @cached_property
    def by_name(self) -> dict[str, list[Locked]]:
        found: dict[str, list[Locked]] = {}
        for locked in self.every():
            found.setdefault(locked.name, []).append(locked)
        return found

    def _locked(self, name: str, version: Any, address: Any = "", integrity: Any = "") -> Locked:
        """`address` says where it comes from. It may be left out for a package of the registry."""
        version, address = str(version or ""), str(address or "")
        is_url = address.startswith(("http://", "https://"))
        if not VERSION.fullmatch(version) or (address and not is_url) or _FROM_GIT.search(address):
            return Locked(name, version if VERSION.fullmatch(version) else "", self.file, is_elsewhere=True)
        archive = Archive("package.tgz", address, digests_of(str(integrity or "")))
        return Locked(name, version, self.file, archives=(archive,) if archive.url or archive.digests else ())


class NpmLock(JavaScriptLock):
    @cached_property
    def _packages(self) -> dict[str, Any]:
        data = self._files.data(self.file)
        first_format = {f"node_modules/{name}": package for name, package in table(data, "dependencies").items()}
        return table(data, "packages") or first_format

    def direct(self, member: PurePosixPath, entry: ManifestLine) -> Locked | None:
        paths = (str(folder / "node_modules" / entry.installed_as) for folder in (member, *member.parents))
        return next((self._at(path) for path in paths if path in self._packages), None)

    def every(self) -> Iterator[Locked]:
        return (self._at(path) for path in self._packages if "node_modules/" in path)

    def _at(self, path: str) -> Locked:
        package = table(self._packages, path)
        name, version = str(package.get("name") or path.rpartition("node_modules/")[2]), str(package.get("version", ""))
        if version.startswith("npm:"):  # an alias, in the first format
            name, _, version = version.removeprefix("npm:").rpartition("@")
        return self._locked(name, version, package.get("resolved"), package.get("integrity"))


class PnpmLock(JavaScriptLock):
    def direct(self, member: PurePosixPath, entry: ManifestLine) -> Locked | None:
        data = self._files.data(self.file)
        importer = table(data.get("importers", {".": data}), str(member))
        groups = (table(importer, group) for group in GROUPS)
        found = next((group[entry.installed_as] for group in groups if entry.installed_as in group), None)
        if found is None:
            return None
        name = entry.declared.name
        reference = str(table(found).get("version", found))
        # An alias's name stands before the version, and the peers and the patch after it.
        version = re.sub(rf"^/?{re.escape(name)}[@/]|[(_].*", "", reference)
        same = (one for one in self.by_name.get(name, []) if one.version == version and not one.is_elsewhere)
        return replace(next(same, None) or self._locked(name, version), is_patched="patch_hash=" in reference)

    def every(self) -> Iterator[Locked]:
        data = self._files.data(self.file)
        patches = table(data, "patchedDependencies")
        for key, package in table(data, "packages").items():
            if named := re.match(r"/?((?:@[^/@]+/)?[^/@]+)[@/]([^(_]+)", key):
                resolution = table(package, "resolution")
                address = resolution.get("tarball") or resolution.get("repo") or resolution.get("directory")
                version = table(package).get("version", named[2])
                locked = self._locked(named[1], version, address, resolution.get("integrity"))
                is_patched = locked.name in patches or f"{locked.name}@{locked.version}" in patches
                yield replace(locked, is_patched=True) if is_patched else locked


class YarnLock(JavaScriptLock):
    @cached_property
    def _by_descriptor(self) -> dict[str, Locked]:
        """Yarn's first format is not YAML, but an entry looks alike in all of them."""
        found: dict[str, Locked] = {}
        text = re.sub(r"(?m)^\? (.*)\n:", r"\1:", self._files.text(self.file))  # how YAML writes a very long key
        for header, body in re.findall(r"(?m)^([^\s#].*):\n((?:  .*\n?)*)", text):
            fields = dict(re.findall(r'(?m)^  (\w+):? "?([^"\n]+)', body))
            descriptors = header.replace('"', "").split(", ")
            if "version" not in fields:
                raise InvalidInput(f"{self.file} has no version for {descriptors[0][:80]}, so it may be half written.")
            if header != "__metadata":
                found |= dict.fromkeys(descriptors, self._entry(descriptors[0], fields))
        return found

    def direct(self, member: PurePosixPath, entry: ManifestLine) -> Locked | None:
        name = entry.installed_as
        forced = table(self._files.data(self.file.with_name(PACKAGE_JSON)), "resolutions")
        for wanted in filter(None, (forced.get(name), forced.get(f"**/{name}"), entry.written)):
            for descriptor in (f"{name}@{wanted}", f"{name}@npm:{wanted}"):
                if descriptor in self._by_descriptor:
                    return self._by_descriptor[descriptor]
        # Other forms of `resolutions` and of `patch:` change the descriptor too.
        is_rewritten = entry.written.startswith("patch:") or any(name in key for key in forced)
        if not is_rewritten and not entry.declared.is_elsewhere:
            return None
        same_name = self.by_name.get(entry.declared.name, [])
        return same_name[0] if len({one.version for one in same_name}) == 1 else None

    def every(self) -> Iterator[Locked]:
        return iter(self._by_descriptor.values())

    def _entry(self, descriptor: str, fields: dict[str, str]) -> Locked:
        """The checksum of later formats is that of Yarn's own zip file, so it cannot check a download."""
        name, reference = _name_and_reference(fields.get("resolution", descriptor))
        if alias := re.match(r"npm:(@?[^@]+)@", reference):
            name = alias[1]
        if "resolved" in fields:
            address, _, sha1 = fields["resolved"].partition("#")
            if not address.endswith(".tgz") or not re.fullmatch("([0-9a-f]{40})?", sha1):
                return self._locked(name, fields["version"], fields["resolved"])
            integrity = fields.get("integrity") or f"sha1-{base64.b64encode(bytes.fromhex(sha1)).decode()}"
            return self._locked(name, fields["version"], address, integrity)
        if re.match(r"npm:|patch:.*@npm(:|%3A)|[^:/]*$", reference):
            is_patched = reference.startswith("patch:") and "builtin<" not in reference
            return replace(self._locked(name, fields["version"]), is_patched=is_patched)
        return self._locked(name, "" if reference.startswith("workspace:") else fields["version"], reference)


class BunLock(JavaScriptLock):
    @cached_property
    def _data(self) -> dict[str, Any]:
        """JSON with trailing commas, which is YAML."""
        return self._files.data(self.file, parse_yaml)

    def direct(self, member: PurePosixPath, entry: ManifestLine) -> Locked | None:
        owner = table(self._data, "workspaces", str(member)).get("name")
        keys = (f"{owner}/{entry.installed_as}", entry.installed_as)
        return next((self._at(key) for key in keys if strings(table(self._data, "packages").get(key))), None)

    def every(self) -> Iterator[Locked]:
        return (self._at(key) for key, package in table(self._data, "packages").items() if strings(package))

    def _at(self, key: str) -> Locked:
        resolution, *rest = strings(self._data["packages"][key])
        name, version = _name_and_reference(resolution)
        address, integrity = [*rest, "", ""][:2]
        is_patched = resolution in table(self._data, "patchedDependencies")
        return replace(self._locked(name, version, address, integrity), is_patched=is_patched)


_LOCKS: dict[str, type[JavaScriptLock]] = {
    "pnpm-lock.yaml": PnpmLock,
    "yarn.lock": YarnLock,
    "bun.lock": BunLock,
    "npm-shrinkwrap.json": NpmLock,
    "package-lock.json": NpmLock,
}


def read_lock(folder: Path, files: ProjectFiles) -> JavaScriptLock | None:
    """Of several, that of the package manager which package.json names, or else the one that was written last."""
    manager = str(files.data(folder / PACKAGE_JSON).get("packageManager", "")).partition("@")[0]

    def merit(name: str) -> tuple[bool, int]:
        is_managers = bool(manager) and name.replace("package-lock", "npm").startswith(manager)
        return is_managers, int((folder / name).stat().st_mtime)

    present = [name for name in _LOCKS if files.exists(folder / name)]
    if not present:
        return None
    name = max(present, key=merit)
    if not files.text(folder / name).strip():
        raise InvalidInput(f"{folder / name} is empty, so it may be half written.")
    lock = _LOCKS[name](folder / name, files)
    _ = lock.by_name  # so that a fault anywhere in it shows now
    return lock


def digests_of(integrity: str) -> dict[str, str]:
    """Those of a Subresource Integrity value. One of the wrong length is left out."""
    found = {}
    for algorithm, value in re.findall(r"\b(sha1|sha256|sha384|sha512)-([A-Za-z0-9+/]+)", integrity):
        if len(value) == len(base64.b64encode(hashlib.new(algorithm).digest()).rstrip(b"=")):
            found[algorithm] = base64.b64decode(f"{value}==").hex()
    return found


def _name_and_reference(descriptor: str) -> tuple[str, str]:
    name, _, reference = descriptor[1:].partition("@")
    return descriptor[:1] + name, reference
