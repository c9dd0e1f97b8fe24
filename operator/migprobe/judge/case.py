"""The evidence, with what the checks derive from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from migprobe.api.burner import BurnerReport, Device
from migprobe.api.evidence import Evidence, Series, Signal, Telemetry
from migprobe.api.findings import Finding, Reason, Severity
from migprobe.judge.fit import Load, Response, fit, respond
from migprobe.judge.timing import JITTER, hold_needed, settle_time

Check = Callable[["Case"], Finding | None]


def error(reason: Reason, message: str, fix: str) -> Finding:
    return finding(reason, Severity.ERROR, message, fix)


def finding(reason: Reason, severity: Severity, message: str, fix: str) -> Finding:
    return Finding(reason=reason, severity=severity, layer=reason.layer, message=message, fix=fix)


@dataclass(frozen=True)
class Case:
    """A check may read a part only once an earlier check has found it present."""

    evidence: Evidence

    @property
    def report(self) -> BurnerReport:
        assert self.evidence.burner
        return self.evidence.burner

    @property
    def device(self) -> Device:
        assert self.report.device
        return self.report.device

    @property
    def device_name(self) -> str:
        instance = self.device.instance
        return f"instance {instance.id} of {self.device.uuid}" if instance else self.device.uuid

    @property
    def telemetry(self) -> Telemetry:
        return self.evidence.telemetry or Telemetry(queries=[], time=0, error="it was not asked")

    @cached_property
    def load(self) -> Load:
        return Load.of(self.report.phases)

    @cached_property
    def series(self) -> list[Series]:
        """The series that can be judged, the one that decides first."""
        found = {series.signal: series for series in self.telemetry.series if series.samples}
        signals: list[Signal] = [signal for signal in (Signal.ENGINE, Signal.SM) if signal in found]
        if not signals and self.device.instance is None and Signal.GPU_UTIL in found:
            signals.append(Signal.GPU_UTIL)
        if signals and self.report.pipe == Signal.TENSOR and Signal.TENSOR in found:
            signals.append(Signal.TENSOR)
        return [found[signal] for signal in signals]

    @property
    def judged_on_gpu_util(self) -> bool:
        return any(series.signal is Signal.GPU_UTIL for series in self.series)

    @cached_property
    def responses(self) -> list[tuple[Series, Response]]:
        """Empty unless the deciding series was sampled often enough. Its timing serves for all."""
        if not self.series or not self.sampled_enough(self.series[0]):
            return []
        timing = fit(self.load, self.series[0].samples, self.evidence.cadence.collect_seconds)
        sampled = filter(self.sampled_enough, self.series)
        return [(series, respond(self.load, series.samples, timing)) for series in sampled]

    def longest_gap(self, series: Series) -> float:
        """The longest time without a sample, of the time in which the load could show."""
        end = self.load.end + settle_time(self.evidence.cadence)
        times = [0, *sorted(time for time, _ in series.samples if 0 < time < end), end]
        return max(later - earlier for earlier, later in pairwise(times))

    def sampled_enough(self, series: Series) -> bool:
        collect = self.evidence.cadence.collect_seconds
        needed = hold_needed(collect, self.longest_gap(series))
        return self.load.hold >= needed - JITTER * collect
