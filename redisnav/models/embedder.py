"""The contract that every embedder meets."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from redisnav.errors import ModelUnavailable

Vectors = NDArray[np.float32]
Fingerprint = tuple[float, ...]

# Indexes store the start of this text's vector, so neither the text nor the length may ever change.
FINGERPRINT_TEXT = "A worker takes a job from the queue, and the server retries it if the lease expires."
_FINGERPRINT_DIMS = 64


class TokenWindow(Protocol):
    """All that cutting passages needs of a model."""

    @property
    def window(self) -> int:
        """The tokens that one passage may have."""

    def count_tokens(self, text: str) -> int: ...


class Embedder(TokenWindow, Protocol):
    @property
    def fingerprint(self) -> Fingerprint:
        """Tells these weights from others that have had the same name. No prefix affects it."""

    def embed(self, passages: Sequence[str]) -> Vectors:
        """One row of unit length for each. Raises ModelUnavailable."""

    def embed_query(self, query: str) -> Vectors:
        """A row for the whole query, then one for each of its phrases if the model gives them at no cost."""


def fingerprint_from(vectors: Vectors) -> Fingerprint:
    """From the embedding of FINGERPRINT_TEXT."""
    return tuple(round(float(value), 4) for value in unit_rows(vectors[:, :_FINGERPRINT_DIMS])[0])


def unit_rows(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelUnavailable("The embedding model returned a vector that is zero or not a number.")
    return np.asarray(vectors / lengths, dtype=np.float32)
