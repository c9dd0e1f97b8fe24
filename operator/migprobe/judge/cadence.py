"""How long a load must last, and its samples be awaited, at a given cadence."""

import math

from migprobe.api.evidence import Cadence

CLOCK_SKEW_S = 2
"""How far the node's clock may be from Prometheus's."""
SHORTEST_DEFAULT_HOLD_S, LONGEST_HOLD_S = 8, 600
# A scrape or a collection is never exactly on time.
JITTER = 0.05


def hold_needed(collect: float, gap: float) -> float:
    """The shortest level of which, at any alignment, a scrape sees a whole measurement."""
    return collect * (1 + max(1, math.ceil(gap / collect - JITTER)))


def default_hold(cadence: Cadence) -> int:
    """Each level is seen twice, so it survives a failed scrape."""
    needed = hold_needed(cadence.collect_seconds, 2 * cadence.scrape_seconds)
    return min(max(math.ceil(needed), SHORTEST_DEFAULT_HOLD_S), LONGEST_HOLD_S)


def settle_time(cadence: Cadence) -> float:
    """From the end of the load until its last measurement must be in Prometheus."""
    # One interval to measure, and one more as exporter 3.x renders its page on a timer of its own.
    return 2 * cadence.collect_seconds + cadence.scrape_seconds + CLOCK_SKEW_S


def grace(cadence: Cadence) -> float:
    """How far to look, before and after the expected time, for samples that do not fit."""
    return max(10, 2 * cadence.scrape_seconds)
