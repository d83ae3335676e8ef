"""Projects that are laid out, locked or installed in the less usual ways."""

import json
import os
import shutil
from pathlib import Path

import pytest
from managers import files_of, pyproject, used
from project_kit import SITE_PACKAGES, installed

from redisnav import InvalidInput, Settings
from redisnav.ecosystems import copies
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import read_project
from redisnav.ecosystems.releases import Releases
from redisnav.ecosystems.stamps import deep_stamp
from support import write_files

CODE = "def fill(basket): ..."


@pytest.fixture
def root(index):
    return Path.cwd()


def dependency(root, origin):
    (found,) = read_project(root).used_as(PackageOrigin.parse(origin))
    return found


def fetched(root, origin):
    return Releases(read_project(root), Settings().home).named(PackageOrigin.parse(origin))


def modules_of(root, origin):
    folder = fetched(root, origin).folder / "code"
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.py*"))


def editable(source, pointers):
    direct_url = json.dumps({"url": source.as_uri(), "dir_info": {"editable": True}})
    about = {f"{SITE_PACKAGES}/acme_cart-1.0.dist-info/direct_url.json": direct_url}
    return installed(acme_cart=("1.0", pointers)) | about


@pytest.mark.parametrize(
    ("module", "pointers"),
    [
        ("acme/cart/__init__.py", {"_acme_cart.pth": "{source}"}),
        ("src/acme/cart/__init__.py", {"acme_cart.pth": "{source}/src"}),
        ("cart/__init__.py", {"cart.pth": "import _editable_impl_cart", "_editable_impl_cart.py": "F.install()"}),
        ("src/cart.py", {"cart-editable.pth": "import _cart_editable_loader", "_cart_editable_loader.py": "go()"}),
        ("acme_cart-stubs/__init__.pyi", {"acme_cart.pth": "{source}"}),
    ],
)
def test_an_editable_copy_has_its_modules_and_nothing_else(root, module, pointers):
    source = write_files(root / "libs/cart", {module: CODE, "tools/release.py": "", "tests/__init__.py": ""})
    pointers = {name: text.format(source=source) for name, text in pointers.items()}
    write_files(root, {"requirements.txt": "-e ./libs/cart[fast]", **editable(source, pointers)})
    assert [one.name for one in read_project(root).direct] == ["acme-cart"]
    assert modules_of(root, "pypi:acme-cart") == [module.removeprefix("src/")]


def test_a_copy_that_setup_py_develops_is_not_taken_for_its_namesake(root, index):
    index.add_python("cart", "9.0", {"cart.py": "namesake = 1"})
    write_files(root / "libs/cart", {"src/cart.py": CODE, "src/cart.egg-info/PKG-INFO": "Name: cart\nVersion: 0.3"})
    write_files(root, {"requirements.txt": "cart", f"{SITE_PACKAGES}/cart.egg-link": f"{root}/libs/cart/src\n../"})
    assert (used(root), files_of(root, "pypi:cart").count(CODE)) == ({"cart": ("0.3", "installed")}, 1)


def test_a_repository_that_is_required_without_a_name_is_a_direct_dependency(root):
    direct_url = json.dumps({"url": "https://forge.example/cart.git", "vcs_info": {"commit_id": "abc"}})
    files = installed(cart=("1.0", {"cart.py": CODE})) | {
        f"{SITE_PACKAGES}/cart-1.0.dist-info/direct_url.json": direct_url
    }
    write_files(root, {"requirements.txt": "git+https://forge.example/cart.git@v1", **files})
    assert [one.name for one in read_project(root).direct] == ["cart"]


def test_a_package_has_what_a_patch_adds_but_not_what_a_plugin_installs_into_it(root):
    packages = installed(
        flow=("1.0", {"flow/__init__.py": "", "flow/core/__init__.py": ""}),
        flow_ours=("1.0", {"flow/providers/ours/__init__.py": CODE}),
    )
    write_files(root, {"requirements.txt": "flow", **packages, f"{SITE_PACKAGES}/flow/core/added/fix.py": ""})
    assert modules_of(root, "pypi:flow") == ["flow/__init__.py", "flow/core/__init__.py", "flow/core/added/fix.py"]
    assert modules_of(root, "pypi:flow-ours") == ["flow/providers/ours/__init__.py"]


