"""A project's direct dependencies, and the versions that it uses."""

import json

import pytest

from redisnav.ecosystems.project import find_dependency, find_project, read_project
from redisnav.errors import InvalidInput
from support import write_files

PYPROJECT = '[project]\nname = "shop"\ndependencies = ["Tide_Wheel[fast]>=1", "kelp; python_version>\'3\'"]\n'
PACKAGE_JSON = json.dumps(
    {
        "dependencies": {"tide": "^1.0.0", "old_tide": "npm:tide@~0.9.0"},
        "devDependencies": {"@sea/kelp": ">=2 <3"},
    }
)


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)


def versions(root):
    project = read_project(root)
    assert project.failed == {}
    return sorted(f"{one.name}@{one.version}" if one.in_registry else f"{one.name}!" for one in project.dependencies)


def installed(name, version, environment=".venv/lib/python3.12"):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    return {f"{environment}/site-packages/{name}-{version}.dist-info/METADATA": metadata}


def locked(table, source=""):
    packages = (("tide-wheel", "1.10"), ("kelp", "2.0.1"), ("indirect", "3.0"))
    return "".join(f'[[{table}]]\nname = "{name}"\nversion = "{version}"\n{source}\n' for name, version in packages)


PYTHON_LOCKS = {
    "uv": {"uv.lock": locked("package", 'source = { registry = "https://index.example/simple" }')},
    "poetry": {"poetry.lock": locked("package", 'source = { type = "legacy", url = "https://index.example" }')},
    "pylock": {"pylock.toml": locked("packages")},
    "compiled": {
        "requirements.txt": "tide-wheel==1.10 \\\n    --hash=sha256:00\n    # via shop\nkelp==2.0.1\nindirect==3.0\n"
    },
    "constraints": {"requirements.txt": "-c pins.txt\n", "pins.txt": "tide.wheel==1.10\nkelp==2.0.1\nindirect==3.0"},
    "environment": installed("tide_wheel", "1.10") | installed("kelp", "2.0.1") | installed("indirect", "3.0"),
}
NPM_LOCKS = {
    "npm": {
        "package-lock.json": json.dumps(
            {
                "packages": {
                    "": {},
                    "node_modules/tide": {"version": "1.10.0"},
                    "node_modules/old_tide": {"name": "tide", "version": "0.9.2"},
                    "node_modules/@sea/kelp": {"version": "2.0.0-rc.1"},
                    "node_modules/@sea/kelp/node_modules/tide": {"version": "0.1.0"},
                }
            }
        )
    },
    "npm 6": {
        "package-lock.json": '{"dependencies": {"tide": {"version": "1.10.0"}, "@sea/kelp": {"version": "2.0.0-rc.1"},'
        '"old_tide": {"version": "npm:tide@0.9.2"}}}'
    },
    "pnpm": {
        "pnpm-lock.yaml": "---\nimporters: {}\n---\nlockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n"
        "      tide: {specifier: ^1.0.0, version: 1.10.0}\n      old_tide: {version: tide@0.9.2}\n"
        "    devDependencies:\n      '@sea/kelp': {version: 2.0.0-rc.1(tide@1.10.0)}\n"
    },
    "pnpm 7": {
        "pnpm-lock.yaml": "dependencies:\n  tide: 1.10.0\n  old_tide: /tide/0.9.2\n"
        "devDependencies:\n  '@sea/kelp': 2.0.0-rc.1_tide@1.10.0\n"
    },
    "yarn 1": {
        "yarn.lock": '# yarn lockfile v1\n\ntide@^0.1.0:\n  version "0.1.0"\n\n'
        'tide@1, tide@^1.0.0:\n  version "1.10.0"\n'
        '\n"old_tide@npm:tide@~0.9.0":\n  version "0.9.2"\n\n"@sea/kelp@>=2 <3":\n  version "2.0.0-rc.1"\n'
    },
    "yarn": {
        "yarn.lock": '__metadata:\n  version: 8\n\n"tide@npm:1, tide@npm:^1.0.0":\n  version: 1.10.0\n\n'
        '"old_tide@npm:tide@~0.9.0":\n  version: 0.9.2\n\n"@sea/kelp@npm:>=2 <3":\n  version: 2.0.0-rc.1\n'
    },
    "node_modules": {
        f"node_modules/{name}/package.json": json.dumps({"version": version})
        for name, version in (("tide", "1.10.0"), ("old_tide", "0.9.2"), ("@sea/kelp", "2.0.0-rc.1"))
    },
}
SAVED = {"clean": lambda text: text, "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n")}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", PYTHON_LOCKS)
def test_python_versions_come_from_each_kind_of_lock(tmp_path, kind, saved):
    files = {"pyproject.toml": PYPROJECT, **PYTHON_LOCKS[kind]}
    write_files(tmp_path, {name: text if "METADATA" in name else SAVED[saved](text) for name, text in files.items()})
    assert versions(tmp_path) == ["kelp@2.0.1", "tide-wheel@1.10"]
    assert find_dependency(tmp_path, "pypi", "indirect").version == "3.0"
    assert find_dependency(tmp_path, "pypi", "unused") is None


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", NPM_LOCKS)
def test_npm_versions_come_from_each_kind_of_lock(tmp_path, kind, saved):
    files = {"package.json": PACKAGE_JSON, **NPM_LOCKS[kind]}
    write_files(tmp_path, {name: SAVED[saved](text) for name, text in files.items()})
    assert versions(tmp_path) == ["@sea/kelp@2.0.0-rc.1", "tide@0.9.2", "tide@1.10.0"]


