"""What needs no distributed search, and so runs on a cluster of any build."""

import pytest
import redis
from cluster_support import ask, has_coordinator, paused

from redisnav import Navigator, Settings, Unavailable
from redisnav.store import connection, locks, pages, replicas
from redisnav.store.entities import PAGES
from redisnav.store.runs import RunStore
from standins.serving import wait_until
from support import environment, page, run_cli


@pytest.fixture(autouse=True)
def any_search_module(monkeypatch):
    monkeypatch.setattr(connection, "OLDEST_COORDINATOR", 0)


def test_each_key_reaches_its_shard_even_after_it_has_moved(start_cluster, home):
    cluster = start_cluster(shards=3)
    with cluster.navigator() as docs:
        database = docs.core.database
        keys = [database.keys.page(f"p{number}") for number in range(90)]
        with database.transactions() as batch:
            for number, key in enumerate(keys):
                transaction = batch.begin()
                transaction.delete(key, database.keys.chunk(f"p{number}#~0"))
                transaction.hset(key, "number", number)
        assert all(node.client.dbsize() > 20 for node in cluster.primaries)
        other = next(node for node in cluster.primaries if node is not cluster.primary_of(keys[0]))
        cluster.move_slot_of(keys[0], other)
        with database.pipeline() as pipeline:
            for key in keys:
                pipeline.hgetall(key)
            assert pipeline.execute() == [{b"number": b"%d" % number} for number in range(90)]
        assert pages.stored_keys(database, PAGES) == set(keys)
        elsewhere = next(key for key in keys[1:] if cluster.primary_of(key) is not cluster.primaries[0])
        assert run_cli(environment(docs, REDISNAV_HOME=str(home)), "cli", "HLEN", elsewhere).stdout == "1\n"

        with pytest.raises(ValueError, match="hash tag"), database.pipeline(transaction=True) as transaction:
            transaction.delete(keys[1])
            transaction.delete(keys[2])
        assert database.call("EXISTS", keys[1])

        with locks.source_lock(database, "guides") as guard:
            guard()
            assert database.call("EXISTS", database.keys.lock("source:guides"))
        assert not database.call("EXISTS", database.keys.lock("source:guides"))
        runs = RunStore(database, docs.settings.research)
        assert runs.write(runs.begin("run", {}), {"answer": "42"}) and runs.load("run")["answer"] == "42"

        ask(cluster.primaries[0], "ACL SETUSER reader on >secret +@read")
        as_reader = Settings(redis_url=cluster.url.replace(":test-password", "reader:secret"))
        with Navigator(settings=as_reader) as refused, pytest.raises(Unavailable, match=r"refused this user.*slots"):
            refused.status()

        cluster.primary_of(keys[1]).kill()
        with pytest.raises(Unavailable, match="a shard that is down or late"):
            database.call("HGETALL", keys[1])


def test_a_search_module_that_sees_one_shard_only_is_refused(start_cluster, monkeypatch):
    cluster = start_cluster(shards=1)
    if has_coordinator(cluster.primaries[0]):
        pytest.skip("this build has a coordinator")
    monkeypatch.setattr(connection, "OLDEST_COORDINATOR", 80000)
    with cluster.navigator() as docs, pytest.raises(Unavailable, match=r"cannot search across shards. Use Redis 8"):
        docs.put_pages([page("plan", "The quarterly plan.")])


def test_a_write_that_has_returned_survives_a_failover(start_cluster, monkeypatch):
    cluster = start_cluster(shards=1, replicas=1)
    (primary,), (replica,) = cluster.primaries, cluster.replicas
    application = redis.RedisCluster.from_url(cluster.url, decode_responses=True)
    with application, Navigator(application) as docs:
        database = docs.core.database
        key = database.keys.page("plan")
        pages.change_hash(database, key, {"readers": "everyone"})
        with paused(replica), monkeypatch.context() as patch:
            patch.setattr(replicas, "WAIT_SECONDS", 0.1)
            with pytest.raises(Unavailable, match=r"replica of .* has not confirmed"):
                pages.change_hash(database, key, {"readers": "staff"})
            assert database.text_hash(key) == {"readers": "staff"}  # reads do not wait
        pages.change_hash(database, key, {"readers": "board"})
        primary.kill()
        ask(replica, "CLUSTER FAILOVER TAKEOVER")
        wait_until(lambda: b"cluster_state:ok" in ask(replica, "CLUSTER INFO"))
        assert database.call("HGET", key, "readers") == b"board"
