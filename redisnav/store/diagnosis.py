"""Checking a Redis server and its settings."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import redis

from redisnav.atlassian.findings import Finding
from redisnav.errors import RedisnavError
from redisnav.store import indexes
from redisnav.store.connection import address
from redisnav.store.database import Database
from redisnav.store.redis_errors import ACL_RULE

_FAIL_ON_TIMEOUT = (
    "redisnav refuses a reply that took as long as the limit, but other clients get it. To make such queries fail, "
    "set `search-on-timeout fail` on Redis 8, or the module argument `ON_TIMEOUT FAIL` on Redis Stack."
)


def diagnose(database: Database) -> list[Finding]:
    """Check that Redis answers and can search, then its settings. It raises nothing and changes nothing.

    Only the first finding, `Redis`, means that redisnav cannot work; any other that is not ok is a warning.
    What a managed server will not tell is left out.
    """
    try:
        database.catalog()
        shards = database.shards()
        of_each_shard = [_settings_findings(shard) for shard in shards]
        rights = list(_rights(database))
    except RedisnavError as error:
        return [Finding(check="Redis", ok=False, detail=str(error))]
    answers = f"{address(database.client)} answers, and can search"
    if len(shards) == 1:
        return [Finding(check="Redis", ok=True, detail=answers), *of_each_shard[0], *rights]
    reached = Finding(check="Redis", ok=True, detail=f"{answers} on {len(shards)} shards")
    return [reached, *_across_shards(shards, of_each_shard), *rights]


def _settings_findings(server: redis.Redis) -> list[Finding]:
    return [_timeouts(server), *_memory(server), *_persistence(server)]


def _across_shards(shards: list[redis.Redis], of_each_shard: list[list[Finding]]) -> Iterator[Finding]:
    """Each finding once. One that does not hold of all shards names those of which it does."""
    addresses_by_finding = defaultdict(list)
    for shard, findings in zip(shards, of_each_shard, strict=True):
        for finding in findings:
            addresses_by_finding[finding.check, finding.ok, finding.detail].append(address(shard))
    for (check, ok, detail), addresses in addresses_by_finding.items():
        where = "" if len(addresses) == len(shards) else f"{', '.join(addresses)}: "
        yield Finding(check=check, ok=ok, detail=where + detail)


def _timeouts(server: redis.Redis) -> Finding:
    policy = _setting(server, "search-on-timeout")
    with suppress(redis.RedisError, IndexError):
        policy = policy or server.execute_command("FT.CONFIG", "GET", "ON_TIMEOUT")[0][1].decode()
    if policy == "fail":
        return Finding(check="Redis timeouts", ok=True, detail="a query that times out fails")
    does = "returns" if policy else "will not say whether it returns"
    detail = f"This Redis {does} partial results when a query times out. {_FAIL_ON_TIMEOUT}"
    return Finding(check="Redis timeouts", ok=False, detail=detail)


def _memory(server: redis.Redis) -> Iterator[Finding]:
    memory = _info(server, "memory")
    limit, policy = memory.get("maxmemory"), memory.get("maxmemory_policy", "noeviction")
    problems = []
    if limit and memory["used_memory"] >= limit:
        problems.append("This Redis has reached its maxmemory, and accepts no changes. Raise the limit.")
    if limit != 0 and policy != "noeviction":
        lost = "locks and research runs" if policy.startswith("volatile") else "pages"
        problems.append(f"When memory is full, this Redis drops {lost} ({policy}). Set `maxmemory-policy noeviction`.")
    if limit != 0 and _setting(server, "search-on-oom") in ("return", "fail"):
        problems.append("When memory is full, this Redis runs no query. Set `search-on-oom ignore`.")
    yield from (Finding(check="Redis memory", ok=False, detail=problem) for problem in problems)
    if memory and not problems:
        yield Finding(check="Redis memory", ok=True, detail=f"{memory['used_memory'] / 1e6:,.0f} MB used, no eviction")


def _persistence(server: redis.Redis) -> Iterator[Finding]:
    state = _info(server, "persistence")
    if "err" in (state.get("aof_last_write_status"), state.get("rdb_last_bgsave_status")):
        yield Finding(check="Redis disk", ok=False, detail="This Redis cannot write to its disk, which may be full.")
    elif state.get("aof_enabled") == 0 and _setting(server, "save") == "":
        detail = "This Redis saves nothing to disk, so a restart empties the index. Set `appendonly yes`."
        yield Finding(check="Redis disk", ok=False, detail=detail)
    elif state.get("aof_enabled"):
        yield Finding(check="Redis disk", ok=True, detail="changes go to an append-only file")


def _rights(database: Database) -> Iterator[Finding]:
    if not indexes.may_drop(database):
        detail = (
            "This Redis user may not run FT.DROPINDEX. So it cannot reindex or load entities, and keyword ranking "
            f"is not refreshed after its syncs. If it is meant to write, give it the ACL rule `{ACL_RULE}`."
        )
        yield Finding(check="Redis user", ok=False, detail=detail)


def _setting(server: redis.Redis, name: str) -> str | None:
    """None if the server has no such setting, or will not tell."""
    with suppress(redis.RedisError):
        if reply := server.execute_command("CONFIG", "GET", name):
            return str(reply[1].decode())
    return None


def _info(server: redis.Redis, section: str) -> dict[str, Any]:
    with suppress(redis.RedisError):
        return dict(server.execute_command("INFO", section))
    return {}
