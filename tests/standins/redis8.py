"""Redis 8 and managed Redis, as a proxy that changes some replies of the real server. It speaks RESP2 alone."""

import itertools
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import hiredis
from hiredis import ReplyError


class Redis8:
    def __init__(self, real_url):
        self.settings = {"search-on-oom": "return", "search-on-timeout": "return"}
        self.is_managed = False
        """Then it tells no setting."""
        self.searches_until_full = None
        """How many more searches run before memory is full."""
        self.cuts_scans_short = False
        self.commands = []
        self._real = urlsplit(real_url)

    @contextmanager
    def running(self):
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda client, *_: self._relay(client)) as server:
            server.daemon_threads = True
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            self.url = self._real.geturl().replace(f":{self._real.port}", f":{server.server_address[1]}")
            yield self
            server.shutdown()

    def _relay(self, client):
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), socket.create_connection((self._real.hostname, self._real.port)) as real:
            replies = _messages(real)
            for command in _messages(client):
                self.commands.append(command)
                if (reply := self._own_reply(*command)) is None:
                    real.sendall(_encode(command))
                    reply = self._reworded(command, next(replies))
                client.sendall(_encode(reply))

    def _own_reply(self, name, *arguments):
        if name == b"HELLO":
            return ReplyError("NOPROTO unsupported protocol version")
        if name == b"FT.CONFIG" and self.is_managed:
            return ReplyError("ERR command is not allowed")
        if name == b"CONFIG" and self.is_managed:
            return []
        if name == b"CONFIG" and (value := self.settings.get(arguments[1].decode())):
            return [arguments[1], value.encode()]
        if name == b"FT.SEARCH" and self.searches_until_full is not None:
            self.searches_until_full -= 1
            refusal = ReplyError("SEARCH_OOM Not enough memory available to execute the query")
            at_maxmemory = {"return": [0], "fail": refusal, "ignore": None}[self.settings["search-on-oom"]]
            return at_maxmemory if self.searches_until_full < 0 else None
        return None

    def _reworded(self, command, reply):
        if isinstance(reply, ReplyError):
            is_missing = "no such index" in str(reply) or "unknown index" in str(reply).lower()
            return ReplyError(f"SEARCH_INDEX_NOT_FOUND Index not found: {command[1].decode()}") if is_missing else reply
        if command[0] == b"FT.INFO":
            status = b"OOM failure" if self.cuts_scans_short else b"OK"
            reply[reply.index(b"Index Errors") + 1] += [b"background indexing status", status]
        return reply


class Redis8Cluster(Redis8):
    """A coordinator that has all the keys, and says that it has three shards."""

    def __init__(self, real_url):
        super().__init__(real_url)
        self.state, self.epochs = "ok", itertools.repeat(3)
        self.answering = itertools.repeat(3)
        """How many shards each profiled query reaches."""
        self.warning = b"None"

    def _own_reply(self, name, *arguments):
        port = urlsplit(self.url).port
        if name == b"HELLO":
            return [b"mode", b"cluster", b"modules", [[b"name", b"search", b"ver", 81000]]]
        if name == b"CLUSTER" and arguments == (b"SLOTS",):
            return [[0, 16383, [b"127.0.0.1", port, b"only"]]]
        if name == b"CLUSTER" and arguments == (b"NODES",):
            return b"only 127.0.0.1:%d@0 myself,master - 0 0 1 connected 0-16383\n" % port
        if name == b"CLUSTER" and arguments == (b"INFO",):
            fields = (f"cluster_state:{self.state}", "cluster_size:3", f"cluster_current_epoch:{next(self.epochs)}")
            return "".join(f"{field}\r\n" for field in fields).encode()
        return super()._own_reply(name, *arguments)

    def _reworded(self, command, reply):
        if command[0] == b"FT.PROFILE" and not isinstance(reply, ReplyError):
            shards = [[b"Warning", [self.warning]]] * next(self.answering)
            return [reply[0], [b"Shards", shards, b"Coordinator", []]]
        return super()._reworded(command, reply)


def _messages(connection):
    reader = hiredis.Reader()
    while received := connection.recv(1 << 16):
        reader.feed(received)
        while (message := reader.gets()) is not False:
            yield message


def _encode(value):
    if isinstance(value, list):
        return b"*%d\r\n%b" % (len(value), b"".join(map(_encode, value)))
    if isinstance(value, bytes):
        return b"$%d\r\n%b\r\n" % (len(value), value)
    if isinstance(value, ReplyError):
        return f"-{value}\r\n".encode()
    return b"$-1\r\n" if value is None else b":%d\r\n" % value