@pytest.mark.parametrize(("project", "environment"), [(".", ".venv312"), ("backend", "venv")])
def test_an_environment_of_any_name_counts_if_it_has_the_dependencies(root, project, environment):
    own = {name.replace(".venv", environment): text for name, text in installed(cart=("1.0", {})).items()}
    other = {name.replace(".venv", ".lint"): text for name, text in installed(ruff=("1.0", {})).items()}
    marks = {f"{environment}/pyvenv.cfg": "", ".lint/pyvenv.cfg": ""}
    write_files(root, {f"{project}/requirements.txt": "cart", **own, **other, **marks})
    assert used(root) == {"cart": ("1.0", "installed")}


def test_what_an_earlier_python_or_version_left_behind_does_not_count(root):
    former = {name.replace("3.12", "3.9"): text for name, text in installed(cart=("1.0", {})).items()}
    files = installed(cart=("1.9", {})) | installed(cart=("1.10", {})) | former
    write_files(root, {"requirements.txt": "cart", ".venv/pyvenv.cfg": "version = 3.12.1\nhome = /", **files})
    os.utime(root / SITE_PACKAGES / "cart-1.9.dist-info", (0, 0))
    assert dependency(root, "pypi:cart").version == "1.10"


@pytest.mark.parametrize(
    "pins",
    [
        {"requirements.txt": "cart==2024.01.5-beta"},
        {"requirements.txt": "cart==1.0", "requirements-next.txt": "cart==2024.1.5b0"},
    ],
)
def test_a_pin_holds_the_installed_copy_in_any_spelling_and_any_file(root, pins):
    write_files(root, pins | installed(cart=("2024.1.5b0", {})))
    assert used(root) == {"cart": ("2024.1.5b0", "installed")}


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": pyproject("cart", more='[tool.poetry.dependencies]\ncart = { path = "../cart" }')},
        {
            "pyproject.toml": '[tool.uv]\nworkspace.members = ["app"]\nsources.cart.path = "../cart"',
            "app/pyproject.toml": pyproject("cart"),
        },
    ],
)
def test_a_source_in_another_table_keeps_a_namesake_out(root, files):
    assert "is not installed" in dependency(write_files(root, files), "pypi:cart").problem


def test_poetrys_first_format_has_its_hashes_apart(root):
    lock = '[[package]]\nname = "cart"\nversion = "1.0"\n[metadata.files]\n'
    lock += f'cart = [{{ file = "cart-1.0.tar.gz", hash = "sha256:{"a" * 64}" }}]'
    write_files(root, {"pyproject.toml": pyproject("cart"), "poetry.lock": lock})
    assert [one.digests for one in dependency(root, "pypi:cart").lock.archives] == [{"sha256": "a" * 64}]


@pytest.mark.parametrize(
    ("origin", "files"),
    [
        ("pypi:sand", {"pyproject.toml": pyproject("tide"), "uv.lock": "<<<<<<< HEAD"}),
        ("npm:sand", {"package.json": '{"dependencies": {"tide": "1"}}', "yarn.lock": "<<<<<<< HEAD"}),
    ],
)
def test_a_broken_lock_does_not_give_an_indirect_dependency_its_latest_version(root, origin, files):
    with pytest.raises(InvalidInput, match="lock has a merge conflict"):
        fetched(write_files(root, files), origin)


@pytest.mark.parametrize(
    "entry",
    [
        '"ui@link:./ui":\n  version "0.0.0"\n  uid ""\n',
        '"ui@link:./ui::locator=shop":\n  version: 0.0.0-use.local\n  resolution: "ui@link:./ui::locator=shop"\n',
    ],
)
def test_a_linked_folder_is_installed_whatever_version_yarn_locks(root, entry):
    manifests = {"package.json": '{"dependencies": {"ui": "link:./ui"}}', "ui/package.json": '{"version": "1.2.3"}'}
    write_files(root, manifests | {"yarn.lock": entry})
    (root / "node_modules").mkdir()
    (root / "node_modules/ui").symlink_to(root / "ui")
    assert used(root) == {"ui": ("1.2.3", "installed")}


