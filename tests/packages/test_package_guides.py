"""Where a package's guides come from, and which addresses are followed."""

import shutil
import subprocess
from functools import partial

import pytest
from package_kit import GUIDES, read
from starlette.responses import HTMLResponse, RedirectResponse, Response

from redisnav import InvalidInput, Unavailable
from redisnav.addresses import require_public
from redisnav.ecosystems.index import index_name
from redisnav.ecosystems.origin import PackageOrigin
from redisnav.sources.packages.reaching import after_redirects
from redisnav.sources.packages.repository import tag_of
from standins.serving import serve
from support import write_files

EVERYWHERE = ("archive", "repository", "site")
FORGE = "https://forge.example"
PUBLIC = "8.8.8.8"  # only ever compared
CODE = {"tide.py": "def surf(): ..."}


@pytest.fixture
def forge(index, tmp_path, monkeypatch):
    """Makes tagged commits in a local repository, which git takes for FORGE/sea/tide."""
    folder = tmp_path / "forge/sea/tide"
    rewritten = {"COUNT": "1", "KEY_0": f"url.{(tmp_path / 'forge').as_uri()}/.insteadOf", "VALUE_0": f"{FORGE}/"}
    for name, value in rewritten.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)

    def commit(tag, files):
        write_files(folder, files)
        git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for command in ("init", "add .", "commit --no-gpg-sign --allow-empty -m Docs", f"tag {tag}"):
            subprocess.run([*git, *command.split()], check=True, capture_output=True)
        return folder

    return commit


class Site(dict):
    """From a path to its response."""

    async def __call__(self, scope, receive, send):
        if scope["type"] == "http":
            await self.get(scope["path"], Response(status_code=404))(scope, receive, send)

    def guard(self, address):
        """Lets this site through, and takes the forge for public."""
        if not address.startswith(f"{self.url}/"):
            require_public(address, resolve=lambda host: [PUBLIC if host == "forge.example" else "10.0.0.1"])

    def read(self, origin):
        return read(origin, self.guard, package_guides=EVERYWHERE)


@pytest.fixture(scope="module")
def running_site():
    with serve(site := Site()) as site.url:
        yield site


@pytest.fixture
def site(running_site):
    running_site.clear()
    running_site["/"] = RedirectResponse("/stable/")
    running_site["/stable/"] = HTMLResponse('<main><h1>Tide</h1><p>See <a href="waves">waves</a>.</p></main>')
    running_site["/stable/waves"] = HTMLResponse("<main><h1>Waves</h1><p>They come and go.</p></main>")
    return running_site


def urls(**by_label):
    return "".join(f"Project-URL: {label}, {url}\n" for label, url in by_label.items())


def test_an_archive_with_guides_needs_no_other_place(index):
    index.add_python("tide", "1.2", CODE, GUIDES, urls(Source=f"{FORGE}/sea/tide", Documentation=f"{FORGE}/docs"))
    assert read("pypi:tide", package_guides=EVERYWHERE).guides == ["index", "waves"]


def test_of_two_guides_with_one_id_the_folders_own_is_kept(index):
    moved = {"docs/waves.md": "It has moved.", "docs/waves/index.md": GUIDES["docs/waves.md"]}
    index.add_python("tide", "1.2", CODE, GUIDES | moved)
    listing = read("pypi:tide").listing
    assert [entry.load().title for entry in listing.entries if "waves" in entry.path] == ["Waves"]
    assert listing.skipped == {"waves.md": "guide with another's id"}


@pytest.mark.parametrize("style", ["v{}", "{}", "tide@{}"])
def test_guides_come_from_the_repository_at_the_versions_tag_and_stay_when_it_is_gone(index, forge, site, style):
    forge(style.format("1.2"), GUIDES | {"CHANGELOG.md": "# Changes\n\nThe first."})
    folder = forge(style.format("1.20"), {"docs/waves.md": "# Waves\n\nNewer."})
    index.add_python("tide", "1.2.0", CODE, {}, urls(Source=f"{FORGE}/sea/tide/issues", Documentation=f"{site.url}/"))
    tide = site.read("pypi:tide")
    assert (tide.guides, "come and go" in tide.pages["waves"].markdown) == (["changelog", "index", "waves"], True)
    assert tide.pages["waves"].url == f"{FORGE}/sea/tide/blob/{style.format('1.2').replace('@', '%40')}/docs/waves.md"
    assert "its archive: it has no folder of documentation" in tide.notes
    assert f"2 guides from its repository, at the tag {style.format('1.2')}, in docs/" in tide.notes
    shutil.rmtree(folder)
    assert site.read("pypi:tide").pages == tide.pages


def test_a_package_of_a_monorepo_gets_its_own_folder_and_tag(index, forge, site):
    forge("v1.2.0", {"docs/a.md": "# All", "docs/b.md": "# Of us"})
    forge("@sea/tide@1.2.0", {f"packages/tide/{name}": text for name, text in GUIDES.items()})
    repository = {"url": "git+ssh://git@forge.example/sea/tide", "directory": "packages/tide"}
    index.add_npm("@sea/tide", "1.2.0", {"index.d.ts": ""}, repository=repository)
    assert site.read(f"npm:@sea/tide@1.2.0 from {index_name(index.url)}").guides == ["index", "waves"]


