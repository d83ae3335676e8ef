"""A cloned redisnav.toml is a stranger's until the user trusts it."""

from contextlib import chdir

import pytest
from project_kit import TIDE, locked

from redisnav import Conflict, InvalidInput, Settings
from redisnav.addresses import require_public
from redisnav.project_sync.strangers import require_harmless
from redisnav.sources.wanted import Project
from support import page_ids, write_files

SETTINGS = 'language = "french"\naudit_log = "audit"\n[llm]\nmodel = "m"\nbase_url = "https://llm.example"\n'
RULE = '[[rules]]\npath = "riding"\ngroups = ["surfers"]\n'


def language_in(folder, **arguments):
    with chdir(folder):
        return Settings(**arguments).language


def test_settings_need_trust_on_every_path(projects, tmp_path, caplog):
    project = projects("app", {"redisnav.toml": SETTINGS})

    def languages():
        return [
            language_in(project.root),
            language_in(project.root / "src"),
            language_in(tmp_path, project=project.root),
        ]

    assert languages() == [None] * 3
    assert "is not trusted, so these settings are left out: language, audit_log, llm" in caplog.text
    project.write({"redisnav.toml": SETTINGS + TIDE})
    assert languages() == [None] * 3
    project.run("trust", folder="src")
    assert languages() == ["french"] * 3
    assert project.open().settings.audit_log == project.root / "audit"
    project.write({"redisnav.toml": SETTINGS + TIDE + '[sources.more]\norigin = "pypi:more"'})
    assert languages() == ["french"] * 3
    project.write({"redisnav.toml": SETTINGS.replace("llm.example", "other.example") + TIDE})
    assert languages() == [None] * 3
    project.run("trust")
    project.run("trust", "--revoke")
    assert languages() == [None] * 3


def test_a_file_above_the_repository_is_not_the_projects(projects, tmp_path):
    write_files(tmp_path, {"redisnav.toml": TIDE})
    assert projects("app", {}).open().settings.project_file is None


def test_an_untrusted_file_opens_nothing_and_moves_no_home(projects, monkeypatch):
    ours = projects("ours", {**locked(tide="1.0"), "redisnav.toml": TIDE + RULE})
    with pytest.raises(Conflict, match="what it means to close would be open"):
        ours.sync()
    ours.run("trust")
    ours.sync()
    clone = projects("clone", {**locked(tide="1.0"), "redisnav.toml": f'rules = []\nhome = "theirs"\n{TIDE}'})
    assert "These settings lack the rule for riding" in clone.run("init", "--wait", status=1).stdout
    assert clone.searched() == ["tide@1.0"]
    assert "tide@1.0:riding" not in page_ids(clone.open().search("ride a wave"))
    monkeypatch.delenv("REDISNAV_HOME")
    monkeypatch.setenv("HOME", str(ours.root))
    assert clone.open().settings.home == ours.root / ".redisnav"


def test_a_folder_outside_the_project_needs_trust_unless_the_user_added_it(projects, tmp_path):
    write_files(tmp_path, {"private/pay.md": "# Pay", "wiki/a.md": "# A"})
    origins = '[sources.up]\norigin = "../private"\n[sources.link]\norigin = "./link"\n'
    project = projects("app", {"redisnav.toml": origins})
    (project.root / "link").symlink_to(tmp_path / "private")
    project.run("add", "../wiki")
    up, link, wiki = project.sync()
    assert ["outside the project" in str(report.failed) for report in (up, link, wiki)] == [True, True, False]
    assert project.searched() == ["wiki"]
    project.run("trust")
    assert [report.ok for report in project.sync()] == [True] * 3


@pytest.mark.parametrize(
    ("table", "refusal"),
    [
        ({"origin": "https://public.example/docs/"}, None),
        ({"origin": "https://github.com/owner/docs.git", "ref": "v1"}, None),
        ({"origin": "https://inner.example/docs/"}, "not a public address"),
        ({"origin": "http://public.example/docs/"}, "not a plain https one"),
        ({"origin": "https://members.example/docs/"}, "with your authorisation"),
        ({"origin": "https://public.example/docs.git"}, "not on a well-known public host"),
        ({"origin": "git@github.com:owner/docs.git"}, "redisnav trust"),
        ({"origin": "confluence:HR"}, "redisnav trust"),
        ({"origin": ".", "ref": "main"}, "git would run"),
    ],
)
def test_the_addresses_that_need_no_trust_are_told_apart_without_connecting(tmp_path, table, refusal):
    def guard(address):
        require_public(address, lambda host: ["10.0.0.1" if host == "inner.example" else "93.184.216.34"])

    (wanted,) = Project(tmp_path / "redisnav.toml").read().read_table("docs", table)
    settings = Settings(site_authorization={"https://members.example": "Bearer secret"})
    if refusal:
        with pytest.raises(InvalidInput, match=refusal):
            require_harmless(wanted, tmp_path, settings, guard)
    else:
        require_harmless(wanted, tmp_path, settings, guard)


def test_a_wrong_table_fails_alone(projects):
    wrong = '[sources."No Name"]\norigin = "./src"\n[sources.number]\norigin = 3\n[sources.bad]\norigin = "pypi:"\n'
    reports = projects("app", {**locked(tide="1.0"), "redisnav.toml": wrong + TIDE}).sync()
    assert [report.ok for report in reports] == [False, False, False, True]
