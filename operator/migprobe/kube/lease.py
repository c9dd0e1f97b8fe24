"""Leader election through a Lease."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from migprobe.api.model import Json
from migprobe.api.survey import LEASE
from migprobe.kube.clock import Clock, micro_time
from migprobe.kube.cluster import UNANSWERED, ApiError, Cluster, leases

START_WITHIN, END_WITHIN = 0.5, 0.9
"""When a write must start and end, as shares of the Lease's duration since its last renewal."""
log = logging.getLogger(__name__)


class LeaseLost(Exception):
    """Another operator has taken over."""


@dataclass
class Lease:
    """A Lease expires once it is seen unchanged for its duration, so no clocks are compared."""

    cluster: Cluster
    namespace: str
    identity: str
    """The pod's name. A restarted container takes over at once, since the old one has ended."""
    seconds: int
    clock: Clock
    annotations: dict[str, str] = field(default_factory=dict)
    """Written with each renewal, replacing any others."""
    _held: Json | None = None
    _renewed_at: float = 0
    _renewed: asyncio.Event = field(default_factory=asyncio.Event)
    _writes: set[asyncio.Timeout] = field(default_factory=set)

    @property
    def _path(self) -> str:
        return leases(self.namespace)

    @property
    def _deadline(self) -> float:
        return self._renewed_at + END_WITHIN * self.seconds

    def is_held(self) -> bool:
        return (
            self._held is not None
            and _loop_time() - self._renewed_at <= START_WITHIN * self.seconds
        )

    async def acquire(self) -> None:
        seen, since = None, 0.0
        while True:
            try:
                current = await self.cluster.get(self._path, LEASE)
                spec = current.get("spec", {}) if current else {}
                if spec != seen:
                    seen, since = spec, _loop_time()
                expired = _loop_time() - since > spec.get("leaseDurationSeconds", self.seconds)
                is_free = spec.get("holderIdentity") in (None, "", self.identity)
                if (is_free or expired) and await self._write(current, self._taken_over(spec)):
                    log.info("%s holds the Lease", self.identity)
                    return
            except ApiError as error:
                log.warning("Cannot take the Lease: %s", error)
            await asyncio.sleep(self.seconds / 15)

    async def keep(self) -> None:
        """Renews until LeaseLost. An outage of the API server is safe: `guard` holds writes."""
        pause = self.seconds / 5
        while True:
            await asyncio.sleep(pause)
            try:
                await self._renew()
                pause = self.seconds / 5
            except ApiError as error:
                log.warning("Cannot renew the Lease: %s", error)
                pause = self.seconds / 15

    @asynccontextmanager
    async def guard(self) -> AsyncIterator[None]:
        """Delays a write until the Lease is fresh, and cancels it before the Lease can expire."""
        while not self.is_held():
            self._renewed.clear()
            await self._renewed.wait()
        limit = asyncio.timeout_at(self._deadline)
        try:
            async with limit:
                self._writes.add(limit)
                yield
        except TimeoutError:
            raise ApiError(UNANSWERED, "no answer before the Lease expired") from None
        finally:
            self._writes.discard(limit)

    async def release(self) -> None:
        if self._held:
            with suppress(ApiError, TimeoutError):
                async with asyncio.timeout(2):
                    await self._write(self._held, self._held["spec"] | {"holderIdentity": None})

    async def _renew(self) -> None:
        assert self._held
        ours, current = self._held["spec"], await self.cluster.get(self._path, LEASE)
        theirs = current.get("spec", {}) if current else ours
        if any(theirs.get(key) != ours[key] for key in ("holderIdentity", "leaseTransitions")):
            self._held = None
            raise LeaseLost(f"{theirs.get('holderIdentity') or 'another operator'} took the Lease")
        await self._write(current, ours | {"renewTime": micro_time(self.clock())})

    def _taken_over(self, spec: Json) -> Json:
        return {
            "holderIdentity": self.identity,
            "leaseDurationSeconds": self.seconds,
            "leaseTransitions": spec.get("leaseTransitions", -1) + 1,
            "acquireTime": micro_time(self.clock()),
            "renewTime": micro_time(self.clock()),
        }

    async def _write(self, current: Json | None, spec: Json) -> bool:
        began = _loop_time()
        metadata = current["metadata"] if current else {"name": LEASE}
        body = {"metadata": metadata | {"annotations": self.annotations}, "spec": spec}
        written = await (self.cluster.replace if current else self.cluster.create)(self._path, body)
        if written:
            self._held, self._renewed_at = written, began
            self._renewed.set()
            # Otherwise a slow write could never succeed under a short Lease.
            for limit in self._writes:
                if not limit.expired():
                    limit.reschedule(self._deadline)
        return written is not None


def _loop_time() -> float:
    return asyncio.get_running_loop().time()
