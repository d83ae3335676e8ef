"""The cross-encoder."""

import threading
import time
from collections.abc import Sequence
from typing import Any

_BATCH = 4  # small, because the deadline is looked at between batches


class Reranker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._model: Any = None
        self._loading = threading.Lock()
        self._scoring = threading.Lock()

    def score(self, question: str, passages: Sequence[str], seconds: float) -> list[float]:
        """Logits for as many of the first passages as `seconds` allow, once the model is loaded."""
        from redisnav.models.transformer import load_model

        with self._loading:
            if self._model is None:
                self._model = load_model("CrossEncoder", self._name)
        deadline = time.monotonic() + seconds
        scores: list[float] = []
        while len(scores) < len(passages) and (left := deadline - time.monotonic()) > 0:
            if self._scoring.acquire(timeout=left):
                try:
                    pairs = [(question, passage) for passage in passages[len(scores) :][:_BATCH]]
                    scores += map(float, self._model.predict(pairs, activation_fn=_as_is, show_progress_bar=False))
                finally:
                    self._scoring.release()
        return scores


def _as_is(logits: Any) -> Any:
    return logits
