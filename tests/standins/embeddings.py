"""An OpenAI-compatible embedding endpoint. Its vectors are the real default model's, cut to `dims`."""

from fastapi import FastAPI, HTTPException

from redisnav.models.minilm import MiniLm


class EmbeddingEndpoint:
    def __init__(self, dims=128):
        self.dims = dims
        self.batches = []
        self.calls_left = float("inf")
        self.app = FastAPI()
        self.app.post("/v1/embeddings")(self._embed)
        self._model = MiniLm()

    def _embed(self, body: dict):
        if self.calls_left <= 0:
            raise HTTPException(400)
        self.calls_left -= 1
        self.batches.append(body["input"])
        vectors = self._model.embed(body["input"])[:, : self.dims]
        return {"data": [{"index": index, "embedding": row.tolist()} for index, row in enumerate(vectors)]}
