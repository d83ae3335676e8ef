import os

import pytest
from packages.project_kit import UserProject
from packages.upgrade_kit import add_tide

from redisnav.ecosystems.npm.uses.checker import TYPESCRIPT
from redisnav.ecosystems.python.uses.checker import PYREFLY
from standins.package_index import running_index


@pytest.fixture(scope="session")
def programs(home):
    """Downloaded once, from the developer's own indexes, before a test's stand-in replaces them."""
    PYREFLY.path(home), TYPESCRIPT.path(home)
    return home / "programs"


@pytest.fixture
def index(programs, tmp_path, monkeypatch):
    """The only index that the user's package managers know. It has `tide` and `reef`."""
    for name in [name for name in os.environ if name.upper().startswith(("PIP_", "UV_", "NPM_", "VIRTUAL_", "CONDA_"))]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("REDISNAV_CONFIG")
    (tmp_path / "home").mkdir()
    (tmp_path / "home/programs").symlink_to(programs)
    with running_index() as server:
        variables = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{server.url}/simple",
            "XDG_CONFIG_HOME": tmp_path / "config",
            "npm_config_registry": server.url,
            "npm_config_userconfig": tmp_path / "npmrc",
            "REDISNAV_HOME": tmp_path / "home",
            "REDISNAV_PACKAGE_GUIDES": '["archive"]',
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        add_tide(server)
        yield server


@pytest.fixture
def project(index, tmp_path):
    """Makes a project that has no Redis."""
    return lambda files: UserProject(tmp_path / "app", files, open_docs=None)
