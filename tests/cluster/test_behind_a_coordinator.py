"""The whole product through the cluster client, on the real search module behind a stand-in for the coordinator."""

from itertools import count, cycle, repeat

import pytest

from redisnav import Access, Caller, Navigator, Settings, Unavailable
from redisnav.store import cluster
from standins.redis8 import Redis8Cluster
from support import SAMPLE, page, page_ids

PLAN = "The quarterly plan."
NO_MEMORY = b"One or more shards failed to execute the query due to insufficient memory"


@pytest.fixture
def coordinator(own_redis, monkeypatch):
    monkeypatch.setattr(cluster, "RETRY_SECONDS", 0.2)
    with Redis8Cluster(own_redis.url).running() as proxy:
        yield proxy


def navigator(coordinator, **settings):
    return Navigator(settings=Settings(redis_url=coordinator.url, **settings))


def test_every_kind_of_work_keeps_each_transaction_to_one_slot(coordinator, tmp_path):
    with navigator(coordinator) as docs, navigator(coordinator, namespace="copy") as copy:
        assert isinstance(docs.core.database.client, cluster.Cluster)
        assert docs.ingest(SAMPLE, name="guides").ok and docs.put_pages([page("plan", PLAN)]).ok
        docs.put_pages([page("plan", PLAN, access=Access(groups=["board"]))])
        assert "plan" not in page_ids(docs.search(PLAN))
        docs.reindex()
        docs.export_to(tmp_path / "export")
        copy.import_from(tmp_path / "export")
        assert page_ids(copy.search(PLAN, caller=Caller(groups=["board"])))[0] == "plan"
        assert copy.research("Where do dead letters go?").status == "completed"
        assert copy.delete_page("plan").ok and copy.remove_source("guides").ok
        assert docs.check().ok and copy.check().ok


def test_a_search_that_a_shard_may_have_missed_is_an_error(coordinator):
    faults = [
        ("answering", repeat(2), "2 of 3 shards answered"),
        ("answering", cycle([3, 2]), "2 of 3 shards answered"),
        ("answering", cycle([2, 3]), "2 of 3 shards answered"),
        ("epochs", count(), "a failover is under way"),
        ("state", "fail", "says that it is down"),
        ("warning", NO_MEMORY, "search-on-oom ignore"),
    ]
    with navigator(coordinator) as docs:
        docs.put_pages([page("plan", PLAN)])
        for name, fault, message in faults:
            sound = getattr(coordinator, name)
            setattr(coordinator, name, fault)
            for action in (lambda: docs.search(PLAN), docs.status):
                with pytest.raises(Unavailable, match=message):
                    action()
            setattr(coordinator, name, sound)
            assert page_ids(docs.search(PLAN)) == ["plan"]
