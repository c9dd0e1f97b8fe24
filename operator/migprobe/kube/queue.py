"""A work queue: a key is reconciled by one task at a time, and again later if it asks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from migprobe.kube.cluster import ApiError

FIRST_RETRY_S, LAST_RETRY_S = 0.2, 15
log = logging.getLogger(__name__)


class WorkQueue:
    """Keys do not wait for each other: a slow Prometheus must not keep a burner from stopping."""

    def __init__(self, reconcile: Callable[[str], Awaitable[float | None]]) -> None:
        self._reconcile = reconcile
        self._ready: asyncio.Queue[str] = asyncio.Queue()
        self._wanted: set[str] = set()
        self._running_since: dict[str, float] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._backoff: dict[str, float] = {}

    def add(self, key: str) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if key not in self._wanted and key not in self._running_since:
            self._ready.put_nowait(key)
        self._wanted.add(key)

    def add_within(self, key: str, seconds: float) -> None:
        """Adds the key within `seconds`. All calls in that time cost one reconcile."""
        loop, timer = asyncio.get_running_loop(), self._timers.get(key)
        if timer is None or timer.when() > loop.time() + seconds:
            self._timers[key] = loop.call_later(seconds, self.add, key)
            if timer:
                timer.cancel()

    def longest_pass(self) -> float:
        """For how many seconds the oldest reconcile in progress has run."""
        now = asyncio.get_running_loop().time()
        return now - min(self._running_since.values(), default=now)

    async def serve(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                key = await self._ready.get()
                self._running_since[key] = asyncio.get_running_loop().time()
                tasks.create_task(self._work(key))

    async def _work(self, key: str) -> None:
        self._wanted.remove(key)
        delay = await self._attempt(key)
        del self._running_since[key]
        if key in self._wanted:
            self._ready.put_nowait(key)
        elif delay is not None:
            self.add_within(key, delay)

    async def _attempt(self, key: str) -> float | None:
        backoff = self._backoff.pop(key, FIRST_RETRY_S)
        try:
            return await self._reconcile(key)
        except ApiError as error:
            # The object changed, or went, since it was read. If that lasts, the cache is wrong.
            if error.status not in (404, 409) or backoff == LAST_RETRY_S:
                log.warning("Reconciling %s: %s. Next try in %.1f s", key, error, backoff)
        except Exception:
            log.exception("Reconciling %s failed. Next try in %.1f s", key, backoff)
        self._backoff[key] = min(2 * backoff, LAST_RETRY_S)
        return backoff
