import os
import secrets
from pathlib import Path

import pytest
import redis
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from redisnav import Navigator, Settings
from redisnav.store.embedded import EmbeddedServer
from support import SAMPLE, SAMPLE_URL, RedisProcess, drop_namespace

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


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
    with RedisProcess(EmbeddedServer(home), tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture
def own_redis(home, tmp_path):
    """A server that the test may kill, restart or reconfigure."""
    with RedisProcess(EmbeddedServer(home), tmp_path / "redis") as server:
        yield server


@pytest.fixture
def client(redis_url):
    with redis.Redis.from_url(redis_url, protocol=2) as connection:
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
