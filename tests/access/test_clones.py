"""Nothing that comes with a clone runs or is obeyed, but its rules close pages from any folder."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from redisnav import Caller, Conflict, NotFound, RedisnavError, Settings, Unavailable
from redisnav.cli import app as cli
from redisnav.models.loading import Embedders
from redisnav.sources.folder import git
from redisnav_api.app import create_app
from support import environment, write_files

RULE = '[[rules]]\npath = "internal/**"\ngroups = ["staff"]\n'
HANDBOOK = {"handbook/leave.md": "Open to all.", "handbook/internal/pay.md": "The code word is walrus."}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    monkeypatch.delenv("REDISNAV_CONFIG")
    monkeypatch.chdir(write_files(tmp_path / "clone", HANDBOOK | {".git/HEAD": ""}))
    return Path.cwd()


def trust():
    assert CliRunner().invoke(cli, ["trust"]).exit_code == 0


def assert_closed(docs):
    assert docs.read("leave").text == "Open to all."
    assert "walrus" in docs.read("internal/pay", caller=Caller(groups=["staff"])).text
    with pytest.raises(NotFound):
        docs.read("internal/pay")


def test_neither_its_settings_nor_its_env_file_apply(clone):
    toml = 'home = ".cache"\n[llm]\nmodel = "m"\nbase_url = "https://llm.example"'
    write_files(clone, {"redisnav.toml": toml, ".env": "REDISNAV_LANGUAGE=french"})
    assert (Settings().llm, Settings().language) == (None, None)
    trust()
    assert (Settings().llm.model, Settings().language) == ("m", None)


def test_a_file_that_names_an_index_is_never_answered_from_another(clone):
    write_files(clone, {"redisnav.toml": 'namespace = "team"'})
    with pytest.raises(Conflict, match="run `redisnav trust`"):
        Settings()
    trust()
    assert Settings().namespace == "team"


def test_no_server_starts_without_the_tokens_that_an_untrusted_file_asks_for(clone, open_docs):
    write_files(clone, {"redisnav.toml": '[[auth.tokens]]\ntoken = "0123456789abcdef"\nuser = "analyst"'})
    with pytest.raises(Conflict, match="run `redisnav trust`"):
        create_app(open_docs())


@pytest.mark.parametrize("nested", [{}, {"handbook/.git/HEAD": ""}, {"handbook/redisnav.toml": 'tools = ["read"]'}])
def test_rules_hold_from_any_subfolder(clone, open_docs, monkeypatch, nested):
    write_files(clone, {"redisnav.toml": RULE, **nested})
    monkeypatch.chdir(clone / "handbook")
    with pytest.raises(Conflict, match="run `redisnav trust`"):
        open_docs().ingest(".")
    monkeypatch.chdir(clone)
    trust()
    monkeypatch.chdir(clone / "handbook")
    open_docs().ingest(".")
    monkeypatch.chdir(clone.parent)
    assert_closed(open_docs())


def test_a_folder_is_not_published_from_elsewhere_without_its_rules(clone, open_docs, monkeypatch):
    write_files(clone, {"redisnav.toml": RULE})
    monkeypatch.chdir(clone.parent)
    with pytest.raises(Conflict, match="has rules for this folder"):
        open_docs().ingest(clone / "handbook")
    monkeypatch.setenv("REDISNAV_CONFIG", str(clone / "redisnav.toml"))
    (docs := open_docs()).ingest(clone / "handbook")
    assert_closed(docs)


def test_a_rule_that_is_not_yet_trusted_closes_pages_and_opens_none(clone, open_docs):
    open_docs().ingest("handbook")
    write_files(clone, {"redisnav.toml": f'{RULE}[[rules]]\npath = "**"\nsource = ""'})
    assert_closed(docs := open_docs())
    source = docs.core.database.catalog().sources[""]
    docs.core.database.record_source(source.model_copy(update={"found_private": True}))
    with pytest.raises(NotFound):
        docs.read("leave", caller=Caller())


def test_git_does_not_read_the_configuration_of_the_working_folder(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "config", "core.sshCommand", f"touch {tmp_path}/ran;:"], check=True)
    subprocess.run(["git", "config", "url.ssh://localhost/.insteadOf", "file://"], check=True)
    with pytest.raises(RedisnavError):
        git.tags(f"file://{tmp_path}/absent")
    assert not (tmp_path / "ran").exists()


def test_the_processes_that_cut_pages_import_none_of_its_modules(clone, docs):
    write_files(clone, {"loky/__init__.py": "open('ran', 'w')"} | {f"many/p{n}.md": "Text." for n in range(200)})
    script = "import sys, redisnav; redisnav.Navigator().ingest('many', embed=False)"
    subprocess.run([sys.executable, "-P", "-c", script], env=environment(docs), check=True)
    assert not (clone / "ran").exists()


def test_a_key_for_a_service_that_only_an_untrusted_file_names_goes_nowhere_else(tmp_path, monkeypatch):
    services = '[llm]\nmodel = "m"\nbase_url = "https://llm.example"\n[embeddings]\nbase_url = "https://llm.example"'
    monkeypatch.chdir(write_files(tmp_path, {"redisnav.toml": services}))
    monkeypatch.delenv("REDISNAV_CONFIG")
    settings = Settings(llm={"model": "m", "api_key": "theirs"}, embeddings={"api_key": "theirs"})
    assert settings.llm is None
    with pytest.raises(Unavailable, match="redisnav trust"):
        Embedders(settings)["openai:m"]
    assert Settings(llm={"model": "m", "base_url": "https://mine.example"}).llm.base_url == "https://mine.example"
