"""The default model, all-MiniLM-L6-v2, as int8 on ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

from redisnav.models.embedder import Vectors, unit_rows
from redisnav.models.hub import download, load_tokenizer

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"


class MiniLm:
    window = 256

    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._tokenizer = load_tokenizer(_REPOSITORY)
        self._session = onnxruntime.InferenceSession(
            download(_REPOSITORY, "onnx/model_quantized.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._cores = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="redisnav-embed")

    def count_tokens(self, text: str) -> int:
        # The batch call releases the GIL, and its fast form skips offsets.
        return len(self._tokenizer.encode_batch_fast([text])[0])

    def embed(self, texts: Sequence[str], *, queries: bool = False) -> Vectors:
        # One text at a time on each core: nothing is padded, and since int8 scales are chosen
        # for a whole batch, only this gives a text the same vector whatever came with it.
        rows = map(self._embed_one, texts) if len(texts) == 1 else self._cores.map(self._embed_one, texts)
        return unit_rows(np.stack(list(rows)))

    def _embed_one(self, text: str) -> Vectors:
        *tokens, end = self._tokenizer.encode_batch_fast([text])[0].ids
        ids = np.array([[*tokens[: self.window - 1], end]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0))
