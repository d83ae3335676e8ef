import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import pytest
import redis
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from redisnav import InvalidInput, Navigator, Settings, Unavailable
from redisnav.store import embedded
from redisnav.store.embedded import EmbeddedServer
from standins.serving import free_port, wait_until
from support import REDISNAV, ROOT, RedisProcess, page, page_ids, run_cli, write_files


@pytest.fixture
def own_home(may_own_a_server, home, tmp_path):
    """A new home, with a space in its name, that shares the installed redis-server."""
    EmbeddedServer(home).program("redis-cli")
    (folder := tmp_path / "my home").mkdir()
    (folder / "redis").symlink_to(home.resolve() / "redis")
    yield folder
    EmbeddedServer(folder).stop()


def navigator(home):
    return Navigator(settings=Settings(home=home))


def home_environment(home):
    return os.environ | {"REDISNAV_HOME": str(home)}


def pid_in(home):
    return int((home / "data" / "redis.pid").read_text())


def kill(home, port):
    """Kill the server, and wait until its port is free."""

    def is_free():
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return True

    os.kill(pid_in(home), signal.SIGKILL)
    wait_until(is_free)


def test_commands_started_at_once_share_one_server_that_keeps_its_data(own_home):
    env = home_environment(own_home)
    started = [subprocess.Popen([*REDISNAV, "status", "--json"], env=env, stdout=subprocess.PIPE) for _ in range(3)]
    assert len({json.loads(process.communicate()[0])["redis"] for process in started}) == 1
    assert run_cli(env, "cli", "SET", "key", "-1").stdout == "OK\n"
    assert [run_cli(env, "stop").stdout.split()[0] for _ in range(2)] == ["Stopped", "The"]
    assert run_cli(env, "cli", "GET", "key").stdout == "-1\n"


def test_a_stale_pid_file_and_a_taken_port_heal(own_home):
    server = EmbeddedServer(own_home)
    first = urlsplit(server.start())
    kill(own_home, first.port)
    with socket.create_server(("127.0.0.1", first.port)):  # it accepts, and never answers
        second = urlsplit(server.start())
    assert second.port != first.port
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=second.port, protocol=2).ping()