def test_the_lock_file_wins_and_the_environment_chooses_among_its_versions(tmp_path):
    forked = locked("package") + '[[package]]\nname = "kelp"\nversion = "10.0"\n'
    write_files(tmp_path, {"pyproject.toml": PYPROJECT, "uv.lock": forked})
    assert versions(tmp_path) == ["kelp@10.0", "tide-wheel@1.10"]
    write_files(tmp_path, installed("kelp", "2.0.1") | installed("tide_wheel", "1.0"))
    assert versions(tmp_path) == ["kelp@2.0.1", "tide-wheel@1.10"]


def test_requirements_files_as_people_write_them(tmp_path):
    lines = [
        "# the shop",
        "--index-url https://index.example/simple",
        "-r base.txt",
        "-e .",
        "./vendor/thing.whl",
        "Kelp == 2.0  # pinned",
        "wide>=1,<2 ; sys_platform == 'win32'",
        "-e git+https://forge.example/fork.git#egg=fork",
        "direct @ https://files.example/direct.zip",
    ]
    files = {"requirements.txt": "\n".join(lines), "base.txt": "-r requirements.txt\nbase==1.*"}
    write_files(tmp_path, files | {"requirements-dev.txt": "tool===0.3"})
    assert versions(tmp_path) == ["base@", "direct!", "fork!", "kelp@2.0", "tool@0.3", "wide@"]
    assert find_dependency(tmp_path, "pypi", "base").requirement == "==1.*"


def test_groups_extras_and_poetrys_own_tables(tmp_path):
    text = """
        [project]
        name = "shop"
        optional-dependencies = { fast = ["extra", "shop[slow]"] }
        [dependency-groups]
        dev = ["grouped", { include-group = "lint" }]
        [tool.poetry.dependencies]
        python = "^3.11"
        caret = "^0.4.2"
        tilde = { version = "~1.2.3" }
        exact = "2.0"
        fork = { git = "https://forge.example/fork.git" }
        [tool.poetry.group.test.dependencies]
        anything = "*"
    """
    write_files(tmp_path, {"pyproject.toml": text})
    assert versions(tmp_path) == ["anything@", "caret@", "exact@2.0", "extra@", "fork!", "grouped@", "tilde@"]
    ranges = [find_dependency(tmp_path, "pypi", name).requirement for name in ("caret", "tilde", "anything")]
    assert ranges == [">=0.4.2,==0.4.*", ">=1.2.3,==1.2.*", ""]


