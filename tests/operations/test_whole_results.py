"""No search gives part of its results, or none, without saying so."""

import numpy as np
import pytest
import redis

from redisnav import Navigator, Settings, Unavailable
from redisnav.store.entities import CHUNKS
from redisnav.store.query import Filter
from redisnav.store.records import Stored
from standins.redis8 import Redis8
from standins.serving import wait_until
from support import page, page_ids

PAGES = [page("zebra", "A zebra has stripes."), page("owl", "An owl hunts at night.")]


@pytest.fixture
def docs(own_redis):
    with Navigator(settings=Settings(redis_url=own_redis.url)) as navigator:
        navigator.put_pages(PAGES)
        yield navigator


@pytest.fixture
def redis8(docs, own_redis):
    with Redis8(own_redis.url).running() as proxy:
        yield proxy


@pytest.fixture
def proxied(redis8):
    with Navigator(settings=Settings(redis_url=redis8.url)) as navigator:
        yield navigator


def add_ballast(client, records):
    """Chunks that make a query, or the building of an index, take a while."""
    vectors = np.random.default_rng(0).normal(size=(records, 384)).astype("<f2")
    with client.pipeline(transaction=False) as pipeline:
        for number, vector in enumerate(vectors):
            fields = {"text_words": "zebra", "vector_1": vector.tobytes()}
            pipeline.hset(f"redisnav:chunk:{{x}}#~{number}", mapping=fields)
        pipeline.execute()


def scan_chunks(docs):
    """How many chunks the index has, and the nearest to a fixed vector. Ballast is too bare for a whole search."""
    with docs.core.database.reads(docs.core.database.catalog()) as reads:
        count = reads.count(CHUNKS, Filter())
        nearest = reads.nearest(CHUNKS, np.ones(384, "<f2").tobytes(), Filter(), 5, Stored)
    return count.value, [match.id for match in nearest.value]


@pytest.mark.parametrize("policy", ["return", "fail"])
def test_at_maxmemory_a_search_fails_wherever_memory_runs_out(redis8, proxied, policy):
    redis8.settings["search-on-oom"] = policy
    assert page_ids(proxied.search("zebra"))[0] == "zebra"
    for searches in range(sum(command[0] == b"FT.SEARCH" for command in redis8.commands)):
        redis8.searches_until_full = searches
        try:
            reply = proxied.search("zebra")
        except Unavailable as error:
            assert "search-on-oom ignore" in str(error)
        else:
            redis8.searches_until_full = None
            assert searches and reply == proxied.search("zebra")
    redis8.settings["search-on-oom"], redis8.searches_until_full = "ignore", 0
    assert page_ids(proxied.search("zebra"))[0] == "zebra"


@pytest.mark.parametrize("denied", [[], ["-FT.INFO"]])
def test_an_empty_index_is_told_from_a_full_memory(docs, own_redis, redis8, proxied, denied):
    docs.remove_source("")
    own_redis.client.execute_command("ACL", "SETUSER", "default", *denied)
    assert proxied.search("zebra").results == []
    if denied:  # such a user cannot see that the index is empty
        redis8.searches_until_full = 0
        with pytest.raises(Unavailable, match="maxmemory"):
            proxied.search("zebra")


def test_a_query_has_its_own_time_limit_and_past_it_fails_under_either_policy(docs, own_redis, monkeypatch):
    add_ballast(own_redis.client, 30_000)
    own_redis.client.execute_command("FT.CONFIG", "SET", "ON_TIMEOUT", "RETURN")
    whole = scan_chunks(docs)
    own_redis.client.execute_command("FT.CONFIG", "SET", "TIMEOUT", 1)
    assert scan_chunks(docs) == whole
    monkeypatch.setattr("redisnav.store.round_trip.QUERY_SECONDS", 0.001)
    for policy in ("RETURN", "FAIL"):
        own_redis.client.execute_command("FT.CONFIG", "SET", "ON_TIMEOUT", policy)
        with pytest.raises(Unavailable, match="time limit"):
            scan_chunks(docs)


def test_an_index_that_is_being_built_after_a_restart_gives_no_partial_result(docs, own_redis, monkeypatch):
    add_ballast(own_redis.client, 15_000)
    docs.reindex()  # the append-only file now ends with FT.CREATE, whose scan outlasts the loading
    whole = scan_chunks(docs)
    monkeypatch.setattr("redisnav.store.round_trip._TRUST_SECONDS", 600)
    monkeypatch.setattr("redisnav.store.round_trip.BUILD_WAIT_SECONDS", 0)
    own_redis.kill()
    own_redis.start()
    refusals = []

    def scanned():
        try:
            return scan_chunks(docs)
        except Unavailable as error:
            refusals.append(str(error))

    assert wait_until(scanned) == whole
    assert all("still building" in refusal for refusal in refusals)


def test_an_index_that_ran_out_of_memory_is_refused_and_not_kept(docs, own_redis, redis8, proxied):
    before, redis8.cuts_scans_short = sorted(own_redis.client.execute_command("FT._LIST")), True
    for action in (lambda: proxied.search("zebra"), proxied.reindex):
        with pytest.raises(Unavailable, match=r"ran out of memory.*redisnav reindex"):
            action()
    assert "ran out of memory" in proxied.status().warnings[0]
    assert sorted(own_redis.client.execute_command("FT._LIST")) == before


def test_a_lost_index_is_named_in_the_words_of_redis_8(own_redis, proxied):
    own_redis.client.execute_command("FT.DROPINDEX", "redisnav:chunks")
    with pytest.raises(Unavailable, match=r"lost an index.*redisnav reindex"):
        proxied.search("zebra")
    proxied.reindex()
    assert page_ids(proxied.search("zebra"))[0] == "zebra"


def test_the_checks_add_no_round_trip(docs, monkeypatch):
    docs.search("zebra")
    sent, send = [], redis.Connection.send_packed_command
    monkeypatch.setattr(redis.Connection, "send_packed_command", lambda *given: sent.append(send(*given)))
    docs.search("zebra")
    assert 1 <= len(sent) <= 3
