import multiprocessing
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest
import redis

from redisnav import Navigator, Settings, Unavailable
from redisnav.store import locks
from redisnav.store.embedded import EmbeddedServer
from redisnav_api.app import create_app
from standins.gateway import AccessGateway
from standins.serving import serve, wait_until
from support import SAMPLE, RedisProcess, environment, page, page_ids, server_process, stored_state, write_files

QUESTION = {"query": "Where do dead letters go?"}


@pytest.fixture
def fragile(own_redis, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_SECONDS", 2)
    with Navigator(settings=Settings(redis_url=own_redis.url)) as docs:
        yield docs


def _ingest_until_killed(url, namespace, folder, round_trips):
    send = redis.Connection.send_packed_command

    def send_or_die(*arguments, **options):
        nonlocal round_trips
        if (round_trips := round_trips - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        send(*arguments, **options)

    redis.Connection.send_packed_command = send_or_die
    Navigator(settings=Settings(redis_url=url, namespace=namespace)).ingest(folder)


def test_after_kill_9_at_any_point_the_next_run_ends_as_a_clean_one(open_docs, client, redis_url, tmp_path):
    old = {"a.md": "# A\n\nOld, see [b](b.md).", "b.md": "# B\n\nGone soon."}
    new = {"a.md": "# A\n\nNew.\n\n## More\n\nSee [c](c.md).", "c.md": "---\ncommand: GO\n---\nAdded."}
    clean = open_docs()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["redisnav.models.minilm", "redisvl.index", "redisnav"])
    killed = 0
    for round_trips in range(9, 500, 7):
        docs = open_docs(namespace=f"{clean.settings.namespace}-{round_trips}")
        for file in tmp_path.glob("*.md"):
            file.unlink()
        if round_trips % 3:  # every third run is a first ingest
            docs.ingest(write_files(tmp_path, old))
            (tmp_path / "b.md").unlink()
        clean.ingest(write_files(tmp_path, new))
        run = context.Process(
            target=_ingest_until_killed, args=(redis_url, docs.settings.namespace, tmp_path, round_trips)
        )
        run.start()
        run.join()
        for lock in client.keys(f"{docs.settings.namespace}:lock:*"):
            assert client.pexpire(lock, 1, xx=True)  # it would expire by itself
        assert docs.ingest(tmp_path).ok
        assert stored_state(client, docs.settings.namespace) == stored_state(client, clean.settings.namespace), (
            round_trips
        )
        assert docs.check().ok
        docs.close()
        if run.exitcode == 0:
            break
        killed += run.exitcode == -signal.SIGKILL
    assert killed >= 8


@pytest.mark.parametrize("stage", ["Reading", "Embedding"])
def test_redis_killed_during_an_ingest_loses_nothing(fragile, own_redis, open_docs, client, stage):
    with pytest.raises(Unavailable, match="cannot be reached"):
        fragile.ingest(SAMPLE, progress=lambda now, done, total: now == stage and done > 5 and own_redis.kill())
    own_redis.start()
    assert fragile.ingest(SAMPLE).ok
    (clean := open_docs()).ingest(SAMPLE)
    assert stored_state(own_redis.client, "redisnav") == stored_state(client, clean.settings.namespace)


def test_under_load_a_restart_gives_503_or_the_right_answer_and_service_returns(fragile, own_redis):
    fragile.ingest(SAMPLE)
    own_redis.client.bgrewriteaof()  # only while it loads this form does Redis answer often
    wait_until(lambda: not own_redis.client.info("persistence")["aof_rewrite_in_progress"])
    right, outcomes, stop = fragile.search(**QUESTION).model_dump(), [], threading.Event()

    def ask(url):
        with httpx2.Client(base_url=url) as http:
            while not stop.is_set():
                reply = http.post("/tools/search", json=QUESTION)
                outcomes.append(reply.json()["error"]["message"] if reply.status_code == 503 else reply.json())

    def wait_for(condition):
        seen = len(outcomes)
        wait_until(lambda: any(map(condition, outcomes[seen:])))

    with serve(create_app(fragile)) as url, ThreadPoolExecutor(4) as clients:
        asking = [clients.submit(ask, url) for _ in range(4)]
        try:
            wait_for(lambda outcome: outcome == right)
            own_redis.kill()
            wait_for(lambda outcome: "cannot be reached" in outcome)
            assert [httpx2.get(f"{url}/health/{probe}").status_code for probe in ("live", "ready")] == [200, 503]
            own_redis.start("--key-load-delay", "20000", "--loading-process-events-interval-bytes", "1024", wait=False)
            wait_for(lambda outcome: "still loading" in outcome)
            wait_for(lambda outcome: outcome == right)
        finally:
            stop.set()
        assert [one.exception() for one in asking] == [None] * 4
    for outcome in outcomes:
        assert isinstance(outcome, str) or outcome["results"][0] == right["results"][0]


def test_at_maxmemory_an_ingest_says_so_and_searches_go_on(fragile, own_redis):
    fragile.ingest(SAMPLE)
    pages = [page(f"p{number}", f"Text {number}. " * 400) for number in range(40)]
    own_redis.client.config_set("maxmemory", own_redis.client.info("memory")["used_memory"] + 300_000)
    with pytest.raises(Unavailable, match="maxmemory"):
        fragile.put_pages(pages, name="big")
    assert page_ids(fragile.search(**QUESTION))[0] == "guides/retries"
    own_redis.client.config_set("maxmemory", 0)
    assert fragile.put_pages(pages, name="big").ok
    assert (fragile.check().ok, fragile.status().records["pages"]) == (True, 61)


def test_a_replica_serves_reads_and_refuses_writes(fragile, own_redis, home, tmp_path):
    fragile.ingest(SAMPLE)
    own_redis.client.config_set("repl-diskless-sync-delay", 0)
    following = f"replicaof 127.0.0.1 {own_redis.port}\nmasterauth test-password\n"
    with (
        RedisProcess(EmbeddedServer(home), tmp_path / "replica", following) as replica,
        Navigator(replica.client) as docs,
    ):
        fragile.put_pages([page("new", "A zebra.")], name="later")
        fragile.reindex()
        fragile.core.database.call("SET", "marker", 1)

        def has_caught_up():
            with suppress(redis.BusyLoadingError):
                return replica.client.get("marker")
            return False

        wait_until(has_caught_up)
        wait_until(lambda: page_ids(docs.search(**QUESTION)) == page_ids(fragile.search(**QUESTION)), 5)
        assert page_ids(docs.search("zebra"))[0] == "later:new"
        with pytest.raises(Unavailable, match="read-only replica"):
            docs.put_pages([page("other", "Text.")], name="later")


def test_many_clients_during_a_sync_and_a_reindex_get_no_500_and_no_torn_page(docs, open_docs, client):
    versions = [
        page("p", "\n\n".join(f"## Part {n}\n\n{word}" for n in range(size))) for word, size in [("a", 6), ("b", 3)]
    ]
    docs.put_pages([versions[0]])
    stop, statuses, texts = threading.Event(), Counter(), set()

    def ask(http):
        while not stop.is_set():
            for tool, arguments in (("read", {"id": "p"}), ("search", {"query": "part"})):
                reply = http.post(f"/tools/{tool}", json=arguments)
                statuses[reply.status_code] += 1
                if reply.status_code == 503:
                    time.sleep(int(reply.headers["retry-after"]))
                elif tool == "read":
                    texts.add(reply.json()["text"])

    env = environment(docs, REDISNAV_SERVER__MAX_IN_FLIGHT="8")
    limits = httpx2.Limits(max_keepalive_connections=0)  # on a busy machine, a kept one is closed as it is reused
    with server_process(env) as (url, _), httpx2.Client(base_url=url, timeout=30, limits=limits) as http:
        with ThreadPoolExecutor(200) as clients:
            asking = [clients.submit(ask, http) for _ in range(200)]
            try:
                for turn in range(1, 5):
                    docs.put_pages([versions[turn % 2]])
                    docs.reindex()
            finally:
                stop.set()
        assert [one.exception() for one in asking] == [None] * 200
    assert set(statuses) == {200, 503}
    assert texts <= {version.markdown for version in versions}


def test_sigterm_lets_a_request_finish(open_docs):
    with AccessGateway().running() as gateway:
        settings = {"gateway": gateway.settings(), "sources": {"kb": {"checker": "gateway"}}}
        (docs := open_docs(**settings)).put_pages([page("p", "Text.")], name="kb")
        gateway.stall(1.5)
        variables = {
            "REDISNAV_GATEWAY__URL": gateway.settings().url,
            "REDISNAV_SOURCES": '{"kb": {"checker": "gateway"}}',
        }
        with server_process(environment(docs, **variables)) as (url, server), ThreadPoolExecutor(1) as caller:
            reply = caller.submit(httpx2.post, f"{url}/tools/search", json={"query": "text"})
            wait_until(lambda: gateway.requests)
            server.terminate()
            assert reply.result().status_code == 200
            server.wait(10)
