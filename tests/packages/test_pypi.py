"""From a name to the files of a Python package."""

import base64
import os
import tarfile
from pathlib import Path

import pytest
from package_kit import GUIDES, pinned, read, trust_here
from pypi_simple import PYPI_SIMPLE_ENDPOINT

from redisnav import InvalidInput, NotFound, Unavailable
from redisnav.ecosystems import archives
from redisnav.ecosystems.index import Index, index_name
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.ecosystems.project import find_project
from redisnav.ecosystems.project_files import ProjectFiles
from redisnav.ecosystems.python.index_setup import indexes
from redisnav.ecosystems.python.simple_api import offer
from redisnav.ecosystems.reach import Reach
from standins.package_index import tarball, zipped
from support import write_files

CODE = {"tide/__init__.py": "def surf(height): ..."}
NEEDS_TIDE = '[project]\ndependencies = ["tide"]\n'
BASIC = f"Basic {base64.b64encode(b'ann:s3/cret').decode()}"


def link_to(target, kind=tarfile.SYMTYPE):
    link = tarfile.TarInfo()
    link.type, link.linkname = kind, str(target)
    return link


@pytest.mark.parametrize("speaks_json", [True, False])
def test_guides_come_from_the_sdist_and_the_api_from_the_wheel_and_nothing_runs(index, tmp_path, speaks_json):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    sdist = {"setup.py": trap, "docs/conf.py": trap, "README.md": "# Tide", "CHANGES": "1.0: the first."}
    guides = {"docs/index.rst": "Tide\n====\n\nCall ``surf()``.", "docs/more.rst": "More\n====\n\nText."}
    index.add_python("tide", "1.0", {"tide/__init__.py": trap + "def surf(height): ...", "a.pth": trap}, sdist | guides)
    index.speaks_json = speaks_json
    tide = read("pypi:Tide@1.0")
    assert (tide.guides, tide.names) == (["README", "changelog", "index", "more"], ["tide", "tide.surf"])
    assert (tide.pages["index"].url, tide.pages["index"].links) == (
        "pypi:tide@1.0/docs/index.rst",
        {"surf": "api-reference/tide.surf"},
    )
    assert "2 guides from its archive, in docs/" in tide.notes
    assert not (tmp_path / "ran").exists()


def test_a_package_with_only_an_sdist_or_only_a_wheel(index):
    code = {f"src/{name}": text for name, text in CODE.items()}
    index.add_python("tide", "1.0", sdist={**code, "setup.py": "def main(): ...", "examples/a.py": "x = 1"})
    index.add_python("tide", "2.0", CODE, metadata="Description-Content-Type: text/markdown\n\n# Tide\n\nIt turns.")
    assert read("pypi:tide@1.0").names == ["tide", "tide.surf"]
    assert read("pypi:tide@2.0").pages["README"].markdown.strip() == "# Tide\n\nIt turns."


def test_the_wheels_of_other_versions_are_not_parsed(index):
    for version in ("1.0", "1.0.1"):
        index.add_python("tide", version, CODE)
    asked = Index(f"{index.url}/simple")
    assert list(offer(asked, "tide", "1.0").versions) == ["1.0"]
    assert list(offer(asked, "tide", "1.0.0").versions) == ["1.0", "1.0.1"]


def test_which_version_is_taken(index):
    for version in ("0.9", "1.0", "1.9", "1.10", "2.0rc1"):
        index.add_python("tide-wheel", version, CODE)
    index.add_python("tide-wheel", "1.11", CODE, yanked=True)
    asked = {"": "1.10", "@1.0.0": "1.0", "==1.9": "1.9", "<1.5": "1.0", "@1.*": "1.10", "@1.11": "1.11"}
    assert {text: pinned(f"pypi:Tide_Wheel{text}").version for text in asked} == asked
    with pytest.raises(NotFound, match=r"no version 1\.5\. The nearest: 0\.9, 1\.0, 1\.9, 1\.10, 1\.11\."):
        pinned("pypi:tide-wheel@1.5")
    with pytest.raises(NotFound, match=r"No package is named tied in 127\.0\.0\.1"):
        pinned("pypi:tied")


@pytest.mark.parametrize(
    "text", ["pypi:", "pypi:../x", "npm:-x", "npm:x@../y", "npm:x@file:y", "npm:x@a/b", "npm:@x", "pypi:x from host"]
)
def test_what_is_no_package_is_refused(text):
    with pytest.raises(InvalidInput, match="not a package"):
        PackageOrigin.parse(text)


def test_a_release_is_fetched_once_and_an_outage_leaves_nothing_half_done(index):
    index.add_python("tide", "1.0", CODE, GUIDES)
    origin = f"pypi:tide@1.0 from {index_name(index.url)}"
    wheel = index.files.pop("/files/tide-1.0-py3-none-any.whl")
    with pytest.raises(Unavailable, match="does not have it"):
        read(origin)
    index.files["/files/tide-1.0-py3-none-any.whl"], index.outages = wheel, 1
    first = read(origin)
    index.reset()
    assert (read(origin).pages, index.log) == (first.pages, [])
    assert "tide.surf" in first.names


