"""Searching across shards, which needs Redis 8's coordinator. No fault may give a shorter reply."""

import threading
from contextlib import contextmanager, suppress

import pytest
from cluster_support import ask, has_coordinator, paused

from redisnav import Access, Unavailable
from redisnav.store import connection
from standins.serving import wait_until
from support import open_client, page, page_ids, stored_state, write_files

HERDS = [page(f"herd{number}", f"Zebras run in herd {number}.") for number in range(20)]
ALL = {herd.path for herd in HERDS}


@pytest.fixture
def three_shards(start_cluster, own_redis):
    if not has_coordinator(own_redis):
        pytest.skip("the embedded server's search module is older than Redis 8, and has no coordinator")

    def start(replicas=0):
        cluster = start_cluster(shards=3, replicas=replicas)
        for node in cluster.primaries:
            ask(node, "SEARCH.CLUSTERREFRESH")  # it would learn of the others within a second
        return cluster

    return start


def herds(docs):
    """The pages that a search finds, or the error that it gives."""
    try:
        return set(page_ids(docs.search_chunks("zebras", limit=50)))
    except Unavailable as error:
        return str(error)


@contextmanager
def searching_all_along(docs):
    """Yields the list of outcomes, which grows until the block ends."""
    outcomes, done = [], threading.Event()

    def search():
        while not done.wait(0.005):
            outcomes.append(herds(docs))

    threads = [threading.Thread(target=search) for _ in range(2)]
    for thread in threads:
        thread.start()
    try:
        yield outcomes
    finally:
        done.set()
        for thread in threads:
            thread.join()


def without_the_catalog(cluster):
    """A shard whose loss only the search itself can notice."""
    return next(node for node in reversed(cluster.primaries) if node is not cluster.primary_of("redisnav:meta"))


def test_while_a_shard_dies_and_returns_every_search_is_whole_or_an_error(three_shards):
    cluster = three_shards()
    victim = without_the_catalog(cluster)
    with cluster.navigator() as docs:
        docs.put_pages(HERDS)
        assert (docs.status().records["pages"], herds(docs)) == (20, ALL)
        with searching_all_along(docs) as outcomes:
            victim.kill()
            assert "a shard that is down or late" in herds(docs)
            with pytest.raises(Unavailable, match="shard"):
                docs.status()
            victim.start()
            wait_until(lambda: herds(docs) == ALL)
    assert all(outcome == ALL or isinstance(outcome, str) for outcome in outcomes)


def test_a_shard_that_hangs_is_an_error(three_shards, monkeypatch):
    monkeypatch.setattr(connection, "SHARD_SECONDS", 1)
    cluster = three_shards()
    with cluster.navigator() as docs:
        docs.put_pages(HERDS)
        with paused(without_the_catalog(cluster)):
            assert "a shard that is down or late" in herds(docs)
        wait_until(lambda: herds(docs) == ALL)


def test_no_search_during_a_failover_shows_a_closed_page_or_lacks_an_open_one(three_shards):
    cluster = three_shards(replicas=1)
    with cluster.navigator() as docs:
        docs.put_pages(HERDS)
        docs.put_pages([herd.model_copy(update={"access": Access(groups=["board"])}) for herd in HERDS[:10]])
        still_open = {herd.path for herd in HERDS[10:]}
        assert docs.status().records["pages"] == 20
        victim = without_the_catalog(cluster)
        with searching_all_along(docs) as outcomes:
            victim.kill()
            wait_until(lambda: isinstance(herds(docs), str))
            wait_until(lambda: herds(docs) == still_open, 60)
            victim.start()
            cluster.wait_until_whole()
            wait_until(lambda: herds(docs) == still_open)
    assert all(outcome == still_open or isinstance(outcome, str) for outcome in outcomes)


@pytest.mark.parametrize("replicas", [0, 1])
def test_a_shard_killed_during_an_ingest_loses_nothing_after_the_next_sync(three_shards, tmp_path, replicas):
    cluster = three_shards(replicas)
    files = {f"p{number}.md": f"# Herd {number}\n\nZebras. See [the next](p{number + 1}.md)." for number in range(300)}
    folder, victim = write_files(tmp_path / "docs", files), without_the_catalog(cluster)

    def kill_midway():
        wait_until(lambda: victim.client.dbsize() > 20)
        victim.kill()

    with cluster.navigator() as docs, cluster.navigator(namespace="clean") as clean:
        (killer := threading.Thread(target=kill_midway)).start()
        with pytest.raises(Unavailable, match="shard"):
            docs.ingest(folder)
        killer.join()
        if not replicas:
            victim.start()

        def synced():
            with suppress(Unavailable):
                return docs.ingest(folder).ok

        wait_until(synced, 90)
        clean.ingest(folder)
        assert docs.check().ok
        with open_client(cluster.primary_of("redisnav:meta").url) as client:
            assert stored_state(client, "redisnav") == stored_state(client, "clean")


def test_a_shard_that_lacks_the_indexes_is_named_and_reindex_heals_it(three_shards):
    cluster = three_shards()
    with cluster.navigator() as docs:
        docs.put_pages(HERDS)
        shard = cluster.primaries[1]
        with shard.client.client() as internal:
            internal.execute_command("DEBUG", "MARK-INTERNAL-CLIENT")
            for name in internal.execute_command("FT._LIST"):
                internal.execute_command("_FT.DROPINDEX", name)
        assert "redisnav reindex" in herds(docs)
        docs.reindex()
        assert herds(docs) == ALL
        assert [len(ask(node, "FT._LIST")) for node in cluster.primaries] == [3, 3, 3]
