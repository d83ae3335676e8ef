"""One worker's attempt at a run. However it ends, the run is given a final status and its slot is freed."""

import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio
from anyio import to_thread

from redisnav.errors import RedisnavError, Unavailable
from redisnav.research.replies import Answer
from redisnav.research.run import Run, step_field
from redisnav.research.steps import Step
from redisnav.store.runs import Lease, RunStore
from redisnav.tools.tool import OnProgress

_HEARTBEAT_SECONDS = 0.25  # also how soon a stop from another worker is noticed
_log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, store: RunStore, lease: Lease, run: Run, on_progress: OnProgress) -> None:
        self.run = run
        self._store = store
        self._lease = lease
        self._on_progress = on_progress
        self._progress = run.progress
        self._steps = len(run.steps)

    async def carry_out(self, work: Callable[[], Awaitable[Answer]], deadline: float) -> None:
        ending = {"status": "cancelled"}
        try:
            with anyio.move_on_after(deadline) as timer:
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._hold_lease, tasks.cancel_scope)
                    ending = await _ending_of(work)
                    tasks.cancel_scope.cancel()
            if timer.cancel_called and ending["status"] == "cancelled":
                ending = {"status": "timed_out"}
        finally:
            with anyio.CancelScope(shield=True):
                await to_thread.run_sync(self._end, ending)

    async def save(self, step: Step) -> None:
        self._steps += 1
        await self._write({step_field(self._steps): step.model_dump_json()})

    async def record_instructions(self, versions: dict[str, str]) -> None:
        await self._write({"instructions": json.dumps(versions)})

    async def report(self, message: str) -> None:
        self._progress += f"{message}\n"
        await self._write({"progress": self._progress})
        await self._on_progress(message)

    async def _write(self, fields: dict[str, str]) -> None:
        if not await to_thread.run_sync(self._store.write, self._lease, fields):
            raise Unavailable("The run has been stopped, or has passed to another worker.")

    async def _hold_lease(self, work: anyio.CancelScope) -> None:
        while True:
            await anyio.sleep(_HEARTBEAT_SECONDS)
            with suppress(Unavailable):  # if Redis stays away, the next step cannot be saved
                if not await to_thread.run_sync(self._store.renew, self._lease):
                    work.cancel()

    def _end(self, ending: dict[str, str]) -> None:
        self._store.release(self._lease)  # first, so that whoever sees the run ended can start another
        self._store.write(self._lease, ending)


async def _ending_of(work: Callable[[], Awaitable[Answer]]) -> dict[str, str]:
    try:
        return {"status": "completed", "answer": (await work()).model_dump_json()}
    except RedisnavError as error:
        return {"status": "failed", "error": str(error)}
    except Exception as error:
        _log.exception("A research run failed.")
        return {"status": "failed", "error": f"The run met an unexpected {type(error).__name__}; the log has more."}
