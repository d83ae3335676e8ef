"""Print the tables of docs/performance.md. Each ratio is of figures from this one run.

    python benchmarks/speed.py RELEASE WORK [--redis-docs FOLDER] [--only PART ...]

RELEASE is a checkout of the release to compare with, installed in its .venv. WORK keeps what a second run need not make
again: the installed projects, and the Redis documentation as the release indexes it. Without --redis-docs or such an
earlier run, that corpus is left out.
"""

import argparse
import compileall
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import httpx2
import numpy as np
from measuring import QUESTIONS, p50_p95, print_table, seconds, serving
from versions import PROJECTS, installed_project, running, wait_for

from redisnav.models.embedder import unit_rows
from redisnav.models.minilm import MiniLm
from redisnav.store import indexes, pages
from redisnav.store.entities import BUILT_IN, CHUNKS
from redisnav.store.query import Filter, any_term, pack_vector
from redisnav.store.records import Stored
from redisnav.text.words import terms

PROJECT_QUESTIONS = (PROJECTS / "questions.txt").read_text().splitlines()
PARTS = ("redis-docs", "tree", "twelve", "tenfold", "install")
COLD_RUNS = 5
CHECKOUT = Path(__file__).resolve().parent.parent
TODAY = Path(sys.executable)


@dataclass
class Benchmark:
    release: Path
    """Its Python."""
    work: Path
    scratch: Path
    rows: list = field(default_factory=list)
    memory: list = field(default_factory=list)

    def compare(self, what, measured, against, unit, target):
        ratio = measured / against
        figures = (f"{value:,.{1 if value > 3 else 2}f} {unit}" for value in (measured, against))
        self.add(what, *figures, f"{ratio:.2f}", target, "yes" if ratio <= target else "**no**")

    def add(self, *cells):
        self.rows.append([*cells, *[""] * (6 - len(cells))])
        print(time.strftime("%X"), *cells, sep=" | ", file=sys.stderr)

    def twelve(self, *, with_tenfold):
        project = installed_project(self.work / "twelve", "twelve")
        with running(self.release, self.scratch / "old") as old, running(TODAY, self.scratch / "new") as new:
            old, new = old.in_copy_of(project, "project"), new.in_copy_of(project, "project")
            (old_first, old_all), (first, whole) = _init_to_the_end(old), _init_to_the_end(new)
            self.compare("`init` on twelve dependencies, until direct ones answer", first, old_first, "s", 0.25)
            self.compare("the same, until all is indexed and embedded", whole, old_all, "s", 0.5)
            self.memory = _memory_rows(new)
            self.searches("a project", new, old, PROJECT_QUESTIONS * 3)
            self.cold_starts(new, old)
            second, _ = _init_to_the_end(new.in_copy_of(project, "second"))
            self.compare(
                "`init` in a second project with the same packages, against the first", second, first, "s", 0.1
            )
            if with_tenfold:
                self.tenfold(new, first)
            self.patched_copy(new, old, project)

    def searches(self, corpus, new, old, questions):
        with new.open() as docs:
            (p50, p95), (old_p50, old_p95), (_, floor) = _time_searches([new, old], questions, partial(_floor, docs))
        self.compare(f"`search` p50 on {corpus}", p50, old_p50, "ms", 0.45)
        self.compare(f"`search` p95 on {corpus}", p95, old_p95, "ms", 0.45)
        self.compare("the same, against its floor", p95, floor, "ms", 1.8)

    def cold_starts(self, new, old):
        measures = {
            "cold `redisnav command`": (0.35, lambda one: seconds(one.run, "command", "httpx.Client.send")),
            "cold `redisnav search`": (0.5, lambda one: seconds(one.run, "search", PROJECT_QUESTIONS[0])),
            "`redisnav mcp`, from start to its list of tools": (0.4, lambda one: one.list_mcp_tools()),
        }
        for what, (target, measure) in measures.items():
            timings = [(measure(new), measure(old)) for _ in range(COLD_RUNS)]
            self.compare(what, *map(median, zip(*timings, strict=True)), "s", target)

    def patched_copy(self, new, old, project):
        """It comes last, since from then on each search must leave out a source."""
        patched = new.in_copy_of(project, "patched")
        file = next(patched.folder.glob(".venv/lib/*/site-packages/tenacity/nap.py"))
        code = file.read_text()
        file.unlink()  # it is a link to the other projects' file
        file.write_text(f"{code}\ndef doze():\n    pass\n")
        _init_to_the_end(patched)
        is_noticed = "tenacity/nap.py" in patched.run("read", "doze", "--code")
        self.add("a patched copy is noticed", "", "", "", "", "yes" if is_noticed else "**no**")
        (_, p95), (_, old_p95) = _time_searches([new, old], PROJECT_QUESTIONS * 2)
        self.compare("`search` p95 once the index has another project's sources too", p95, old_p95, "ms", 0.45)

    def tenfold(self, small, small_init):
        project = installed_project(self.work / "tenfold", "twelve", "tenfold")
        with running(TODAY, self.scratch / "tenfold") as large:
            large = large.in_copy_of(project, "project")
            first, background = large.init()
            os.kill(background, signal.SIGINT)
            wait_for(background)
            with large.open() as docs, patch.object(MiniLm, "embed", _random_vectors):
                docs.embed_pending()
                size = _size(docs)
            (_, p95), (_, small_p95) = _time_searches([large, small], PROJECT_QUESTIONS * 3)
        self.compare("ten times the packages: `init`", first, small_init, "s", 10)
        self.compare("ten times the packages: `search` p95", p95, small_p95, "ms", 1.5)
        self.add("ten times the packages: the index", size)

    def redis_docs(self, folder):
        kept = self.work / "redis-docs"
        if folder and not kept.exists():
            with running(self.release, self.scratch / "redis-docs") as old:
                old.run("ingest", str(folder.resolve()), "--base-url", "https://redis.io/docs/latest/")
            shutil.move(old.home, kept)
        if kept.exists():
            homes = [shutil.copytree(kept, self.scratch / name, symlinks=True) for name in ("old-docs", "new-docs")]
            with running(self.release, homes[0]) as old, running(TODAY, homes[1]) as new:
                self.searches("the Redis documentation", new, old, QUESTIONS)

    def tree(self):
        project = installed_project(self.work / "tree", "tree")
        packages = (project / "package-lock.json").read_text().count('"node_modules/')
        with running(TODAY, self.scratch / "tree") as new:
            new = new.in_copy_of(project, "project")
            first, whole = _init_to_the_end(new)
            first_need = seconds(new.run, "command", "postcss.parse", "--source", "postcss")
            with new.open() as docs:
                size = _size(docs)
        self.add(f"a tree of {packages:,} npm packages: `init`; until all is done", f"{first:.1f} s; {whole:.1f} s")
        self.add("the same: a cold lookup in a package that is not indexed yet", f"{first_need:.1f} s")
        self.add("the same: the index", size)

    def install(self):
        archive, target = self.scratch / "redisnav.tar", self.scratch / "install"
        subprocess.run(["git", "archive", "-o", archive, "HEAD"], cwd=CHECKOUT, check=True)
        subprocess.run([TODAY, "-m", "pip", "install", "-q", "--target", target, archive], check=True)
        megabytes = sum(file.stat().st_size for file in target.rglob("*") if file.is_file()) / 2**20
        self.add(
            "the default install", f"{megabytes:.0f} MB", "", "", "450 MB", "yes" if megabytes <= 450 else "**no**"
        )