YARN_TIDE = '"tide@npm:1.0.0":\n  version: 1.0.0\n  resolution: "tide@npm:1.0.0"\n\n'
YARN_PATCH = '"tide@patch:tide@npm%3A1.0.0#./fix.patch::locator=shop"'
PATCHES = {
    "yarn": {"yarn.lock": f"{YARN_TIDE}{YARN_PATCH}:\n  version: 1.0.0\n  resolution: {YARN_PATCH}\n"},
    "pnpm": {"pnpm-lock.yaml": "patchedDependencies: {tide@1.0.0: abc}\npackages: {tide@1.0.0: {}}"},
    "patch-package": {"yarn.lock": YARN_TIDE, "patches/tide+1.0.0+001+first.patch": ""},
}


@pytest.mark.parametrize("group", ["optionalDependencies", "none"])
@pytest.mark.parametrize("kind", PATCHES)
def test_a_patch_that_is_not_installed_is_said_to_be_missing(root, kind, group):
    write_files(root, {"package.json": json.dumps({group: {"tide": "1.0.0"}}), **PATCHES[kind]})
    assert "the patch is not applied" in dependency(root, "npm:tide").caveat


def test_yarns_very_long_keys_and_a_workspace_with_braces(root):
    ranges = ", ".join(f"tide@npm:^1.{minor}.0" for minor in range(80))
    files = {
        "package.json": '{"workspaces": ["{apps,libs}/*"]}',
        "libs/ui/package.json": '{"dependencies": {"tide": "^1.3.0"}}',
        "yarn.lock": f'? "{ranges}"\n:\n  version: 1.80.0\n',
    }
    assert used(write_files(root, files)) == {"tide": ("1.80.0", "locked")}


def test_an_indirect_dependency_that_is_installed_at_another_version_says_so(root):
    locked = {"node_modules/tide": {"version": "1.0.0"}, "node_modules/sand": {"version": "2.0.0"}}
    manifests = {
        "package.json": {"dependencies": {"tide": "1"}},
        "package-lock.json": {"packages": locked},
        "node_modules/tide/package.json": {"version": "1.0.0", "dependencies": {"sand": "*"}},
        "node_modules/sand/package.json": {"version": "1.0.0"},
    }
    write_files(root, {name: json.dumps(content) for name, content in manifests.items()})
    assert dependency(root, "npm:sand").caveat.endswith("but 1.0.0 is installed")


def test_a_locked_package_gets_the_locked_types(root, index):
    index.add_npm("tide", "1.0.0", {"index.js": "exports.surf = 1"})
    for version in ("1.0.1", "1.0.2"):
        index.add_npm("@types/tide", version, {"index.d.ts": f"// types {version}"})
    write_files(root, {"package.json": '{"dependencies": {"tide": "1.0.0", "@types/tide": "1.0.1"}}'})
    assert [one.name for one in read_project(root).direct] == ["tide"]
    assert "// types 1.0.1" in files_of(root, "npm:tide")
    assert fetched(root, "npm:@types/tide").origin.version == "1.0.1"


def test_a_link_to_metadata_in_the_users_environment_opens_no_other_link(root, tmp_path, monkeypatch):
    monkeypatch.setenv("WORKON_HOME", str(tmp_path / "environments"))
    write_files(tmp_path, {"environments/any/file": "", "secret.txt": "walrus77"})
    write_files(root, {"requirements.txt": "cart", f"{SITE_PACKAGES}/other.py": ""})
    (root / SITE_PACKAGES / "cart-1.0.dist-info").symlink_to(tmp_path / "environments/any")
    (root / SITE_PACKAGES / "cart.py").symlink_to(tmp_path / "secret.txt")
    with pytest.raises(InvalidInput, match="leads out of the project"):
        fetched(root, "pypi:cart")


def test_a_file_that_is_saved_while_its_package_is_read_is_neither_kept_nor_missed(root, monkeypatch):
    files = {"requirements.txt": "cart", **installed(cart=("1.0", {"cart.py": CODE}))}
    write_files(root, files)
    read = copies.CopyPart.read

    def read_and_save(part, reach):
        read(part, reach)
        (root / SITE_PACKAGES / "cart.py").write_text("saved_meanwhile = 1")
        return part

    fetched(root, "pypi:cart")
    monkeypatch.setattr(copies.CopyPart, "read", read_and_save)
    kept = fetched(root, "pypi:cart")
    assert kept.stamp != deep_stamp(kept.installed_at)
    shutil.rmtree(kept.folder)
    write_files(root, files)
    with pytest.raises(InvalidInput, match="changed while it was read"):
        fetched(root, "pypi:cart")


