"""Simulated time: an event loop that jumps to its next timer, and a wall clock that follows it."""

import asyncio
from functools import wraps

from async_solipsism import EventLoop

from tests.support.scenes import T0


def clock():
    return T0 + asyncio.get_running_loop().time()


def simulated(test):
    """Runs an async test in simulated time."""

    @wraps(test)
    def run(*arguments, **options):
        with asyncio.Runner(loop_factory=EventLoop) as runner:
            return runner.run(test(*arguments, **options))

    return run
