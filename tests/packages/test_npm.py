"""From a name to the files of an npm package."""

from pathlib import Path

import pytest
from package_kit import GUIDES, pinned, read, trust_here

from redisnav import InvalidInput, NotFound
from redisnav.ecosystems.index import index_name
from standins.package_index import tarball
from support import write_files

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
    write_files(Path.cwd(), {"package.json": '{"dependencies": {"@sea/tide": "^1.0.0"}}'})
    trust_here()
    origin = pinned("npm:@sea/tide")
    tide = read(str(origin))
    assert (origin.source_names()[0], origin.place) == ("@sea/tide@1.10.0", index_name(private_index.url))
    assert (tide.guides, tide.command("surf").name) == (["README", "index", "waves"], "@sea/tide.surf")
    assert (index.log, (tmp_path / "ran").exists(), "s3cret" in repr([origin, tide])) == ([], False, False)
    assert tide.listing.owner_only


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
    with pytest.raises(NotFound, match="No package is named tied"):
        read("npm:tied")


def test_an_archive_with_another_hash_is_refused(index):
    index.add_npm("tide", "1.0.0", TYPES)
    index.files["/tide/-/tide-1.0.0.tgz"] = tarball({"package.json": '{"name": "tide", "version": "1.0.0"}'}, "package")
    with pytest.raises(InvalidInput, match="hash"):
        read(f"npm:tide@1.0.0 from {index_name(index.url)}")


@pytest.mark.parametrize(
    ("wanted", "version"),
    [("", "1.10.0"), ("@^1.0.0", "1.10.0"), ("@~1.2", "1.2.0"), ("@>=0.9 <1.2 || 3", "0.9.0"), ("@2.x", "2.0.0")],
)
def test_a_range_is_resolved_as_npm_does(index, wanted, version):
    for one in ("0.9.0", "1.2.0", "1.11.0", "2.0.0", "2.1.0-rc.1", "1.10.0"):  # the last is tagged `latest`
        index.add_npm("tide", one, TYPES)
    assert pinned(f"npm:tide{wanted}").version == version


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".npmrc", "@sea:registry={url}\n{place}/:_authToken=${{TOKEN}}"),
        (".yarnrc.yml", 'npmScopes:\n  sea:\n    npmRegistryServer: "{url}"\n    npmAuthToken: "${{TOKEN}}"'),
        ("bunfig.toml", '[install.scopes]\nsea = {{ url = "{url}", token = "$TOKEN" }}'),
    ],
)
def test_a_projects_registry_gets_a_variable_only_once_it_is_trusted(index, private_index, monkeypatch, name, text):
    index.add_npm("@sea/tide", "9.0.0", TYPES)
    private_index.add_npm("@sea/tide", "1.0.0", TYPES)
    private_index.authorization = "Bearer s3cret"
    monkeypatch.setenv("TOKEN", "s3cret")
    settings = text.format(url=private_index.url, place=private_index.url.removeprefix("http:"))
    write_files(Path.cwd(), {name: settings, "package.json": '{"dependencies": {"@sea/tide": "*"}}'})
    with pytest.raises(InvalidInput, match="redisnav trust"):
        pinned("npm:@sea/tide")
    assert index.log == private_index.log == []
    trust_here()
    assert pinned("npm:@sea/tide").version == "1.0.0"
