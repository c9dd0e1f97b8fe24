"""A work queue: a key is reconciled by one worker at a time, and again later if it asks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from migprobe.controller.cluster import ApiError

WORKERS = 4
FIRST_RETRY_S, LAST_RETRY_S = 0.2, 30
log = logging.getLogger(__name__)


class WorkQueue:
    def __init__(self, reconcile: Callable[[str], Awaitable[float | None]]) -> None:
        self._reconcile = reconcile
        self._ready: asyncio.Queue[str] = asyncio.Queue()
        self._wanted: set[str] = set()
        self._running: set[str] = set()
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._backoff: dict[str, float] = {}

    def add(self, key: str) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if key not in self._wanted and key not in self._running:
            self._ready.put_nowait(key)
        self._wanted.add(key)

    async def serve(self) -> None:
        await asyncio.gather(*(self._work() for _ in range(WORKERS)))

    async def _work(self) -> None:
        while True:
            key = await self._ready.get()
            self._wanted.remove(key)
            self._running.add(key)
            delay = await self._attempt(key)
            self._running.remove(key)
            if key in self._wanted:
                self._ready.put_nowait(key)
            elif delay is not None:
                self._timers[key] = asyncio.get_running_loop().call_later(delay, self.add, key)

    async def _attempt(self, key: str) -> float | None:
        backoff = self._backoff.pop(key, FIRST_RETRY_S)
        try:
            return await self._reconcile(key)
        except Exception as error:
            # A conflict only means that the object changed, or went, since it was read.
            if not (isinstance(error, ApiError) and error.status in (404, 409)):
                log.exception("Reconciling %s failed; next try in %.1f s", key, backoff)
            self._backoff[key] = min(2 * backoff, LAST_RETRY_S)
            return backoff