def test_a_paused_server_is_waited_for_and_never_joined_by_a_second(own_home, monkeypatch):
    monkeypatch.setattr(embedded, "_PROBE_SECONDS", 0.1)
    monkeypatch.setattr(EmbeddedServer, "_process_id", lambda _: None, raising=False)  # as on a Mac: the lock alone
    server = EmbeddedServer(own_home)
    url, pid = server.start(), pid_in(own_home)
    os.kill(pid, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(embedded, "_ANSWER_SECONDS", 0.3)
            for action in (server.start, server.stop):
                with pytest.raises(Unavailable, match=f"does not answer.*kill -CONT {pid}"):
                    action()
        threading.Timer(0.3, os.kill, (pid, signal.SIGCONT)).start()
        assert (server.start(), pid_in(own_home)) == (url, pid)
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_server_that_cannot_write_to_its_disk_still_answers_and_says_why_it_takes_no_changes(own_home):
    with navigator(own_home) as docs:
        docs.put_pages([page("p", "A zebra.")])
    pid, client = pid_in(own_home), redis.Redis.from_url(EmbeddedServer(own_home).start(), protocol=2)
    (own_home / "data" / "dump.rdb").mkdir()  # a failed snapshot has the effect of a failed append
    client.config_set("save", "3600 1")
    client.bgsave()
    wait_until(lambda: client.info("persistence")["rdb_last_bgsave_status"] == "err")
    try:
        with navigator(own_home) as docs:
            assert (page_ids(docs.search("zebra")), pid_in(own_home)) == (["p"], pid)
            assert "cannot write to its disk" in docs.status().warnings[0]
            with pytest.raises(Unavailable, match="cannot write to its disk"):
                docs.put_pages([page("q", "An owl.")])
    finally:
        client.config_set("save", "")


@pytest.mark.skipif(sys.platform != "linux", reason="release 0.1.0 ran its server on Linux only")
def test_a_server_that_the_last_release_started_is_found(own_home, monkeypatch):
    monkeypatch.setattr(embedded, "_PROBE_SECONDS", 0.1)
    with RedisProcess(server := EmbeddedServer(own_home), own_home / "data") as earlier:
        (own_home / "data" / "url").write_text(earlier.url)
        assert server.start() == earlier.url
        monkeypatch.setattr(embedded, "_ANSWER_SECONDS", 0.3)
        os.kill(earlier.client.info("server")["process_id"], signal.SIGSTOP)
        with pytest.raises(Unavailable, match="does not answer"):
            server.start()


def test_a_copied_home_gets_a_server_of_its_own(own_home, tmp_path):
    original = redis.Redis.from_url(url := EmbeddedServer(own_home).start(), protocol=2)
    original.set("key", "before")
    copy = EmbeddedServer(shutil.copytree(own_home, tmp_path / "copy", symlinks=True))
    try:
        assert not copy.stop()
        assert urlsplit(copy.start()).password != urlsplit(url).password
        assert redis.Redis.from_url(copy.start(), protocol=2).getset("key", "after") == b"before"
    finally:
        copy.stop()
    assert original.get("key") == b"before"


@pytest.mark.parametrize("damage", [b"", b"\xff\x00 text", b"redis://:a@127.0.0.1:99999"])
def test_a_damaged_state_file_heals(own_home, damage):
    server, files = EmbeddedServer(own_home), [own_home / "data" / name for name in ("url", "redis.conf")]
    url = server.start()
    for file in files:
        sound = file.read_bytes()
        file.write_bytes(damage)
        assert server.start() == url
        file.write_bytes(sound)
    server.stop()
    for file in files:
        file.write_bytes(damage)
    assert redis.Redis.from_url(server.start(), protocol=2).ping()


def test_damaged_data_is_named_and_left_as_it_is(own_home):
    (server := EmbeddedServer(own_home)).start()
    server.stop()
    (file := next(own_home.glob("data/appendonlydir/*.incr.aof"))).write_bytes(b"damaged\r\n")
    with pytest.raises(Unavailable, match=r"did not start.*redis-check-aof"):
        server.start()
    assert file.read_bytes() == b"damaged\r\n"


def test_a_navigator_starts_the_server_again_wherever_there_is_a_port(own_home):
    with navigator(own_home) as docs:
        docs.put_pages([page("p", "A zebra.")])
        EmbeddedServer(own_home).stop()
        with ThreadPoolExecutor(4) as threads:
            assert [page_ids(reply) for reply in threads.map(docs.search, ["zebra"] * 4)] == [["p"]] * 4
        port = int(docs.status().redis.rpartition(":")[2])
        kill(own_home, port)
        with socket.create_server(("127.0.0.1", port)):
            assert page_ids(docs.search("zebra")) == ["p"]
            assert docs.status().redis == urlsplit(EmbeddedServer(own_home).start()).netloc.partition("@")[2]


def test_an_editors_mcp_server_outlives_redis(own_home):
    with navigator(own_home) as docs:
        docs.put_pages([page("p", "A zebra.")])
    program = StdioServerParameters(command=REDISNAV[0], args=[*REDISNAV[1:], "mcp"], env=home_environment(own_home))

    async def read_twice():
        async with Client(stdio_client(program, sys.__stderr__)) as agent:
            first = await agent.call_tool("read", {"id": "p"})
            EmbeddedServer(own_home).stop()
            return first, await agent.call_tool("read", {"id": "p"})

    assert ["A zebra." in reply.content[0].text for reply in asyncio.run(read_twice())] == [True, True]


def test_a_locale_that_the_machine_lacks_does_not_stop_the_server(own_home, monkeypatch):
    monkeypatch.setenv("LC_ALL", "UTF-8")  # as ssh from a Mac sets it
    assert redis.Redis.from_url(EmbeddedServer(own_home).start(), protocol=2).ping()


def test_the_folders_that_the_manual_names_suffice_with_no_network(own_home, sample, tmp_path):
    section = (ROOT / "docs/operations.md").read_text().partition("no network")[2].partition("\n## ")[0]
    offline = tmp_path / "offline"
    for folder in re.findall(r"`REDISNAV_HOME/(\w+)`", section):
        shutil.copytree(own_home / folder, offline / folder, symlinks=True)
    nowhere = f"http://127.0.0.1:{free_port()}"
    proxies = {
        name: nowhere for scheme in ("http", "https", "all") for name in (f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    }
    env = home_environment(offline) | proxies | {"no_proxy": "", "NO_PROXY": ""}  # `sample` has filled HF_HOME
    try:
        done = run_cli(env, "demo")
    finally:
        EmbeddedServer(offline).stop()
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(
        r"The private Redis is still running\. Stop it with: .*redisnav stop", done.stderr.split("\n")[-2]
    )


@pytest.mark.parametrize("settings", ["[[broken", 'unknown = 1\nhome = "{home}"'])
def test_stop_needs_no_sound_settings(own_home, tmp_path, settings):
    EmbeddedServer(own_home).start()
    file = write_files(tmp_path, {"s.toml": settings.format(home=own_home)}) / "s.toml"
    env = home_environment("" if "home" in settings else own_home) | {
        "REDISNAV_CONFIG": str(file),
        "HOME": str(tmp_path),
    }
    assert run_cli(env, "stop").stdout.startswith("Stopped")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda url: f"redis://:s3cret@127.0.0.1:{free_port()}", Unavailable, "cannot be reached.*Start it"),
        (lambda url: re.sub("//(.*@)?", "//nobody:s3cret@", url), Unavailable, "refused the user name or password"),
        (lambda url: urlsplit(url)._replace(path="/1").geturl(), InvalidInput, "database 0 only"),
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
