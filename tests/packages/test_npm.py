"""From a name to the files of an npm package, through the real npm."""

from pathlib import Path

import pytest
from package_kit import GUIDES, needs_npm, read

from redisnav import InvalidInput, NotFound
from redisnav.ecosystems.origin import PackageOrigin, index_name
from redisnav.sources.packages.registries import pin
from standins.package_index import tarball
from support import write_files

pytestmark = needs_npm
TYPES = {"index.d.ts": "export declare function surf(height: number): void;"}


def test_a_scoped_private_package_from_a_workspace_without_its_scripts(index, private_index, tmp_path, monkeypatch):
    scripts = dict.fromkeys(("preinstall", "install", "prepare", "prepack"), f"echo > {tmp_path / 'ran'}")
    for version in ("1.2.0", "1.10.0", "2.0.0"):
        private_index.add_npm("@sea/tide", version, {**TYPES, **GUIDES, "Readme.md": "# Tide"}, scripts=scripts)
    private_index.authorization = "Bearer s3cret"
    address = private_index.url.removeprefix("http:")
    workspace = {"package.json": '{"workspaces": ["app"]}', "app/package.json": "{}"}
    write_files(Path.cwd(), workspace | {".npmrc": f"@sea:registry=http:{address}\n{address}/:_authToken=s3cret"})
    monkeypatch.chdir("app")
    origin = pin(PackageOrigin.parse("npm:@sea/tide@^1.0.0"))
    tide = read(str(origin))
    assert (origin.source_names()[0], origin.index) == ("@sea/tide@1.10.0", index_name(private_index.url))
    assert (tide.guides, tide.command("surf").name) == (["README", "index", "waves"], "@sea/tide.surf")
    assert (index.log, (tmp_path / "ran").exists(), "s3cret" in repr([origin, tide])) == ([], False, False)


def test_types_come_from_the_types_package_of_that_version_and_from_what_it_passes_on(index):
    index.add_npm("tide", "1.4.2", {"index.js": ""})
    index.add_npm("sand", "3.0.0", TYPES)
    for version in ("1.3.0", "1.4.7", "1.5.0"):
        index.add_npm("@types/tide", version, {"index.d.ts": 'export * from "sand";'}, dependencies={"sand": "3.0.0"})
    tide = read(f"npm:tide@1.4.2 from {index_name(index.url)}")
    assert tide.names == ["tide", "tide.surf"]
    assert ("@types/tide@1.4.7" in tide.notes, "passes on: sand@3.0.0" in tide.notes) == (True, True)


def test_an_unknown_name_or_version(index):
    for version in ("1.0.0", "1.2.0"):
        index.add_npm("tide", version, TYPES)
    with pytest.raises(NotFound, match=r"no version 1\.1\.0\. The nearest: 1\.0\.0, 1\.2\.0\."):
        read("npm:tide@1.1.0")
    with pytest.raises(NotFound, match="has no package tied"):
        read("npm:tied")


def test_an_archive_with_another_hash_is_refused(index):
    index.add_npm("tide", "1.0.0", TYPES)
    index.files["/tide/-/tide-1.0.0.tgz"] = tarball({"package.json": '{"name": "tide", "version": "1.0.0"}'}, "package")
    with pytest.raises(InvalidInput, match="hash"):
        read(f"npm:tide@1.0.0 from {index_name(index.url)}")
