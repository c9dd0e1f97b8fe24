"""Pure checks over the observations. Each claims only what the input proves."""

from migprobe.api.findings import PassiveFinding
from migprobe.explain.checks import health, profiling, scaling, series, usage
from migprobe.explain.observations import Observations

CHECKS = (
    health.driver_errors,
    health.xids,
    health.throttling,
    health.dcgm_failed,
    profiling.restricted,
    profiling.unsupported,
    profiling.missing,
    profiling.turned_blank,
    profiling.stuck,
    profiling.tools_disagree,
    scaling.smallest_slice,
    scaling.whole_gpu,
    series.out_of_range,
    usage.idle,
    usage.few_sms_busy,
    usage.shared,
    series.duplicates,
    series.pod_labels,
    series.util_on_mig,
    series.parent_repeated,
    series.mislabelled,
)


def findings_in(seen: Observations) -> list[PassiveFinding]:
    return [finding for check in CHECKS for finding in check(seen)]
