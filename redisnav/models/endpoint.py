"""An OpenAI-compatible embedding endpoint."""

from collections.abc import Sequence

import numpy as np
import openai

from redisnav.errors import ModelUnavailable
from redisnav.models.embedder import Vectors, unit_rows
from redisnav.settings import Settings

_BYTES_PER_TOKEN = 3  # the endpoint's tokenizer is unknown, so passages are sized cautiously


class EndpointEmbedder:
    window = 400

    def __init__(self, model: str, settings: Settings) -> None:
        self._model = model
        self._settings = settings
        self._client = openai.OpenAI(base_url=settings.embeddings.base_url, api_key=settings.embeddings.key, timeout=60)

    def count_tokens(self, text: str) -> int:
        return len(text.encode()) // _BYTES_PER_TOKEN + 1

    def embed(self, passages: Sequence[str]) -> Vectors:
        return self._request(self._client, passages, self._settings.passage_prefix or "")

    def embed_query(self, query: str) -> Vectors:
        # A search falls back to keywords, which is better than a long wait.
        impatient = self._client.with_options(max_retries=0, timeout=5)
        return self._request(impatient, [query], self._settings.query_prefix or "")

    def _request(self, client: openai.OpenAI, texts: Sequence[str], prefix: str) -> Vectors:
        try:
            reply = client.embeddings.create(
                model=self._model, input=[prefix + text for text in texts], encoding_format="float"
            )
            rows = {row.index: row.embedding for row in reply.data}
            return unit_rows(np.array([rows[index] for index in range(len(texts))], np.float32))
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            # The error's text is left out, because some services quote the key in it.
            raise ModelUnavailable(
                f"The embedding endpoint at {client.base_url.host} gave no vectors for {self._model} "
                f"({type(error).__name__}). Check embeddings.base_url and embeddings.api_key."
            ) from None
