"""First ingests and searches, side by side with the release that wrote format 1. Linux only.

    python benchmarks/against_release.py FOLDER [FOLDER ...]

Each ingest runs in a process of its own, with a new embedded Redis, and uses only what both versions export.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measuring import QUESTIONS, p50_p95, print_table, seconds

RELEASE = "5b5e09e"
CHECKOUT = Path(__file__).parent.parent
FIGURES = ("keywords answer, s", "whole ingest, s", "Redis, MB", "`search` p95, ms", "peak of all processes, MB")


def ingest(folder):
    import redis

    from redisnav import Navigator

    marks = {}

    def note(stage, done, total):
        if done == total:
            marks[stage] = time.perf_counter() - started

    with Navigator() as docs:
        docs.status()
        client = redis.from_url((Path(os.environ["REDISNAV_HOME"]) / "data/url").read_text())
        empty, started = client.info("memory")["used_memory"], time.perf_counter()
        docs.ingest(folder, base_url="https://docs.example.com/", progress=note)
        whole = time.perf_counter() - started
        time.sleep(5)  # for the indexes' garbage collection and a rewrite of the append-only file
        megabytes = (client.info("memory")["used_memory"] - empty) / 2**20
        _, slow_search = p50_p95([seconds(docs.search, question) for question in QUESTIONS])
        print(json.dumps([marks["Reading"], whole, megabytes, slow_search]))


def measure(code, folder):
    with tempfile.TemporaryDirectory() as home:
        settings = {"env": os.environ | {"REDISNAV_HOME": home, "PYTHONPATH": str(code)}, "cwd": home}
        peak = 0
        with subprocess.Popen([sys.executable, __file__, "--one", folder], stdout=subprocess.PIPE, **settings) as run:
            while run.poll() is None:
                peak = max(peak, megabytes_working_in(home))
                time.sleep(0.5)
            figures = json.loads(run.stdout.read())
        subprocess.run([sys.executable, "-m", "redisnav", "stop"], capture_output=True, **settings)
    return [*figures, peak]


def megabytes_working_in(home):
    """The resident memory of the ingest, its pool and its Redis, which all work in `home`."""
    kilobytes = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, TypeError):
            if (process / "cwd").readlink().is_relative_to(home):
                kilobytes += int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1])
    return kilobytes / 1024


def importable(tree, folder):
    """A folder that has the tree's packages under the names that they are installed with."""
    folder.mkdir()
    for name, source in (("redisnav", "redisnav"), ("redisnav_api", "api"), ("redisnav_indexes", "indexes")):
        (folder / name).symlink_to(tree / source)
    return folder


def main(folders):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        archive = subprocess.check_output(["git", "archive", "--prefix=tree/", RELEASE], cwd=CHECKOUT)
        subprocess.run(["tar", "x"], input=archive, cwd=scratch, check=True)
        versions = importable(scratch / "tree", scratch / "release"), importable(CHECKOUT.resolve(), scratch / "now")
        for folder in folders:
            old, new = (measure(code, str(Path(folder).resolve())) for code in versions)
            rows = zip(FIGURES, old, new, strict=True)
            print_table(
                [folder, RELEASE, "now", "ratio"], [[n, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}"] for n, a, b in rows]
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        ingest(sys.argv[2])
    else:
        main(sys.argv[1:] or sys.exit(__doc__))
