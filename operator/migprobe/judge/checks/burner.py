"""Did the burner finish, with the right results?"""

import shlex

from migprobe.api.burner import Cause
from migprobe.api.evidence import PodFailure
from migprobe.api.findings import Finding, Reason
from migprobe.judge.case import RUN_AGAIN, Case, error

POD_FIXES = {
    PodFailure.REFUSED: "Lift the quota or policy that is named, or correct the chart's burner "
    "values, such as burner.runtimeClassName.",
    PodFailure.NOT_ADMITTED: "The node's NVIDIA device plugin did not hand out the device. Read "
    "its log, and restart it if the MIG layout changed after it started.",
    PodFailure.NO_SANDBOX: "If the message names a runtime, the node's container runtime lacks "
    "that handler: correct the chart's burner.runtimeClassName. Otherwise check the part of the "
    "node that it names, such as the network plugin.",
    PodFailure.SIDECAR: "A burner has no network, so a mesh's proxy never gets ready in it. Turn "
    "the injection off for the namespace, or with the chart's burner.podLabels.",
    PodFailure.START_TIMEOUT: "If the image's pull is that slow, raise the chart's "
    "burner.startTimeout, or use a nearer registry.",
    PodFailure.OOM_KILLED: "Raise the chart's burner.resources.limits.memory.",
    PodFailure.CANNOT_START: "Check the chart's image values and pull secrets, or the node's "
    "NVIDIA container runtime if the message names it.",
    PodFailure.INTERRUPTED: "The Events in the operator's namespace say what happened to the pod.",
    PodFailure.CRASHED: "Read the burner pod's log in the operator's namespace.",
    PodFailure.OPERATOR: "Read the operator's log, and check that the CRDs are of its version.",
}
READ_THE_LOG = POD_FIXES[PodFailure.CRASHED]
BURNER_FIXES = {
    Cause.NOT_INSTALLED: "Use a burner image that was built with the cuda12 or cuda13 extra.",
    Cause.NO_DEVICE: "Set the chart's burner.runtimeClassName if NVIDIA's runtime is not the "
    "node's default, and check that `nvidia-smi` works on the node.",
    Cause.DRIVER_TOO_OLD: "Use the CUDA 12 burner image, or upgrade the node's driver.",
    Cause.NVML_MISSING: "Let the container runtime mount NVML: NVIDIA_DRIVER_CAPABILITIES must "
    "include `utility`.",
    Cause.NVML_REFUSED: "Check that `nvidia-smi -L` works on the node, and in a pod that has the "
    "device. After a driver upgrade, restart the node.",
    Cause.NO_PERMISSION: "Add the id of the group that owns /dev/nvidia* on the node, which "
    "`ls -ln /dev/nvidia*` shows, to the chart's burner.podSecurityContext.supplementalGroups.",
    Cause.UNSUPPORTED: "Choose another spec.load, or the burner image for the other CUDA version.",
    Cause.OUT_OF_MEMORY: "Find the process that holds the memory with `nvidia-smi` on the node.",
    Cause.DEVICE_FAULT: "Look for Xid errors in the node's kernel log.",
    Cause.STOPPED: POD_FIXES[PodFailure.INTERRUPTED],
}


def results_are_exact(case: Case) -> Finding | None:
    phases = case.evidence.burner.phases if case.evidence.burner else []
    if not (wrong := sum(phase.wrong for phase in phases)):
        return None
    sms = ", ".join(map(str, sorted({sm for phase in phases for sm in phase.wrong_sms})))
    return error(
        Reason.WRONG_RESULTS,
        f"{wrong:,} of {sum(phase.checked for phase in phases):,} results differed from the exact "
        f"answer, on SM {sms or 'unknown'}.",
        "Suspect the hardware. Keep workloads off this GPU, look for Xid errors in the node's "
        "kernel log, and run `dcgmi diag -r 3`.",
    )


def device_is_free_of_mps(case: Case) -> Finding | None:
    report = case.evidence.burner
    if report is None or report.cause is not Cause.SHARED_BY_MPS:
        return None
    return error(
        Reason.SHARED_DEVICE,
        f"The burner played no load: {report.error}. An MPS client may get only part of the SMs "
        "that the exporter reports, and can keep other users waiting.",
        "Keep the probe to nodes without MPS with spec.nodeSelector, or turn MPS off on this node "
        "while it is probed.",
    )


def burner_finished(case: Case) -> Finding | None:
    report, pod_error = case.evidence.burner, case.evidence.pod_error
    if pod_error:
        message, fix = pod_error.message, POD_FIXES[pod_error.kind]
    elif report and report.error:
        message = f"The burner could not finish: {report.error}"
        fix = BURNER_FIXES.get(report.cause or Cause.UNEXPECTED, READ_THE_LOG)
    elif not (report and report.complete and all(phase.checked for phase in report.phases)):
        message = "The burner's report lacks its device, a load level or the self-check."
        fix = "Use the burner image of the operator's version."
    else:
        return None
    if fix is READ_THE_LOG and case.evidence.pod:
        namespace, _, pod = case.evidence.pod.partition("/")
        command = shlex.join(["kubectl", "logs", "--namespace", namespace, pod])
        fix = f"Read the burner pod's log: `{command}`."
    is_ours = pod_error and pod_error.kind is PodFailure.OPERATOR
    return error(
        Reason.OPERATOR_ERROR if is_ours else Reason.BURNER_FAILED, message, f"{fix} {RUN_AGAIN}"
    )
