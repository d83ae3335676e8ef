"""Any sentence-transformers model, on a GPU if there is one."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from redisnav.config.settings import Settings
from redisnav.errors import ModelUnavailable
from redisnav.models.embedder import FINGERPRINT_TEXT, Fingerprint, Vectors, fingerprint_from, unit_rows
from redisnav.models.hub import INSTALL_MODELS, split_revision

_MAX_WINDOW = 512


def load_model(class_name: str, name: str) -> Any:
    try:
        import sentence_transformers
        import transformers
    except ImportError:
        raise ModelUnavailable(f"The model {name} cannot be loaded: {INSTALL_MODELS}.") from None
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    repository, revision = split_revision(name)
    try:
        return getattr(sentence_transformers, class_name)(repository, revision=revision)
    except Exception as error:  # anything from a missing repository to an unknown architecture
        raise ModelUnavailable(f"The model {name} cannot be loaded: {str(error).splitlines()[0]}") from error


class TransformerEmbedder:
    def __init__(self, name: str, settings: Settings) -> None:
        self._model = load_model("SentenceTransformer", name)
        self._lock = threading.Lock()  # the model reconfigures its tokenizer at each call
        # E5 models need these prefixes but do not declare them. None leaves it to the model's own prompts.
        is_e5 = "e5" in split_revision(name)[0].rpartition("/")[2].split("-")
        self._query_prefix = settings.query_prefix or ("query: " if is_e5 else None)
        self._passage_prefix = settings.passage_prefix or ("passage: " if is_e5 else None)
        self.window = min(self._model.max_seq_length, _MAX_WINDOW) - self.count_tokens(self._passage_prefix or "")

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint_from(self._encode(self._model.encode_document, [FINGERPRINT_TEXT], ""))

    def count_tokens(self, text: str) -> int:
        with self._lock:
            return len(self._model.tokenizer(text)["input_ids"])

    def embed(self, passages: Sequence[str]) -> Vectors:
        return self._encode(self._model.encode_document, list(passages), self._passage_prefix)

    def embed_query(self, query: str) -> Vectors:
        return self._encode(self._model.encode_query, [query], self._query_prefix)

    def _encode(self, encode: Any, texts: list[str], prefix: str | None) -> Vectors:
        with self._lock:
            return unit_rows(np.asarray(encode(texts, prompt=prefix, show_progress_bar=False), np.float32))
