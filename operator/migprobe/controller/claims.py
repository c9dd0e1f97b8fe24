"""Tenants' ResourceClaims that wait for a device.

kopf watches either our namespace or all of them, and the operator may not see all pods.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from migprobe.kube.cluster import ApiError, Cluster
from migprobe.planner import dra

RETRY_S, REMEMBERED = 2, 1000
ALLOCATION_S = 3
"""A claim for which there is a free device is allocated sooner."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Claims:
    cluster: Cluster
    namespace: str
    one_has_waited: Callable[[], None]
    waiting: dict[str, dra.Claim] = field(default_factory=dict)
    _timers: dict[str, asyncio.TimerHandle] = field(default_factory=dict)

    async def serve(self) -> None:
        """Only a claim that is newer than a burner matters, so none is listed."""
        while True:
            try:
                async for change, body in self.cluster.changes(f"/apis/{dra.API}/resourceclaims"):
                    if body["metadata"]["namespace"] != self.namespace:
                        self._see(change, body["metadata"]["uid"], dra.Claim.of(body))
            except ApiError as error:
                log.warning("Cannot watch ResourceClaims: %s", error)
            await asyncio.sleep(RETRY_S)

    def _see(self, change: str, uid: str, claim: dra.Claim) -> None:
        if change == "ADDED" and claim.waits_for:
            loop = asyncio.get_running_loop()
            self._timers[uid] = loop.call_later(ALLOCATION_S, self._has_waited, uid, claim)
        elif change == "DELETED" or not claim.waits_for:
            self.waiting.pop(uid, None)
            if timer := self._timers.pop(uid, None):
                timer.cancel()

    def _has_waited(self, uid: str, claim: dra.Claim) -> None:
        del self._timers[uid]
        self.waiting[uid] = claim
        for oldest in list(self.waiting)[:-REMEMBERED]:
            del self.waiting[oldest]
        self.one_has_waited()
