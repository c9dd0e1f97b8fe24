"""The three audits: of the fleet, of one pod, and of a dashboard."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

from migprobe.audit import activity, panels, series, workload
from migprobe.audit.fleet import PROFILED, Fleet
from migprobe.audit.grafana import Target
from migprobe.dcgm.fields import Role
from migprobe.explain.diagnosis import INCONCLUSIVE, UNKNOWN_UNIT, Diagnosis
from migprobe.explain.reasons import Passive
from migprobe.explain.wording import counted, listed

CHECKS = (
    *(series.xids, series.throttling, series.missing),
    *(activity.stuck, activity.out_of_range, activity.capped, activity.idle, activity.hollow),
    *(series.duplicates, series.pod_labels, series.shared, series.mig_habits),
)
QUERIES_AT_ONCE = 3
NO_SERIES = (
    "Prometheus has no current DCGM series. Check the URL and the matchers, and that it scrapes "
    "the exporter: migprobe doctor"
)
PROBE = "Only a known load proves that the readings are right: migprobe run RESOURCE"


def of_fleet(fleet: Fleet, progress: Callable[[int, int], None]) -> Diagnosis:
    if not fleet.known:
        return Diagnosis.of(None, None, [], [NO_SERIES], measured=False)
    findings = []
    with ThreadPoolExecutor(QUERIES_AT_ONCE) as pool:
        for done, found in enumerate(pool.map(lambda check: list(check(fleet)), CHECKS), 1):
            progress(done, len(CHECKS))
            findings += found
    measured = bool(fleet.metrics(Role.UTIL, *PROFILED))
    return Diagnosis.of(*fleet.counts, findings, [*_left_out(fleet), PROBE], measured)


def of_pod(fleet: Fleet, namespace: str, pod: str) -> Diagnosis:
    uses = workload.uses_of(fleet, namespace, pod)
    if not uses:
        unknown = (
            f"No activity series names {namespace}/{pod}. Check the name, widen --since, or run "
            "the audit without --pod to see whether pod labels are missing."
        )
        steps = [*_left_out(fleet), unknown if fleet.known else NO_SERIES]
        return Diagnosis.of(None, None, [], steps, measured=False)
    gpus, slices = len({e.key.uuid for e in uses}), sum(bool(e.key.instance) for e in uses)
    findings = (finding for use in uses for finding in workload.findings_of(use))
    return Diagnosis.of(gpus, slices, findings, [PROBE], measured=True)


def _left_out(fleet: Fleet) -> list[str]:
    return [UNKNOWN_UNIT] if fleet.has_an_unknown_unit else []


def of_dashboard(fleet: Fleet, targets: Iterable[Target]) -> Diagnosis:
    if not fleet.known:
        return Diagnosis.of(None, None, [], [NO_SERIES], measured=False)
    findings, unjudged, checked = panels.check(fleet, targets)
    steps = [
        f"{counted(checked, 'expression')} on DCGM's metrics checked. To prove one against a known "
        "load, put it in a probe's spec.queries."
    ]
    if unjudged:
        steps.append(f"Write plain PromQL that names its metric, to judge: {listed(unjudged)}.")
    diagnosis = Diagnosis.of(*fleet.counts, findings, steps, measured=bool(checked))
    if unjudged and diagnosis.exit_code != 1:
        summary = f"Inconclusive: {counted(len(unjudged), 'expression')} could not be judged"
        return diagnosis.model_copy(update={"summary": summary, "exit_code": INCONCLUSIVE})
    return diagnosis


def unanswered(error: Exception) -> Diagnosis:
    finding = Passive.PROMETHEUS_UNREACHABLE.found(f"There was no usable answer: {error}")
    return Diagnosis.of(None, None, [finding], [], measured=False)
