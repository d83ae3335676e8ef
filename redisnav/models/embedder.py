"""The embedder contract, and the choice of one by name."""

import threading
import time
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from redisnav.errors import ModelUnavailable
from redisnav.settings import DEFAULT_MODEL, Settings

ENDPOINT_PREFIX = "openai:"
_RETRY_AFTER_SECONDS = 10

Vectors = NDArray[np.float32]
Fingerprint = tuple[float, ...]

# Indexes store the start of this text's vector, so neither the text nor the length may ever change.
FINGERPRINT_TEXT = "A worker takes a job from the queue, and the server retries it if the lease expires."
_FINGERPRINT_DIMS = 64


class Embedder(Protocol):
    @property
    def window(self) -> int:
        """The tokens that one passage may have."""

    @property
    def fingerprint(self) -> Fingerprint:
        """Tells these weights from others that have had the same name. No prefix affects it."""

    def count_tokens(self, text: str) -> int: ...

    def embed(self, passages: Sequence[str]) -> Vectors:
        """One row of unit length for each. Raises ModelUnavailable."""

    def embed_query(self, query: str) -> Vectors:
        """A row for the whole query, then one for each of its phrases if the model gives them at no cost."""


class Embedders:
    """Loads a model on first use and keeps it. After a failure it refuses at once for a while."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._loaded: dict[str, Embedder] = {}
        self._failures: dict[str, tuple[float, str]] = {}

    def __getitem__(self, name: str) -> Embedder:
        with self._lock:
            if name not in self._loaded:
                retry_at, cause = self._failures.get(name, (0.0, ""))
                if time.monotonic() < retry_at:
                    raise ModelUnavailable(cause)
                try:
                    self._loaded[name] = self._load(name)
                except ModelUnavailable as error:
                    self._failures[name] = (time.monotonic() + _RETRY_AFTER_SECONDS, str(error))
                    raise
            return self._loaded[name]

    def _load(self, name: str) -> Embedder:
        if name == DEFAULT_MODEL:
            from redisnav.models.minilm import MiniLm

            return MiniLm()
        if name.startswith(ENDPOINT_PREFIX):
            from redisnav.models.endpoint import EndpointEmbedder

            return EndpointEmbedder(name.removeprefix(ENDPOINT_PREFIX), self._settings)
        from redisnav.models.transformer import TransformerEmbedder

        return TransformerEmbedder(name, self._settings)


def fingerprint_from(vectors: Vectors) -> Fingerprint:
    """From the embedding of FINGERPRINT_TEXT."""
    return tuple(round(float(value), 4) for value in unit_rows(vectors[:, :_FINGERPRINT_DIMS])[0])


def unit_rows(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelUnavailable("The embedding model returned a vector that is zero or not a number.")
    return np.asarray(vectors / lengths, dtype=np.float32)
