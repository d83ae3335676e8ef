"""A private Redis with RediSearch, started on demand and left running for later commands.

Two servers on one append-only file would ruin it. So the server inherits a lock on its data folder, which the
operating system holds for exactly as long as the process lives, whether or not it answers. A copy of the folder is
not locked.
"""

import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import redis

from redisnav.errors import Unavailable
from redisnav.store.index_info import IndexInfo, pairs
from redisnav.store.redis_errors import DOCKER_HINT
from redisnav.store.server_builds import ServerBuild, folder_line, free_port, plain_client, server_environment
from redisnav.store.server_choice import find_build

_PROBE_SECONDS = 2.0
_ANSWER_SECONDS = 20.0
_LOAD_SECONDS = 300.0


class EmbeddedServer:
    def __init__(self, home: Path) -> None:
        self._home = home.expanduser().resolve()
        self._data = self._home / "data"
        self._config = self._data / "redis.conf"
        self._log = self._data / "redis.log"

    def start(self) -> str:
        """The URL of the running server, which is started if need be."""
        with self._explained_errors():
            while not (url := self._await_answer()):
                if url := self._launch():
                    return url
            _wait_until_loaded(url)
            return url

    def running_url(self) -> str | None:
        """The URL of this folder's server, if it runs and answers."""
        if not self._is_running() or not (url := self._configured_url()):
            return None
        # The port and the password may also be those of the home that this one was copied from.
        with suppress(redis.RedisError, OSError), plain_client(url, _PROBE_SECONDS) as client:
            if self._data.samefile(os.fsdecode(client.execute_command("CONFIG", "GET", "dir")[1])):
                return url
        return None

    def stop(self) -> bool:
        """Stop the server and wait until it has ended. False if it was not running."""
        with self._explained_errors():
            if not (url := self._await_answer()):
                return False
            try:
                with plain_client(url, _LOAD_SECONDS) as client:
                    client.shutdown()
            except redis.RedisError as error:
                raise Unavailable(f"The embedded Redis did not stop: {self._last_logged() or error}") from error
            deadline = time.monotonic() + _PROBE_SECONDS
            while self._is_running() and time.monotonic() < deadline:
                time.sleep(0.02)
            return True

    def program(self, name: str) -> Path:
        """The path of redis-server or redis-cli, installed if need be."""
        with self._explained_errors():
            return self._build().program.with_name(name)

    def configuration(self, port: int, password: str, folder: Path) -> str:
        """A redis.conf with which `program("redis-server")` can search."""
        return self._build().configuration(port, password, folder)

    def _build(self) -> ServerBuild:
        return find_build(self._home, has_data=self._config.exists())

    def _await_answer(self) -> str | None:
        """The server's URL once it answers, or None if there is no server."""
        deadline = time.monotonic() + _ANSWER_SECONDS
        while self._is_running():
            if url := self.running_url():
                return url
            if time.monotonic() > deadline:
                raise Unavailable(self._why_no_answer())
            time.sleep(0.02)
        return None

    def _launch(self) -> str | None:
        """Start the server, and wait until it can search. None if another process was quicker."""
        build = self._build()
        self._data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _folder_lock(self._data, exclusive=True) as lock:
            if lock is None:
                return None
            port, password = self._next_address()
            self._config.write_text(
                build.configuration(port, password, self._data) + "daemonize yes\npidfile redis.pid\n", "utf-8"
            )
            (self._data / "url").write_text(_url(port, password))  # for people, and for earlier releases
            earlier_log = _text(self._log)
            started = subprocess.run(
                [build.program, self._config],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                pass_fds=[lock],
                env=server_environment(),
            )
        if url := None if started.returncode else self._await_answer():
            with suppress(redis.RedisError):
                _wait_until_loaded(url)
                _wait_until_indexed(url)
                return url
        cause = " ".join(started.stderr.decode(errors="replace").split()) or self._last_logged(len(earlier_log))
        raise Unavailable(
            f"The embedded Redis did not start: {cause or 'it gave no cause; its disk may be full'}. "
            f"Its data and log are in {self._data}. To use another server: {DOCKER_HINT}"
        )

    def _next_address(self) -> tuple[int, str]:
        """The last port and password where possible, so that clients given the URL reconnect. A copy gets new ones."""
        if (url := self._configured_url()) and folder_line(self._data) in _text(self._config).splitlines():
            last = urlsplit(url)
            return free_port(last.port or 0), last.password or ""
        return free_port(), secrets.token_hex(24)

    def _configured_url(self) -> str | None:
        """From the configuration, or from the URL file if that is damaged."""
        if found := re.search(r"^port (\d{1,5})\nrequirepass ([\w-]+)\n", _text(self._config), re.MULTILINE | re.ASCII):
            port, password = found.groups()
        elif found := re.fullmatch(r"redis://:([\w-]+)@127\.0\.0\.1:(\d{1,5})", _text(self._data / "url"), re.ASCII):
            password, port = found.groups()
        else:
            return None
        return _url(int(port), password) if int(port) < 2**16 else None

    def _is_running(self) -> bool:
        if not self._data.is_dir():
            return False
        with _folder_lock(self._data, exclusive=False) as lock:
            if lock is None:
                return True
        return self._process_id() is not None  # a server that release 0.1.0 started holds no lock

    def _process_id(self) -> int | None:
        """The redis-server that works in the data folder. Only Linux tells."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if self._data.samefile(process / "cwd") and (process / "comm").read_bytes() == b"redis-server\n":
                    return int(process.name)
        return None

    def _why_no_answer(self) -> str:
        pid = self._process_id() or _text(self._data / "redis.pid").strip() or "PID"
        cause = (
            f"does not answer. If it is paused, resume it with `kill -CONT {pid}`. If it hangs,"
            if self._configured_url()
            else f"the files with its address, such as {self._config}, are damaged. To go on,"
        )
        return f"The embedded Redis is running, but {cause} end it with `kill {pid}`: the next command starts it again."

    def _last_logged(self, start: int = 0) -> str:
        """The log's last two warnings, which Redis marks with `#`."""
        warnings = re.findall(r"^\d+:\w [^#*\n]+ # (?!WARNING)(.+)", _text(self._log)[start:], re.MULTILINE)
        return " ".join(warnings[-2:]).rstrip(".")

    @contextmanager
    def _explained_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(
                f"The embedded Redis cannot use {error.filename or self._home}: {error.strerror}. Put that right, or "
                "set REDISNAV_HOME to a writable folder with free space."
            ) from error


