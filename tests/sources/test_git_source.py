import pytest
from source_kit import commit, git, read

from redisnav.errors import InvalidInput, Unavailable
from redisnav.sources.folder.git import browse_url
from standins.serving import free_port


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    commit(folder, {"site/mkdocs.yml": "", "site/docs/a.md": "Old", "api.json": '{"openapi": "3.1.0"}'})
    git(folder, "tag", "v1.0")
    git(folder, "branch", "release/1")
    (folder / "up").symlink_to("..")
    commit(folder, {"site/docs/a.md": "New"})
    return folder


def test_the_default_branch_is_read_and_urls_name_no_temporary_folder(repository):
    page = read(repository.as_uri(), subfolder="site/").pages["a"]
    assert (page.markdown, page.url) == ("New", f"{repository.as_uri()}/site/docs/a.md")


@pytest.mark.parametrize("ref", ["v1.0", "release/1", None])
def test_a_ref_is_a_tag_a_branch_or_a_commit(repository, ref):
    ref = ref or git(repository, "rev-parse", "HEAD~1")
    assert read(repository, ref=ref, subfolder="site").pages["a"].markdown == "Old"


def test_a_subfolder_may_name_one_file(repository):
    assert read(repository.as_uri(), subfolder="api.json").urls == {"index": f"{repository.as_uri()}/api.json"}


@pytest.mark.parametrize("ref", ["--upload-pack=true", "-b", "+main", "main:other", "refs/*", "a..b", "a b", ""])
def test_a_ref_is_never_an_option_or_a_refspec(repository, ref):
    with pytest.raises(InvalidInput, match="not the name of a branch"):
        read(repository.as_uri(), ref=ref)


@pytest.mark.parametrize(("subfolder", "cause"), [("..", "leads out"), ("up", "leads out"), ("gone", "not a folder")])
def test_a_subfolder_lies_in_the_repository(repository, subfolder, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(repository.as_uri(), subfolder=subfolder)


def test_a_missing_ref_is_named(repository):
    with pytest.raises(Unavailable, match="v9"):
        read(repository.as_uri(), ref="v9")


def test_credentials_from_git_s_configuration_stay_out_of_errors(monkeypatch):
    host = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.http://reader:hunter2@{host}/.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", f"http://{host}/")
    with pytest.raises(Unavailable, match="git cannot fetch") as raised:
        read(f"http://{host}/docs.git")
    assert "hunter2" not in str(raised.value)


def test_inside_a_git_hook_the_hook_s_repository_is_left_alone(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    assert read(repository.as_uri()).pages
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize(
    "url", ["https://example.com/o/r.git", "git@example.com:o/r.git", "ssh://git@example.com:2222/o/r"]
)
def test_pages_link_to_the_forge(url):
    assert browse_url(url, "v1") == "https://example.com/o/r/blob/v1"


def test_a_repository_s_root_suggests_the_folder_that_holds_its_documentation(tmp_path):
    commit(
        tmp_path, {"README.md": "Code", "website/mkdocs.yml": "", "website/docs/a.md": "A", "website/docs/b.md": "B"}
    )
    advice = "folder of documentation in this repository: `--subfolder website` reads it alone"
    assert [advice in read(origin).listing.notes for origin in (tmp_path, tmp_path.as_uri())] == [True, True]
    for chosen in ({"subfolder": "website"}, {"include": ["website/"]}):
        assert not read(tmp_path.as_uri(), **chosen).listing.notes
