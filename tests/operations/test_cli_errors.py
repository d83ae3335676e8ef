"""What the command line prints when something goes wrong."""

import json
import os
import re
import subprocess

import pytest

from redisnav.store.embedded import EmbeddedServer
from support import REDISNAV, environment, page, run_cli, write_files

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b2J"
CONTROL = re.compile("[\x07\x1b\x9b]")


@pytest.mark.parametrize("arguments", [["ingest", f"no{ESCAPES}folder"], ["status", f"--no{ESCAPES}option"]])
def test_an_error_carries_no_escape_codes(docs, arguments):
    done = run_cli(environment(docs), *arguments)
    assert (done.returncode, "0;title" in done.stderr, CONTROL.findall(done.stderr)) == (2, True, [])


def test_json_keeps_control_characters_as_escapes(docs):
    docs.put_pages([page("p", "Before \x9b2J after.")])
    output = run_cli(environment(docs), "read", "p", "--json").stdout
    assert (CONTROL.findall(output), json.loads(output)["text"]) == ([], docs.read("p").text)


def test_a_home_that_cannot_be_written_gives_one_line(may_own_a_server, home, tmp_path):
    EmbeddedServer(home).program("redis-cli")
    (tmp_path / "redis").symlink_to(home.resolve() / "redis")
    (tmp_path / "file").touch()
    without_room = ["sh", "-c", 'ulimit -f 0 && exec "$@"', "sh"]
    for prefix, folder, cause in (([], tmp_path / "file/home", "Not a directory"), (without_room, tmp_path, "large")):
        env = os.environ | {"REDISNAV_HOME": str(folder)}
        done = subprocess.run([*prefix, *REDISNAV, "status"], env=env, capture_output=True, text=True)
        assert re.fullmatch(rf"Error: .*{cause}.*REDISNAV_HOME.*\n", done.stderr)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="there is no /dev/full")
def test_output_to_a_full_disk_gives_no_traceback(docs):
    command = ["sh", "-c", '"$@" > /dev/full', "sh", *REDISNAV, "status"]
    done = subprocess.run(command, env=environment(docs), capture_output=True, text=True)
    assert done.returncode and done.stderr.startswith("Error: No space left") and "Traceback" not in done.stderr


def test_progress_bars_keep_their_own_codes(docs, tmp_path):
    env = environment(docs, TTY_COMPATIBLE="1", TERM="xterm")
    drawn = run_cli(env, "ingest", write_files(tmp_path, {"a.md": "Text."})).stderr
    assert "\x1b[" in drawn and "\ufffd" not in drawn
