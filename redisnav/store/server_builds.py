"""A redis-server with its search module: its configuration, and a trial of whether it can search."""

import json
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

# Beside `bin`: where Redis 8's packages put the module, and where Redis Stack's do.
_MODULE_PLACES = ("lib/redis/modules/redisearch.so", "lib64/redis/modules/redisearch.so", "lib/redisearch.so")
_TRIAL_SECONDS = 15


class ServerBuild(NamedTuple):
    program: Path
    module: Path | None
    """None if the program can search without being given a module."""

    def configuration(self, port: int, password: str, folder: Path) -> str:
        lines = [
            "bind 127.0.0.1",
            f"port {port}",
            f"requirepass {password}",
            folder_line(folder),
            "logfile redis.log",
            "appendonly yes",
            'save ""',
            "hash-max-listpack-value 4096",  # a chunk's hash is then one block of memory, with no table beside it
        ]
        if self.module:
            # By default a query that runs out of time returns part of its results, and no error.
            lines.append(f"loadmodule {_quoted(self.module)} ON_TIMEOUT FAIL TIMEOUT 5000")
        return "\n".join(lines) + "\n"


def builds_of(program: Path) -> Iterator[ServerBuild]:
    """A redis-server with each module installed beside it, and then alone: only its config file would load one."""
    prefixes = dict.fromkeys([program.parent.parent, program.resolve().parent.parent])
    modules = (prefix / place for prefix in prefixes for place in _MODULE_PLACES)
    yield from (ServerBuild(program, module) for module in modules if module.exists())
    yield ServerBuild(program, None)


def can_search(build: ServerBuild) -> bool:
    """Try it in an empty folder, so that a server without the module never opens the data."""
    port, password, deadline = free_port(), secrets.token_hex(24), time.monotonic() + _TRIAL_SECONDS
    with TemporaryDirectory() as folder, plain_client(f"redis://:{password}@127.0.0.1:{port}", 5) as client:
        (config := Path(folder, "redis.conf")).write_text(build.configuration(port, password, Path(folder)), "utf-8")
        quiet = subprocess.DEVNULL
        with (
            suppress(OSError, redis.RedisError),
            subprocess.Popen(
                [build.program, config], stdin=quiet, stdout=quiet, stderr=quiet, env=server_environment()
            ) as server,
        ):
            try:
                while server.poll() is None and time.monotonic() < deadline:
                    with suppress(redis.ConnectionError):
                        return client.execute_command("FT._LIST") is not None
                    time.sleep(0.02)
            finally:
                with suppress(redis.RedisError):
                    client.shutdown(nosave=True)  # the program may be a script whose child is the server
                server.kill()
    return False


def server_environment() -> dict[str, str]:
    """Redis refuses to start under a locale that the machine lacks, such as one that ssh has brought from a Mac."""
    return os.environ | {"LC_ALL": "C"}


def folder_line(folder: Path) -> str:
    return f"dir {_quoted(folder)}"


def plain_client(url: str, timeout: float) -> redis.Redis:
    """A client that tries once."""
    return redis.Redis.from_url(url, protocol=2, socket_timeout=timeout, retry=Retry(NoBackoff(), 0))


def free_port(preferred: int = 0) -> int:
    try:
        listener = socket.create_server(("127.0.0.1", preferred))
    except (OSError, OverflowError):
        listener = socket.create_server(("127.0.0.1", 0))
    with listener:
        return int(listener.getsockname()[1])


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
