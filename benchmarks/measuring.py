"""What the benchmarks share."""

import json
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import numpy as np

GOLDEN = Path(__file__).with_name("golden") / "redis-dev.jsonl"
QUESTIONS = [json.loads(line)["question"] for line in GOLDEN.read_text().splitlines()]
REDISNAV = [sys.executable, "-m", "redisnav"]


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def p50_p95(timings):
    """In milliseconds."""
    return np.percentile(timings, [50, 95]) * 1000


def resident_megabytes(pid="self", field="VmRSS"):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def require_empty(docs):
    if docs.status().sources:
        sys.exit(f"The namespace {docs.settings.namespace} must be empty. Use a new REDISNAV_HOME.")


@contextmanager
def serving(redisnav, process_options, *options):
    """`redisnav serve` on loopback. Yields its URL and its process."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    url, command = f"http://127.0.0.1:{port}", [*redisnav, "serve", "--port", str(port), *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **process_options) as process:
        try:
            while process.poll() is None:
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"{url}/health/ready").is_success:
                        break
                time.sleep(0.2)
            yield url, process
        finally:
            process.terminate()


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
