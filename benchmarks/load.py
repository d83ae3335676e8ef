"""200 clients for a minute, while pages are rewritten and the index is rebuilt.

    python benchmarks/load.py

It uses the corpus in the current namespace, and adds a source of its own, which it removes at the end.
"""

import asyncio
import json
import random
import subprocess
import threading
import time
from collections import Counter, defaultdict
from itertools import count

from measuring import QUESTIONS, REDISNAV, p50_p95, print_table, resident_megabytes, server

from redisnav import Navigator, Page

CLIENTS = 200
SECONDS = 60


def version(number):
    markdown = "\n\n".join(f"## Part {part}\n\nversion-{number}" for part in range(3 + number % 5))
    return Page(path="churn", title="Churn", markdown=markdown)


def is_torn(text):
    [number, *others] = {int(word.removeprefix("version-")) for word in text.split() if word.startswith("version-")}
    return bool(others) or text != version(number).markdown


def keep_writing(docs, until, done):
    for number in count(1):
        docs.put_pages([version(number)], name="load")
        done["writes"] += 1
        if number % 20 == 1:
            subprocess.run([*REDISNAV, "sync" if number % 40 == 21 else "reindex"], check=True, capture_output=True)
            done["syncs and reindexes"] += 1
        if time.monotonic() > until:
            return


async def client(port, until, timings, done):
    """On a bare socket, so that the clients take little of the machine from the server."""
    while time.monotonic() < until:
        tool, arguments = random.choice(
            [("search", {"query": random.choice(QUESTIONS)}), ("read", {"id": "load:churn"})]
        )
        body, started = json.dumps(arguments), time.perf_counter()
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        head = f"POST /tools/{tool} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())
        headers, _, reply = (await reader.read()).decode().partition("\r\n\r\n")
        writer.close()
        status = headers.split()[1] + (" with Retry-After" if "retry-after" in headers else "")
        timings[status].append(time.perf_counter() - started)
        if status == "200" and tool == "read":
            done["torn pages"] += is_torn(json.loads(reply)["text"])
        if "retry-after" in headers:
            await asyncio.sleep(1)


async def main(docs):
    docs.put_pages([version(0)], name="load")
    timings, done = defaultdict(list), Counter()
    with server(docs) as (url, process):
        until = time.monotonic() + SECONDS
        writer = threading.Thread(target=keep_writing, args=(docs, until, done))
        writer.start()
        clients = asyncio.gather(*(client(url.rpartition(":")[2], until, timings, done) for _ in range(CLIENTS)))
        samples = []
        for elapsed in range(10, SECONDS + 1, 10):
            await asyncio.sleep(10)
            connections = docs.core.database.client.info("clients")["connected_clients"]
            samples.append([f"{elapsed} s", f"{resident_megabytes(process.pid):.0f} MB", connections])
        await clients
        writer.join()
    docs.remove_source("load")
    rows = [[status, len(times), "{:.0f} / {:.0f} ms".format(*p50_p95(times))] for status, times in timings.items()]
    print_table(["status", "replies", "p50 / p95"], rows)
    print_table(["after", "server memory", "Redis connections"], samples)
    print(dict(done))


if __name__ == "__main__":
    with Navigator() as navigator:
        asyncio.run(main(navigator))
