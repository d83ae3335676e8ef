import threading

import numpy as np
import pytest

from redisnav import Conflict, InvalidInput, Unavailable
from redisnav.config.settings import DEFAULT_MODEL
from redisnav.models.embedder import FINGERPRINT_TEXT
from redisnav.models.minilm import MiniLm
from standins.embeddings import EmbeddingEndpoint
from standins.serving import serve
from support import SAMPLE, environment, page, page_ids, run_cli

PAGES = [page("backups", "Take a snapshot of the data every night."), page("tls", "Encrypt traffic with certificates.")]
RUSSIAN = [
    page("копии", "Резервные копии базы создаются каждую ночь.", title="Обслуживание"),
    page("пароли", "Пароль меняют раз в год.", title="Безопасность"),
    page("отпуск", "Заявление подают за две недели.", title="Отпуск"),
]


@pytest.fixture
def endpoint():
    with serve((service := EmbeddingEndpoint()).app) as url:
        service.settings = {"model": "openai:small", "embeddings": {"base_url": f"{url}/v1", "api_key": "s3cret-key"}}
        yield service


def test_the_int8_vectors_are_those_of_sentence_transformers():
    reference = pytest.importorskip("sentence_transformers").SentenceTransformer(DEFAULT_MODEL)
    texts = [file.read_text() for file in sorted(SAMPLE.glob("*/*.md"))] + ["What does XACK do?"]
    agreement = np.sum(MiniLm().embed(texts) * reference.encode(texts, normalize_embeddings=True), axis=1)
    assert agreement.min() > 0.97


@pytest.mark.parametrize("query", ["РЕЗЕРВНАЯ КОПИЯ", "резервную копию"])
def test_russian_is_found_in_any_case_and_inflection(open_docs, query):
    docs = open_docs(language="russian", tools=["text_search_chunks"])
    docs.put_pages(RUSSIAN)
    assert page_ids(docs.call("text_search_chunks", {"query": query})) == page_ids(docs.search(query))[:1] == ["копии"]


