"""Plays the burner while an instrument is read, and judges the two as the operator would."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from pydantic import ValidationError

from migprobe.api.burner import BurnerReport
from migprobe.api.choices import Load
from migprobe.api.evidence import Cadence, Evidence, PodError, PodFailure, Source, Telemetry
from migprobe.api.resources import API_VERSION, ProbeRun
from migprobe.dcgm.evidence import Request
from migprobe.judge import Judgement, judge
from migprobe.judge.cadence import default_hold
from migprobe.measure.loop import Clock, wait_for_judgement

RESOURCE = "nvidia.com/gpu"
NVML_MEASUREMENTS = 8
"""For each level. The plain utilization can span a second, and so gets twice the time."""
START_LIMIT_S = 120


class Instrument(Protocol):
    source: Source
    period: float

    def measure_cadence(self) -> Cadence: ...

    def sample(self) -> None: ...

    def telemetry(self, request: Request) -> Telemetry: ...


@dataclass(frozen=True)
class Check:
    uuid: str
    instrument: Instrument
    load: Load
    hold: int | None
    tolerance: float
    say: Callable[[str], None]
    burner: Sequence[str] = (sys.executable, "-m", "migburn")

    def run(self, use_of_the_device: Callable[[], str | None]) -> dict[str, Any]:
        """The result as a ProbeRun, which `judge` and `report` read like any other."""
        source, started = self.instrument.source, round(time.time(), 3)
        if source is Source.EXPORTER:
            self.say("Watching how often the exporter's values change.")
        cadence, in_use = self.instrument.measure_cadence(), use_of_the_device()
        evidence = Evidence(
            resource=RESOURCE,
            tolerance=self.tolerance,
            cadence=cadence,
            started_at=started,
            unscheduled=in_use,
            telemetry=Telemetry(source=source, queries=[], time=started),
        )
        clock = SamplingClock(self.instrument, time)
        judgement = judge(evidence) if in_use else self._judge(self._play(evidence, clock), clock)
        return {
            "apiVersion": API_VERSION,
            "kind": ProbeRun.kind,
            "metadata": {"name": "check"},
            "spec": {"resource": RESOURCE, "load": self.load, "tolerance": self.tolerance},
            "status": judgement.as_status().to_wire(),
        }

    def _play(self, evidence: Evidence, clock: Clock) -> Evidence:
        is_direct = self.instrument.source is Source.NVML
        direct_hold = round(NVML_MEASUREMENTS * evidence.cadence.collect_seconds)
        hold = self.hold or (direct_hold if is_direct else default_hold(evidence.cadence))
        self.say(f"Playing full, then half load on {self.uuid}, for {hold} s each.")
        deadline = time.monotonic() + 2 * hold + START_LIMIT_S
        with TemporaryDirectory() as folder:
            path = Path(folder, "report")
            command = [*self.burner, f"--load={self.load}", f"--hold={hold}", f"--report={path}"]
            environment = os.environ | {"CUDA_VISIBLE_DEVICES": self.uuid}
            with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as burner:
                try:
                    while burner.poll() is None and time.monotonic() < deadline:
                        clock.sleep(0)
                finally:
                    burner.terminate()
            try:
                report = BurnerReport.model_validate_json(path.read_bytes())
            except (OSError, ValidationError):
                message = f"The burner exited with code {burner.returncode}, and wrote no report."
                return evidence.adding(pod_error=PodError(kind=PodFailure.CRASHED, message=message))
        return evidence.adding(burner=report, reported_at=round(time.time(), 3))

    def _judge(self, evidence: Evidence, clock: Clock) -> Judgement:
        report = evidence.burner
        if not (report and report.complete and (device := report.device)):
            return judge(evidence)

        def read(evidence: Evidence, now: float) -> Evidence:
            request = Request(report, device, None, evidence.cadence, evidence.started_at, now)
            return evidence.adding(telemetry=self.instrument.telemetry(request))

        self.say("Waiting for the last samples.")
        return wait_for_judgement(read, evidence, clock)


@dataclass(frozen=True)
class SamplingClock:
    """A clock that samples the instrument once a period while it sleeps."""

    instrument: Instrument
    clock: Clock

    def time(self) -> float:
        return self.clock.time()

    def sleep(self, seconds: float) -> None:
        """Sleeps for whole periods, and at least one."""
        until, period = self.time() + seconds, self.instrument.period
        while True:
            # NVML refuses samples that are under 100 ms apart.
            self.clock.sleep(max(period - self.time() % period, period / 3))
            self.instrument.sample()
            if self.time() >= until:
                return
