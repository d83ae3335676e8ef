"""200 clients for a minute, while pages are rewritten and the index is rebuilt.

    python benchmarks/load.py [--seconds 60] [--clients 200] [--no-writes]

It uses the corpus in the current namespace, and adds a source of its own, which it removes at the end.
Each request has a connection of its own, and is timed from before the connection to the reply's last byte.
A refused client waits for exactly as long as Retry-After says.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import count

from measuring import QUESTIONS, REDISNAV, p50_p95, print_table, resident_megabytes, serving

from redisnav import Navigator, Page

REFUSED = "503 with Retry-After"
WARM_UP_SEARCHES = 5


def version(number):
    markdown = "\n\n".join(f"## Part {part}\n\nversion-{number}" for part in range(3 + number % 5))
    return Page(path="churn", title="Churn", markdown=markdown)


def is_torn(text):
    [number, *others] = {int(word.removeprefix("version-")) for word in text.split() if word.startswith("version-")}
    return bool(others) or text != version(number).markdown


def keep_writing(until):
    """Runs in a process of its own: in the clients' process, it would hold their interpreter while they are timed."""
    done = Counter()
    with Navigator() as docs:
        for number in count(1):
            if time.monotonic() > until:
                break
            docs.put_pages([version(number)], name="load")
            done["writes"] += 1
            if number % 20 == 1:
                command = [*REDISNAV, "sync" if number % 40 == 21 else "reindex"]
                subprocess.run(command, check=True, capture_output=True)
                done["syncs and reindexes"] += 1
    return done


class Exchange(asyncio.Protocol):
    """One request on a bare socket, so that the clients take little of the machine from the server."""

    def __init__(self, request, ended):
        self.request, self.ended, self.received = request, ended, b""

    def connection_made(self, transport):
        transport.write(self.request)

    def data_received(self, data):
        self.received += data
        self.last_byte_at = time.perf_counter()

    def connection_lost(self, error):
        self.ended.set_result(None)


async def call(port, tool, arguments):
    """Return the status, the body and the seconds that the call took."""
    loop, body = asyncio.get_running_loop(), json.dumps(arguments)
    head = f"POST /tools/{tool} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {len(body)}"
    exchange, started = Exchange(f"{head}\r\n\r\n{body}".encode(), loop.create_future()), time.perf_counter()
    await loop.create_connection(lambda: exchange, "127.0.0.1", port)
    await exchange.ended
    if not exchange.received:
        return "no reply", "", time.perf_counter() - started
    headers, _, reply = exchange.received.decode().partition("\r\n\r\n")
    status = headers.split()[1] + (" with Retry-After" if "retry-after" in headers else "")
    return status, reply, exchange.last_byte_at - started


async def idle_searches(port):
    """Time each question once, one after another, on a server that has nothing else to do."""
    warm_up = [f"warm up {number}" for number in range(WARM_UP_SEARCHES)]
    calls = [await call(port, "search", {"query": query}) for query in (*warm_up, *QUESTIONS)]
    assert {status for status, _, _ in calls} == {"200"}
    return [seconds for _, _, seconds in calls[WARM_UP_SEARCHES:]]


async def client(port, until, timings, done):
    while time.monotonic() < until:
        tool, arguments = random.choice(
            [("search", {"query": random.choice(QUESTIONS)}), ("read", {"id": "load:churn"})]
        )
        status, reply, seconds = await call(port, tool, arguments)
        timings[status].append(seconds)
        if status == "200" and tool == "read":
            done["torn pages"] += is_torn(json.loads(reply)["text"])
        if status == REFUSED:
            await asyncio.sleep(1)


async def main(docs, options):
    docs.put_pages([version(0)], name="load")
    timings, done, samples = defaultdict(list), Counter(), []
    with (
        serving(REDISNAV, {}) as (url, process),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer,
    ):
        port = int(url.rpartition(":")[2])
        writer.submit(keep_writing, 0).result()  # so that the writer's imports are over before anything is timed
        idle = await idle_searches(port)
        started, cpu_before = time.monotonic(), time.process_time()
        until = started + options.seconds
        writes = writer.submit(keep_writing, until if options.writes else 0)
        clients = asyncio.gather(*(client(port, until, timings, done) for _ in range(options.clients)))
        for _ in range(6):
            await asyncio.sleep(options.seconds / 6)
            connections = (await asyncio.to_thread(docs.core.database.client.info, "clients"))["connected_clients"]
            memory = f"{resident_megabytes(process.pid):.0f} MB"
            samples.append([f"{time.monotonic() - started:.0f} s", memory, connections])
        await clients
        elapsed, cpu = time.monotonic() - started, time.process_time() - cpu_before
        done.update(writes.result())
    docs.remove_source("load")
    rows = [
        [status, len(times), "{:.0f} / {:.0f} ms".format(*p50_p95(times))]
        for status, times in {"idle search": idle, **timings}.items()
    ]
    print_table(["status", "replies", "p50 / p95"], rows)
    print_table(["after", "server memory", "Redis connections"], samples)
    print(dict(done))
    print(f"{len(timings['200']) / elapsed:.0f} answers a second. The clients used {cpu / elapsed:.0%} of a core.")
    if timings[REFUSED]:
        median, slow = p50_p95(timings[REFUSED])[1] / p50_p95(idle)
        print(f"A refusal's p95 is {slow:.1f} times an idle search's p95, and {median:.1f} times its p50.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--no-writes", dest="writes", action="store_false", help="only the clients")
    chosen = parser.parse_args()
    with Navigator() as navigator:
        asyncio.run(main(navigator, chosen))
