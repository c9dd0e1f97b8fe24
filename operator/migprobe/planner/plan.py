"""From a probe, its runs and the nodes: what to start, and what to delete."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from migprobe.api.choices import Coverage
from migprobe.api.resources import UtilizationProbe
from migprobe.api.spec import HistoryLimits, ProbeSpec
from migprobe.api.status import Obstacle
from migprobe.planner.carrying import past_of
from migprobe.planner.history import Track
from migprobe.planner.offers import Nodes
from migprobe.planner.orders import Order, Scheduler
from migprobe.planner.records import Record
from migprobe.planner.rounds import Calendar, calendar_of, stale_before
from migprobe.planner.schedule import Unworkable, schedule_of
from migprobe.planner.selectors import check_selector
from migprobe.planner.targets import Place, matches, places, still_there


@dataclass(frozen=True)
class Policy:
    budget: int
    settle_seconds: float
    """How long a node's exporter gets to recover from a change."""
    paused: bool = False
    dra_enabled: bool = False


@dataclass(frozen=True)
class Plan:
    calendar: Calendar
    tracks: list[Track]
    orders: list[Order]
    """The longest unchecked first."""
    remaining: int
    settling: bool
    """Whether a target is due, and waits since its node has just changed."""
    outdated: list[str]
    stale_before: float


def plan(
    probe: UtilizationProbe, runs: Collection[Record], nodes: Nodes, policy: Policy, now: float
) -> Plan:
    """Raises Unworkable."""
    spec, settled_by = probe.spec, now - policy.settle_seconds
    if spec.device_class and not policy.dra_enabled:
        message = "spec.deviceClass needs the chart's dra.enabled: true."
        raise Unworkable(Obstacle.DRA_DISABLED, message)
    check_selector(probe)
    schedule = schedule_of(spec, probe.metadata.uid, now)
    halted = spec.suspend or policy.paused
    calendar = calendar_of(probe, schedule, halted, now)

    by_place: dict[Place, list[Record]] = defaultdict(list)
    for run in runs:
        by_place[Place.of(run, spec.coverage)].append(run)
    first = calendar.round.revision.first_round
    counting = {
        place: current
        for place, each in by_place.items()
        if (current := [run for run in each if run.attempt.round >= first])
    }
    past = past_of(runs, calendar.round.revision)
    failures = still_there(past.failures, runs, nodes, settled_by)
    carried = _carried(spec, failures, counting, nodes, settled_by)
    widths = places(spec, nodes, counting, settled_by)
    for place, each in carried.items():
        is_wide = spec.coverage is Coverage.EVERY_SLICE
        widths.setdefault(place, each[0].attempt.size if is_wide else 1)
    tracks = [
        Track(place, width, counting.get(place, ()), carried.get(place, ()))
        for place, width in widths.items()
    ]
    # A node that has lost a label of the selector may get it back, and its failures with it.
    resting = [
        Track(place, each[0].attempt.size, each)
        for place, each in counting.items()
        if place not in widths
        and (still := nodes.get(place.node or ""))
        and place.offer in still.installed
    ]

    scheduler = Scheduler(spec, calendar.round, nodes, policy.budget, settled_by)
    due = {track.place: order for track in tracks if (order := scheduler.order_for(track))}
    remaining = sum(track.width for track in tracks if track.under_way or track.place in due)
    if calendar.is_open and not remaining:
        calendar = calendar.closed(None if halted else schedule, now)
    ready = (order for order in due.values() if not scheduler.must_wait(order))
    orders = sorted(ready, key=lambda each: (each.waiting_since, each.node or ""))
    # Also the failures that the spec does not match now: the next edit may match them again.
    kept = past.replacements | {run.name for run in failures}
    outdated = _outdated(by_place, tracks + resting, first, spec.history)
    return Plan(
        calendar=calendar,
        tracks=tracks,
        orders=[] if halted else orders,
        remaining=remaining,
        settling=len(orders) < len(due),
        outdated=[name for name in outdated if name not in kept],
        stale_before=stale_before(spec, schedule, calendar.round, now),
    )


def _carried(
    spec: ProbeSpec,
    failures: Iterable[Record],
    counting: Mapping[Place, list[Record]],
    nodes: Nodes,
    settled_by: float,
) -> dict[Place, list[Record]]:
    """The failures of earlier revisions that this one matches."""
    carried: dict[Place, list[Record]] = defaultdict(list)
    for run in failures:
        place, node = Place.of(run, spec.coverage), nodes[run.node or ""]
        # A node in flux may lack a label of the selector for a while.
        was_selected = any(each.node == node.name for each in counting.get(place, ()))
        selected = node.has(spec.node_selector) or (was_selected and node.is_in_flux(settled_by))
        if selected and matches(run.offer, spec.offer):
            carried[place].append(run)
    return carried


def _outdated(
    by_place: Mapping[Place, list[Record]], tracks: list[Track], first: int, limits: HistoryLimits
) -> Iterator[str]:
    rest = dict(by_place)
    for track in tracks:
        runs = rest.pop(track.place, [])
        if len(runs) > len(track.essential):
            yield from _past_the_limits(runs, track.essential, track.width, first, limits)
    # Nodes that have left, and resources of an earlier spec, share one history.
    others = (run for runs in rest.values() for run in runs)
    yield from _past_the_limits(others, set(), 1, first, limits)


def _past_the_limits(
    runs: Iterable[Record], essential: set[str], width: int, first: int, limits: HistoryLimits
) -> Iterator[str]:
    room = {False: width * limits.passed, True: width * limits.failed}
    oldest_first = sorted(runs, key=lambda r: (r.at, r.attempt.round, r.attempt.number, r.name))
    for run in reversed(oldest_first):
        if run.verdict:
            room[run.is_alarming] -= 1
            if room[run.is_alarming] < 0 and run.name not in essential:
                yield run.name
        elif run.attempt.round < first:
            yield run.name
