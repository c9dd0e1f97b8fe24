"""The cadence for which a run's hold is chosen."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from migprobe.api.evidence import Cadence
from migprobe.api.spec import RunSpec
from migprobe.measure import intervals
from migprobe.planner.nodes import Node
from migprobe.prometheus.store import Store

SHARED_FOR_S = 300


@dataclass(frozen=True)
class Cadences:
    store: Store
    fallback: Cadence
    _by_product: dict[str, tuple[float, Cadence]] = field(default_factory=dict)

    async def for_run(self, spec: RunSpec, nodes: Sequence[Node]) -> Cadence:
        product, now = nodes[0].labels.get("nvidia.com/gpu.product", ""), time.time()
        until, cadence = self._by_product.get(product, (0, self.fallback))
        # If a similar node's does not suit this one, the repeat of the run measures its own.
        if now < until and spec.node and spec.attempt and spec.attempt.provisional:
            return cadence
        names = [node.name for node in nodes]
        cadence = await asyncio.to_thread(intervals.of_nodes, self.store, names, now, self.fallback)
        if cadence.measured and spec.node and now >= until:
            self._by_product[product] = now + SHARED_FOR_S, cadence
        return cadence
