"""What git ignores is not indexed, wherever the pattern lies."""

import subprocess

import pytest
from source_kit import read

from redisnav import NotFound
from support import write_files


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    folder = write_files(tmp_path / "project", {"site/docs/a.md": "Open", "site/docs/team/secret.md": "Walrus"})
    git(folder, "init")
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"project/.gitignore": "secret.md"},
        {"project/.gitignore": "/site/docs/team/\r\n[\r\n!\r\n".encode("utf-8-sig")},
        {"project/site/.gitignore": "docs/team/*"},
        {"project/.gitignore": "*\n!*/\n!a.md"},
        {"project/.git/info/exclude": "secret.*"},
        {"config/git/ignore": "secret.*"},
    ],
)
def test_an_ignored_file_is_left_out_unless_it_is_named(project, files):
    write_files(project.parent, files)
    assert list(read(project / "site/docs").pages) == ["a"]
    assert list(read(project / "site/docs/team/secret.md").pages) == ["secret"]


def test_the_users_own_list_and_a_worktrees_count(project, tmp_path):
    git(project, "add", "site/docs/a.md")
    git(project, "commit", "-m", "Add")
    git(project, "worktree", "add", tmp_path / "branch")
    lists = {
        "project/.git/info/exclude": "b.md",
        "mine": "c.md",
        "gitconfig": f"[core]\nexcludesFile = {tmp_path}/mine",
    }
    write_files(tmp_path, lists | {f"branch/site/docs/{name}.md": "Text" for name in "bcd"})
    assert list(read(tmp_path / "branch/site/docs").pages) == ["a", "d"]


@pytest.mark.parametrize("pattern", ["site/", "site/docs/*", "*"])
def test_an_ignored_folder_that_is_named_is_read_under_the_other_patterns(project, pattern):
    write_files(project, {".gitignore": f"{pattern}\nsecret.md"})
    assert list(read(project / "site/docs").pages) == ["a"]


def test_a_committed_file_is_not_ignored_and_the_repositorys_programs_are_not_run(project):
    write_files(project, {".gitignore": "team/", "site/docs/team/guide.md": "Text"})
    git(project, "add", "--force", "site/docs/team/guide.md")
    git(project, "config", "core.fsmonitor", f"touch {project}/ran")
    assert list(read(project / "site/docs").pages) == ["a", "team/guide"]
    assert not (project / "ran").exists()


def test_neither_a_link_nor_an_include_brings_in_an_ignored_file_or_a_secret(project):
    includes = "".join(f'--8<-- "{name}"\n' for name in (".env", "docs/team/secret.md", ".env.example"))
    files = {"mkdocs.yml": "", ".env": "KEY=Walrus", ".env.example": "KEY=yours", "docs/a.md": includes}
    write_files(project / "site", files)
    write_files(project, {".gitignore": "secret.md"})
    (project / "site/docs/link.md").symlink_to("team/secret.md")
    (project / "site/docs/env.md").symlink_to("../.env")
    assert {path: page.markdown.strip() for path, page in read(project / "site").pages.items()} == {"a": "KEY=yours"}


def test_stored_pages_that_git_now_ignores_are_closed_even_if_they_are_too_many_to_remove(project, docs):
    write_files(project, {f"site/docs/team/{number}.md": "Walrus" for number in range(5)})
    docs.ingest(project / "site/docs", embed=False)
    write_files(project, {".gitignore": "team/"})
    assert len(docs.sync(embed=False)[0].held_back) == 6
    assert docs.read("a").text == "Open"
    with pytest.raises(NotFound):
        docs.read("team/secret")