def test_a_repository_cannot_show_files_of_this_machine(index, forge, site, tmp_path):
    secrets = write_files(tmp_path / "secrets", {"a.md": "# Secret", "b.md": "# Secret"})
    folder = forge("v0", {"website/one.md": "# One", "website/two.md": "# Two"})
    for name, target in {"docs": secrets, "README.md": secrets / "a.md", "website/a.md": secrets / "a.md"}.items():
        (folder / name).symlink_to(target)
    forge("v1.2", {})
    index.add_python("tide", "1.2", CODE, metadata=urls(Source=f"{FORGE}/sea/tide/tree/main/{'../' * 20}{secrets}"))
    assert site.read("pypi:tide").guides == ["one", "two"]


def test_a_renamed_repository_is_followed_only_to_a_public_address(index, forge, site):
    forge("v1.2", GUIDES)
    site["/sea/new/info/refs"] = Response()
    site["/sea/old/info/refs"] = RedirectResponse("https://intranet.example/sea/tide/info/refs", 301)
    index.add_python("tide", "1.2", CODE, metadata=urls(Source=f"{site.url}/sea/old"))
    assert "its repository: intranet.example is not a public address" in site.read("pypi:tide").notes
    site["/sea/old/info/refs"] = RedirectResponse("/sea/new/info/refs?service=git-upload-pack", 301)
    assert f"{site.url}/sea/new has no tag for 1.2" in site.read("pypi:tide").notes


def test_the_site_is_marked_as_not_versioned(index, forge, site):
    forge("v1.1", GUIDES)
    index.add_python("tide", "1.2", CODE, metadata=urls(Source=f"{FORGE}/sea/tide", Documentation=f"{site.url}/"))
    tide = site.read("pypi:tide")
    assert (tide.guides, tide.listing.complete) == (["", "waves"], True)
    assert (tide.pages["waves"].title, tide.pages["waves"].tags) == ("Waves (not versioned)", ("not-versioned",))
    assert "has no tag for 1.2" in tide.notes
    assert f"2 guides from its site, {site.url}/stable/, which is not versioned" in tide.notes


def test_a_place_that_cannot_be_reached_is_reported_and_tried_again(index, forge, site):
    index.add_python("tide", "1.2", CODE, {"README.md": "# Tide"}, urls(Source=f"{FORGE}/sea/tide"))
    tide = site.read("pypi:tide")
    assert (tide.guides, "tide.surf" in tide.names, tide.listing.complete) == (["README"], True, False)
    assert "; the next sync tries again" in tide.notes
    forge("v1.2", GUIDES)
    assert site.read("pypi:tide").guides == ["README", "index", "waves"]


def test_private_addresses_in_the_metadata_are_not_followed(index, forge, site):
    folder = forge("v1.2", GUIDES)
    index.add_python("tide", "1.2", CODE, metadata=urls(Source=folder.as_uri(), Documentation=f"{site.url}/"))
    tide = read("pypi:tide", require_public, package_guides=EVERYWHERE)
    assert (tide.guides, tide.notes.count("its address is not a plain https one")) == ([], 2)


@pytest.mark.parametrize(
    ("name", "version", "tags", "tag"),
    [
        ("tide", "2.0.3", ["rel_2_0_30", "rel_2_0_3"], "rel_2_0_3"),
        ("tide-wheel", "1.2", ["v1.2", "tide_wheel==1.2.0", "kelp-1.2"], "tide_wheel==1.2.0"),
        ("tide", "1.2", ["kelp@1.2", "kelp-v1.2", "kelp/v1.2", "@other/tide@1.2", "v1.2rc1", "v11.2"], None),
        ("tide2", "1.2", ["packages/tide2/v1.2"], "packages/tide2/v1.2"),
        ("tide", "2024.1.5", ["2024.01.05"], "2024.01.05"),
        ("tide", "1.0.0-next.1", ["v1.0.0", "v1.0.0-next.1"], "v1.0.0-next.1"),
    ],
)
def test_the_tag_of_a_version(name, version, tags, tag):
    assert tag_of(PackageOrigin("npm", name, version), tags) == tag


@pytest.mark.parametrize(
    "address",
    [
        *("http://docs.example/", "ssh://docs.example/", "file:///etc", "ext::sh -c id", "--upload-pack=id", ""),
        *("https://ann@docs.example/", "https://docs.example:6379/", "https://docs.example\\@a/", "https://[::1"),
    ],
)
def test_the_guard_takes_only_plain_https(address):
    with pytest.raises(InvalidInput):
        require_public(address, resolve=lambda host: [PUBLIC])


@pytest.mark.parametrize(
    "number",
    [
        *("127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "fe80::1", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"),
    ],
)
def test_the_guard_refuses_a_name_with_any_private_number(number):
    require_public("https://docs.example/", resolve=lambda host: [PUBLIC, "2001:4860::1"])
    with pytest.raises(InvalidInput, match="not a public address"):
        require_public("https://docs.example/", resolve=lambda host: [PUBLIC, number])


def test_a_name_that_cannot_be_found_may_be_found_later():
    def fail(host):
        raise OSError

    with pytest.raises(Unavailable, match=r"docs\.example cannot be found"):
        after_redirects("https://docs.example/", partial(require_public, resolve=fail))
