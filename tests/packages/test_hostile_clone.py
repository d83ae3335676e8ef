"""A clone's lock files, index settings and environments run nothing, send no secret and reach no outside file."""

import json
from pathlib import Path

import pytest
from project_kit import SITE_PACKAGES, installed

from standins.package_index import zipped
from support import write_files

SECRET = "walrus77"


@pytest.fixture
def outside(index, tmp_path, monkeypatch):
    monkeypatch.delenv("npm_config_registry")  # which would win over the clone's
    (tmp_path / "npmrc").write_text(f"registry={index.url}")
    monkeypatch.setenv("TOKEN", SECRET)
    monkeypatch.setenv("UV_INDEX_OWN_PASSWORD", SECRET)
    text = f"def {SECRET}(): ..."
    files = {"kept/__init__.py": text, "kept.py": text, "notes.txt": SECRET, "README.md": f"# {SECRET}"}
    files |= {"package.json": '{"name": "kelp", "version": "1.0.0"}', "index.js": f"export function {SECRET}() {{}}"}
    files["kelp-1.0-py3-none-any.whl"] = zipped({"kelp.py": text})
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    return write_files(tmp_path / "outside", files | installed(kelp=("1.0", {"kelp.py": text})))


def editable(files):
    direct_url = json.dumps({"url": "file:///nowhere", "dir_info": {"editable": True}})
    return {**installed(kelp=("1.0", files)), f"{SITE_PACKAGES}/kelp-1.0.dist-info/direct_url.json": direct_url}


def clones(outside, url):
    """Each with its files, and its links."""
    python, npm = {"requirements.txt": "kelp"}, {"package.json": '{"dependencies": {"kelp": "1"}}'}
    manifest = '[project]\ndependencies = ["kelp"]\n'
    locked = '[[package]]\nname = "kelp"\nversion = "1.0"\n'
    resolved = {"packages": {"node_modules/kelp": {"version": "1.0.0", "resolved": f"{url}/kelp.tgz"}}}
    wheel = f"file://{outside.parent}/wheels/../outside/kelp-1.0-py3-none-any.whl"
    in_modules = {"node_modules/kelp/package.json": '{"name": "kelp", "version": "1.0.0"}'}
    return {
        "pth": (python | editable({"kelp.pth": f"import os; os.mkdir({str(outside / 'ran')!r})\n{outside}"}), {}),
        "finder": (
            python | editable({"__editable___kelp_finder.py": f"MAPPING = {{'kelp': {str(outside / 'kept')!r}}}"}),
            {},
        ),
        "linked module": (
            python | installed(kelp=("1.0", {"kelp/__init__.py": ""})),
            {f"{SITE_PACKAGES}/kelp/a.py": "kept.py"},
        ),
        "linked environment": (python, {".venv": ".venv"}),
        "included file": ({"requirements.txt": f"-r {outside / 'notes.txt'}"}, {}),
        "linked manifest": ({}, {"requirements.txt": "notes.txt"}),
        "variable": ({"requirements.txt": f"-i {url}/${{TOKEN}}/simple\nkelp"}, {}),
        "named password": ({"pyproject.toml": f'{manifest}[[tool.uv.index]]\nname = "own"\nurl = "{url}"'}, {}),
        "local index": ({"requirements.txt": f"--find-links {outside}\nkelp"}, {}),
        "locked index": ({"pyproject.toml": manifest, "uv.lock": f'{locked}source = {{ registry = "{url}" }}'}, {}),
        "locked file": ({"pyproject.toml": manifest, "uv.lock": f'{locked}wheels = [{{ url = "{wheel}" }}]'}, {}),
        "locked address": (npm | {"package-lock.json": json.dumps(resolved)}, {}),
        "npmrc": (npm | {".npmrc": f"registry={url}\n{url.removeprefix('http:')}/:_authToken=${{TOKEN}}"}, {}),
        "linked package": (npm, {"node_modules/kelp": "."}),
        "linked file": (npm | in_modules, {"node_modules/kelp/index.js": "index.js"}),
    }


def kept_text(project):
    home = project.open().settings.home
    return "".join(file.read_text(errors="replace") for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize("kind", clones(Path(), ""))
def test_it_is_refused_with_the_command_that_would_allow_it(projects, index, private_index, outside, kind):
    files, links = clones(outside, private_index.url)[kind]
    project = projects("clone", {"README.md": "# Clone", **files})
    for name, target in links.items():
        (project.root / name).parent.mkdir(exist_ok=True)
        (project.root / name).symlink_to(outside / target)
    report = project.open().init(embed=False)
    assert (report.ok, "redisnav trust" in report.model_dump_json(), project.searched()) == (False, True, ["readme"])
    assert SECRET not in repr([report, index.log, kept_text(project)])
    assert (private_index.log, (outside / "ran").exists()) == ([], False)


def test_a_record_and_an_interpreter_lead_nowhere(projects, outside):
    files = {"requirements.txt": "kelp", **installed(kelp=("1.0", {"kelp.py": "def grow(): ..."}))}
    files[f"{SITE_PACKAGES}/kelp-1.0.dist-info/RECORD"] += f"\n{outside}/kept.py,,\n../../../../../outside/kept.py,,"
    program = f"#!/bin/sh\nmkdir {outside / 'ran'}"
    project = projects("clone", files | {".venv/pyvenv.cfg": f"home = {outside}/kept", ".venv/bin/python": program})
    (project.root / ".venv/bin/python").chmod(0o755)
    assert project.open().init().ok
    assert (project.searched(), SECRET in kept_text(project), (outside / "ran").exists()) == (
        ["kelp@1.0"],
        False,
        False,
    )


def test_trust_lets_an_editable_package_beside_the_project_be_read(projects, outside):
    project = projects("app", {"requirements.txt": "kelp", **editable({"kelp.pth": str(outside)})})
    assert f"the path {outside}" in project.run("trust").stdout
    assert project.open().init(embed=False).ok
    assert project.open().get_command(SECRET).results
