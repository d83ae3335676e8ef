"""Lock files and environments as the real package managers write them."""

import json
import platform
import shutil
from pathlib import Path

import pytest
from managers import NODE_MANAGERS, PYTHON_MANAGERS, files_of, pyproject, run, used

from redisnav import RedisnavError
from redisnav.ecosystems.project import read_project
from support import write_files


@pytest.fixture
def root(index, tmp_path, monkeypatch):
    monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(tmp_path / "poetry"))
    monkeypatch.setenv("WORKON_HOME", str(tmp_path / "pipenv"))
    publish(index, "1.0.0")
    return Path.cwd()


def publish(index, version):
    index.add_python("sand", version, {"sand.py": f"GRAIN = 'sand {version}'"})
    code = {"tide/__init__.py": f"WAVE = 'tide {version}'"}
    index.add_python("tide", version, code, metadata="Requires-Dist: sand\n")
    index.add_npm("sand", version, {"index.js": f"exports.grain = 'sand {version}'"})
    index.add_npm("tide", version, {"index.js": f"exports.wave = 'tide {version}'"}, dependencies={"sand": "^1.0.0"})


@pytest.mark.parametrize("manager", [*PYTHON_MANAGERS, *NODE_MANAGERS])
def test_the_installed_copy_is_read_and_without_it_the_locked_archive(root, index, manager):
    ecosystem, file = ("pypi", "tide/__init__.py") if manager in PYTHON_MANAGERS else ("npm", "tide/index.js")
    environment = (PYTHON_MANAGERS | NODE_MANAGERS)[manager](root, index.url)
    publish(index, "1.5.0")
    library = {"python": (platform.python_version(), "installed")} if ecosystem == "pypi" else {}
    assert used(root) == {"tide": ("1.0.0", "installed"), "sand": ("1.0.0", "installed"), **library}
    assert [one.name for one in read_project(root).direct] == ["tide"]

    installed = next(environment.rglob(file))
    installed.unlink()  # it may be a hard link into the manager's cache
    installed.write_text("patched = 1")
    assert "patched = 1" in files_of(root, f"{ecosystem}:tide")

    shutil.rmtree(environment)
    known_by = "pinned" if manager == "pip" else "locked"
    assert used(root) == {"tide": ("1.0.0", known_by), "sand": ("1.0.0", known_by)}
    assert "'tide 1.0.0'" in files_of(root, f"{ecosystem}:tide")

    if manager != "yarn":  # whose checksum is not the archive's
        index.reset()
        index.add_python("sand", "1.0.0", {"sand.py": "namesake = 1"})
        index.add_npm("sand", "1.0.0", {"index.js": "namesake = 1"})
        with pytest.raises(RedisnavError, match="hash"):
            files_of(root, f"{ecosystem}:sand")


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_each_member_of_a_workspace_has_its_own_version_and_its_neighbours_code(root, index, manager):
    publish(index, "1.5.0")
    neighbour = "workspace:*" if manager == "pnpm" else "*"
    manifests = {
        "package.json": {"name": "shop", "workspaces": ["apps/*"]},
        "apps/new/package.json": {"name": "new", "dependencies": {"tide": "^1.0.0", "old": neighbour}},
        "apps/old/package.json": {"name": "old", "version": "0.1.0", "dependencies": {"was": "npm:tide@1.0.0"}},
    }
    files = {
        "pnpm-workspace.yaml": "packages: [apps/*]",
        "apps/old/index.js": "exports.own = 1",
        "apps/old/.env": "KEY=1",
    }
    write_files(root, files | {name: json.dumps(content) for name, content in manifests.items()})
    run(root, manager, "install")
    for _ in ("installed", "locked"):
        direct = sorted(f"{one.name}@{one.version}" for one in read_project(root).direct)
        assert direct == ["old@0.1.0", "tide@1.0.0", "tide@1.5.0"]
        assert (used(root / "apps/new")["tide"][0], used(root / "apps/old")["tide"][0]) == ("1.5.0", "1.0.0")
        own = files_of(root, "npm:old")
        assert ("exports.own = 1" in own, "KEY=1" in own) == (True, False)
        for folder in ("node_modules", "apps/new/node_modules", "apps/old/node_modules"):
            shutil.rmtree(root / folder, ignore_errors=True)


def test_an_editable_member_of_a_uv_workspace(root, index):
    build = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    workspace = '[tool.uv.workspace]\nmembers = ["libs/*"]\n[tool.uv.sources]\ncart = { workspace = true }\n'
    files = {
        "pyproject.toml": pyproject("cart", more=workspace),
        "libs/cart/pyproject.toml": pyproject("tide", more=build).replace('"shop"', '"cart"'),
        "libs/cart/src/cart/__init__.py": "",
        "libs/cart/README.md": "# Cart",
    }
    run(write_files(root, files), "uv", "sync", UV_DEFAULT_INDEX=f"{index.url}/simple")
    write_files(root, {"libs/cart/src/cart/later.py": "def fill(): ..."})
    assert [(one.name, one.known_by) for one in read_project(root).direct] == [
        ("cart", "installed"),
        ("tide", "installed"),
    ]
    assert all(text in files_of(root, "pypi:cart") for text in ("def fill()", "# Cart"))
    assert used(root / "libs/cart")["tide"] == ("1.0.0", "installed")
