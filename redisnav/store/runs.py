"""Research runs: one hash each, and a sorted set of the leases that count towards the cap.

Each script touches one key, so that it also runs on a sharded database, and takes the time from Redis,
so that workers' clocks need not agree.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

from redisnav.config.settings import Research
from redisnav.errors import Busy, Conflict
from redisnav.store.database import Database

_NOW = "local time = redis.call('TIME'); local now = time[1] + time[2] / 1e6\n"

_TAKE_SLOT = """
local worker, lease, cap = ARGV[1], ARGV[2], tonumber(ARGV[3])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if not redis.call('ZSCORE', KEYS[1], worker) and redis.call('ZCARD', KEYS[1]) >= cap then return 0 end
redis.call('ZADD', KEYS[1], now + lease, worker)
return 1
"""
_BEGIN = """
local worker, lease, keep = ARGV[1], ARGV[2], ARGV[3]
local status = redis.call('HGET', KEYS[1], 'status')
if status == 'running' or status == 'completed' then return 0 end
redis.call('HSET', KEYS[1], 'status', 'running', 'worker', worker, 'lease', now + lease, unpack(ARGV, 4))
return redis.call('EXPIRE', KEYS[1], keep)
"""
_WRITE = """
local worker, lease, keep = ARGV[1], ARGV[2], ARGV[3]
local run = redis.call('HMGET', KEYS[1], 'status', 'worker')
if run[1] ~= 'running' or run[2] ~= worker then return 0 end
redis.call('HSET', KEYS[1], 'lease', now + lease, unpack(ARGV, 4))
return redis.call('EXPIRE', KEYS[1], keep)
"""
_FAIL_IF_ABANDONED = """
local run = redis.call('HMGET', KEYS[1], 'status', 'lease')
if run[1] == 'running' and tonumber(run[2]) < now then
    redis.call('HSET', KEYS[1], 'status', 'failed', 'error', ARGV[1])
end
"""
_STOP = """
if redis.call('HGET', KEYS[1], 'status') == 'running' then redis.call('HSET', KEYS[1], 'status', 'cancelled') end
"""
_SET_CONTEXT = """
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], 'context_id', ARGV[1]) end
"""
_ABANDONED = "The run was interrupted: its worker stopped answering."


@dataclass(frozen=True)
class Lease:
    """One worker's right to write to a run. A stop, or a silence of `lease_seconds`, ends it."""

    run_id: str
    worker: str


class RunStore:
    def __init__(self, database: Database, settings: Research) -> None:
        self._database = database
        self._keys = database.keys
        self._settings = settings

    def begin(self, run_id: str, fields: Mapping[str, str]) -> Lease:
        """Start a run, or take up one that has ended unfinished."""
        lease, cap = Lease(run_id, secrets.token_hex(8)), self._settings.max_runs
        if not self._hold_slot(lease):
            raise Busy(f"Research is busy: the limit of {cap} runs at once is reached. Try again, or use search.")
        if not self._change(_BEGIN, lease, fields):
            self.release(lease)
            raise Conflict("The run is already running, or has completed.")
        return lease

    def write(self, lease: Lease, fields: Mapping[str, str]) -> bool:
        """False if the lease has ended, and then nothing is written."""
        return self._change(_WRITE, lease, fields)

    def renew(self, lease: Lease) -> bool:
        return self.write(lease, {}) and self._hold_slot(lease)

    def release(self, lease: Lease) -> None:
        self._database.call("ZREM", self._keys.active_runs, lease.worker)

    def stop(self, run_id: str) -> None:
        self._script(_STOP, self._keys.run(run_id))

    def set_context(self, run_id: str, context_id: str) -> None:
        self._script(_SET_CONTEXT, self._keys.run(run_id), context_id)

    def load(self, run_id: str) -> dict[str, str]:
        """Empty if there is no such run."""
        self._script(_FAIL_IF_ABANDONED, self._keys.run(run_id), _ABANDONED)
        return self._database.text_hash(self._keys.run(run_id))

    def _hold_slot(self, lease: Lease) -> bool:
        settings = self._settings
        return self._script(_TAKE_SLOT, self._keys.active_runs, lease.worker, settings.lease_seconds, settings.max_runs)

    def _change(self, script: str, lease: Lease, fields: Mapping[str, str]) -> bool:
        times = (self._settings.lease_seconds, self._settings.keep_seconds)
        return self._script(script, self._keys.run(lease.run_id), lease.worker, *times, *chain(*fields.items()))

    def _script(self, script: str, key: str, *arguments: str | float) -> bool:
        return bool(self._database.call("EVAL", _NOW + script, 1, key, *arguments))
