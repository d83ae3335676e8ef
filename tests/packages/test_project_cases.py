"""Projects whose version is easy to get wrong. Each folder in `cases/` is one, with nothing installed."""

import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")
PYTHON = {"iniconfig": ("1.1.1", "2.0.0", "2.1.0"), "mdurl": ("0.1.1", "0.1.2"), "colorama": ("0.4.6",)}
NPM = {"klona": ("2.0.4", "2.0.6"), "mitt": ("3.0.0", "3.0.1")}


@pytest.mark.parametrize(
    ("case", "sources"),
    [
        ("bun-lock", ["klona@2.0.4"]),
        ("requirements-markers", ["iniconfig@2.0.0"]),
        ("requirements-utf16", ["iniconfig@1.1.1", "mdurl@0.1.1"]),
        ("setuptools-dynamic", ["mdurl@0.1.1"]),
        ("yarn-patch", ["mitt@3.0.0"]),
        ("yarn-resolutions", ["klona@2.0.4"]),
    ],
)
def test_init_takes_the_projects_versions(projects, index, case, sources):
    for name, versions in PYTHON.items():
        for version in versions:
            index.add_python(name, version, {f"{name}.py": "def start(): ..."})
    for name, versions in NPM.items():
        for version in versions:
            index.add_npm(name, version, {"index.d.ts": "export function start(): void;"})
    project = projects(case, {})
    shutil.copytree(CASES / case, project.root, dirs_exist_ok=True)
    assert project.open().init(embed=False).ok
    assert project.searched() == sources
    told = project.open().get_command("start").notices.get("not_exact", "")
    assert ("the patch is not applied" in told) == (case == "yarn-patch")