def _init_to_the_end(version):
    """Seconds until `init` returns, and until its work in the background has ended too."""
    started = time.perf_counter()
    first, background = version.init()
    wait_for(background)
    whole = time.perf_counter() - started
    assert '"pages_awaiting_vectors":0' in "".join(version.run("status", "--json").split())
    return first, whole


def _time_searches(versions, questions, *others):
    """p50 and p95 of each version over HTTP, and of `others`. They take turns, so that noise falls on all alike."""
    with ExitStack() as stack:
        http = stack.enter_context(httpx2.Client(timeout=60))

        def search(url, question):
            http.post(f"{url}/tools/search", json={"query": question}).raise_for_status()

        urls = [stack.enter_context(serving(version.command, version.options))[0] for version in versions]
        actions = [*(partial(search, url) for url in urls), *others]
        timings = [[seconds(action, question) for action in actions] for question in [*questions[-10:], *questions]]
    return [p50_p95(column) for column in zip(*timings[10:], strict=True)]


def _floor(docs, question):
    """One query's vector, one KNN query and one text query."""
    database = docs.core.database

    def ask(catalog):
        vector = pack_vector(docs.core.corpus.embedders[catalog.model].embed_query(question)[0])
        with database.reads(catalog) as reads:
            reads.nearest(CHUNKS, vector, Filter(), 30, Stored)
        with database.reads(catalog) as reads:
            reads.matching(CHUNKS, any_term(terms(question, catalog.language)), 30, Stored)

    database.consistently(ask)


