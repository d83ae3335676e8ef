import importlib.metadata
import json
import os
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
import redis

from redisnav import InvalidInput, Navigator, Settings, Unavailable
from redisnav.store.embedded import EmbeddedServer
from standins.serving import free_port, wait_until
from support import REDISNAV, run_cli


@pytest.fixture
def own_home(home, tmp_path):
    """A new home, with a space in its name, that shares the installed redis-server."""
    EmbeddedServer(home).program("redis-server")
    (folder := tmp_path / "my home").mkdir()
    (folder / "redis").symlink_to(home.resolve() / "redis")
    yield folder
    EmbeddedServer(folder).stop()


def test_commands_started_at_once_share_one_server_that_keeps_its_data(own_home):
    env = os.environ | {"REDISNAV_HOME": str(own_home)}
    started = [subprocess.Popen([*REDISNAV, "status", "--json"], env=env, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({json.loads(process.communicate()[0])["redis"] for process in started}) == 1
    assert run_cli(env, "cli", "SET", "key", "-1").stdout == "OK\n"
    assert [run_cli(env, "stop").stdout.split()[0] for _ in range(2)] == ["Stopped", "The"]
    assert run_cli(env, "cli", "GET", "key").stdout == "-1\n"


def test_a_stale_pid_file_and_a_taken_port_heal(own_home):
    server = EmbeddedServer(own_home)
    first = urlsplit(server.start())
    os.kill(int((own_home / "data" / "redis.pid").read_text()), signal.SIGKILL)
    wait_until(lambda: not server.running_url())
    with socket.create_server(("127.0.0.1", first.port)):  # it accepts, and never answers
        second = urlsplit(server.start())
    assert second.port != first.port
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=second.port, protocol=2).ping()


def test_a_platform_without_the_module_gets_the_docker_line(own_home, monkeypatch):
    def absent(name):
        raise importlib.metadata.PackageNotFoundError(name)

    monkeypatch.setattr(importlib.metadata, "distribution", absent)
    with pytest.raises(Unavailable, match=r"docker run .* redis:8.*REDISNAV_REDIS_URL"):
        EmbeddedServer(own_home).start()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda url: f"redis://:s3cret@127.0.0.1:{free_port()}", Unavailable, "cannot be reached.*Start it"),
        (lambda url: url.replace("test-password", "s3cret"), Unavailable, "refused the user name or password"),
        (lambda url: f"{url}/1", InvalidInput, "database 0 only"),
        (lambda url: "s3cret@localhost", InvalidInput, "must look like"),
    ],
)
def test_a_wrong_url_gets_its_cause_without_the_password(redis_url, change, error, message):
    with (
        Navigator(settings=Settings(redis_url=change(redis_url))) as docs,
        pytest.raises(error, match=message) as raised,
    ):
        docs.search("anything")
    assert "s3cret" not in str(raised.value)


def test_a_server_without_the_search_module_is_named(own_redis):
    own_redis.kill()
    own_redis.config.write_text(own_redis.config.read_text().partition("loadmodule")[0])
    own_redis.start("--appendonly", "no")
    with Navigator(own_redis.client) as docs, pytest.raises(Unavailable, match="no search module"):
        docs.search("anything")
