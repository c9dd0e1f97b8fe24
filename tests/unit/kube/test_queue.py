import asyncio

import pytest

from migprobe.kube.cluster import ApiError
from migprobe.kube.queue import WorkQueue
from tests.support.fake_clock import simulated


def calls_made(script, adds=1):
    """Runs a queue whose reconciler follows `script`, until the script ends."""
    calls, running = [], set()

    @simulated
    async def main():
        done = asyncio.Event()

        async def reconcile(key):
            calls.append("overlap" if key in running else key)
            running.add(key)
            action = script[len(calls) - 1]
            try:
                return action(queue)
            finally:
                await asyncio.sleep(0.01)
                running.discard(key)
                if len(calls) == len(script):
                    done.set()

        queue = WorkQueue(reconcile)
        for _ in range(adds):
            queue.add("a")
        serving = asyncio.create_task(queue.serve())
        await asyncio.wait_for(done.wait(), 30)
        await asyncio.sleep(0.05)
        serving.cancel()

    main()
    return calls


def rest(queue):
    return None


def test_waiting_keys_are_merged():
    assert calls_made([rest], adds=5) == ["a"]


def test_a_key_added_while_it_runs_runs_again_afterwards():
    assert calls_made([lambda queue: queue.add("a"), rest]) == ["a", "a"]


def test_a_reconciler_can_ask_to_run_again():
    assert calls_made([lambda queue: 0, lambda queue: 0.01, rest]) == ["a", "a", "a"]


def test_a_failure_is_logged_and_tried_again(caplog):
    assert calls_made([lambda queue: 1 / 0, rest]) == ["a", "a"]
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("status", [404, 409])
@pytest.mark.parametrize(("times", "logged"), [(3, False), (10, True)])
def test_a_conflict_is_logged_only_if_it_lasts(caplog, status, times, logged):
    def conflict(queue):
        queue.add("a")
        raise ApiError(status, "it has been modified")

    calls_made([*[conflict] * times, rest])
    assert ("it has been modified" in caplog.text) is logged
