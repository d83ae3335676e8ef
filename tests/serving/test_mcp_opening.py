"""The start of a session on stdio is answered without the SDK, and just as the SDK would answer it."""

import json
import subprocess
import sys

import pytest

from redisnav_api.mcp_opening import HANDSHAKE_VERSIONS, STATELESS_VERSION
from support import environment

CLIENT = {"name": "test", "version": "1"}
FACTS = {"protocolVersion": STATELESS_VERSION, "clientCapabilities": {}, "clientInfo": CLIENT}
STATELESS = {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in FACTS.items()}}
LOOKUP = {"name": "get_command", "arguments": {"name": "copy"}}
# The server, with or without its own opening. It says on stderr which slow imports the opening waited for.
SERVER = """
import sys
from redisnav.records import OWNER
from redisnav_api import mcp_stdio

def answer(opening, real=mcp_stdio.Opening.answer):
    heard = real(opening) if sys.argv[1] == "opening" else []
    slow = [name for name in ("mcp", "numpy", "redisnav.ingest.ingester") if name in sys.modules]
    print(slow, [line for line in heard if "tools/" in line or "discover" in line], file=sys.stderr)
    return heard

mcp_stdio.Opening.answer = answer
mcp_stdio.serve_stdio(OWNER)
"""


def session(version):
    if version == STATELESS_VERSION:
        return [("server/discover", STATELESS), ("tools/list", STATELESS), ("tools/call", LOOKUP | STATELESS)]
    greeting = {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT}
    return [("initialize", greeting), ("notifications/initialized", {}), ("tools/list", {}), ("tools/call", LOOKUP)]


def talk(sample, answerer, messages):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    replies = []
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, answerer], env=environment(sample), text=True, **pipes
    ) as server:
        for number, (method, params) in enumerate(messages):
            identity = {} if method.startswith("notifications/") else {"id": number}
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **identity}) + "\n")
            server.stdin.flush()
            if identity:
                replies.append(json.loads(server.stdout.readline()))
        rest, log = server.communicate(timeout=60)
    assert (rest, server.returncode) == ("", 0)
    return replies, log


@pytest.mark.parametrize("version", [*HANDSHAKE_VERSIONS, STATELESS_VERSION])
def test_the_opening_answers_as_the_sdk_does_and_hands_the_session_over(sample, version):
    replies, log = talk(sample, "opening", session(version))
    assert log == "[] []\n"
    assert replies[-1]["result"]["structuredContent"]["results"][0]["name"] == "COPY"
    assert replies == talk(sample, "sdk", session(version))[0]


def test_what_is_unusual_gets_the_sdks_error(sample):
    [reply], _ = talk(sample, "opening", [("initialize", {"protocolVersion": HANDSHAKE_VERSIONS[0]})])
    assert reply["error"]["code"] == -32602
