"""The choice of an embedder by its name."""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from redisnav.config.settings import DEFAULT_MODEL, Settings
from redisnav.errors import ModelUnavailable

if TYPE_CHECKING:
    from redisnav.models.embedder import Embedder, TokenWindow

ENDPOINT_PREFIX = "openai:"
_RETRY_AFTER_SECONDS = 10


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

    def start_loading(self, name: str) -> None:
        """The default model then loads in a thread. Any other, and any failure, is left for the first use."""
        if name == DEFAULT_MODEL:
            with suppress(ModelUnavailable):
                self[name]

    def window(self, name: str) -> TokenWindow:
        """All that cutting passages needs. For the default model, that is its tokenizer, which any process can load."""
        if name == DEFAULT_MODEL:
            from redisnav.models.minilm import MiniLmWindow

            return MiniLmWindow()
        return self[name]

    def _load(self, name: str) -> Embedder:
        if name == DEFAULT_MODEL:
            from redisnav.models.minilm import MiniLm

            return MiniLm()
        if name.startswith(ENDPOINT_PREFIX):
            from redisnav.models.endpoint import EndpointEmbedder

            return EndpointEmbedder(name.removeprefix(ENDPOINT_PREFIX), self._settings)
        from redisnav.models.transformer import TransformerEmbedder

        return TransformerEmbedder(name, self._settings)
