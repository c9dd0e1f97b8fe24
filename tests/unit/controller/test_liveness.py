import asyncio

from migprobe.controller.wiring import FIRST_RESYNC_S, STUCK_S, Operator
from tests.support.builders import SETTINGS
from tests.support.fake_clock import clock, simulated
from tests.support.fake_cluster import FakeApi, FakeCluster


@simulated
async def test_the_operator_is_stuck_while_a_reconcile_does_not_return():
    answers = asyncio.Event()
    operator = Operator(FakeCluster(FakeApi(), lambda *_: answers.wait()), None, SETTINGS, clock)
    working = asyncio.create_task(operator.serve())
    await asyncio.sleep(FIRST_RESYNC_S + STUCK_S - 1)
    assert not operator.is_stuck()
    await asyncio.sleep(2)
    assert operator.is_stuck()
    answers.set()
    await asyncio.sleep(1)
    assert (operator.is_stuck(), working.done()) == (False, False)
