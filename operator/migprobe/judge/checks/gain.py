"""Do the samples follow the load, and if not, which known defect gives that gain?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from migprobe.api.findings import Reason
from migprobe.dcgm import cards
from migprobe.dcgm.correction import corrected_query, smallest_size
from migprobe.judge.case import Case
from migprobe.judge.checks.load import WIDE_EFFICIENCY
from migprobe.judge.fit.response import LEAST_GAIN
from migprobe.judge.fit.series import SeriesFit
from migprobe.judge.found import Found, found

SCALE_MATCH = 0.05


@dataclass(frozen=True)
class Scale:
    """A known defect that would scale this device's readings by `part` over `whole`."""

    reason: Reason
    part: int
    whole: int
    unit: Literal["smallest", "compute slices", "SMs"]

    @property
    def gain(self) -> float:
        return self.part / self.whole


def series_follows_the_load(case: Case, fit: SeriesFit) -> Found | None:
    if not all(map(fit.is_wrong, fit.responses)):
        return None
    return _scaled(case, fit) or _unexplained(case, fit)


CHECKS = (series_follows_the_load,)


def others_share_the_defect(case: Case) -> Found | None:
    """Once the deciding series' gain is accepted, the others may have it too, and no other."""
    first, *others = case.measured
    gain = max(first.response.full.reported, LEAST_GAIN)
    for fit in others:
        corrected = fit.with_samples([[time, value / gain] for time, value in fit.samples])
        if all(map(fit.is_wrong, (*fit.responses, *corrected.responses))):
            return _unexplained(case, fit)
    return None


def agreement(case: Case) -> Found:
    report = case.report
    return found(
        Reason.TELEMETRY_AGREES,
        "with_queries" if case.evidence.dashboard else "",
        **_readings(case.fits[0]),
        report=report,
        others=[series.metric for series in case.series[1:]],
        pipe_is_missing=report.pipe and all(each.signal != report.pipe for each in case.series),
        required=WIDE_EFFICIENCY,
    )


def known_scale(case: Case, fit: SeriesFit) -> Scale | None:
    return None if fit.is_right(fit.response) else next(iter(_fitting(case, fit)), None)


def _fitting(case: Case, fit: SeriesFit) -> list[Scale]:
    """The scales that fit the gain, the nearest first."""
    if not fit.response.is_proportional(case.tolerance):
        return []
    lowest, gain = fit.lowest - SCALE_MATCH, fit.response.gain
    scales = (each for each in _scales(case) if lowest <= gain / each.gain <= 1 + SCALE_MATCH)
    return sorted(scales, key=lambda scale: abs(gain - scale.gain))


def _scaled(case: Case, fit: SeriesFit) -> Found | None:
    if not (fitting := _fitting(case, fit)):
        return None
    nearest = fitting[0]
    rival = next((scale for scale in fitting if scale.reason is not nearest.reason), None)
    is_mixed = nearest.reason is Reason.SCALED_TO_SMALLEST_SLICE
    return found(
        nearest.reason,
        "corrected",
        **_readings(fit),
        scale=nearest,
        rival=rival,
        also_fits=rival and rival.reason,
        query=corrected_query(fit.metric, case.telemetry) if is_mixed else None,
    )


def _scales(case: Case) -> Iterator[Scale]:
    device, instance = case.device, case.device.instance
    if instance is None:
        return
    size, whole_sms = instance.slices, cards.sms_of(device.name) or device.sms
    smallest = smallest_size(each.profile for each in case.telemetry.layout) or size
    scales = (
        Scale(Reason.SCALED_TO_SMALLEST_SLICE, smallest, size, "smallest"),
        Scale(Reason.SCALED_TO_WHOLE_GPU, size, instance.parent_slices, "compute slices"),
        Scale(Reason.SCALED_TO_WHOLE_GPU, device.sms, whole_sms, "SMs"),
    )
    yield from (each for each in scales if each.gain < 1)


def _unexplained(case: Case, fit: SeriesFit) -> Found:
    full, half = fit.response.readings
    worst = full if full.is_wrong(fit.lowest, case.tolerance) else half
    reason = Reason.READS_LOW if worst.reported < worst.load else Reason.READS_HIGH
    facts = _readings(fit) | {"reading": worst.level}
    return found(reason, worst=worst, tolerance=case.tolerance, **facts)


def _readings(fit: SeriesFit) -> dict[str, object]:
    full, half = (each.level for each in fit.response.readings)
    gain = fit.response.gain
    return {"metric": fit.metric, "reading": full, "full": full, "half": half, "gain": gain}
