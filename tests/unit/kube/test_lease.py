import asyncio

import pytest

from migprobe.api.survey import LEASE
from migprobe.kube.cluster import ApiError, leases
from migprobe.kube.lease import Lease, LeaseLost
from tests.support.fake_clock import clock, simulated
from tests.support.fake_cluster import FakeApi, FakeCluster


async def leader_and_standby(api, intercept=None):
    leader = Lease(FakeCluster(api, intercept), "ns", "leader", 30, clock)
    await leader.acquire()
    standby = Lease(FakeCluster(api), "ns", "standby", 30, clock)
    return leader, asyncio.create_task(standby.acquire())


@simulated
async def test_a_standby_waits_while_the_lease_is_renewed_and_takes_it_once_released():
    leader, takeover = await leader_and_standby(FakeApi())
    keeping = asyncio.create_task(leader.keep())
    await asyncio.sleep(100)
    assert (leader.is_held(), takeover.done()) == (True, False)
    keeping.cancel()
    await leader.release()
    await asyncio.wait_for(takeover, 3)


@simulated
async def test_a_leader_that_was_frozen_learns_that_it_has_lost():
    leader, takeover = await leader_and_standby(api := FakeApi())
    began = clock()
    await takeover
    assert 30 < clock() - began < 35
    assert not leader.is_held()
    with pytest.raises(LeaseLost):
        await leader.keep()
    await leader.release()
    assert api.objects[leases("ns")][LEASE]["spec"]["holderIdentity"] == "standby"


@simulated
async def test_a_restarted_container_takes_its_own_lease_at_once():
    leader, _ = await leader_and_standby(FakeApi())
    again = Lease(leader.cluster, "ns", "leader", 30, clock)
    await asyncio.wait_for(again.acquire(), 1)
    assert again.is_held()


@simulated
async def test_a_leader_outlasts_an_outage_of_the_api_server():
    async def outage(*_):
        if began + 5 < clock() < began + 100:
            raise ApiError(503, "unavailable")

    began = clock()
    leader = Lease(FakeCluster(FakeApi(), outage), "ns", "leader", 30, clock)
    await leader.acquire()
    keeping = asyncio.create_task(leader.keep())
    await asyncio.sleep(99)
    assert not leader.is_held()
    await asyncio.sleep(5)
    assert (leader.is_held(), keeping.done()) == (True, False)
