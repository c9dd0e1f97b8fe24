"""Starts the operator again and again. Each of its lives ends with its first write."""

import asyncio
import os
import sys

import migprobe.controller.main  # noqa: F401  # imported once, for all lives
from migprobe.cli import main
from migprobe.kube.cluster import Cluster

call, one_at_a_time = Cluster._call, asyncio.Lock()


async def fatal(self, method, path, *arguments, **options):
    if method == "GET" or "/leases" in path:
        return await call(self, method, path, *arguments, **options)
    async with one_at_a_time:
        answer = await call(self, method, path, *arguments, **options)
        if answer is None:
            return None  # it changed nothing, as an earlier life had done it
        print(method, path, flush=True)
        os._exit(0)


Cluster._call = fatal
sys.argv[1:] = ["operator"]
while os.fork():
    os.wait()
main()
