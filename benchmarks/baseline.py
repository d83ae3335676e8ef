"""What a user would assemble from the same packages: one flat RedisVL index, float32, hybrid search, a cross-encoder.

It has redisnav's chunks. Their vectors are copied, not made again, which changes no timing.
"""

import re

from redisvl.index import SearchIndex
from redisvl.query import TextQuery, VectorQuery
from sentence_transformers import CrossEncoder, SentenceTransformer

from redisnav.config.settings import DEFAULT_MODEL
from redisnav.store import pages
from redisnav.store.entities import CHUNKS
from redisnav.store.query import unpack_vectors
from redisnav.text.words import STOPWORDS

RERANKED = 30
SCHEMA = {
    "index": {"name": "baseline", "prefix": "baseline", "stopwords": []},
    "fields": [
        {"name": "text", "type": "text"},
        {"name": "vector", "type": "vector", "attrs": {"algorithm": "flat", "dims": 384, "distance_metric": "cosine"}},
    ],
}


class Baseline:
    def __init__(self, docs):
        database = docs.core.database
        self.model, self.reranker = SentenceTransformer(DEFAULT_MODEL), CrossEncoder(docs.settings.reranker)
        self.index = SearchIndex.from_dict(SCHEMA, redis_client=database.client)
        self.index.create(overwrite=True, drop=True)
        vector_field = database.catalog().vector_field
        stored = (database.call("HMGET", key, "text", vector_field) for key in pages.stored_keys(database, CHUNKS))
        self.index.load({"text": text, "vector": unpack_vectors([vector]).tobytes()} for text, vector in stored)

    def search(self, question):
        words = " ".join(word for word in re.findall(r"[^\W_]+", question.lower()) if word not in STOPWORDS)
        queries = (
            VectorQuery(self.model.encode(question).tolist(), "vector", ["text"], num_results=RERANKED),
            TextQuery(words, "text", return_fields=["text"], num_results=RERANKED, stopwords=None),
        )
        fused = {}
        for query in queries:
            for rank, hit in enumerate(self.index.query(query)):
                fused[hit["text"]] = fused.get(hit["text"], 0) + 1 / (60 + rank)
        return self.reranker.rank(question, sorted(fused, key=fused.get, reverse=True)[:RERANKED], top_k=5)

    def close(self):
        self.index.delete(drop=True)
