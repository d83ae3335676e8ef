import os
import secrets
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from redisnav import Navigator, Settings
from redisnav.store.embedded import EmbeddedServer
from support import SAMPLE, SAMPLE_URL, RedisProcess, drop_namespace, open_client

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

OTHER_REDIS_URL = os.environ.get("REDISNAV_TEST_REDIS_URL")
# Fixtures that live for the whole run use these, and leave them for the next run to empty.
LASTING_NAMESPACES = ("sample", "explorer", "handbook")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test sees the developer's settings. Only the installed redis-server is taken from their home."""
    folder = Path(os.environ.get("REDISNAV_HOME") or Path.home() / ".redisnav")
    empty = tmp_path_factory.mktemp("settings") / "redisnav.toml"
    empty.touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("REDISNAV_")]:
            patch.delenv(name)
        patch.setenv("REDISNAV_CONFIG", str(empty))
        patch.setenv("REDISNAV_HOME", str(empty.parent))
        yield folder


@pytest.fixture(scope="session")
def redis_url(home, tmp_path_factory):
    """The server that REDISNAV_TEST_REDIS_URL names, or else one of the run's own."""
    if OTHER_REDIS_URL:
        with open_client(OTHER_REDIS_URL) as other:
            for namespace in LASTING_NAMESPACES:
                drop_namespace(other, f"{namespace}:")
        yield OTHER_REDIS_URL
        return
    with RedisProcess(EmbeddedServer(home), tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture(autouse=True)
def no_warnings_of_another_servers_settings(monkeypatch):
    if OTHER_REDIS_URL:
        monkeypatch.setattr("redisnav.ingest.status.diagnose", lambda database: [])


@pytest.fixture
def may_own_a_server():
    if OTHER_REDIS_URL:
        pytest.skip("it needs a server of its own, and REDISNAV_TEST_REDIS_URL names another")


@pytest.fixture
def own_redis(may_own_a_server, home, tmp_path):
    """A server that the test may kill, restart or reconfigure."""
    with RedisProcess(EmbeddedServer(home), tmp_path / "redis") as server:
        yield server


@pytest.fixture
def client(redis_url):
    with open_client(redis_url) as connection:
        yield connection


@pytest.fixture
def open_docs(redis_url, client):
    """Makes Navigators on the test's own empty namespace. Keywords are settings."""
    namespace, opened = f"test-{secrets.token_hex(4)}", []

    def open_(**settings):
        opened.append(Navigator(settings=Settings(**{"redis_url": redis_url, "namespace": namespace, **settings})))
        return opened[-1]

    yield open_
    for navigator in opened:
        navigator.close()
    drop_namespace(client, namespace)


@pytest.fixture
def docs(open_docs):
    return open_docs()


@pytest.fixture(scope="session")
def sample(redis_url):
    """The bundled sample, in the namespace `sample`. Do not write to it."""
    with Navigator(settings=Settings(redis_url=redis_url, namespace="sample")) as navigator:
        assert navigator.ingest(SAMPLE, base_url=SAMPLE_URL).ok
        yield navigator


@pytest.fixture
def open_sample(sample, open_docs):
    """Makes Navigators on the sample. Keywords are settings."""
    return lambda **settings: open_docs(namespace="sample", **settings)
