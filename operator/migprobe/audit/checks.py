"""All checks of a fleet. Those of single devices give flags, and the others findings."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from migprobe.api.findings import PassiveFinding, Reason
from migprobe.audit import absent, activity, attribution, frozen, scale, series, zero
from migprobe.audit.flags import CANNOT_TELL, Flag, findings_of, worst
from migprobe.audit.fleet import USUAL_STEP_S, Fleet
from migprobe.audit.inventory import Inventory
from migprobe.audit.readings import Readings
from migprobe.audit.targets import Targets

OF_DEVICES: tuple[Callable[[Readings], Iterator[Flag]], ...] = (
    *(absent.without_series, absent.without_activity, scale.out_of_range),
    *(zero.at_zero, frozen.frozen, attribution.without_a_pod, attribution.with_a_wrong_pod),
)
OF_EXPORTERS = (Reason.EXPORTER_DOWN, Reason.SERIES_MISSING)
QUERIES_AT_ONCE = 3


def flags_of(readings: Readings) -> list[Flag]:
    return [flag for check in OF_DEVICES for flag in check(readings)]


def readings_of(fleet: Fleet) -> Readings:
    any_card = fleet.ask(f"topk(1, {fleet.present(fleet.anchors[:1])})")
    paced = fleet.paced(any_card[0].metric, USUAL_STEP_S) if any_card else fleet
    before = Inventory.rebuilt(paced, (fleet.seconds, fleet.recent))
    targets = Targets(paced, before.targets if before else ())
    return Readings(targets, Inventory(targets, before).cards)


def caps_of(readings: Readings) -> list[Flag]:
    return scale.beyond_chance(readings, list(scale.capped(readings, [readings.fleet.seconds])))


def devices(fleet: Fleet) -> Iterator[PassiveFinding]:
    """The checks that the watch runs too, and then the tenants whose numbers can be used."""
    readings = readings_of(fleet)
    flags, caps = flags_of(readings), caps_of(readings)
    reported = [each for each in flags if each.variant != CANNOT_TELL]
    stuck = worst(each for each in reported if each.reason is Reason.PROFILING_STUCK)
    others = (each for each in readings.devices if each.key not in stuck)
    yield from findings_of([*reported, *caps, *activity.stuck_earlier(fleet, others)])
    yield from activity.idle(fleet, worst(flags))


CHECKS = (
    *(series.xids, series.throttling, devices, activity.few_sms_busy),
    *(series.duplicates, series.pod_label, series.shared, series.mig_notes, series.slice_memory),
)


def run_checks(fleet: Fleet) -> Iterator[list[PassiveFinding]]:
    """The findings of each check in turn. Raises what the store raises."""
    with ThreadPoolExecutor(QUERIES_AT_ONCE) as pool:
        yield from pool.map(lambda check: list(check(fleet)), CHECKS)
