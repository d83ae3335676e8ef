import os

import pytest
import upgrade_kit
from project_kit import UserProject, add_tide

from redisnav import Settings
from redisnav.ecosystems.npm.uses.checker import TYPESCRIPT
from redisnav.ecosystems.python.uses.checker import PYREFLY
from standins.package_index import running_index
from support import environment


@pytest.fixture(scope="package")
def servers():
    with running_index() as first, running_index() as second:
        yield first, second


@pytest.fixture
def private_index(servers, index):
    return servers[1]


@pytest.fixture
def index(servers, tmp_path, monkeypatch):
    """The only index that the user's package managers know, from an empty project."""
    for server in servers:
        server.reset()
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_", "NPM_", "VIRTUAL_", "CONDA_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "project/.git").mkdir(parents=True)
    variables = {
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": f"{servers[0].url}/simple",
        "XDG_CONFIG_HOME": tmp_path / "config",
        "NETRC": tmp_path / "netrc",
        "npm_config_registry": servers[0].url,
        "npm_config_cache": tmp_path / "npm-cache",
        "npm_config_userconfig": tmp_path / "npmrc",
        "REDISNAV_HOME": tmp_path / "home",
        "REDISNAV_PACKAGE_GUIDES": '["archive"]',
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(tmp_path / "project")
    assert Settings().package_guides == ("archive",)
    return servers[0]


@pytest.fixture
def public_index(index, monkeypatch):
    """The same, taken for the ecosystems' own registry."""
    monkeypatch.setattr("redisnav.ecosystems.python.index_setup.PUBLIC_INDEX", f"{index.url}/simple")
    monkeypatch.setattr("redisnav.ecosystems.npm.index_setup.PUBLIC_INDEX", index.url)
    return index


@pytest.fixture
def projects(index, docs, open_docs, tmp_path, monkeypatch):
    """Makes projects that share one namespace, and that each have two versions of `tide` to choose from."""
    add_tide(index)
    for name, value in environment(docs).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("REDISNAV_CONFIG")
    return lambda name, files: UserProject(tmp_path / name, files, open_docs)


@pytest.fixture(scope="session")
def programs(home):
    """Downloaded once, from the developer's own indexes, before a test's stand-in replaces them."""
    PYREFLY.path(home), TYPESCRIPT.path(home)
    return home / "programs"


@pytest.fixture
def project(programs, index, open_docs, tmp_path, monkeypatch):
    """Makes a project that is about to upgrade `tide`."""
    upgrade_kit.add_tide(index)
    monkeypatch.delenv("REDISNAV_CONFIG")
    (tmp_path / "home").mkdir(exist_ok=True)
    (tmp_path / "home/programs").symlink_to(programs)
    return lambda files: UserProject(tmp_path / "app", files, open_docs)
