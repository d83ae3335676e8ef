"""An OpenAI-compatible embedding endpoint. Its vectors are the real default model's, cut to `dims`."""

from dataclasses import dataclass

from fastapi import FastAPI
from fastapi.responses import JSONResponse

from redisnav.models.minilm import MiniLm


@dataclass(frozen=True)
class EmbeddingProfile:
    most_inputs: int
    omits_index_zero: bool = False
    status_when_too_many: int = 400
    has_flat_errors: bool = False


EMBEDDING_PROFILES = {
    "openai": EmbeddingProfile(2048),
    "gemini": EmbeddingProfile(100, omits_index_zero=True),
    "qwen": EmbeddingProfile(10),
    "ollama": EmbeddingProfile(10_000),
    "vllm": EmbeddingProfile(10_000, has_flat_errors=True),
    "text-embeddings-inference": EmbeddingProfile(32, status_when_too_many=413, has_flat_errors=True),
}


class EmbeddingEndpoint:
    def __init__(self, dims=128, profile="openai"):
        self.dims = dims
        self.first_dim = 0
        """Another value stands for other weights of the same size."""
        self.batches = []
        self.calls_left = float("inf")
        self.app = FastAPI()
        self.app.post("/v1/embeddings")(self._embed)
        self._profile = EMBEDDING_PROFILES[profile]
        self._model = MiniLm()

    def _embed(self, body: dict):
        size, most = len(body["input"]), self._profile.most_inputs
        if self.calls_left <= 0:
            return self._error(400, "The model is not loaded.")
        if size > most:
            return self._error(self._profile.status_when_too_many, f"batch size {size} > maximum allowed {most}")
        self.calls_left -= 1
        self.batches.append(body["input"])
        vectors = self._model.embed(body["input"])[:, self.first_dim :][:, : body.get("dimensions", self.dims)]
        rows = [{"index": index, "embedding": row.tolist()} for index, row in enumerate(vectors)]
        if self._profile.omits_index_zero:
            del rows[0]["index"]
        return {"data": rows}

    def _error(self, status, message):
        error = {"message": message, "code": status}
        return JSONResponse(error if self._profile.has_flat_errors else {"error": error}, status)
