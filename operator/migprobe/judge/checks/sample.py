"""Are the samples this device's, and alive?"""

from collections.abc import Iterator

from migprobe.api.evidence import Series, Sibling
from migprobe.api.findings import Finding, Reason
from migprobe.judge.cadence import REPEATED
from migprobe.judge.case import RUN_AGAIN, Case, error
from migprobe.judge.fit.series import SeriesFit

FLAT = 0.05
SAME = 0.003
APART = 0.02
"""By how much a reading must be nearer to its own level than to another burner's."""
RESTART = "Restart the DCGM exporter on this node, and the DCGM host engine if it runs apart."


def values_are_ratios(case: Case) -> Finding | None:
    for series in case.series:
        during = [value for time, value in series.samples if time > 0]
        if wrong := [value for value in during if not -SAME <= value <= 1 + case.tolerance]:
            return error(
                Reason.VALUE_OUT_OF_RANGE,
                f"{series.metric} read {max(wrong, key=abs):.3g} of its full scale. "
                f"{len(wrong)} of its {len(during)} samples are outside 0 to 1.",
                "Look for a relabelling or an exporter fork that changes its unit. DCGM itself is "
                "reported to do this on A100 slices (github.com/NVIDIA/DCGM/issues/152).",
            )
    return None


def siblings_are_their_own(case: Case) -> Finding | None:
    if not (mirrors := list(mirroring(case))):
        return None
    return error(
        Reason.MIRRORED_ON_SIBLINGS,
        f"{case.series[0].metric} has the same samples for {mirrors[0].name}, which the burner did "
        "not load, as for this slice. They are probably the whole GPU's.",
        "Check that the exporter watches GPU instances (its -d option), and that no relabelling or "
        f"rule copies a GPU's value to its slices. {RESTART}",
    )


def load_shows_on_its_device(case: Case) -> Finding | None:
    if (sibling := next(following(case), None)) is None:
        return None
    return error(
        Reason.WRONG_SLICE,
        f"The burner loaded {case.device_name}, whose series did not follow. The load shows on "
        f"{sibling.name}.",
        "Restart the DCGM exporter on this node: its view of the MIG layout is out of date. If it "
        "persists, look for a relabelling of GPU_I_ID or UUID.",
    )


def series_moves(case: Case, fit: SeriesFit) -> Finding | None:
    full, half = case.report.phases
    # Every sample of some span as long as the hold has to see a part of each level.
    seen = case.load.hold > max(fit.longest_gap, REPEATED * case.collect)
    if not (seen and is_flat(fit.series)):
        return None
    return error(
        Reason.PROFILING_STUCK,
        f"{fit.metric} stayed at {fit.samples[-1][1]:.0%}, while the load went from "
        f"{full.busy:.0%} to {half.busy:.0%} to idle.",
        f"{RESTART} If it collects its profiling fields less often than every "
        f"{case.collect:g} s, set the chart's exporter.collectInterval.",
    )


def load_is_told_from_others(case: Case) -> Finding | None:
    if not (case.evidence.in_step or _fits_another_burner(case)):
        return None
    return error(
        Reason.BURNERS_IN_STEP,
        f"{case.series[0].metric} fits another burner on the node as well as this one, so it may "
        "show the wrong device.",
        f"Probe while no other burner is on the node. {RUN_AGAIN}",
    )


def _fits_another_burner(case: Case, within: float = 1) -> bool:
    others = case.evidence.other_burners
    if not (others and case.measured):
        return False
    fit = case.measured[0]
    full, half = fit.response.readings
    # A ratio, which no gain changes.
    shown = half.reported / max(full.reported, FLAT) * full.load

    def distance(level: float) -> float:
        return max(shown - level, fit.lowest * level - shown, 0)

    return any(distance(each) <= min(distance(half.load) + APART, within) for each in others.levels)


def is_flat(series: Series | Sibling) -> bool:
    values = [value for time, value in series.samples if time > 0]
    return not values or max(values) - min(values) < FLAT * max(*values, FLAT)


def mirroring(case: Case) -> Iterator[Sibling]:
    if not case.series or is_flat(case.series[0]):
        return
    # Until the second level shows, all burners look alike.
    shows_it = (e.complete and e.half.reported < 1 - FLAT for e in case.fits[0].responses)
    if case.evidence.other_burners and not all(shows_it):
        return
    own = {time: value for time, value in case.series[0].samples if time > 0}
    for sibling in _not_probed(case):
        apart = [abs(value - own[time]) for time, value in sibling.samples if time in own]
        if sibling.same_gpu and len(apart) > 0.8 * len(own) and max(apart) <= SAME:
            yield sibling


def following(case: Case) -> Iterator[Sibling]:
    """Those that show the load, if the device's own series cannot."""
    if not case.series:
        return
    own, tolerance = case.fits[0], case.tolerance
    could_be_ours = any(not e.complete or e.is_proportional(tolerance) for e in own.responses)
    if could_be_ours and not is_flat(own.series) and not _fits_another_burner(case):
        return
    # Another burner's level, misread, can look like ours.
    is_swapped = is_flat(own.series) or _fits_another_burner(case, within=FLAT)
    for sibling in _not_probed(case):
        if _is_a_burners(case, sibling) and case.evidence.other_burners and not is_swapped:
            continue
        if not is_flat(sibling) and _has_both_levels(own, sibling):
            best = own.with_samples(sibling.samples).explanations[0]
            if best.response.is_right(own.lowest, FLAT) and best.objection < FLAT:
                yield sibling


def _has_both_levels(own: SeriesFit, sibling: Sibling) -> bool:
    """Spares the fit for nearly all of a node's devices."""
    shares = (
        [value / e.busy for _, value in sibling.samples] for e in (own.load.full, own.load.half)
    )
    return all(any(own.lowest - 2 * FLAT <= each <= 1 + 2 * FLAT for each in e) for e in shares)


def _not_probed(case: Case) -> Iterator[Sibling]:
    """Leaves out those that another burner may load as ours does."""
    in_step = case.evidence.in_step
    for sibling in case.telemetry.siblings:
        if in_step is False or not (_is_a_burners(case, sibling) or (in_step and not sibling.pods)):
            yield sibling


def _is_a_burners(case: Case, sibling: Sibling) -> bool:
    """Other burners live in our namespace."""
    ours = case.evidence.pod or ""
    namespace = ours.partition("/")[0] + "/"
    return any(pod != ours and pod.startswith(namespace) for pod in sibling.pods)
