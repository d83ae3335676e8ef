"""A project's direct dependencies, and the versions that it uses."""

import json
import time
import timeit

import pytest

from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import find_project, other_manifests, project_around, read_project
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
    """A `!` stands for one that is not from an index."""
    project = read_project(root)
    assert project.failed == []
    return sorted(f"{one.name}!" if one.problem else f"{one.name}@{one.version}" for one in project.direct)


def find_dependency(folder, ecosystem, name):
    return next(iter(project_around(folder).used_as(PackageOrigin(ecosystem, name))), None)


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
        "-e cart",
        "./vendor/thing.whl",
        "Kelp == 2.0  # pinned",
        "wide>=1,<2 ; sys_platform == 'win32'",
        "-e git+https://forge.example/fork.git#egg=fork",
        "direct @ https://files.example/direct.zip",
    ]
    files = {"requirements.txt": "\n".join(lines), "base.txt": "-r requirements.txt\nbase==1.*"}
    write_files(tmp_path, files | {"requirements-dev.txt": "tool===0.3"})
    assert versions(tmp_path) == ["base@", "direct!", "fork!", "kelp@2.0", "tool@0.3"]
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
    assert ranges == ["==0.4.*,>=0.4.2", "==1.2.*,>=1.2.3", ""]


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
    assert versions(tmp_path) == ["kelp@2.0.1", "tide-wheel@"]
    assert versions(find_project(tmp_path / "libs/cart/src")) == ["kelp@2.0.1"]
    assert versions(tmp_path / "libs/apart") == ["tide-wheel@"]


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
    assert versions(tmp_path) == ["fork!", "old@0.0.0", "tide@1.0.0", "tide@2.0.0"]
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
    assert versions(write_files(tmp_path, files)) == ["tide@1.4.0", "ui!"]


def test_a_broken_manifest_is_named_and_stops_no_other_ecosystem(tmp_path):
    files = {"Cargo.toml": "", "go.mod": "", "package.json": "{,}", "requirements.txt": "kelp==1"}
    project = read_project(write_files(tmp_path, files))
    assert other_manifests(tmp_path) == {"Cargo.toml": "Rust", "go.mod": "Go"}
    assert ([one.name for one in project.dependencies], [ecosystem for ecosystem, _ in project.failed]) == (
        ["kelp"],
        ["npm"],
    )
    with pytest.raises(InvalidInput, match=r"package\.json: not valid JSON.*give a version"):
        find_dependency(tmp_path, "npm", "tide")


DAMAGE = {
    "in conflict": lambda text: f"<<<<<<< HEAD\n{text}\n=======\n{text}\n>>>>>>> theirs\n",
    "empty": lambda text: "",
    "half written": lambda text: text[: text.index("kelp")],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("kind", ["uv", "poetry", "pylock", "npm", "pnpm", "yarn 1", "yarn"])
def test_a_damaged_lock_is_an_error_that_names_it(tmp_path, kind, damage):
    ((name, text),) = (PYTHON_LOCKS | NPM_LOCKS)[kind].items()
    manifest = (
        {"pyproject.toml": PYPROJECT.replace("; python_version>'3'", "")}
        if kind in PYTHON_LOCKS
        else {"package.json": PACKAGE_JSON}
    )
    write_files(tmp_path, {**manifest, name: DAMAGE[damage](text)})
    (kelp,) = (one for one in read_project(tmp_path).direct if "kelp" in one.name)
    assert (str(tmp_path / name) in kelp.problem, kelp.version) == (True, "")


def test_the_projects_of_a_monorepo_are_found_at_any_usual_depth_but_not_its_fixtures(tmp_path):
    files = {
        "package.json": '{"devDependencies": {"tool": "1.0.0"}}',
        "backend/pyproject.toml": '[project]\ndependencies = ["kelp==1"]',
        "services/billing/worker/requirements.txt": "tide==2",
        "apps/web/package.json": '{"dependencies": {"foam": "3.0.0"}}',
        "backend/tests/fixtures/requirements.txt": "fixture==1",
        "another-clone/.git/HEAD": "",
        "another-clone/requirements.txt": "theirs==1",
    }
    assert versions(write_files(tmp_path, files)) == ["foam@3.0.0", "kelp@1", "tide@2", "tool@1.0.0"]


def test_a_lock_at_another_version_than_the_installed_one_is_taken_and_says_so(tmp_path):
    write_files(tmp_path, {"pyproject.toml": PYPROJECT, "uv.lock": locked("package"), **installed("kelp", "1.0")})
    kelp = find_dependency(tmp_path, "pypi", "kelp")
    assert (kelp.version, kelp.known_by, kelp.copy) == ("2.0.1", "locked", None)
    assert kelp.caveat == "uv.lock has kelp 2.0.1, which is shown here, but 1.0 is installed"


def test_an_active_environment_counts_only_if_it_is_this_projects_and_is_remembered(tmp_path, monkeypatch):
    root = write_files(tmp_path / "shop", {"pyproject.toml": PYPROJECT, "redisnav.toml": ""})
    write_files(tmp_path, installed("kelp", "9.0", "other/lib/python3.12"))
    write_files(tmp_path, installed("tide_wheel", "1.5", "conda/lib/python3.12"))
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "other"))
    assert versions(root) == ["kelp@", "tide-wheel@"]
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "conda"))
    assert versions(root) == ["kelp@", "tide-wheel@1.5"]
    monkeypatch.delenv("CONDA_PREFIX")
    assert versions(root) == ["kelp@", "tide-wheel@1.5"]


def test_reading_a_requirements_file_takes_time_in_proportion_to_its_length(tmp_path):
    def seconds(lines):
        root = write_files(tmp_path / str(lines), {"requirements.txt": "\n".join(f"p{n}==1" for n in range(lines))})
        assert len(read_project(root).direct) == lines
        # timeit stops the garbage collector, whose pauses depend on what other tests have loaded.
        return min(timeit.repeat(lambda: read_project(root).direct, timer=time.process_time, number=1, repeat=3))

    assert seconds(8000) < 25 * seconds(1000)  # a square would give 64


def test_a_project_is_not_looked_for_above_the_repository(tmp_path):
    write_files(tmp_path, {"pyproject.toml": PYPROJECT, "clone/.git/HEAD": "", "clone/src/a.txt": "", "sub/a.txt": ""})
    assert (find_project(tmp_path / "clone/src"), find_project(tmp_path / "sub")) == (None, tmp_path)
