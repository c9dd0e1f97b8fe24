"""The result of `explain`: the findings, and what to collect next."""

from collections.abc import Iterable, Iterator

from migprobe.api.diagnosis import Diagnosis, SourceFile
from migprobe.api.findings import PassiveFinding, Reason, Severity
from migprobe.api.wording import phrase
from migprobe.dcgm.fields import Role
from migprobe.explain.checks import findings_in
from migprobe.explain.checks.scaling import caps
from migprobe.explain.checks.usage import activity
from migprobe.explain.observations import Clue, Mark, Observations

STEP_FOR_CLUE = {
    Clue.UNNAMED_COLUMNS: "add_header",
    Clue.EMPTY_ANSWER: "empty_answer",
    Clue.UNKNOWN_UNIT: "unknown_unit",
}


def diagnose(seen: Observations, sources: Iterable[SourceFile]) -> Diagnosis:
    findings = findings_in(seen)
    measured = any(activity(each) is not None for each in seen.devices())
    profile = next((each.profile for gpu in seen.gpus.values() for each in caps(gpu)), "")
    steps = next_steps(seen, findings, measured, mixed_sizes=bool(profile))
    sentences = (phrase(step, profile=profile) for step in steps)
    return Diagnosis.of(
        seen.gpu_count(), seen.slice_count(), findings, sentences, measured, sources
    )


def next_steps(
    seen: Observations, findings: list[PassiveFinding], measured: bool, mixed_sizes: bool
) -> Iterator[str]:
    """Names of phrases, the most useful first."""
    clues, reasons = seen.clues.keys(), {each.reason for each in findings}
    yield from (step for clue, step in STEP_FOR_CLUE.items() if clue in clues)
    if mixed_sizes and Reason.SCALED_TO_SMALLEST_SLICE not in reasons:
        yield "mixed_sizes"
    if reasons & {Reason.PROFILING_METRICS_MISSING, Reason.PROFILING_RESTRICTED}:
        if not clues & {Clue.LOG, Clue.NO_PRIVILEGE, Clue.UNSUPPORTED}:
            yield "add_log"
        if not clues & {Clue.ADMIN_ONLY, Clue.OPEN_TO_ALL, Clue.UNSUPPORTED}:
            yield "add_params"
    elif not measured:
        yield "add_activity"
    elif Reason.ALLOCATED_BUT_IDLE in reasons:
        if not any(e.marked(Mark.COMPUTE_PID) or e.marked(Mark.POD) for e in seen.devices()):
            yield "add_processes"
        yield "watch_gpus" if seen.slice_count() == 0 else "watch_slices"
    elif all(each.peak(Role.SM) is None for each in seen.devices()):
        yield "add_sm"
    if measured and not mixed_sizes and all(e.severity is Severity.NOTE for e in findings):
        yield "prove_here"
