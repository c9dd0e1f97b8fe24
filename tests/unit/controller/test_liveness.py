import asyncio

import aiohttp

from migprobe.controller import wiring
from migprobe.controller.server import serving
from migsandbox.loopback import LOOPBACK, reserve_port
from tests.support.builders import SETTINGS


class SilentCluster:
    def __init__(self):
        self.answers = asyncio.Event()

    async def each(self, *_, **__):
        await self.answers.wait()
        for nothing in ():
            yield nothing


def test_a_reconciler_that_never_returns_fails_the_liveness_probe(monkeypatch):
    monkeypatch.setattr(wiring, "FIRST_RESYNC_S", 0)
    monkeypatch.setattr(wiring, "STUCK_S", 0.01)

    async def statuses(port):
        cluster = SilentCluster()
        operator = wiring.Operator(cluster, SETTINGS)

        async def health():
            await asyncio.sleep(0.05)
            async with aiohttp.request("GET", f"http://{LOOPBACK}:{port}/healthz") as response:
                return response.status

        async with serving(LOOPBACK, port, None, operator.is_stuck):
            seen = [await health()]
            working = asyncio.create_task(operator.serve())
            await health()
            seen.append(await health())
            cluster.answers.set()
            seen.append(await health())
            working.cancel()
        return seen

    with reserve_port() as reserved:
        assert asyncio.run(statuses(reserved.getsockname()[1])) == [200, 500, 200]
