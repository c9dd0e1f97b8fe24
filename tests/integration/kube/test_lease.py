"""No write outlasts the Lease. The tests move the event loop's clock, and wait for nothing."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from kubernetes.aio.client import Configuration

from migprobe.kube.client import connect
from migprobe.kube.cluster import UNANSWERED, ApiError
from migprobe.kube.lease import Lease
from migsandbox.loopback import LOOPBACK
from tests.support.fake_clock import clock


class Loop(asyncio.SelectorEventLoop):
    now = 0.0

    def time(self):
        return self.now


def run(coroutine):
    with asyncio.Runner(loop_factory=Loop) as runner:
        runner.run(coroutine)


async def advance(seconds):
    asyncio.get_running_loop().now += seconds
    for _ in range(20):
        await asyncio.sleep(0)


def leases():
    stored = {}

    async def get(*_):
        return stored.get("lease")

    async def write(_, body):
        stored["lease"] = body
        return body

    return SimpleNamespace(get=get, create=write, replace=write)


def lease_of(store, identity, seconds):
    return Lease(store, "ns", identity, seconds, clock)


@asynccontextmanager
async def slow_api(lease):
    """It answers once `answer` is set."""
    asked, answer = asyncio.Event(), asyncio.Event()

    async def handle(_):
        asked.set()
        await answer.wait()
        return web.json_response({"kind": "Pod"})

    async with (
        RawTestServer(handle, host=LOOPBACK) as server,
        connect(Configuration(host=f"http://{LOOPBACK}:{server.port}")) as cluster,
    ):
        try:
            yield replace(cluster, around_write=lease.guard), asked, answer
        finally:
            answer.set()


@pytest.mark.parametrize("seconds", [1, 10, 20])
def test_a_write_ends_before_the_next_leader_begins(seconds):
    async def main():
        store = leases()
        old, new = lease_of(store, "old", seconds), lease_of(store, "new", seconds)
        await old.acquire()
        takeover = asyncio.create_task(new.acquire())
        await advance(0)
        async with slow_api(old) as (cluster, asked, _):
            await advance(0.49 * seconds)
            write = asyncio.create_task(cluster.create("/pods", {}))
            await asked.wait()
            await advance(0.5 * seconds)
            assert (write.done(), takeover.done()) == (True, False)
            with pytest.raises(ApiError, match="Lease") as caught:
                await write
            assert caught.value.status == UNANSWERED
            await advance(0.1 * seconds)
            assert takeover.done()

    run(main())


def test_a_write_may_take_longer_than_a_short_lease_that_is_renewed():
    async def main():
        lease = lease_of(leases(), "only", 1)
        await lease.acquire()
        keeping = asyncio.create_task(lease.keep())
        async with slow_api(lease) as (cluster, asked, answer):
            write = asyncio.create_task(cluster.create("/pods", {}))
            await asked.wait()
            for _ in range(20):
                await advance(0.25)
            answer.set()
            assert await write == {"kind": "Pod"}
        keeping.cancel()

    run(main())


def test_a_write_waits_for_a_renewal_and_a_read_does_not():
    async def main():
        lease = lease_of(leases(), "only", 10)
        await lease.acquire()
        await advance(6)
        async with slow_api(lease) as (cluster, _, answer):
            answer.set()
            write = asyncio.create_task(cluster.create("/pods", {}))
            assert [await cluster.get("/pods", name) for name in "ab"] == [{"kind": "Pod"}] * 2
            assert not write.done()
            await lease.acquire()
            assert await write

    run(main())
