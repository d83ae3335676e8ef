"""Redis's failures in plain words. Each phrase ends a sentence that begins "Redis at HOST:PORT"."""

import redis
from redis.exceptions import NoPermissionError

DOCKER_HINT = "Run `docker run -d -p 127.0.0.1:6379:6379 redis:8.10` and set REDISNAV_REDIS_URL=redis://localhost:6379."
ACL_RULE = "+@all -@dangerous +FT.DROPINDEX +FT._LIST"

TIMED_OUT = "gave up on a query that ran past its time limit. Try again, or narrow the search."
STILL_BUILDING = "is still building its indexes, as it does after a restart. Try again in a few seconds."
CUT_SHORT = "ran out of memory while it built an index. Raise maxmemory, then run `redisnav reindex`."
NO_MEMORY_TO_SEARCH = (
    "has reached its maxmemory, and runs no query. Raise the limit, or let queries run with `search-on-oom ignore`."
)
_LOST_INDEX = "has lost an index of this namespace. Run `redisnav reindex`."
_MISSING_INDEX_WORDINGS = ("no such index", "unknown index", "index not found")
_LACKS_A_SHARD = "is a cluster with a shard that is down or late ({}). Try again once it is back, or has failed over."

# For the failures that redis-py has no class for. The first match counts.
_BY_WORDING = {
    "search_oom": NO_MEMORY_TO_SEARCH,
    "not enough memory": NO_MEMORY_TO_SEARCH,
    "insufficient memory": NO_MEMORY_TO_SEARCH,
    "could not send query": _LACKS_A_SHARD.format("its coordinator cannot reach one"),
    "maxmemory": "has reached its maxmemory. Raise the limit, then run the command again.",
    "misconf": "cannot write to its disk, which may be full, and accepts no changes until it can.",
    "unknown command": f"has no search module. Use Redis 8 or Redis Stack. {DOCKER_HINT}",
    **dict.fromkeys(_MISSING_INDEX_WORDINGS, _LOST_INDEX),
    "timeout": TIMED_OUT,
}


class ShardMissing(redis.RedisError):
    """Part of a cluster did not answer. The argument says how that showed."""


class ReplicaBehind(redis.RedisError):
    """A write did not reach a replica of the primary whose address is the argument."""


def is_missing_index(error: redis.RedisError) -> bool:
    return any(wording in str(error).lower() for wording in _MISSING_INDEX_WORDINGS)


def explain(error: redis.RedisError) -> str:
    # A failed pipeline quotes its command, which may hold a page's text.
    message = str(error).rpartition("caused error: ")[2]
    if isinstance(error, ShardMissing):
        return _LACKS_A_SHARD.format(message.rstrip("."))
    if isinstance(error, ReplicaBehind):
        return (
            f"took a change that a replica of {message} has not confirmed, so a failover could undo it. "
            "Run the command again once that replica has caught up."
        )
    if isinstance(error, redis.AuthenticationError):
        return "refused the user name or password. Check REDISNAV_REDIS_URL: redis://[user]:password@host:port."
    if isinstance(error, redis.BusyLoadingError):
        return "is still loading its data. Try again in a few seconds."
    if "CERTIFICATE_VERIFY_FAILED" in message:
        return (
            f"has a certificate that does not verify ({message.rstrip('.')}). "
            "If a private CA signed it, add `?ssl_ca_certs=FILE` to REDISNAV_REDIS_URL."
        )
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return (
            f"cannot be reached ({message.rstrip('.')}). Start it, or correct REDISNAV_REDIS_URL; "
            "with that unset, redisnav starts its embedded server."
        )
    if isinstance(error, NoPermissionError):
        return f"refused this user ({message.rstrip('.')}). redisnav needs the ACL rule `{ACL_RULE}` on its keys."
    if isinstance(error, redis.ReadOnlyError):
        return "is a read-only replica. Send ingests and research to the primary."
    known = (phrase for wording, phrase in _BY_WORDING.items() if wording in message.lower())
    return next(known, f"answered with an error: {message}")
