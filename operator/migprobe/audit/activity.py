"""Checks of a fleet's activity over the window."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from migprobe.api.findings import PassiveFinding, Reason, Subject, Subjects, passive_finding
from migprobe.audit.devices import Device
from migprobe.audit.flags import CANNOT_TELL, Flag
from migprobe.audit.fleet import MEAN, PEAK, Fleet, value_of
from migprobe.audit.zero import while_busy
from migprobe.dcgm.cards import idle_watts
from migprobe.dcgm.fields import Role
from migprobe.dcgm.labels import POD_LABELS, DeviceKey
from migprobe.dcgm.queries import DEVICE, WHOLE
from migprobe.dcgm.thresholds import BUSY, FULL, HOLLOW_SM, IDLE
from migprobe.promql.build import either


def stuck_earlier(fleet: Fleet, devices: Iterable[Device]) -> Iterator[Flag]:
    """Activity that was 0 on a busy GPU earlier in the window, and has recovered."""
    recent = fleet.recent
    util = fleet.over_time(MEAN, fleet.metrics(Role.UTIL), seconds=recent)
    power = fleet.over_time(MEAN, fleet.power, WHOLE, seconds=recent)
    peak = fleet.over_time(PEAK, fleet.activity, WHOLE, seconds=recent)
    throughout = [fleet.present(fleet.activity, WHOLE, ago=ago) for ago in (0, recent)]

    def while_at_zero(*series: str) -> dict[DeviceKey, float]:
        parts = [*series, f"{util} >= {BUSY}", f"({peak} == 0)", *throughout]
        rows = fleet.ask(fleet.ever(f" and on ({DEVICE}) ".join(parts)))
        return {DeviceKey.of(row.metric): value_of(row) for row in rows}

    busy = while_at_zero() if fleet.metrics(Role.UTIL) else {}
    watts = while_at_zero(power) if busy else {}
    for each in (each for each in devices if each.key in busy):
        verdict = while_busy(watts.get(each.key, 0) > idle_watts(each.card.model))
        yield Flag(Reason.PROFILING_STUCK, *verdict, [each], busy[each.key], of_card=True)


def idle(fleet: Fleet, flagged: Mapping[DeviceKey, Flag]) -> Iterator[PassiveFinding]:
    """Pods that leave devices idle. No pod is blamed on a number that is wrong or in doubt."""
    if not fleet.pod_label:
        return
    metrics, name = fleet.levels, fleet.pod_label
    by = f"{DEVICE}, {POD_LABELS[name]}, {name}"

    def query(*part: str) -> str:
        # A pod that has just started, or has gone, does not count as idle.
        held_at = (fleet.present(metrics, *part, ago=e, held_in=name) for e in (0, fleet.recent))
        peak = fleet.over_time(PEAK, metrics, *part, by=by, seconds=fleet.recent, held_in=name)
        return f" and on ({by}) ".join([f"{peak} <= {IDLE}", *held_at])

    held: dict[str, dict[str, set[DeviceKey]]] = defaultdict(lambda: defaultdict(set))
    for row in fleet.ask_in_parts(query):
        flag = flagged.get(key := DeviceKey.of(row.metric))
        if not flag or flag.variant == CANNOT_TELL:
            pod = f"{row.metric.get(POD_LABELS[name], '')}/{row.metric[name]}"
            held["pods_or_stuck" if flag else "pods"][pod].add(key)
    for variant, pods in sorted(held.items()):
        ranked = sorted(pods, key=lambda pod: (-len(pods[pod]), pod))
        found = Subjects.of(Subject(name=pod, value=len(pods[pod])) for pod in ranked)
        minutes = fleet.recent // 60
        yield passive_finding(Reason.ALLOCATED_BUT_IDLE, variant, subjects=found, minutes=minutes)


def few_sms_busy(fleet: Fleet) -> Iterator[PassiveFinding]:
    sm, engine = fleet.metrics(Role.SM), fleet.metrics(Role.UTIL, Role.ENGINE)
    few = {s: f"(0 < {fleet.over_time(PEAK, sm, seconds=s)} <= {HOLLOW_SM})" for s in fleet.windows}
    busy = (f"{few[s]} and {fleet.over_time(MEAN, engine, seconds=s)} >= {FULL}" for s in few)
    if found := fleet.subjects(either(busy), if_any=either(few.values())):
        yield passive_finding(Reason.HOLLOW_LOAD, subjects=found)
