"""Did the burner finish?"""

import shlex

from migprobe.api.burner import Cause
from migprobe.api.evidence import Evidence, PodFailure
from migprobe.api.findings import Reason
from migprobe.judge.found import Found, found


def device_is_free_of_mps(evidence: Evidence) -> Found | None:
    report = evidence.burner
    if report is None or report.cause is not Cause.SHARED_BY_MPS:
        return None
    return found(Reason.SHARED_DEVICE, "mps", why=report.error)


def burner_finished(evidence: Evidence) -> Found | None:
    report, error = evidence.burner, evidence.pod_error
    if error and error.kind is PodFailure.OPERATOR:
        return found(Reason.OPERATOR_ERROR, why=error.message)
    if error:
        return _failed(evidence, error.kind, why=error.message, quota=error.quota)
    if report and report.error:
        return _failed(evidence, report.cause or Cause.UNEXPECTED, why=report.error)
    if report and report.complete and all(phase.checked for phase in report.phases):
        return None
    return found(Reason.BURNER_FAILED, "incomplete")


def _failed(evidence: Evidence, kind: PodFailure | Cause, **facts: object) -> Found:
    namespace, _, name = (evidence.pod or "").partition("/")
    command = evidence.pod and shlex.join(["kubectl", "logs", "--namespace", namespace, name])
    return found(Reason.BURNER_FAILED, kind.value, pod=evidence.pod, log_command=command, **facts)


CHECKS = (device_is_free_of_mps, burner_finished)
