"""Are the samples this device's, and not another's?"""

from collections.abc import Iterator

from migprobe.api.evidence import Sibling
from migprobe.api.findings import Reason
from migprobe.judge.case import Case
from migprobe.judge.fit.series import FLAT, SAME, SeriesFit, is_flat
from migprobe.judge.found import Found, found

APART = 0.02
"""By how much a reading must be nearer to its own level than to another burner's."""


def siblings_are_their_own(case: Case) -> Found | None:
    if not (mirrors := list(mirroring(case))):
        return None
    return found(Reason.MIRRORED_ON_SIBLINGS, metric=case.series[0].metric, sibling=mirrors[0].name)


def load_shows_on_its_device(case: Case) -> Found | None:
    if (sibling := next(following(case), None)) is None:
        return None
    return found(Reason.WRONG_SLICE, device=case.device_name, sibling=sibling.name)


CHECKS = (siblings_are_their_own, load_shows_on_its_device)


def load_is_told_from_others(case: Case) -> Found | None:
    if not (case.evidence.in_step or _fits_another_burner(case)):
        return None
    return found(Reason.BURNERS_IN_STEP, "series", metric=case.series[0].metric)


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
            best = own.with_samples(sibling.samples).alignments[0]
            if best.response.is_right(own.lowest, FLAT) and best.residual < FLAT:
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
