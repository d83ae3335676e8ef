"""An OpenAI-compatible embedding endpoint."""

import time
from collections.abc import Sequence

import numpy as np
import openai

from redisnav.config.settings import Settings
from redisnav.errors import ModelUnavailable
from redisnav.models.embedder import FINGERPRINT_TEXT, Fingerprint, Vectors, fingerprint_from, unit_rows
from redisnav.models.service import client_options, explain_failure

_BYTES_PER_TOKEN = 3  # the endpoint's tokenizer is unknown, so passages are sized cautiously
_FINGERPRINT_SECONDS = 60  # the service may load another model at any time


class EndpointEmbedder:
    window = 400

    def __init__(self, model: str, settings: Settings) -> None:
        self._model = model
        self._settings = settings
        if settings.lacks_address_of("embeddings"):
            raise ModelUnavailable(settings.trust_warning)
        self._endpoint = settings.embeddings
        self._client = openai.OpenAI(**client_options(self._endpoint, "embeddings"), timeout=60)
        self._fingerprint: Fingerprint = ()
        self._fingerprint_expires = 0.0

    @property
    def fingerprint(self) -> Fingerprint:
        """As of the latest texts that were embedded, or up to a minute before."""
        if not self._fingerprint:
            self._renew_fingerprint(self._client)
        return self._fingerprint

    def count_tokens(self, text: str) -> int:
        return len(text.encode()) // _BYTES_PER_TOKEN + 1

    def embed(self, passages: Sequence[str]) -> Vectors:
        self._renew_fingerprint(self._client)
        texts, size = [(self._settings.passage_prefix or "") + text for text in passages], self._endpoint.batch_size
        return np.concatenate([self._request(self._client, texts[at : at + size]) for at in range(0, len(texts), size)])

    def embed_query(self, query: str) -> Vectors:
        # A search falls back to keywords, which is better than a long wait.
        impatient = self._client.with_options(max_retries=0, timeout=5)
        self._renew_fingerprint(impatient)
        return self._request(impatient, [(self._settings.query_prefix or "") + query])

    def _renew_fingerprint(self, client: openai.OpenAI) -> None:
        if time.monotonic() >= self._fingerprint_expires:
            self._fingerprint = fingerprint_from(self._request(client, [FINGERPRINT_TEXT]))
            self._fingerprint_expires = time.monotonic() + _FINGERPRINT_SECONDS

    def _request(self, client: openai.OpenAI, texts: list[str]) -> Vectors:
        try:
            reply = client.embeddings.create(
                model=self._model, input=texts, encoding_format="float", extra_body=self._endpoint.extra_body
            )
            # Gemini leaves out an index that is 0.
            rows = {place if row.index is None else row.index: row.embedding for place, row in enumerate(reply.data)}
            return unit_rows(np.array([rows[index] for index in range(len(texts))], np.float32))
        except openai.APIError as error:
            failure = explain_failure(error, self._endpoint, "embeddings")
        except (AttributeError, LookupError, TypeError, ValueError):  # openai validates nothing
            failure = f"at {client.base_url.host} gave no vectors for {self._model}. Check embeddings.base_url."
        raise ModelUnavailable(f"The embedding endpoint {failure}")
