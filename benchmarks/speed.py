"""Print the speed table. Each ratio is of figures from this one run.

REDISNAV_HOME=$(mktemp -d) python benchmarks/speed.py REDIS_DOCS_FOLDER
"""

import random
import subprocess
import sys
import time
from statistics import median
from unittest.mock import patch

import httpx2
from measuring import (
    QUESTIONS,
    REDISNAV,
    environment,
    p50_p95,
    print_table,
    require_empty,
    resident_megabytes,
    seconds,
    server,
)
from redis.connection import Connection

from redisnav import Navigator
from redisnav.store import pages
from redisnav.store.entities import CHUNKS, COMMANDS
from redisnav.store.query import Filter, any_term, pack_vector
from redisnav.store.records import Stored
from redisnav.store.rows import text_to_embed
from redisnav.text.words import terms


def ingest_rows(docs, folder):
    """Returns the rows, and the chunks embedded in a second."""
    marks = {}
    memory = docs.core.database.client.info("memory")["used_memory"]
    started = time.perf_counter()

    def note(stage, done, total):
        if done == total:
            marks[stage] = (time.perf_counter() - started, time.process_time())

    report = docs.ingest(folder, base_url="https://redis.io/docs/latest/", progress=note)
    whole, (text, _), status = time.perf_counter() - started, marks["Reading"], docs.status()
    wall, cpu = (end - start for start, end in zip(marks["Reading"], marks["Embedding"], strict=True))
    print(f"Ingested {status.records} in {whole:.0f} s; {len(report.failed) + status.indexing_failures} failures.")
    print(
        f"Peak memory {resident_megabytes(field='VmHWM'):.0f} MB. {cpu / wall:.2f} cores were busy while embedding.\n"
    )
    again = median(seconds(_run, docs, "sync") for _ in range(3))
    per_chunk = (docs.core.database.client.info("memory")["used_memory"] - memory) / status.records["chunks"]
    return [
        _row("keywords answer, against the whole ingest", text, whole, "s"),
        _row("first ingest, against a sync with nothing changed", whole, again, "s"),
        ["Redis bytes a chunk, with pages and indexes", f"{per_chunk:,.0f}", "", ""],
    ], report.embedded_chunks / wall


def search_rows(docs):
    """Returns the rows, and the p95 over HTTP. Each search is timed next to its floor."""
    database, catalog = docs.core.database, docs.core.database.catalog()
    embedder = docs.core.corpus.embedders[catalog.model]

    def floor(question):
        vector = pack_vector(embedder.embed_query(question)[0])
        with database.reads(catalog) as reads:
            reads.nearest(CHUNKS, vector, Filter(), 30, Stored)
        with database.reads(catalog) as reads:
            reads.matching(CHUNKS, any_term(terms(question, catalog.language)), 30, Stored)

    with server(docs) as (url, process), httpx2.Client(base_url=url) as http:

        def search(question, also=()):
            http.post("/tools/search", json={"query": question, "also": also}).raise_for_status()

        timings = [
            (seconds(search, question), seconds(floor, question), seconds(search, question, _hints(docs, question)))
            for question in QUESTIONS * 2
        ]
        worker = resident_megabytes(process.pid)
    (middle, served), (_, least), (_, hinted) = (p50_p95(column) for column in zip(*timings, strict=True))
    docs.search("warm up")
    with patch.object(
        Connection, "send_packed_command", autospec=True, side_effect=Connection.send_packed_command
    ) as sent:
        longest = max(len(docs.search(question).model_dump_json()) for question in QUESTIONS)
    return [
        ["`search` p50 over HTTP", f"{middle:.1f} ms", "", ""],
        _row("`search` p95 over HTTP, against its floor", served, least, "ms"),
        _row("the same with four searches in `also`, against without", hinted, served, "ms"),
        ["Redis round trips in a `search`", f"{sent.call_count / len(QUESTIONS):.2f}", "", ""],
        ["longest default `search` reply", f"{longest:,} characters", "", ""],
        ["a server worker's memory", f"{worker:.0f} MB", "", ""],
    ], served


def command_row(docs):
    database = docs.core.database
    names = sorted(key.partition("}")[2] for key in pages.stored_keys(database, COMMANDS)) * 3
    bare = [
        ("FT.SEARCH", database.keys.alias(COMMANDS), str(Filter.any_of("names", [name])), "DIALECT", 2)
        for name in names
    ]
    timings = [
        (seconds(docs.get_command, name), seconds(database.client.execute_command, *query))
        for name, query in zip(names, bare, strict=True)
    ]
    ours, theirs = (p50_p95(column)[0] for column in zip(*timings, strict=True))
    return _row("`get_command` in process, against a bare TAG query (p50)", ours, theirs, "ms")


def cold_row(docs):
    importing = [sys.executable, "-c", "import sentence_transformers"]
    timings = [
        (seconds(_run, docs, "search", text), seconds(subprocess.check_call, importing)) for text in QUESTIONS[:3]
    ]
    ours, theirs = map(median, zip(*timings, strict=True))
    return _row("cold `redisnav search`, against `import sentence_transformers`", ours, theirs, "s")


def baseline_rows(docs, served, embedded_a_second):
    from baseline import Baseline

    baseline = Baseline(docs)
    keys = random.Random(0).sample(sorted(pages.stored_keys(docs.core.database, CHUNKS)), 1500)
    rows = pages.read_rows(docs.core.database, docs.core.database.catalog(), keys, lambda entity: entity.text_fields)
    texts = [text_to_embed(CHUNKS, row.fields) for row in rows]
    baseline.search("warm up")
    _, slow = p50_p95([seconds(baseline.search, question) for question in QUESTIONS[::5]])
    rate = len(texts) / seconds(baseline.model.encode, texts)
    baseline.close()
    return [
        _row("the baseline's p95, against `search` p95 over HTTP", slow, served, "ms"),
        _row("chunks embedded a second, against the baseline", embedded_a_second, rate, ""),
    ]


def _hints(docs, question):
    """Four searches on the question's subject: the titles of the pages that are found for it."""
    return [hit.title for hit in docs.search(question, limit=4).results]


def _row(what, measured, against, unit):
    figures = (
        f"{value:,.{0 if value > 100 else 1 if value > 5 else 2}f} {unit}".strip() for value in (measured, against)
    )
    return [what, *figures, f"{measured / against:.3g}"]


def _run(docs, *arguments):
    subprocess.run([*REDISNAV, *arguments], env=environment(docs), check=True, capture_output=True)


if __name__ == "__main__":
    with Navigator() as docs:
        require_empty(docs)
        ingesting, rate = ingest_rows(docs, sys.argv[1] if sys.argv[1:] else sys.exit(__doc__))
        searching, p95 = search_rows(docs)
        rows = [*searching, command_row(docs), cold_row(docs), *baseline_rows(docs, p95, rate), *ingesting]
        print_table(["what", "measured", "against", "ratio"], rows)
