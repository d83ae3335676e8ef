"""The default model, all-MiniLM-L6-v2, as int8 on ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from redisnav.memo import WordMemo
from redisnav.models.embedder import FINGERPRINT_TEXT, Fingerprint, Vectors, fingerprint_from, unit_rows
from redisnav.models.hub import download, load_tokenizer

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_PHRASE_TOKENS = 6


class MiniLmWindow:
    window = 256

    def count_tokens(self, text: str) -> int:
        # No token spans a space, so words can be counted one by one, and most come from the cache.
        return 2 + sum(map(_word_tokens.__getitem__, text.split()))


class MiniLm(MiniLmWindow):
    def __init__(self) -> None:
        onnxruntime = _import_without_telemetry()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._cores = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="redisnav-embed")
        download(_REPOSITORY, "tokenizer.json")  # the small file first, to fail early
        weights = download(_REPOSITORY, "onnx/model_quantized.onnx")
        # It loads without the interpreter's lock, so the caller can do other work until it needs a vector.
        self._session = self._cores.submit(
            onnxruntime.InferenceSession, weights, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = _tokenizer()

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return fingerprint_from(self.embed_query(FINGERPRINT_TEXT))

    def embed(self, passages: Sequence[str]) -> Vectors:
        # One text at a time on each core: nothing is padded, and since int8 scales are chosen
        # for a whole batch, only this gives a text the same vector whatever came with it.
        return unit_rows(np.stack(list(self._cores.map(lambda text: self._token_vectors(text).mean(axis=0), passages))))

    def embed_query(self, query: str) -> Vectors:
        tokens = self._token_vectors(query)
        words, step = tokens[1:-1], _PHRASE_TOKENS // 2
        phrases = (words[start : start + _PHRASE_TOKENS] for start in range(0, len(words) - step, step))
        return unit_rows(np.stack([part.mean(axis=0) for part in (tokens, *phrases)]))

    def _token_vectors(self, text: str) -> Vectors:
        *tokens, end = self._tokenizer.encode(text).ids
        ids = np.array([[*tokens[: self.window - 1], end]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.result().run(None, inputs)[0][0])


@cache
def _tokenizer() -> Tokenizer:
    return load_tokenizer(_REPOSITORY)


_word_tokens = WordMemo(lambda word: len(_tokenizer().encode(word, add_special_tokens=False)))


def _import_without_telemetry() -> Any:
    """ONNX Runtime's official builds keep a device id and report to Microsoft, unless told not to before they load."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # all that can be done if the application has loaded it already
    return onnxruntime
