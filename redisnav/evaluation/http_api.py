"""Any HTTP API as a target."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from redisnav.errors import Unavailable
from redisnav.evaluation.adapter import Adapter, TargetOptions
from redisnav.evaluation.golden import GoldenQuestion
from redisnav.evaluation.remote_exchange import Exchange, split_secrets


@contextmanager
def open_http(options: TargetOptions) -> Iterator[Adapter]:
    """Connect to an HTTP target. Redirects are not followed, since they would take the headers to another address."""
    exchange, (name, secrets) = Exchange(options), split_secrets(options.target)
    with httpx2.Client(headers=exchange.headers, timeout=exchange.timeout) as client:

        def send(question: GoldenQuestion) -> str:
            url, arguments = httpx2.URL(options.target), exchange.arguments(question)
            response = client.get(url.copy_merge_params(arguments)) if options.get else client.post(url, json=arguments)
            if not response.is_success:
                raise Unavailable(f"HTTP {response.status_code} {response.reason_phrase}: {response.text}")
            return response.text

        yield exchange.adapter(name, "GET" if options.get else "POST", send, exchange.secrets(*secrets))