def _random_vectors(_model, passages):
    """A FLAT index takes as long to search whatever the vectors are, and the real ones would take many minutes."""
    return unit_rows(np.random.default_rng().normal(size=(len(passages), 384)))


def _size(docs):
    status, megabytes = docs.status(), docs.core.database.call("INFO", "memory")["used_memory"] / 2**20
    return f"{len(status.sources):,} sources, {status.records['chunks']:,} chunks, {megabytes:,.0f} MB"


def _memory_rows(version):
    """What each kind of record takes as a hash, then each index, then what Redis reports beyond those."""
    counts, sizes = Counter(), Counter()
    with version.open() as docs:
        database = docs.core.database
        for entity in BUILT_IN:
            keys = list(pages.stored_keys(database, entity))
            kinds = database.call_all([("HGET", key, "kind") for key in keys])
            usages = database.call_all([("MEMORY", "USAGE", key, "SAMPLES", 0) for key in keys])
            for kind, usage in zip(kinds, usages, strict=True):
                name = f"{entity.name}: {(kind or b'guides').decode()}"
                counts[name] += 1
                sizes[name] += usage
        for entity in BUILT_IN:
            name, info = f"the index of {entity.name}", indexes.info(database, database.keys.alias(entity))
            counts[name] = int(info["num_docs"])
            sizes[name] = (float(info["total_index_memory_sz_mb"]) + float(info["vector_index_sz_mb"])) * 2**20
        total = database.call("INFO", "memory")["used_memory"]
    rows = [
        [name, f"{counts[name]:,}", f"{sizes[name] / counts[name]:,.0f}", f"{sizes[name] / 2**20:.1f}"]
        for name in sorted(sizes)
    ]
    rest = ["keys, manifests and the indexes' overhead", "", "", f"{(total - sizes.total()) / 2**20:.1f}"]
    return [*rows, rest, ["**all**", "", "", f"**{total / 2**20:.0f}**"]]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--redis-docs", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    given = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children
    for folder in ("redisnav", "api"):  # as pip would, or each start would compile them
        compileall.compile_dir(CHECKOUT / folder, quiet=1)
    given.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=given.work.resolve()) as scratch:
        benchmark = Benchmark(given.release.resolve() / ".venv/bin/python", given.work.resolve(), Path(scratch))
        if "redis-docs" in given.only:
            benchmark.redis_docs(given.redis_docs)
        if "tree" in given.only:
            benchmark.tree()
        if {"twelve", "tenfold"} & {*given.only}:
            benchmark.twelve(with_tenfold="tenfold" in given.only)
        if "install" in given.only:
            benchmark.install()
    print_table(["measure", "measured", "against", "ratio", "target", "met"], benchmark.rows)
    if benchmark.memory:
        print_table(["in Redis", "records", "bytes each", "MB"], benchmark.memory)


if __name__ == "__main__":
    main()
