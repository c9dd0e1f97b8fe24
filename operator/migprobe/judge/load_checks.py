"""Is the load proven?"""

import re

from migprobe.api.burner import Phase
from migprobe.api.evidence import PodFailure
from migprobe.api.findings import Finding, Reason
from migprobe.judge.case import RUN_AGAIN, Case, error

MAX_BUSY_ERROR = 0.1
MIN_EFFICIENCY = 0.8
NEIGHBOUR_RATIO = 0.7
"""With a neighbour the device reads more than this at half load, as a share of its full reading."""
POD_FIXES = {
    PodFailure.REFUSED: "Lift the quota or policy that is named, or correct the chart's burner "
    "values, such as burner.runtimeClassName.",
    PodFailure.CANNOT_START: "Check the chart's image values and pull secrets.",
    PodFailure.INTERRUPTED: "The Events in the operator's namespace say what happened to the pod.",
    PodFailure.CRASHED: "Read the burner pod's log in the operator's namespace.",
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


def burner_finished(case: Case) -> Finding | None:
    report, pod_error = case.evidence.burner, case.evidence.pod_error
    if pod_error:
        message, fix = pod_error.message, POD_FIXES[pod_error.kind]
    elif report and report.error:
        message = f"The burner could not finish: {report.error}"
        fix = (
            "Look for Xid errors in the node's kernel log."
            if report.device
            else "Check the chart's burner.runtimeClassName, and that the node's driver supports "
            "the image's CUDA version."
        )
    elif not (report and report.complete and all(phase.checked for phase in report.phases)):
        message = "The burner's report lacks its device, a load level or the self-check."
        fix = "Use the burner image of the operator's version."
    else:
        return None
    return error(Reason.BURNER_FAILED, message, f"{fix} {RUN_AGAIN}")


def device_is_the_one_requested(case: Case) -> Finding | None:
    requested = re.match(r"nvidia\.com/mig-(\d+)g", case.evidence.resource)
    instance = case.device.instance
    if instance is None:
        given = "a whole GPU" if requested else None
    elif instance.compute_slices != instance.slices:
        given = f"only {instance.compute_slices}c of a {instance.slices}g instance"
    elif requested and int(requested[1]) != instance.slices:
        given = f"a {instance.slices}g instance"
    else:
        given = None
    if given is None:
        return None
    return error(
        Reason.WRONG_DEVICE,
        f"The pod asked for {case.evidence.resource} and got {given}: {case.device_name}.",
        "Compare `nvidia-smi -L` on the node with what it offers, and restart the device plugin "
        "if the MIG layout changed after it started.",
    )


def load_was_reached(case: Case) -> Finding | None:
    short = next(filter(_fell_short, case.report.phases), None)
    if short is None:
        return None
    message = (
        f"Asked for {short.level:.0%} load, the burner was busy {short.busy:.0%} of the time, and "
        f"did {short.efficiency:.0%} of the work that {case.device.sms} SMs at "
        f"{short.clock_mhz} MHz should do in it."
    )
    response = case.responses[0][1] if case.responses else None
    if response and response.half.reported > NEIGHBOUR_RATIO * response.full.reported > 0:
        return error(
            Reason.SHARED_DEVICE,
            f"{message} The device read {response.full.reported:.0%} at full load and still "
            f"{response.half.reported:.0%} at half: another process uses it.",
            "Find it with `nvidia-smi` on the node, or probe a device that is not shared by "
            "time-slicing or MPS.",
        )
    return error(
        Reason.LOAD_FELL_SHORT,
        f"{message} The device is slow, or shared.",
        "Check with `nvidia-smi` on the node for another process on the device, and with "
        "`nvidia-smi -q -d PERFORMANCE` for a slowdown. A low busy share alone points to a "
        "starved CPU.",
    )


def _fell_short(phase: Phase) -> bool:
    return abs(phase.busy - phase.level) > MAX_BUSY_ERROR or phase.efficiency < MIN_EFFICIENCY
