"""Starts the operator again and again. Each of its lives ends with its first write."""

import asyncio
import os
import sys

import migprobe.controller.main  # noqa: F401  # imported once, for all lives
from migprobe.cli import main
from migprobe.kube.client import ApiCluster

call, one_at_a_time = ApiCluster.request, asyncio.Lock()


async def fatal(self, method, path, *arguments, **options):
    if method == "GET" or "/leases" in path:
        return await call(self, method, path, *arguments, **options)
    async with one_at_a_time:
        # It raises if an earlier life has made this write.
        await call(self, method, path, *arguments, **options)
        print(method, path, flush=True)
        os._exit(0)


ApiCluster.request = fatal
sys.argv[1:] = ["operator"]
while os.fork():
    os.wait()
main()
