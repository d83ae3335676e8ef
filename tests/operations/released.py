"""Running the code of a release, from this repository's history."""

import os
import subprocess
import sys

import pytest

from support import ROOT

RELEASE = "5b5e09e"


def unpack_release(folder):
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout lacks the commit {RELEASE}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    (folder / "indexes").rename(folder / "redisnav_indexes")
    return folder


def run_release(folder, script, *arguments):
    check = f"import redisnav; assert redisnav.__file__.startswith({str(folder)!r})\n"
    command = [sys.executable, "-c", check + script, *map(str, arguments)]
    return subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(folder)}, text=True)
