import gzip

import pytest

from redisnav import Access, Caller, Conflict, InvalidInput
from redisnav.models.minilm import MiniLm
from support import ROOT, SAMPLE, page, page_ids, stored_state

EXAMPLE = ROOT / "examples" / "error_codes"


@pytest.fixture
def exported(docs, tmp_path):
    docs.ingest(SAMPLE)
    docs.put_pages([page("pay", "Salary bands.", access=Access(groups=["hr"]))], name="private")
    docs.load_entity(EXAMPLE / "errors.yaml", EXAMPLE / "errors.csv")
    assert docs.export_to(tmp_path / "index.gz") == 22
    return tmp_path / "index.gz"


@pytest.fixture
def target(docs, open_docs):
    return open_docs(namespace=f"{docs.settings.namespace}-copy")


def test_an_import_gives_the_same_state_and_embeds_nothing(docs, target, exported, client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(MiniLm, "embed", lambda *_: pytest.fail("embedded again"))
        target.import_from(exported)
    assert stored_state(client, target.settings.namespace) == stored_state(client, docs.settings.namespace)
    assert "private:pay" not in page_ids(target.search("salary bands"))
    assert page_ids(target.search("salary bands", caller=Caller(groups=["hr"])))[0] == "private:pay"
    with pytest.raises(Conflict, match="not empty"):
        target.import_from(exported)


def test_an_interrupted_import_can_be_run_again(docs, target, exported, client):
    def interrupt(stage, done, total):
        if done == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        target.import_from(exported, progress=interrupt)
    target.import_from(exported)
    assert stored_state(client, target.settings.namespace) == stored_state(client, docs.settings.namespace)


@pytest.mark.parametrize(
    ("damage", "error", "message"),
    [
        (lambda data: data[: len(data) // 2], InvalidInput, "cut short"),
        (lambda data: b"not gzip", InvalidInput, "damaged"),
        (
            lambda data: gzip.compress(gzip.decompress(data).replace(b'"page:{index}"', b'"meta"')),
            InvalidInput,
            "damaged",
        ),
        (
            lambda data: gzip.compress(gzip.decompress(data).replace(b'"format": "3"', b'"format": "9"')),
            Conflict,
            "format 9",
        ),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(target, exported, client, damage, error, message):
    exported.write_bytes(damage(exported.read_bytes()))
    with pytest.raises(error, match=message):
        target.import_from(exported)
    assert stored_state(client, target.settings.namespace) == {}


def test_only_its_owner_can_read_an_export_even_over_an_open_one(docs, exported):
    exported.chmod(0o644)
    exported.with_name(f"{exported.name}.part").touch(0o666)
    docs.export_to(exported)
    assert exported.stat().st_mode & 0o777 == 0o600


def test_an_export_replaces_only_an_earlier_export(docs, exported):
    assert docs.export_to(exported) == 22
    exported.write_text("# My notes")
    with pytest.raises(InvalidInput, match="not an earlier export"):
        docs.export_to(exported)
    assert exported.read_text() == "# My notes"


def test_check_finds_each_kind_of_fault(docs, client):
    docs.put_pages(
        [page("a", "See [b](b) and [c](c).", links={"b": "b", "c": "c"}), page("b", "Text."), page("d", "Text.")]
    )
    assert docs.check().ok
    prefix = docs.settings.namespace
    client.hset(f"{prefix}:chunk:{{gone}}#~0", mapping=client.hgetall(f"{prefix}:chunk:{{a}}#~0"))
    client.hdel(f"{prefix}:chunk:{{a}}#~0", "vector_1")
    client.hset(f"{prefix}:page:{{b}}", "vector_1", b"short")
    client.delete(f"{prefix}:chunk:{{d}}#~0")
    report = docs.check()
    assert report.model_dump() == {
        "pages": 3,
        "orphans": [f"{prefix}:chunk:{{gone}}#~0"],
        "missing_records": [f"{prefix}:chunk:{{d}}#~0"],
        "missing_vectors": [f"{prefix}:chunk:{{a}}#~0"],
        "not_indexed": {"pages": 1},
        "broken_links": {"a": ["c"]},
    }
    assert not report.ok
