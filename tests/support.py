"""What many tests share: paths, real servers in processes of their own, and the command line."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from redisnav import Page
from standins.serving import free_port, wait_until

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "redisnav" / "sample"
SAMPLE_URL = "https://tidewheel.example/docs/"
REDISNAV = [sys.executable, "-m", "redisnav"]


class RedisProcess:
    """The real server with the real search module, configured as the embedded one is."""

    def __init__(self, embedded, folder, extra=""):
        folder.mkdir(exist_ok=True)
        self.port = free_port()
        self.url = f"redis://:test-password@127.0.0.1:{self.port}"
        self.config = folder / "redis.conf"
        self.config.write_text(embedded.configuration(self.port, "test-password", folder) + extra)
        self.client = redis.Redis.from_url(self.url, protocol=2, retry=Retry(NoBackoff(), 1))
        self._program = embedded.program("redis-server")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.client.close()

    def start(self, *options, wait=True):
        self._process = subprocess.Popen([self._program, self.config, *options])
        if wait:
            wait_until(self.answers)

    def answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False

    def kill(self):
        self._process.kill()
        self._process.wait()


class _WholeCluster(redis.RedisCluster):
    def keys(self, pattern="*"):
        return list(self.scan_iter(pattern, count=5000))


def open_client(url):
    """A plain client of one server, or of the cluster to which it belongs."""
    client = redis.Redis.from_url(url, protocol=2)
    if client.info("server")["redis_mode"] != "cluster":
        return client
    client.close()
    return _WholeCluster.from_url(url, protocol=2)


def drop_namespace(client, namespace):
    server = client.get_random_primary_node().redis_connection if isinstance(client, _WholeCluster) else client
    for index in server.execute_command("FT._LIST"):
        if index.startswith(namespace.encode()):
            server.execute_command("FT.DROPINDEX", index)
    if keys := client.keys(f"{namespace}*"):
        client.delete(*keys)


def lacks(program):
    """CI installs every program, so there a missing one is a fault."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def environment(docs, **variables):
    """For a process that uses the same Redis and namespace as `docs`."""
    url = docs.settings.redis_url.get_secret_value()
    return os.environ | {"REDISNAV_REDIS_URL": url, "REDISNAV_NAMESPACE": docs.settings.namespace, **variables}


def run_cli(env, *arguments):
    return subprocess.run([*REDISNAV, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=120)


@contextmanager
def server_process(env, *options, log=subprocess.DEVNULL):
    """`redisnav serve` on loopback. Yields its URL and its process."""
    url = f"http://127.0.0.1:{(port := free_port())}"

    def is_live():
        assert process.poll() is None, "the server exited"
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/health/live").is_success
        return False

    process = subprocess.Popen([*REDISNAV, "serve", "--port", str(port), *options], env=env, stderr=log)
    try:
        wait_until(is_live, 90)
        yield url, process
    finally:
        process.terminate()
        process.wait(60)


def page_ids(reply):
    return [hit.page_id for hit in reply.results]


def page(path, markdown, title=None, **fields):
    return Page(path=path, title=title or path.rpartition("/")[2].capitalize(), markdown=markdown, **fields)


def stored_state(client, namespace):
    """All that a namespace holds, apart from names and counters that differ between two equal ones."""
    state = {}
    for key in client.keys(f"{namespace}:*"):
        name = key.decode().partition(":")[2]
        if name.startswith("lock:"):
            continue
        state[name] = client.smembers(key) if client.type(key) == b"set" else client.hgetall(key)
    times = [field for field in state.get("meta", ()) if field.startswith(b"synced:")]
    for volatile in (b"revision", b"generation", b"rewrites", *times):
        state.get("meta", {}).pop(volatile, None)
    return state
