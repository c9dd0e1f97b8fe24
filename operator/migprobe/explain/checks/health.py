"""Do the GPU, the driver and DCGM report trouble themselves?"""

from collections.abc import Iterator

from migprobe.dcgm.fields import Role
from migprobe.explain.observations import Clue, Mark, Observations
from migprobe.explain.reasons import WARNING, Finding, Passive
from migprobe.explain.wording import listed, quoted


def driver_errors(seen: Observations) -> Iterator[Finding]:
    if lines := seen.clues.get(Clue.DRIVER_ERROR):
        yield Passive.DRIVER_ERROR.found(f"The driver cannot be used: {quoted(lines)}")
    elif unread := _marked(seen, Mark.ERROR):
        message = f"nvidia-smi could not read some values, which may pass: {listed(unread)}."
        yield Passive.DRIVER_ERROR.found(message, severity=WARNING)


def xids(seen: Observations) -> Iterator[Finding]:
    if reports := _marked(seen, Mark.XID, "Xid ") + seen.clues.get(Clue.XID, []):
        yield Passive.XID_ERROR.found(f"The driver has reported an Xid: {listed(reports)}.")


def throttling(seen: Observations) -> Iterator[Finding]:
    if slowed := _marked(seen, Mark.SLOWDOWN):
        yield Passive.THROTTLED.found(f"Heat or power holds the clocks down: {listed(slowed)}.")
    elif earlier := [each.name for each in seen.devices() if each.peak(Role.THERMAL_TIME)]:
        message = f"Heat has held the clocks down since the driver was loaded: {listed(earlier)}."
        yield Passive.THROTTLED.found(message, severity=WARNING)


def dcgm_failed(seen: Observations) -> Iterator[Finding]:
    if lines := seen.clues.get(Clue.DCGM_FAILED):
        yield Passive.DCGM_FAILED.found(f"DCGM or the exporter gave up: {quoted(lines)}")
    elif lines := seen.clues.get(Clue.DCGM_ERROR):
        message = f"DCGM or the exporter logged an error, which may be harmless: {quoted(lines)}"
        yield Passive.DCGM_FAILED.found(message, "possible", WARNING)


def _marked(seen: Observations, mark: Mark, prefix: str = "") -> list[str]:
    return [
        f"{each.name}, {prefix}{' and '.join(sorted(each.marked(mark))[:4])}"
        for each in seen.devices()
        if each.marked(mark)
    ]
