import asyncio

import aiohttp
import pytest

from migprobe.controller.server import serving
from migsandbox.loopback import LOOPBACK, reserve_port


@pytest.mark.parametrize(("is_stuck", "status"), [(False, 200), (True, 500)])
def test_a_stuck_reconciler_fails_the_liveness_probe(is_stuck, status):
    async def health(port):
        async with (
            serving(LOOPBACK, port, None, lambda: is_stuck),
            aiohttp.request("GET", f"http://{LOOPBACK}:{port}/healthz") as response,
        ):
            return response.status

    with reserve_port() as reserved:
        assert asyncio.run(health(reserved.getsockname()[1])) == status