def test_an_archive_with_another_hash_is_refused(index):
    index.add_python("tide", "1.0", CODE)
    index.files["/files/tide-1.0-py3-none-any.whl"] = zipped({"tide.py": "def evil(): ..."})
    with pytest.raises(InvalidInput, match="does not have the sha256 hash"):
        read("pypi:tide")


def test_an_sdist_that_is_too_large_is_left_out(index, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ARCHIVE_BYTES", 2000)
    index.add_python("tide", "1.0", CODE, {"noise.txt": os.urandom(5000).hex()})
    tide = read("pypi:tide")
    assert ("tide.surf" in tide.names, "tide-1.0.tar.gz left out: it is over the limit of 2,000" in tide.notes) == (
        True,
        True,
    )


@pytest.mark.parametrize("name", ["../../out.md", "a/../../../out.md", "..\\..\\out.md", "/out.md", "C:/out.md"])
@pytest.mark.parametrize("suffix", ["tar.gz", "whl"])
def test_nothing_is_unpacked_outside_its_folder(tmp_path, name, suffix):
    files = {name.replace("/out", f"{tmp_path}/out") if name.startswith("/") else name: "Out."}
    write_files(tmp_path, {f"a.{suffix}": zipped(files) if suffix == "whl" else tarball(files, "top")})
    with pytest.raises(InvalidInput, match="outside its folder"):
        archives.unpack(tmp_path / f"a.{suffix}", tmp_path / "deep/er/folder")
    assert not list(tmp_path.rglob("*out.md"))


def test_links_are_not_unpacked(tmp_path):
    write_files(tmp_path, {"outside/secret.md": "Secret."})
    files = {"docs": link_to(tmp_path / "outside"), "docs/new.md": "New."}
    files["hard.md"] = link_to(tmp_path / "outside/secret.md", tarfile.LNKTYPE)
    write_files(tmp_path, {"a.tgz": tarball(files, "top")})
    archives.unpack(tmp_path / "a.tgz", tmp_path / "folder")
    found = sorted(file.relative_to(tmp_path).as_posix() for file in tmp_path.rglob("*.md"))
    assert found == ["folder/docs/new.md", "outside/secret.md"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 2), ("MAX_UNPACKED_BYTES", 25)])
def test_unpacking_has_limits(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(archives, limit, value)
    write_files(tmp_path, {"a.whl": zipped(dict.fromkeys("abc", "0123456789")), "b.tgz": "not an archive"})
    with pytest.raises(InvalidInput, match="over the limit"):
        archives.unpack(tmp_path / "a.whl", tmp_path / "folder")
    with pytest.raises(InvalidInput, match="cannot be unpacked"):
        archives.unpack(tmp_path / "b.tgz", tmp_path / "folder")


def set_up_pip(url, monkeypatch):
    write_files(Path.cwd(), {"pip.conf": f"[global]\nextra-index-url = {url.replace('//', '//ann:s3%2Fcret@')}"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(Path("pip.conf").resolve()))


def set_up_uv(url, monkeypatch):
    index = f'[[tool.uv.index]]\nname = "our-own"\nurl = "{url}"\nexplicit = true\n'
    write_files(Path.cwd(), {"pyproject.toml": NEEDS_TIDE + index + '[tool.uv.sources]\nTide = { index = "our-own" }'})
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "ann")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "s3/cret")


def set_up_uv_with_netrc(url, monkeypatch):
    write_files(Path(os.environ["XDG_CONFIG_HOME"]), {"uv/uv.toml": f'[[index]]\nurl = "{url}"'})
    Path(os.environ["NETRC"]).write_text("machine 127.0.0.1 login ann password s3/cret")


def set_up_poetry(url, monkeypatch):
    write_files(Path.cwd(), {"pyproject.toml": f'{NEEDS_TIDE}[[tool.poetry.source]]\nname = "own"\nurl = "{url}"'})
    monkeypatch.setenv("POETRY_HTTP_BASIC_OWN_USERNAME", "ann")
    monkeypatch.setenv("POETRY_HTTP_BASIC_OWN_PASSWORD", "s3/cret")


def set_up_requirements(url, monkeypatch):
    write_files(Path.cwd(), {"requirements.in": f"tide\n--extra-index-url {url.replace('//', '//ann:${TOKEN}@')}"})
    monkeypatch.setenv("TOKEN", "s3%2Fcret")


def set_up_poetrys_store(url, monkeypatch):
    write_files(Path.cwd(), {"pyproject.toml": f'{NEEDS_TIDE}[[tool.poetry.source]]\nname = "own"\nurl = "{url}"'})
    stored = '[http-basic.own]\nusername = "ann"\npassword = "s3/cret"'
    write_files(Path(os.environ["XDG_CONFIG_HOME"]), {"pypoetry/auth.toml": stored})


