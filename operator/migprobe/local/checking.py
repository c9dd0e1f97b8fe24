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
from migprobe.judge import Judgement, judge
from migprobe.judge.cadence import default_hold, patience
from migprobe.measure.device import Request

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
        judgement = judge(evidence) if in_use else self._judged(self._played(evidence))
        return {
            "apiVersion": API_VERSION,
            "kind": ProbeRun.kind,
            "metadata": {"name": "check"},
            "spec": {"resource": RESOURCE, "load": self.load, "tolerance": self.tolerance},
            "status": judgement.as_status().to_wire(),
        }

    def _played(self, evidence: Evidence) -> Evidence:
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
                        self._tick()
                finally:
                    burner.terminate()
            try:
                report = BurnerReport.model_validate_json(path.read_bytes())
            except (OSError, ValidationError):
                message = f"The burner exited with code {burner.returncode}, and wrote no report."
                return evidence.adding(pod_error=PodError(kind=PodFailure.CRASHED, message=message))
        return evidence.adding(burner=report, reported_at=round(time.time(), 3))

    def _judged(self, evidence: Evidence) -> Judgement:
        report = evidence.burner
        if not (report and report.complete and report.device):
            return judge(evidence)
        self.say("Waiting for the last samples.")
        while True:
            self._tick()
            now = time.time()
            request = Request(
                report, report.device, None, evidence.cadence, evidence.started_at, now
            )
            telemetry = self.instrument.telemetry(request)
            judgement = judge(evidence.adding(telemetry=telemetry))
            is_due = now >= request.load[1] + patience(telemetry.cadence or evidence.cadence)
            if is_due or telemetry.error or not judgement.could_change:
                return judgement

    def _tick(self) -> None:
        self.instrument.sample()
        period = self.instrument.period
        # NVML refuses samples that are under 100 ms apart.
        time.sleep(max(period - time.monotonic() % period, period / 3))
