"""All checks of a fleet. Each takes a Fleet, and gives findings."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from migprobe.api.findings import PassiveFinding
from migprobe.audit import activity, series
from migprobe.audit.fleet import Fleet

CHECKS = (
    *(series.xids, series.throttling, series.missing),
    *(activity.stuck, activity.out_of_range, activity.capped, activity.idle, activity.few_sms_busy),
    *(series.duplicates, series.pod_labels, series.shared, series.mig_notes),
)
QUERIES_AT_ONCE = 3


def run_checks(fleet: Fleet) -> Iterator[list[PassiveFinding]]:
    """The findings of each check in turn. Raises what the store raises."""
    with ThreadPoolExecutor(QUERIES_AT_ONCE) as pool:
        yield from pool.map(lambda check: list(check(fleet)), CHECKS)
