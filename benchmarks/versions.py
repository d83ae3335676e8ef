"""Installed projects, and a version of redisnav at work in one, for benchmarks/speed.py. Linux only."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from redisnav import Navigator, Settings

PROJECTS = Path(__file__).with_name("projects")
_GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "speed", "version": "1"}}
_MCP_OPENING = [
    {"id": 1, "method": "initialize", "params": _GREETING},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]


def installed_project(folder, *lists):
    """Install the packages of these lists with pip and npm, unless an earlier run has."""
    if (folder / "installed").exists():
        return folder
    lines = [line for name in lists for line in (PROJECTS / f"{name}.txt").read_text().splitlines()]
    python, npm = ([line.removeprefix(kind) for line in lines if line.startswith(kind)] for kind in ("pypi:", "npm:"))
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    if python:
        (folder / "requirements.txt").write_text("\n".join(python))
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], cwd=folder, check=True)
        pip = [sys.executable, "-m", "pip", "-q", "--python", ".venv/bin/python"]
        subprocess.run([*pip, "install", "--no-compile", "-r", "requirements.txt"], cwd=folder, check=True)
    (folder / "package.json").write_text('{"private": true}')
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--save-exact", *npm], cwd=folder, check=True)
    (folder / "installed").touch()
    return folder


@dataclass(frozen=True)
class Version:
    python: Path
    home: Path
    folder: Path
    """Its working folder."""

    @property
    def command(self):
        return [self.python, "-P", "-m", "redisnav"]

    @property
    def options(self):
        """Guides come from archives alone, so that no time is a forge's or a site's."""
        variables = {"REDISNAV_HOME": str(self.home), "REDISNAV_PACKAGE_GUIDES": '["archive"]'}
        return {"cwd": self.folder, "env": os.environ | variables}

    def run(self, *arguments):
        done = subprocess.run([*self.command, *arguments], capture_output=True, text=True, **self.options)
        if done.returncode:
            sys.exit(f"`redisnav {' '.join(arguments)}` failed in {self.folder}:\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def in_copy_of(self, project, name):
        """The copy's files are links to the project's."""
        folder = self.home.with_name(f"{self.home.name}-{name}")
        return replace(self, folder=shutil.copytree(project, folder, symlinks=True, copy_function=os.link))

    def init(self):
        """Seconds until it returns, and the process that goes on in the background, if there is one."""
        started = time.perf_counter()
        background = re.search(r"Process (\d+)", self.run("init"))
        return time.perf_counter() - started, background and int(background[1])

    def list_mcp_tools(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        started = time.perf_counter()
        with subprocess.Popen([*self.command, "mcp"], **pipes, **self.options) as server:
            for message in _MCP_OPENING:
                print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
                reply = json.loads(server.stdout.readline()) if "id" in message else None
            assert reply["result"]["tools"]
            return time.perf_counter() - started

    def open(self):
        """Only for today's version."""
        project = self.folder if (self.folder / "redisnav.toml").exists() else None
        return Navigator(settings=Settings(home=self.home, project=project, package_guides=["archive"]))


@contextmanager
def running(python, home):
    """With its Redis started, so that no measure includes getting a server."""
    home.mkdir(parents=True, exist_ok=True)
    version = Version(python, home, home)
    version.run("status")
    try:
        yield version
    finally:
        version.run("stop")


def wait_for(process):
    """It is not a child of this one."""
    with suppress(FileNotFoundError, ProcessLookupError):
        while process and Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z":
            time.sleep(0.2)
