"""Starting tool calls no faster than the interpreter can run them.

Busy threads share one interpreter with the event loop. With dozens of them, the loop needs seconds even to refuse a
request. A small pool of threads would cure that, but then two slow live checks would hold up every other call.
"""

import asyncio
import time
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

T = TypeVar("T")

TURNS = 2  # one call can compute while the other is in Redis or in the model
_LONGEST_TURN_SECONDS = 0.5
_LOOK_SECONDS = 0.02
_IDLE_SHARE = 0.25  # of a core


async def run_in_turn(work: Callable[[], T]) -> T:
    """Run `work` in a thread. Its turn passes to the next call once it ends, takes long, or is only waiting."""
    async with _turns(asyncio.get_running_loop()):
        call = asyncio.create_task(asyncio.to_thread(work))
        try:
            await _while_computing(call)
        except asyncio.CancelledError:
            call.cancel()
            raise
    return await call


async def _while_computing(call: asyncio.Task[T]) -> None:
    deadline = time.monotonic() + _LONGEST_TURN_SECONDS
    while not call.done() and time.monotonic() < deadline:
        before = time.process_time()
        await asyncio.wait([call], timeout=_LOOK_SECONDS)
        if time.process_time() - before < _IDLE_SHARE * _LOOK_SECONDS:
            return


@lru_cache(maxsize=8)
def _turns(loop: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    """A semaphore works on one event loop only."""
    return asyncio.Semaphore(TURNS)
