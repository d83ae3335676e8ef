import sys

import pytest

from support import page_ids

QUESTION = "What is the longest wait between attempts?"


def test_the_cross_encoder_has_a_share_and_a_deadline(open_sample):
    pytest.importorskip("sentence_transformers")
    docs = open_sample()
    reply = docs.search(QUESTION, rerank=True, explain=True, limit=3)
    assert (page_ids(reply)[0], reply.notices) == ("guides/retries", {})
    shares = [hit.signals["cross_encoder"] for hit in reply.results]
    assert shares[0] - min(shares) > 0.5

    hurried = open_sample(rerank_deadline=1e-4).search(QUESTION, rerank=True, limit=8)
    assert "skipped the last" in hurried.notices["not_reranked"]
    assert len(hurried.results) == 8


def test_without_the_models_extra_the_reply_says_how_to_install_it(open_sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    reply = open_sample().search(QUESTION, rerank=True)
    assert "[models]" in reply.notices["not_reranked"]
    assert page_ids(reply) == page_ids(open_sample().search(QUESTION))
