"""Asking a type checker over the Language Server Protocol, many questions at a time."""

import json
import os
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self, cast

from redisnav.errors import Unavailable

SILENCE_SECONDS = 300
_CAPABILITIES = {
    "textDocument": {"diagnostic": {"tagSupport": {"valueSet": [1, 2]}}, "hover": {"contentFormat": ["plaintext"]}},
    "workspace": {"configuration": True},
}
Message = dict[str, Any]


class LanguageServer:
    """It gets no PATH and none of the user's variables, so that it can start no other program."""

    def __init__(self, command: Sequence[str], folder: Path, settings: Mapping[str, Any]) -> None:
        self._name, self._settings = Path(command[0]).name, settings
        variables = {"PATH": "", "HOME": str(folder), "TMPDIR": str(folder)}
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                command, cwd=folder, env=variables, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        except OSError as error:
            raise Unavailable(f"{command[0]} cannot be run: {error.strerror}.") from None
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._received = SimpleQueue[Message | None]()
        self._asked = 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self._start = {
            "processId": os.getpid(),
            "rootUri": folder.as_uri(),
            "workspaceFolders": [{"uri": folder.as_uri(), "name": "project"}],
            "capabilities": _CAPABILITIES,
            "initializationOptions": settings,
        }

    def __enter__(self) -> Self:
        try:
            self.ask("initialize", [self._start])
            self.tell("initialized", {})
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._reader.join()
        self._output.close()
        with suppress(OSError):
            self._input.close()

    def tell(self, method: str, parameters: Message) -> None:
        self._send([{"method": method, "params": parameters}])

    def ask(self, method: str, questions: Sequence[Message]) -> list[Message]:
        """The responses, in the order of the questions. Each has a "result" or an "error"."""
        ids = range(self._asked, self._asked + len(questions))
        self._asked = ids.stop
        self._send([{"id": id, "method": method, "params": one} for id, one in zip(ids, questions, strict=True)])
        responses: dict[int, Message] = {}
        while len(responses) < len(ids):
            message = self._next()
            if "method" not in message:
                responses[message["id"]] = message
            elif "id" in message:
                self._answer(message)
        return [responses[id] for id in ids]

    def _answer(self, request: Message) -> None:
        wants_settings = request["method"] == "workspace/configuration"
        result = [self._settings for _ in request["params"]["items"]] if wants_settings else None
        self._send([{"id": request["id"], "result": result}])

    def _next(self) -> Message:
        try:
            message = self._received.get(timeout=SILENCE_SECONDS)
        except Empty:
            raise Unavailable(f"{self._name} did not answer within {SILENCE_SECONDS} seconds.") from None
        if message is None:
            raise Unavailable(f"{self._name} ended before it had checked the project.")
        return message

    def _send(self, messages: Sequence[Message]) -> None:
        bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
        with suppress(OSError):  # it has ended, which the next read tells
            self._input.write(b"".join(b"Content-Length: %d\r\n\r\n%b" % (len(body), body) for body in bodies))
            self._input.flush()

    def _read(self) -> None:
        length = 0
        try:
            for header in self._output:
                if header.lower().startswith(b"content-length:"):
                    length = int(header.partition(b":")[2])
                elif not header.strip():
                    self._received.put(json.loads(self._output.read(length)))
        except ValueError:  # cut off in the middle of a message
            pass
        finally:
            self._received.put(None)
