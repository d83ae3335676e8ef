import asyncio
import threading
import time

import pytest

from redisnav_api import turns
from redisnav_api.turns import TURNS, run_in_turn


def run_together(work, calls):
    async def together():
        return await asyncio.gather(*(run_in_turn(work) for _ in range(calls)))

    return asyncio.run(together())


def test_calls_that_compute_take_turns(monkeypatch):
    monkeypatch.setattr(turns, "_IDLE_SHARE", 0)  # on a crowded machine, a busy process can look idle
    running = set()

    def compute():
        running.add(threading.get_ident())
        beside = len(running)
        sum(range(500_000))
        running.remove(threading.get_ident())
        return beside

    assert max(run_together(compute, 12)) <= TURNS


def test_calls_that_wait_do_not_hold_up_others(monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_TURN_SECONDS", 60)
    meeting = threading.Barrier(TURNS + 2)
    assert sorted(run_together(lambda: meeting.wait(10), meeting.parties)) == list(range(meeting.parties))


def test_long_calls_do_not_hold_up_others():
    started, deadline = [], time.monotonic() + 10

    def compute_until_all_have_started():
        started.append(1)
        while len(started) <= TURNS and time.monotonic() < deadline:
            pass
        return len(started)

    assert run_together(compute_until_all_have_started, TURNS + 1) == [TURNS + 1] * (TURNS + 1)


def test_a_call_that_fails_gives_its_turn_back():
    async def fail_often():
        for _ in range(TURNS + 1):
            with pytest.raises(ZeroDivisionError):
                await asyncio.wait_for(run_in_turn(lambda: 1 / 0), 10)

    asyncio.run(fail_often())
