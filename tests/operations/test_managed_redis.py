"""Servers that are shared, restricted, or not ours to configure."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from redisnav import Navigator, Settings, Unavailable
from redisnav.store import locks
from redisnav.store.diagnosis import diagnose
from standins.redis8 import Redis8
from standins.serving import free_port, wait_until
from support import ROOT, environment, page, page_ids, run_cli

PAGES = [page(f"p{number}", f"Zebras run in herd {number}. See [the first](p0.md).") for number in range(6)]


def navigator(url, **settings):
    return Navigator(settings=Settings(redis_url=url, **settings))


def as_user(server, *rules):
    server.client.execute_command("ACL", "SETUSER", "app", "reset", "on", ">secret", "~redisnav:*", *rules)
    return navigator(server.url.replace(":test-password", "app:secret"))


def index_names(server):
    return sorted(name.decode() for name in server.client.execute_command("FT._LIST"))


def test_a_user_who_may_not_drop_indexes_ingests_and_leaves_none_behind(own_redis):
    # This module puts its commands in no category, so the one that Redis 8 calls dangerous is denied by name.
    with as_user(own_redis, "+@all", "-@dangerous", "-FT.DROPINDEX") as docs:
        assert docs.put_pages(PAGES).ok and docs.put_pages([page("p0", "An owl.")]).ok
        assert page_ids(docs.search("owl"))[0] == "p0"
        assert "FT.DROPINDEX" in " ".join(docs.status().warnings)
        with pytest.raises(Unavailable, match=r"refused this user.*\+FT.DROPINDEX"):
            docs.reindex()
    assert index_names(own_redis) == ["redisnav:chunks:1", "redisnav:commands:1", "redisnav:pages:1"]


def test_a_refused_user_is_given_the_documented_rule_which_suffices(own_redis):
    with as_user(own_redis, "+@all", "-FT._LIST") as docs, pytest.raises(Unavailable, match="ACL rule") as refusal:
        docs.put_pages(PAGES)
    (rule,) = re.findall("`(.*)`", str(refusal.value))
    assert rule in (ROOT / "docs/operations.md").read_text()
    with as_user(own_redis, "-FT._LIST", "-FT.DROPINDEX", *rule.split()) as docs:
        assert docs.put_pages(PAGES).ok
        docs.reindex()
        assert (docs.check().ok, docs.status().warnings) == (True, [])
    with as_user(own_redis, "+@read", "+FT.SEARCH", "+FT.INFO") as reader:
        assert reader.search("zebras").results


def test_an_applications_indexes_with_names_like_ours_stay(own_redis):
    theirs = {"redisnav:products:7": "redisnav:product:", "redisnav:pages:2": "shop:", "redisnav:x:²": "x:"}
    for name, prefix in theirs.items():
        own_redis.client.execute_command("FT.CREATE", name, "PREFIX", 1, prefix, "SCHEMA", "page_id", "TAG")
    with navigator(own_redis.url) as docs:
        docs.put_pages(PAGES)
        docs.reindex()
        generation = docs.status().generation
        assert docs.put_pages(PAGES).unchanged and docs.status().generation == generation
        assert docs.search("zebras").results
    assert set(index_names(own_redis)) > theirs.keys() and len(index_names(own_redis)) == 6


@pytest.mark.parametrize("lock", ["namespace", "source:"])
def test_work_stops_as_soon_as_redis_has_evicted_its_lock(docs, client, monkeypatch, lock):
    docs.put_pages(PAGES[:1])
    monkeypatch.setattr(locks, "LOCK_SECONDS", 2)
    with locks.all_locks(docs.core.database) as guard:
        client.delete(f"{docs.settings.namespace}:lock:{lock}")
        with pytest.raises(Unavailable, match=r"dropped this work's lock.*noeviction"):
            wait_until(guard, 5)


def test_status_warns_of_each_harmful_setting(own_redis):
    def warnings_with(*settings):
        own_redis.client.config_set(*settings)
        return " ".join(docs.status().warnings)

    with navigator(own_redis.url) as docs:
        assert warnings_with("maxmemory-policy", "volatile-lru") == ""  # with no limit, nothing is evicted
        assert "drops locks" in warnings_with("maxmemory", "1gb")
        assert "drops pages" in warnings_with("maxmemory-policy", "allkeys-lru")
        assert "reached its maxmemory" in warnings_with("maxmemory-policy", "noeviction", "maxmemory", "1")
        assert "saves nothing" in warnings_with("maxmemory", "1gb", "appendonly", "no")
        own_redis.client.execute_command("FT.CONFIG", "SET", "ON_TIMEOUT", "RETURN")
        assert "returns partial results" in docs.status().warnings[0]
    with Redis8(own_redis.url).running() as redis8, navigator(redis8.url) as docs:
        assert "search-on-oom ignore" in " ".join(docs.status().warnings)
        redis8.is_managed = True
        (warning,) = docs.status().warnings
        assert "will not say whether it returns partial results" in warning


def test_the_diagnosis_of_a_server_that_is_gone_is_a_finding(own_redis):
    with navigator(own_redis.url) as docs:
        assert [finding.ok for finding in diagnose(docs.core.database)] == [True] * 4
        own_redis.kill()
        (finding,) = diagnose(docs.core.database)
    assert (finding.check, finding.ok, "cannot be reached" in finding.detail) == ("Redis", False, True)


def test_compose_pins_a_minor_version_that_gives_whole_results():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["redis"]
    assert re.fullmatch(r"redis:8\.\d+", service["image"])
    assert "--search-on-timeout fail" in service["command"] and "--search-on-oom ignore" in service["command"]
    assert set(re.findall(r"redis:8[.\d]*", (ROOT / "docs/operations.md").read_text())) == {service["image"]}


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_private_ca_is_named_in_the_url(own_redis, home, tmp_path):
    certificate, key, port = tmp_path / "ca.pem", tmp_path / "key.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    files = ("tls-cert-file", str(certificate), "tls-ca-cert-file", str(certificate), "tls-key-file", str(key))
    own_redis.client.config_set(*files, "tls-port", port)
    url = f"rediss://:test-password@127.0.0.1:{port}"
    with navigator(url) as docs, pytest.raises(Unavailable, match="ssl_ca_certs=FILE"):
        docs.status()
    with navigator(f"{url}?ssl_ca_certs={certificate}&ssl_certfile={certificate}&ssl_keyfile={key}") as docs:
        assert docs.status().warnings == []
        assert run_cli(environment(docs, REDISNAV_HOME=str(home)), "cli", "PING").stdout == "PONG\n"


def test_the_suite_runs_against_a_named_server_and_skips_what_must_own_one(own_redis, home):
    env = os.environ | {"REDISNAV_TEST_REDIS_URL": own_redis.url, "REDISNAV_HOME": str(home)}
    chosen = ["-k", "evicted or harmful_setting", __file__]
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", *chosen], env=env, capture_output=True, text=True)
    assert "2 passed, 1 skipped" in done.stdout
    assert own_redis.client.info("commandstats")["cmdstat_FT.CREATE"]["calls"]
