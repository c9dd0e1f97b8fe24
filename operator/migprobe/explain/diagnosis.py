"""The result of `explain` and of `audit`."""

from collections.abc import Iterable, Iterator
from typing import Any

from migprobe.api.findings import Severity
from migprobe.api.model import Model, one_line
from migprobe.dcgm.fields import Role
from migprobe.explain.checks import findings_in
from migprobe.explain.checks.profiling import ceilings
from migprobe.explain.checks.usage import activity
from migprobe.explain.observations import Clue, Mark, Observations
from migprobe.explain.readers import Source
from migprobe.explain.reasons import ERROR, NOTE, Finding, Passive
from migprobe.explain.wording import counted

INCONCLUSIVE = 3
DMON = "dcgmi dmon -e 203,1001,1002,1004 -c 10"
UNKNOWN_UNIT = (
    "GPU_UTIL_RATIO is a percentage or a ratio, by DCGM's version, so where it is only 0 or 1, a 1 "
    "was left out. Add readings of another load, or that exporter's other fields."
)


class Diagnosis(Model):
    summary: str
    exit_code: int
    gpus: int | None
    slices: int | None
    findings: list[Finding]
    next: list[str]
    """What to collect or run next."""
    sources: list[Source]

    @classmethod
    def of(
        cls,
        gpus: int | None,
        slices: int | None,
        findings: Iterable[Finding],
        next: Iterable[str],
        measured: bool,
        sources: Iterable[Source] = (),
    ) -> "Diagnosis":
        """`measured` says whether there was activity to check. Without it, silence is no pass."""
        ranked = sorted(findings, key=lambda each: list(Severity).index(each.severity))
        if faults := [each for each in ranked if each.severity is not NOTE]:
            reasons = ", ".join(dict.fromkeys(each.reason for each in faults))
            summary = f"{counted(len(faults), 'problem')}: {reasons}"
            code = int(faults[0].severity is ERROR)
        elif measured:
            summary, code = "No fault shows in these readings", 0
        else:
            summary, code = "Inconclusive: there is no reading of activity to check", INCONCLUSIVE
        return cls(
            summary=summary,
            exit_code=code,
            gpus=gpus,
            slices=slices,
            findings=ranked,
            next=[one_line(step, 600) for step in next],
            sources=list(sources),
        )

    def to_wire(self) -> dict[str, Any]:
        """An unknown count is null, not left out."""
        return self.model_dump(mode="json", by_alias=True)


def diagnose(seen: Observations, sources: Iterable[Source]) -> Diagnosis:
    findings = findings_in(seen)
    measured = any(activity(each) is not None for each in seen.devices())
    steps = _next_steps(seen, {each.reason for each in findings}, measured)
    return Diagnosis.of(seen.gpu_count(), seen.slice_count(), findings, steps, measured, sources)


def _next_steps(seen: Observations, reasons: set[str], measured: bool) -> Iterator[str]:
    clues = seen.clues.keys()
    if Clue.UNNAMED_COLUMNS in clues:
        yield "Include the header or the command: the columns have no names, so no value was read."
    if Clue.EMPTY_ANSWER in clues:
        yield "A query had no result. Check its metric at the source: curl NODE:9400/metrics"
    if Clue.UNKNOWN_UNIT in clues:
        yield UNKNOWN_UNIT
    if reasons & {Passive.PROFILING_METRICS_MISSING, Passive.PROFILING_RESTRICTED}:
        if not clues & {Clue.LOG, Clue.NO_PRIVILEGE, Clue.UNSUPPORTED}:
            yield "Add the start of the exporter's log, which says whether it may profile."
        if not clues & {Clue.ADMIN_ONLY, Clue.OPEN_TO_ALL, Clue.UNSUPPORTED}:
            yield "Add the driver's parameters: cat /proc/driver/nvidia/params"
    elif not measured:
        yield f"Add activity, sampled while the work runs: curl NODE:9400/metrics, or {DMON}"
    elif Passive.ALLOCATED_BUT_IDLE in reasons:
        if not any(e.marked(Mark.COMPUTE_PID) or e.marked(Mark.POD) for e in seen.devices()):
            yield "Add the Processes table of nvidia-smi, run on the host, to see who holds them."
        yield (
            "One sample can fall between two bursts of work. Watch for a minute: nvidia-smi "
            "--query-gpu=index,utilization.gpu,memory.used --format=csv -l 1"
            if seen.slice_count() == 0
            else f"One sample can fall between two bursts of work. Watch for longer: {DMON}"
        )
    elif all(each.peak(Role.SM) is None for each in seen.devices()):
        yield f"Add SM activity, which tells a full device from a merely busy one: {DMON}"
    if larger := next((each for gpu in seen.gpus.values() for each in ceilings(gpu)), None):
        yield (
            "Slices of different sizes share a GPU, where DCGM is reported to read the larger ones "
            f"too low. A known load settles it: migprobe run nvidia.com/mig-{larger.profile}"
        )
    elif measured and not reasons - {each for each in Passive if each.severity is NOTE}:
        yield "Only a known load proves that the readings are right: migprobe check"