def test_a_uv_workspace_from_its_root_and_from_a_member(tmp_path):
    root = '[project]\nname = "shop"\ndependencies = ["cart"]\n[tool.uv.workspace]\nmembers = ["libs/*"]\n'
    cart = '[[package]]\nname = "cart"\nversion = "0.1"\nsource = { editable = "libs/cart" }\n'
    files = {
        "pyproject.toml": root + 'exclude = ["libs/apart"]\n',
        "uv.lock": locked("package") + cart,
        "libs/cart/pyproject.toml": '[project]\nname = "cart"\ndependencies = ["kelp"]\n',
        "libs/cart/src/cart.py": "",
        "libs/apart/pyproject.toml": '[project]\nname = "apart"\ndependencies = ["tide-wheel"]\n',
    }
    write_files(tmp_path, files)
    assert versions(tmp_path) == versions(find_project(tmp_path / "libs/cart/src")) == ["kelp@2.0.1"]
    assert versions(tmp_path / "libs/apart") == ["tide-wheel@"]
    assert not find_dependency(tmp_path, "pypi", "cart").in_registry


def test_each_member_of_an_npm_workspace_has_its_own_version(tmp_path):
    packages = {"apps/new": {}, "apps/old": {}, "node_modules/tide": {"version": "2.0.0"}}
    files = {
        "package.json": {"workspaces": ["apps/*", "!apps/apart", "../*", "/"]},
        "package-lock.json": {"packages": packages | {"apps/old/node_modules/tide": {"version": "1.0.0"}}},
        "apps/new/package.json": {"name": "new", "dependencies": {"tide": "2", "old": "*", "fork": "sea/fork#main"}},
        "apps/old/package.json": {"name": "old", "dependencies": {"tide": "1"}},
        "apps/apart/package.json": {"dependencies": {"tide": "3"}},
    }
    write_files(tmp_path, {name: json.dumps(content) for name, content in files.items()})
    assert versions(tmp_path) == ["fork!", "tide@1.0.0", "tide@2.0.0"]
    found = [find_dependency(tmp_path / "apps" / app, "npm", "tide").version for app in ("new", "old", "apart")]
    assert found == ["2.0.0", "1.0.0", ""]


def test_a_pnpm_workspace_with_a_catalog(tmp_path):
    files = {
        "package.json": "{}",
        "pnpm-workspace.yaml": "packages:\n  - 'apps/**'\ncatalog:\n  tide: ^1\n",
        "pnpm-lock.yaml": "importers:\n  apps/web/shop:\n    dependencies:\n      tide: {version: 1.4.0}\n",
        "apps/web/shop/package.json": '{"dependencies": {"tide": "catalog:", "ui": "workspace:*"}}',
        "apps/web/shop/node_modules/tide/package.json": '{"dependencies": {"indirect": "1"}}',
    }
    assert versions(write_files(tmp_path, files)) == ["tide@1.4.0"]


def test_other_ecosystems_and_broken_files_are_named_and_stop_nothing(tmp_path):
    files = {"Cargo.toml": "", "go.mod": "", "package.json": "{,}", "requirements.txt": "kelp==1\nkelp is nice"}
    project = read_project(write_files(tmp_path, files))
    assert {file.name: tool for file, tool in project.not_read.items()} == {"Cargo.toml": "Rust", "go.mod": "Go"}
    assert ([one.name for one in project.dependencies], sorted(file.name for file in project.failed)) == (
        ["kelp"],
        ["package.json", "requirements.txt"],
    )
    with pytest.raises(InvalidInput, match=r"package\.json: not valid JSON.*give a version"):
        find_dependency(tmp_path, "npm", "tide")


def test_a_project_is_not_looked_for_above_the_repository(tmp_path):
    write_files(tmp_path, {"pyproject.toml": PYPROJECT, "clone/.git/HEAD": "", "clone/src/a.txt": "", "sub/a.txt": ""})
    assert (find_project(tmp_path / "clone/src"), find_project(tmp_path / "sub")) == (None, tmp_path)