@contextmanager
def _folder_lock(folder: Path, *, exclusive: bool) -> Iterator[int | None]:
    """The locked descriptor, or None if the lock is taken. A child that inherits it keeps the lock after the block."""
    if sys.platform == "win32":
        raise Unavailable(f"Redis does not run on Windows itself. {DOCKER_HINT}")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        locked = None
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            locked = descriptor
        yield locked
    finally:
        os.close(descriptor)


def _wait_until_loaded(url: str) -> None:
    """Any other failure is left for the caller's first command to meet, and to explain."""
    deadline = time.monotonic() + _LOAD_SECONDS
    with suppress(redis.RedisError), plain_client(url, _ANSWER_SECONDS) as client:
        while time.monotonic() < deadline:
            with suppress(redis.BusyLoadingError):
                client.ping()
                return
            time.sleep(0.1)


def _wait_until_indexed(url: str) -> None:
    with plain_client(url, _LOAD_SECONDS) as client:
        for name in client.execute_command("FT._LIST"):
            with suppress(redis.ResponseError):  # another process may drop the index meanwhile
                while IndexInfo.parse(pairs(client.execute_command("FT.INFO", name))).is_building:
                    time.sleep(0.05)


def _url(port: int, password: str) -> str:
    return f"redis://:{password}@127.0.0.1:{port}"


def _text(file: Path) -> str:
    return file.read_text("utf-8", errors="replace") if file.is_file() else ""