def test_a_multilingual_model_finds_russian_by_meaning(open_docs):
    pytest.importorskip("sentence_transformers")
    docs = open_docs(language="russian", model="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    docs.put_pages(RUSSIAN)
    assert page_ids(docs.search("как попросить выходные"))[0] == "отпуск"
    assert page_ids(docs.search("nightly database backup"))[0] == "копии"


def test_an_endpoint_gets_bounded_batches_and_the_prefixes(open_docs, endpoint):
    docs = open_docs(**endpoint.settings, query_prefix="q: ", passage_prefix="p: ")
    report = docs.put_pages([page("big", "\n\n".join(f"## Part {number}\n\nText." for number in range(1000)))])
    assert (report.embedded_chunks, max(map(len, endpoint.batches))) == (1000, 32)
    assert {text for batch in endpoint.batches for text in batch if not text.startswith("p: ")} == {FINGERPRINT_TEXT}
    docs.search("part 5")
    assert endpoint.batches[-1] == ["q: part 5"]


def test_a_new_passage_prefix_needs_a_reindex_which_embeds_again(open_docs, endpoint):
    open_docs(**endpoint.settings).put_pages(PAGES)
    docs = open_docs(**endpoint.settings, passage_prefix="p: ")
    with pytest.raises(Conflict, match="reindex"):
        docs.put_pages(PAGES)
    docs.reindex()
    assert [text[:3] for text in endpoint.batches[-1]] == ["p: "] * 4


def test_when_the_endpoint_is_down_an_ingest_fails_and_a_search_uses_keywords(open_docs, endpoint):
    docs = open_docs(**endpoint.settings)
    docs.put_pages(PAGES)
    endpoint.calls_left = 0
    with pytest.raises(Unavailable, match="embedding endpoint") as error:
        docs.put_pages([page("new", "A zebra.")])
    reply = docs.search("zebra")
    assert page_ids(reply) == ["new"]
    assert "s3cret" not in str(error.value) + reply.notices["keywords_only"]
    endpoint.calls_left = 10
    assert docs.sync()[0].embedded_chunks == 1


def test_when_the_model_cannot_be_downloaded(sample, docs, tmp_path):
    offline = {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    ingest = run_cli(environment(docs, **offline), "ingest", SAMPLE)
    assert (ingest.returncode, "cannot be downloaded" in ingest.stderr, "Traceback" in ingest.stderr) == (
        1,
        True,
        False,
    )
    search = run_cli(environment(sample, **offline), "search", "dead letters")
    assert "keywords only" in search.stdout
    assert "dead-letter queue" in search.stdout


def test_a_mismatch_names_both_models_and_the_way_out(open_docs, endpoint):
    open_docs().put_pages(PAGES)
    other = open_docs(**endpoint.settings)
    for action in (lambda: other.search("snapshot"), lambda: other.put_pages(PAGES)):
        with pytest.raises(Conflict, match=f"{DEFAULT_MODEL}.*openai:small.*reindex"):
            action()


def test_a_model_that_changes_its_dimensions_is_caught(open_docs, endpoint):
    docs = open_docs(**endpoint.settings)
    docs.put_pages(PAGES)
    endpoint.dims = 64
    with pytest.raises(Conflict, match="64 dimensions"):
        docs.search("snapshot")
    docs.reindex()
    assert page_ids(docs.search("snapshot"))[0] == "backups"


def test_other_weights_behind_the_same_name_are_caught_until_a_reindex(open_docs, endpoint, monkeypatch):
    monkeypatch.setattr("redisnav.models.endpoint._FINGERPRINT_SECONDS", 0)
    docs = open_docs(**endpoint.settings)
    docs.put_pages(PAGES)
    assert open_docs(**endpoint.settings, query_prefix="q: ", passage_prefix="p: ").search("snapshot").notices == {}
    endpoint.first_dim = 128
    for action in (lambda: docs.put_pages([page("new", "A zebra.")]), lambda: docs.search("snapshot")):
        with pytest.raises(Conflict, match=r"no longer the model.*reindex"):
            action()
    open_docs(**endpoint.settings).reindex()
    reply = docs.search("how do I protect connections from eavesdroppers?")
    assert (page_ids(reply)[0], reply.notices, docs.check().ok) == ("tls", {}, True)


@pytest.mark.parametrize(("first_dim", "embedded_again"), [(0, False), (128, True)])
def test_a_resumed_reindex_keeps_only_the_vectors_of_the_same_weights(open_docs, endpoint, first_dim, embedded_again):
    def stop(stage, done, total):
        if done == total:
            raise KeyboardInterrupt

    open_docs().put_pages(PAGES)
    with pytest.raises(KeyboardInterrupt):
        open_docs(**endpoint.settings).reindex(progress=stop)
    assert "snapshot" in str(endpoint.batches)
    endpoint.batches.clear()
    endpoint.first_dim = first_dim
    open_docs(**endpoint.settings).reindex()
    assert ("snapshot" in str(endpoint.batches)) == embedded_again


@pytest.mark.parametrize("by_reindex", [False, True])
def test_an_index_without_a_fingerprint_gets_one_and_keeps_its_vectors(open_docs, endpoint, client, by_reindex):
    open_docs(**endpoint.settings).put_pages(PAGES)
    docs = open_docs(**endpoint.settings)
    assert client.hdel(f"{docs.settings.namespace}:meta", "fingerprint")
    endpoint.batches.clear()
    assert docs.search("nightly copy").notices == {}
    if by_reindex:
        docs.reindex()
    else:
        docs.put_pages([page("new", "A zebra.")])
    assert "snapshot" not in str(endpoint.batches)
    endpoint.first_dim = 128
    with pytest.raises(Conflict, match="no longer the model"):
        open_docs(**endpoint.settings).search("snapshot")


def test_searches_go_on_while_the_model_changes(open_docs, endpoint, client):
    follower = open_docs(embeddings=endpoint.settings["embeddings"])
    follower.put_pages(PAGES + [page(f"filler{number}", f"Filler {number}.") for number in range(80)])
    rebuild = threading.Thread(target=open_docs(**endpoint.settings).reindex)
    rebuild.start()
    while rebuild.is_alive():
        reply = follower.search("how do I protect connections from eavesdroppers?")
        assert (page_ids(reply)[0], reply.notices) == ("tls", {})
    assert (follower.status().model, follower.check().ok) == ("openai:small", True)
    fields = client.hkeys(f"{follower.settings.namespace}:page:{{tls}}")
    assert [field for field in fields if field.startswith(b"vector")] == [b"vector_2"]


def test_an_interrupted_reindex_leaves_no_vector_of_the_abandoned_model(open_docs, endpoint, client):
    docs = open_docs()
    docs.put_pages([page(f"p{number}", f"Text {number}.") for number in range(120)])
    endpoint.calls_left = 6
    with pytest.raises(Unavailable):
        open_docs(**endpoint.settings).reindex()
    assert docs.search("text 5").notices == {}
    endpoint.calls_left, endpoint.dims = 100, 32
    open_docs(**endpoint.settings).reindex()
    assert docs.check().ok
    assert docs.status().indexing_failures == 0


def test_a_reindex_changes_the_language(open_docs):
    open_docs().put_pages(RUSSIAN)
    with pytest.raises(InvalidInput, match="russian"):
        open_docs(language="klingon").reindex()
    open_docs(language="russian").reindex()
    assert page_ids(open_docs(tools=["text_search_pages"]).call("text_search_pages", {"query": "паролями"})) == [
        "пароли"
    ]
