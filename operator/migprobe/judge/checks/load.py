"""Is the load proven, and was it the only one?"""

from migprobe.api.burner import Phase
from migprobe.api.choices import Load
from migprobe.api.findings import Finding, Reason
from migprobe.judge.case import RUN_AGAIN, Case, error

MAX_BUSY_ERROR = 0.1
MAX_PAUSED = 0.01
TIGHT_EFFICIENCY, WIDE_EFFICIENCY = 0.8, 0.5
NEIGHBOUR_SHARE = 0.4
"""A neighbour fills more than this share of the time that the second level leaves idle."""
FIND_THE_NEIGHBOUR = (
    "Find it with `nvidia-smi` on the node, or probe a device that is not shared by time-slicing "
    "or MPS."
)


def kernel_was_not_paused(case: Case) -> Finding | None:
    phase = max(case.report.phases, key=lambda each: each.paused)
    if phase.paused <= MAX_PAUSED:
        return None
    return error(
        Reason.SHARED_DEVICE,
        f"{_account(case, phase)} Its work stood still for {phase.paused:.0%} of that time: "
        "another process takes turns on the device.",
        FIND_THE_NEIGHBOUR,
    )


def levels_were_held(case: Case) -> Finding | None:
    phase = max(case.report.phases, key=lambda each: abs(each.busy - each.level))
    if abs(phase.busy - phase.level) <= MAX_BUSY_ERROR:
        return None
    return error(
        Reason.BURNER_FAILED,
        f"{_account(case, phase)} Its process did not get the CPU in time.",
        f"Check that the node is not short of CPU. {RUN_AGAIN}",
    )


def load_was_reached(case: Case) -> Finding | None:
    short = next((phase for phase in case.report.phases if _fell_short(case, phase)), None)
    if short is None:
        return None
    # Under MPS a neighbour runs beside the kernel, and never pauses it.
    response = case.measured[0].response if case.measured else None
    share = case.load.half.busy + NEIGHBOUR_SHARE * (1 - case.load.half.busy)
    if response and response.half.reported > share * response.full.reported > 0:
        return error(
            Reason.SHARED_DEVICE,
            f"{_account(case, short)} The device read {response.full.reported:.0%} at full load "
            f"and still {response.half.reported:.0%} at {response.half.load:.0%}: another process "
            "uses it.",
            FIND_THE_NEIGHBOUR,
        )
    return error(
        Reason.LOAD_FELL_SHORT,
        _account(case, short),
        "Check with `nvidia-smi` on the node for MPS clients on the device. If there are none, "
        "suspect the hardware, and run `dcgmi diag -r 3`.",
    )


def _fell_short(case: Case, phase: Phase) -> bool:
    needed = WIDE_EFFICIENCY if case.report.expectation == "wide" else TIGHT_EFFICIENCY
    return phase.efficiency < needed or phase.checked_sms < case.device.sms


def _account(case: Case, phase: Phase) -> str:
    sms = case.device.sms
    if case.report.load is Load.MEMORY:
        work = f"read {phase.efficiency:.0%} of what the device's memory should deliver"
    else:
        work = (
            f"did {phase.efficiency:.0%} of the work that {sms} SMs at {phase.clock_mhz} MHz "
            "should do"
        )
    idle_sms = f" Only {phase.checked_sms} SMs took part." if phase.checked_sms < sms else ""
    return (
        f"Asked for {phase.level:.0%} load, the burner was busy {phase.busy:.0%} of the time, and "
        f"{work} in it.{idle_sms}"
    )
