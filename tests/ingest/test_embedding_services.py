"""Embedding against a stand-in for each service."""

from contextlib import ExitStack

import pytest

from redisnav import Unavailable
from standins.embeddings import EMBEDDING_PROFILES, EmbeddingEndpoint
from standins.serving import serve
from support import page, page_ids

PAGES = [
    page("tls", "Encrypt traffic with certificates."),
    page("parts", "\n\n".join(f"## Part {number}\n\nText." for number in range(40))),
]


@pytest.fixture
def open_with(open_docs):
    with ExitStack() as running:

        def open_(profile, **embeddings):
            url = running.enter_context(serve(EmbeddingEndpoint(profile=profile).app))
            return open_docs(model="openai:small", embeddings={"base_url": f"{url}/v1", **embeddings})

        yield open_


@pytest.mark.parametrize("profile", EMBEDDING_PROFILES)
def test_each_service_embeds_pages_and_queries(open_with, profile):
    docs = open_with(profile, **({"batch_size": 10} if profile == "qwen" else {}))
    assert docs.put_pages(PAGES).embedded_chunks == 41
    reply = docs.search("how do I protect connections from eavesdroppers?")
    assert (page_ids(reply)[0], reply.notices) == ("tls", {})


def test_too_large_a_batch_gives_the_services_limit_and_the_setting(open_with):
    with pytest.raises(Unavailable, match=r"maximum allowed 10.*embeddings\.batch_size"):
        open_with("qwen").put_pages(PAGES)
    with pytest.raises(Unavailable, match=r"413.*maximum allowed 32.*embeddings\.batch_size"):
        open_with("text-embeddings-inference", batch_size=64).put_pages(PAGES)


def test_extra_body_reaches_the_service(open_with, client):
    docs = open_with("openai", extra_body={"dimensions": 48})
    docs.put_pages(PAGES[:1])
    assert client.hget(f"{docs.settings.namespace}:meta", "dims") == b"48"
