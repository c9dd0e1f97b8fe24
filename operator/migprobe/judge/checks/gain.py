"""Do the samples follow the load, and if not, which known defect gives that gain?"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from migprobe.api.evidence import Series
from migprobe.api.findings import Finding, Reason, Severity
from migprobe.judge.case import Case, error, finding
from migprobe.judge.fit.response import LEAST_GAIN
from migprobe.judge.fit.series import SeriesFit
from migprobe.judge.promql import corrected_for_layout, slice_sizes

SCALE_MATCH = 0.05
# A pod cannot see its parent GPU's SM count. The first pattern found in the product name counts.
WHOLE_GPU_SMS = {"A[18]00": 108, r"A30\b": 56, "H[18]00 PCIe": 114, "H[128]00": 132, "B200": 148}


@dataclass(frozen=True)
class Scale:
    """A known defect, and the gain that it would give on this device."""

    gain: float
    reason: Reason
    meaning: str
    fix: str


def series_follows_the_load(case: Case, fit: SeriesFit) -> Finding | None:
    if not all(map(fit.is_wrong, fit.responses)):
        return None
    return _scaled(case, fit) or _unexplained(case, fit)


def series_rises_with_the_load(case: Case, fit: SeriesFit) -> Finding | None:
    """The other checks assume it, and would take a series that falls for a late one."""
    top = max(value for _, value in fit.samples)
    # Either the labels show that the samples are on time, or it is at its top on both sides.
    ends = (fit.samples[0][1], fit.samples[-1][1])
    is_dated = case.burner_as_holder or min(ends) >= (1 - case.tolerance) * top
    dips = any(value < top / 2 for time, value in fit.samples if 0 < time < case.load.end)
    if fit.could_be_healthy or not (is_dated and dips and abs(top - 1) <= case.tolerance):
        return None
    best = fit.with_samples([[time, top - value] for time, value in fit.samples]).explanations[0]
    mirrored = best.response
    if not mirrored.is_proportional(case.tolerance) or best.objection or mirrored.gain < top / 2:
        return None
    full, half = mirrored.readings
    return error(
        Reason.READS_LOW,
        f"{fit.metric} falls as the load rises. It read {top:.0%} when idle, "
        f"{top - half.reported:.0%} at {half.load:.0%} load and {top - full.reported:.0%} at "
        f"{full.load:.0%}.",
        "Look for an exporter fork or a relabelling that gives idle time under this name.",
    )


def others_share_the_defect(case: Case) -> Finding | None:
    """Once the deciding series' gain is accepted, the others may have it too, and no other."""
    first, *others = case.measured
    gain = max(first.response.full.reported, LEAST_GAIN)
    for fit in others:
        corrected = fit.with_samples([[time, value / gain] for time, value in fit.samples])
        if all(map(fit.is_wrong, (*fit.responses, *corrected.responses))):
            return _unexplained(case, fit)
    return None


def agreement(case: Case) -> Finding:
    message, report = _readings(case.fits[0]), case.report
    if others := [series.metric for series in case.series[1:]]:
        message += f" Also following the {report.load} load: {', '.join(others)}."
    if report.pipe and all(series.signal != report.pipe for series in case.series):
        message += f" Its {report.pipe} activity is not exported, and was not checked."
    if report.fallback:
        message += f" A portable kernel ran, since {report.fallback}"
    elif report.expectation == "wide":
        message += " The device's speed was held only to a wide expectation."
    return finding(
        Reason.TELEMETRY_AGREES,
        Severity.NOTE,
        message,
        "To check a dashboard too, put its query in spec.queries."
        if case.evidence.dashboard is None
        else "The exporter needs no fix.",
    )


def known_scale(case: Case, fit: SeriesFit) -> Scale | None:
    return None if fit.is_right(fit.response) else next(iter(_fitting(case, fit)), None)


def _fitting(case: Case, fit: SeriesFit) -> list[Scale]:
    """The nearest first."""
    if not fit.response.is_proportional(case.tolerance):
        return []
    lowest, gain = fit.lowest - SCALE_MATCH, fit.response.gain
    scales = (
        each for each in _scales(case, fit.series) if lowest <= gain / each.gain <= 1 + SCALE_MATCH
    )
    return sorted(scales, key=lambda scale: abs(gain - scale.gain))


def _scaled(case: Case, fit: SeriesFit) -> Finding | None:
    if not (fitting := _fitting(case, fit)):
        return None
    nearest = fitting[0]
    message = f"{_readings(fit)} That matches {nearest.meaning}."
    fix = nearest.fix
    if rival := next((scale for scale in fitting if scale.reason is not nearest.reason), None):
        message += f" It also fits {rival.reason}: {rival.meaning}."
        fix = f"Probe a slice of another size to tell the two causes apart. {fix}"
    return error(nearest.reason, message, fix)


def _scales(case: Case, series: Series) -> Iterator[Scale]:
    device, instance = case.device, case.device.instance
    if instance is None:
        return
    smallest = min(slice_sizes(case.telemetry), default=instance.slices)
    if smallest < instance.slices:
        yield Scale(
            smallest / instance.slices,
            Reason.SCALED_TO_SMALLEST_SLICE,
            f"{smallest}g/{instance.slices}g, the smallest slice on this GPU over this one, as in "
            "a known DCGM defect on mixed layouts (github.com/NVIDIA/DCGM/issues/138)",
            "Give this GPU slices of one size. Until then, put this reason in spec.accept, and "
            "this correction in spec.queries and your dashboards, only for GPUs with this layout: "
            f"{corrected_for_layout(series.metric, case.telemetry)}",
        )
    shares = [(instance.slices, instance.parent_slices, "compute slices")]
    shares += [
        (device.sms, sms, "SMs")
        for name, sms in WHOLE_GPU_SMS.items()
        if re.search(name, device.name)
    ][:1]
    for part, whole, unit in shares:
        if part < whole:
            yield Scale(
                part / whole,
                Reason.SCALED_TO_WHOLE_GPU,
                f"this slice's share of the whole GPU, {part} of {whole} {unit}",
                "A saturated slice should read 100%. Look for an exporter fork or a recording rule "
                "that weights slices by size. Until then, multiply this slice's readings by "
                f"{whole / part:.3g}.",
            )


def _unexplained(case: Case, fit: SeriesFit) -> Finding:
    full, half = fit.response.readings
    worst = full if full.is_wrong(fit.lowest, case.tolerance) else half
    message = (
        f"{_readings(fit)} At {worst.load:.0%} load its samples were off by "
        f"{worst.error(1):.0%} of that, and the tolerance is {case.tolerance:.0%}. "
        "No known scaling explains it."
    )
    restart = "Restart the DCGM exporter on this node and probe again."
    if worst.reported < worst.load:
        return error(
            Reason.READS_LOW,
            message,
            f"{restart} If it persists, send status.evidence to the exporter's maintainers.",
        )
    return error(
        Reason.READS_HIGH,
        message,
        f"Check with `nvidia-smi` on the node that nothing else uses the device. {restart}",
    )


def _readings(fit: SeriesFit) -> str:
    full, half = fit.response.readings
    return (
        f"{fit.metric} read {full.reported:.0%} at {full.load:.0%} load and "
        f"{half.reported:.0%} at {half.load:.0%}: a gain of {fit.response.gain:.2f}."
    )
