"""A wiki of 35,000 pages with stored access labels, beside the Redis corpus with the same labels.

    python benchmarks/scale.py

It derives both from the Redis corpus in the current namespace, and writes them to two new ones. The large one
has each page many times, cut short at a heading; its vectors are the real ones with noise added.
"""

import re
import time
from itertools import count, islice
from unittest.mock import patch

import numpy as np
from measuring import QUESTIONS, p50_p95, print_table, require_empty, resident_megabytes, seconds

from redisnav import Access, Caller, Navigator, Settings, ids
from redisnav.models.embedder import unit_rows
from redisnav.sources.origins import open_source
from redisnav.store import indexes, pages
from redisnav.store.entities import BUILT_IN, CHUNKS
from redisnav.store.query import pack_vector, unpack_vectors
from redisnav.store.vectors import of_records

PAGES = 35_000
CUT_CHARACTERS = 6500  # leaves about 300,000 chunks
NOISE = 0.015
READERS = {"1%": "few", "50%": "half", "all": "all"}


class DerivedVectors:
    """The real embedder, except that a passage that it has embedded before gets that vector, with noise."""

    def __init__(self, docs):
        database, catalog = docs.core.database, docs.core.database.catalog()
        self._real = docs.core.corpus.embedders[catalog.model]
        self._known = of_records(database, catalog, [k for e in BUILT_IN for k in pages.stored_keys(database, e)])
        self._chance = np.random.default_rng(0)
        self.noise = 0

    def __getattr__(self, name):
        return getattr(self._real, name)

    def embed(self, passages):
        for text in passages:
            if ids.digest(text) not in self._known:
                self._known[ids.digest(text)] = pack_vector(self._real.embed([text])[0])
        vectors = unpack_vectors([self._known[ids.digest(text)] for text in passages])
        return unit_rows(vectors + self._chance.normal(0, self.noise, vectors.shape))


def copies(originals):
    """A folder that is a number is not embedded, so each copy has its original's embedded text."""
    chance = np.random.default_rng(0)
    for copy in count():
        for page in originals:
            draw = chance.random()
            groups = [group for group, share in (("all", 1), ("half", 0.5), ("few", 0.01)) if draw < share]
            links = {target: f"{copy}/{path}" for target, path in page.links.items()}
            changes = {"path": f"{copy}/{page.path}", "links": links, "aliases": (), "access": Access(groups=groups)}
            yield page.model_copy(update=changes | ({"commands": ()} if copy else {}))


def cut_short(page):
    heading = re.compile(r"\n\n##+ ").search(page.markdown, CUT_CHARACTERS)
    return page.model_copy(update={"markdown": page.markdown[: heading.start()]}) if heading else page


def build(docs, vectors, new_pages):
    require_empty(docs)
    docs.core.corpus.embedders._loaded[docs.core.ingester.wanted(docs.core.database.catalog()).model] = vectors
    before, started, quarters = docs.core.database.client.info("memory")["used_memory"], time.perf_counter(), []

    def note(stage, done, total):
        if stage == "Reading" and done % (total // 4) == 0:
            quarters.append(f"{time.perf_counter() - started:.0f} s, {resident_megabytes():.0f} MB")

    with patch("redisnav.store.vectors.known", lambda *_: {}):  # or each copy would get its original's vectors
        assert docs.put_pages(new_pages, progress=note).ok
    whole, records = time.perf_counter() - started, docs.status().records
    memory = (docs.core.database.client.info("memory")["used_memory"] - before) / 2**20
    return [
        f"{records['pages']:,}",
        f"{records['chunks']:,}",
        "; ".join(quarters),
        f"{whole:.0f} s",
        f"{memory:,.0f} MB",
    ]


def latency(docs, questions):
    callers = [Caller(groups=[group]) for group in READERS.values()]
    timings = (
        [seconds(lambda q=question, c=caller: docs.search(q, caller=c)) for question in questions] for caller in callers
    )
    return ["{:.0f} / {:.0f} ms".format(*p50_p95(one)) for one in timings]


def knn_rows(label, docs, embedder):
    """Unfiltered KNN on the chunks: FLAT, which is exact, against HNSW."""
    database, catalog = docs.core.database, docs.core.database.catalog()
    attributes = ("TYPE", "FLOAT16", "DIM", catalog.dims, "DISTANCE_METRIC", "COSINE")
    started = time.perf_counter()
    database.call(
        "FT.CREATE",
        "hnsw",
        "PREFIX",
        1,
        database.keys.prefix(CHUNKS),
        "SCHEMA",
        catalog.vector_field,
        "VECTOR",
        "HNSW",
        6,
        *attributes,
    )
    while int(indexes.info(database, "hnsw")["indexing"]):
        time.sleep(1)
    built = f"{time.perf_counter() - started:.0f} s"
    vectors, exact = [pack_vector(embedder.embed_query(question)[0]) for question in QUESTIONS[::2]], []
    for name, index, option in (
        ("FLAT", database.keys.alias(CHUNKS), ""),
        ("HNSW, ef 10", "hnsw", ""),
        ("HNSW, ef 200", "hnsw", "EF_RUNTIME 200"),
    ):
        query, found, timings = f"*=>[KNN 10 @{catalog.vector_field} $v {option}]", [], []
        for vector in vectors:
            started = time.perf_counter()
            found.append(
                set(database.call("FT.SEARCH", index, query, "PARAMS", 2, "v", vector, "NOCONTENT", "DIALECT", 2)[1:])
            )
            timings.append(time.perf_counter() - started)
        exact = exact or found
        recall = np.mean([len(ours & true) / 10 for ours, true in zip(found, exact, strict=True)])
        yield [
            label,
            name,
            "{:.1f} / {:.1f} ms".format(*p50_p95(timings)),
            f"{recall:.2f}",
            built if index == "hnsw" else "",
        ]
    database.call("FT.DROPINDEX", "hnsw")


def main():
    with Navigator() as real, open_source(real.status().sources[0], real.settings) as source:
        originals, vectors = [entry.load() for entry in source.list_pages().entries], DerivedVectors(real)
    small, large = (Navigator(settings=Settings(namespace=name)) for name in ("scale-small", "scale-large"))
    rows = [build(small, vectors, islice(copies(originals), len(originals)))]
    vectors.noise = NOISE
    rows.append(build(large, vectors, islice(copies([cut_short(page) for page in originals]), PAGES)))
    print_table(["pages", "chunks", "text written, by quarter", "in all, without the model", "Redis memory"], rows)
    rows = []
    for docs, size in ((small, "1×"), (large, "35,000 pages")):
        for way, scanned in (("all chunks", 10**9), ("pages first", 0)):
            tuned = Navigator(settings=Settings(namespace=docs.settings.namespace, limits={"scanned_pages": scanned}))
            tuned.search("warm up")
            rows.append([size, way, *latency(tuned, QUESTIONS[::2])])
    print_table(["size", "search p50 / p95", *(f"may read {share}" for share in READERS)], rows)
    rows = [*knn_rows("1×", small, vectors), *knn_rows("35,000 pages", large, vectors)]
    print_table(["size", "index", "KNN p50 / p95", "recall@10", "time to build"], rows)


if __name__ == "__main__":
    main()