def test_a_folder_of_another_user_is_passed_over(root, monkeypatch):
    write_files(root, {"requirements.txt": "cart==1", "pgdata/base": ""})
    stat = Path.stat

    def as_another_user(path, **options):
        if path.parent.name == "pgdata":
            raise PermissionError(13, "Permission denied", str(path))
        return stat(path, **options)

    monkeypatch.setattr(Path, "stat", as_another_user)  # modes do not stop root, as whom tests may run
    assert used(root) == {"cart": ("1", "pinned")}


@pytest.mark.parametrize(
    ("origin", "files"),
    [
        ("pypi:cart", {"requirements.txt": f"-r {'x' * 300}\ncart"}),
        ("pypi:cart", {"requirements.txt": "--find-links ~nobody-at-all/wheels\ncart"}),
        (
            "npm:cart",
            {
                "package.json": '{"dependencies": {"cart": "1"}}',
                "package-lock.json": '{"packages": {"node_modules/cart": {"version": "1.0.0", "resolved": "http://["}}}',
            },
        ),
    ],
)
def test_an_odd_path_or_address_is_an_error_of_ours(root, origin, files):
    with pytest.raises(InvalidInput):
        fetched(write_files(root, files), origin)


def test_the_active_environment_of_another_checkout_is_not_this_ones(root, tmp_path, monkeypatch):
    manifest = {"pyproject.toml": pyproject("tide").replace('"shop"', '"acme-cart"')}
    other = tmp_path / "worktree"
    write_files(other, manifest | editable(other, {}) | installed(tide=("1.0", {})))
    monkeypatch.setenv("VIRTUAL_ENV", str(other / ".venv"))
    assert used(write_files(root, manifest)) == {"tide": ("", "range")}


def test_the_environment_that_the_user_names_to_uv_needs_no_trust(root, tmp_path, monkeypatch):
    write_files(tmp_path / "opt", installed(cart=("1.0", {"cart.py": CODE})))
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(tmp_path / "opt/.venv"))
    assert CODE in files_of(write_files(root, {"requirements.txt": "cart"}), "pypi:cart")


def test_empty_files_in_common_do_not_bring_a_namesakes_guides(root, index):
    common = {"cart/__init__.py": "", "cart/py.typed": ""}
    index.add_python("cart", "1.0", {**common, "cart/theirs.py": "x = 1"}, {"docs/index.md": "# Theirs"})
    write_files(root, {"requirements.txt": "cart", **installed(cart=("1.0", {**common, "cart/ours.py": CODE}, "sand"))})
    assert "# Theirs" not in files_of(root, "pypi:cart")


def test_a_lender_is_noticed_when_its_link_moves_and_its_former_folder_stays(root):
    store = root / "node_modules/.pnpm"
    files = {
        "tide@1/node_modules/tide/package.json": '{"name": "tide", "version": "1.0.0", "dependencies": {"sand": "*"}}',
        "tide@1/node_modules/tide/index.d.ts": 'export * from "sand";',
    }
    for version in ("1", "22"):
        files[f"sand@{version}/node_modules/sand/package.json"] = f'{{"name": "sand", "version": "{version}.0.0"}}'
        files[f"sand@{version}/node_modules/sand/index.d.ts"] = f"export const grain: {version};"
    write_files(store, files)
    write_files(root, {"package.json": '{"dependencies": {"tide": "1"}}'})
    (root / "node_modules/tide").symlink_to(store / "tide@1/node_modules/tide")
    link = store / "tide@1/node_modules/sand"
    link.symlink_to(store / "sand@1/node_modules/sand")
    kept = fetched(root, "npm:tide")
    assert kept.stamp == deep_stamp(kept.installed_at)
    link.unlink()
    link.symlink_to(store / "sand@22/node_modules/sand")
    assert kept.stamp != deep_stamp(kept.installed_at)


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": "setup(install_requires={[]: 1})"},
        {"Pipfile": f'[packages]\nother = "^{"9" * 5000}"'},
        {"uv.lock": f'[[package]]\nname = "other"\nversion = "{"9" * 5000}"'},
    ],
)
def test_an_odd_value_stops_no_other_package(root, files):
    assert dependency(write_files(root, files | {"requirements.txt": "cart==1"}), "pypi:cart").version == "1"