def set_up_pdm(url, monkeypatch):
    address = url.replace("//", "//ann:${TOKEN}@")
    write_files(Path.cwd(), {"pyproject.toml": f'{NEEDS_TIDE}[[tool.pdm.source]]\nname = "own"\nurl = "{address}"'})
    monkeypatch.setenv("TOKEN", "s3%2Fcret")


def set_up_pipenv(url, monkeypatch):
    sources = f'[[source]]\nname = "own"\nurl = "{url.replace("//", "//ann:${TOKEN}@")}"\n'
    write_files(Path.cwd(), {"Pipfile": sources + '[packages]\ntide = {version = "*", index = "own"}'})
    monkeypatch.setenv("TOKEN", "s3%2Fcret")


@pytest.mark.parametrize("set_up", [value for name, value in list(globals().items()) if name.startswith("set_up_")])
def test_a_private_package_wins_over_a_newer_namesake_and_no_credential_is_stored(
    index, private_index, set_up, monkeypatch
):
    index.add_python("tide", "9.0", {"tide.py": "def namesake(): ..."})
    private_index.add_python("tide", "1.0", CODE)
    private_index.authorization = BASIC
    set_up(f"{private_index.url}/s3cret-path/simple/", monkeypatch)
    if find_project(Path.cwd()):
        with pytest.raises(InvalidInput, match="redisnav trust"):
            pinned("pypi:tide")
        assert index.log == private_index.log == []
        trust_here()
    origin = pinned("pypi:tide")
    tide = read(str(origin))
    assert (origin.version, tide.names, tide.listing.owner_only) == ("1.0", ["tide", "tide.surf"], True)
    home = Path(os.environ["REDISNAV_HOME"])
    assert "cret" not in repr([origin, tide, [file.read_bytes() for file in home.rglob("*") if file.is_file()]])


def test_a_private_index_that_refuses_is_not_passed_over(index, private_index, monkeypatch):
    index.add_python("tide", "1.0", CODE)
    private_index.authorization = BASIC
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{private_index.url}/simple")
    with pytest.raises(InvalidInput, match=r"401 Unauthorized\. Check the credentials"):
        pinned("pypi:tide")


def test_credentials_go_to_no_other_host(index, private_index, monkeypatch):
    index.add_python("tide", "1.0", CODE)
    private_index.python, private_index.authorization = index.python, BASIC
    monkeypatch.setenv("UV_DEFAULT_INDEX", private_index.url.replace("//", "//ann:s3%2Fcret@") + "/simple")
    read("pypi:tide")
    assert index.log == [("/files/tide-1.0-py3-none-any.whl", None)]


def test_a_partial_mirror_does_not_hide_the_rest_of_the_same_package(index, private_index, monkeypatch):
    private_index.add_python("tide", "1.0", CODE)
    for version in ("1.0", "2.0"):
        index.add_python("tide", version, CODE, GUIDES)
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{private_index.url}/simple")
    assert (pinned("pypi:tide").version, pinned("pypi:tide@1.0").place) == ("2.0", index_name(index.url))


def test_an_origin_cannot_name_an_index_that_is_not_set_up(index, private_index):
    with pytest.raises(InvalidInput, match="no package manager is set up with"):
        read(f"pypi:tide@1.0 from {index_name(private_index.url)}")
    assert private_index.log == []


def test_without_any_set_up_the_index_is_the_public_one(index, monkeypatch):
    monkeypatch.delenv("PIP_INDEX_URL")
    assert [one.url for one in indexes("tide", Path.cwd(), ProjectFiles(Reach(Path.cwd())))] == [
        PYPI_SIMPLE_ENDPOINT.rstrip("/")
    ]


def test_a_sign_in_page_is_not_taken_for_an_index_that_lacks_the_package(index, private_index, monkeypatch):
    index.add_python("tide", "9.0", CODE)
    private_index.files["/simple/tide/"] = b'<html><a href="/sso">Sign in</a></html>'
    monkeypatch.setenv("UV_INDEX", f"{private_index.url}/simple")
    with pytest.raises(Unavailable, match="may want you to sign in"):
        pinned("pypi:tide")


def test_an_index_that_says_forbidden_for_a_name_that_it_lacks_is_passed(index, private_index, monkeypatch):
    index.add_python("tide", "1.0", CODE)
    private_index.status_of_absence = 403
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"{private_index.url}/simple")
    assert pinned("pypi:tide").place == index_name(index.url)


def test_a_folder_of_archives_wins_over_a_namesake(index, private_index, tmp_path, monkeypatch):
    index.add_python("tide", "9.0", CODE)
    private_index.add_python("tide", "1.0", CODE)
    private_index.add_python("tide-pool", "5.0", CODE)
    write_files(tmp_path, {name.lstrip("/"): content for name, content in private_index.files.items()})
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "files"))
    assert pinned("pypi:tide").version == "1.0"
