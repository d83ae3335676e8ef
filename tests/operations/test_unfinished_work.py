"""What an import or a reindex leaves when it does not end."""

import pytest

from redisnav import Navigator, Settings, Unavailable
from redisnav.ingest import transfer
from redisnav.store import pages
from support import ROOT, SAMPLE, page, page_ids, stored_state

EXAMPLE = ROOT / "examples" / "error_codes"


class Killed(BaseException):
    pass


def die(*_):
    raise Killed


@pytest.fixture
def export(docs, tmp_path):
    docs.ingest(SAMPLE)
    docs.load_entity(EXAMPLE / "errors.yaml", EXAMPLE / "errors.csv")
    docs.export_to(tmp_path / "index.gz")
    return tmp_path / "index.gz"


def test_an_import_that_fails_removes_its_keys_even_at_maxmemory(export, own_redis):
    def fill_memory(stage, done, total):
        if done == 10:
            own_redis.client.config_set("maxmemory", 1)

    with Navigator(settings=Settings(redis_url=own_redis.url)) as docs, pytest.raises(Unavailable, match="maxmemory"):
        docs.import_from(export, progress=fill_memory)
    assert stored_state(own_redis.client, "redisnav") == {}


def test_a_killed_import_shows_in_status_and_the_next_ingest_removes_it(export, docs, open_docs, client, monkeypatch):
    target, clean = (open_docs(namespace=f"{docs.settings.namespace}-{name}") for name in ("target", "clean"))

    def lose_redis(*_):
        patch.setattr(target.core.database, "call", die)  # as a killed process, it cleans nothing up
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(transfer.indexes, "switch_generation", lose_redis)
        target.import_from(export)
    assert len(stored_state(client, target.settings.namespace)) > 50
    warnings = target.status().warnings
    for namespace in (target, clean):
        namespace.put_pages([page("own", "A zebra.")], name="notes")
    assert stored_state(client, target.settings.namespace) == stored_state(client, clean.settings.namespace)
    assert page_ids(target.search("dead letters")) in ([], ["notes:own"])
    assert "An import has not ended" in warnings[0]


def test_an_interrupted_change_of_language_shows_in_status_until_a_reindex(docs, open_docs, monkeypatch):
    docs.put_pages([page("a", "Running horses."), page("b", "Sleeping owls.")])
    usual = docs.status().warnings
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(pages, "read_rows", die)
        open_docs(language="french").reindex()
    assert "A reindex to another language has not ended" in " ".join(docs.status().warnings)
    docs.reindex()
    assert docs.status().warnings == usual
