"""When a recurring probe's rounds are due."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from migprobe.api.model import seconds
from migprobe.api.spec import ProbeSpec
from migprobe.api.status import StalledReason
from migprobe.planner.invalid import InvalidSpec
from migprobe.planner.names import digest

NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Schedule:
    """As in Debian's cron, a time of day comes once on a day on which the clocks change."""

    cron: str
    zone: ZoneInfo
    delay: int = 0

    def after(self, moment: float) -> float:
        return self._nearest(moment, reverse=False)

    def before(self, moment: float) -> float:
        return self._nearest(moment, reverse=True)

    def _nearest(self, moment: float, reverse: bool) -> float:
        start = datetime.fromtimestamp(moment - self.delay, self.zone)
        for slot in CronSim(self.cron, start, reverse):
            # In the hour that comes twice, the next time of day may have gone by already.
            due = slot.timestamp() + self.delay
            if due < moment if reverse else due > moment:
                return due
        raise CronSimError("It never comes")


def schedule_of(spec: ProbeSpec, uid: str, now: float) -> Schedule | None:
    zone = _zone((spec.time_zone or "UTC").strip())
    if spec.schedule is None:
        return None
    text = " ".join(spec.schedule.split())
    # As in a CronJob, ? is another way to write *.
    cron = NAMED.get(text.lower(), text.replace("?", "*"))
    schedule = Schedule(cron, zone, int(digest(uid), 16) % (seconds(spec.jitter or "0s") + 1))
    try:
        if "TZ=" in text:
            raise CronSimError("The time zone goes in spec.timeZone")
        if len(cron.split()) != 5:
            raise CronSimError("It needs five fields")
        schedule.before(schedule.after(now))
    except (CronSimError, ValueError) as error:
        facts = {"schedule": repr(spec.schedule), "problem": error}
        raise InvalidSpec(StalledReason.INVALID_SCHEDULE, **facts) from error
    return schedule


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InvalidSpec(StalledReason.INVALID_TIME_ZONE, zone=repr(name)) from error
