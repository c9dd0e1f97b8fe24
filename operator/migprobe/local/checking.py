"""Runs the burner while sampling the telemetry, and judges the result as the operator would."""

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
from migprobe.api.wording import phrase
from migprobe.dcgm.evidence import Request
from migprobe.judge import Judgement, judge
from migprobe.judge.cadence import default_hold
from migprobe.local.devices import Usage
from migprobe.measure.loop import Clock, wait_for_judgement

RESOURCE = "nvidia.com/gpu"
NVML_MEASUREMENTS = 8
"""The measurements at each level. Those of GPU utilization take twice as long."""
START_LIMIT_S = 120


class Sampler(Protocol):
    """A source of telemetry that we poll ourselves, once every `period` seconds."""

    source: Source
    period: float

    def measure_cadence(self) -> Cadence: ...

    def sample(self) -> None: ...

    def telemetry(self, request: Request) -> Telemetry: ...


@dataclass(frozen=True)
class LocalCheck:
    uuid: str
    sampler: Sampler
    load: Load
    hold: int | None
    tolerance: float
    show_progress: Callable[[str], None]
    burner: Sequence[str] = (sys.executable, "-m", "migburn")

    def run(self, read_usage: Callable[[], Usage | None]) -> dict[str, Any]:
        """The result as a ProbeRun, which `judge` and `report` read like any other."""
        source, started = self.sampler.source, round(time.time(), 3)
        if source is Source.EXPORTER:
            self.show_progress(phrase("watching_the_exporter"))
        cadence, usage = self.sampler.measure_cadence(), read_usage()
        in_use = phrase("device_may_be_in_use", uuid=self.uuid, usage=usage) if usage else None
        evidence = Evidence(
            resource=RESOURCE,
            tolerance=self.tolerance,
            cadence=cadence,
            started_at=started,
            unscheduled=in_use,
            telemetry=Telemetry(source=source, queries=[], time=started),
        )
        clock = SamplingClock(self.sampler, time)
        judgement = judge(evidence) if in_use else self._judge(self._play(evidence, clock), clock)
        return {
            "apiVersion": API_VERSION,
            "kind": ProbeRun.kind,
            "metadata": {"name": "check"},
            "spec": {"resource": RESOURCE, "load": self.load, "tolerance": self.tolerance},
            "status": judgement.as_status().to_wire(),
        }

    def _play(self, evidence: Evidence, clock: Clock) -> Evidence:
        is_direct = self.sampler.source is Source.NVML
        direct_hold = round(NVML_MEASUREMENTS * evidence.cadence.collect_seconds)
        hold = self.hold or (direct_hold if is_direct else default_hold(evidence.cadence))
        self.show_progress(phrase("playing_the_load", uuid=self.uuid, hold=hold))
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
                message = phrase("burner_left_no_report", code=burner.returncode)
                return evidence.adding(pod_error=PodError(kind=PodFailure.CRASHED, message=message))
        return evidence.adding(burner=report, reported_at=round(time.time(), 3))

    def _judge(self, evidence: Evidence, clock: Clock) -> Judgement:
        report = evidence.burner
        if not (report and report.complete and (device := report.device)):
            return judge(evidence)

        def read(evidence: Evidence, now: float) -> Evidence:
            request = Request(report, device, None, evidence.cadence, evidence.started_at, now)
            return evidence.adding(telemetry=self.sampler.telemetry(request))

        self.show_progress(phrase("awaiting_samples"))
        return wait_for_judgement(read, evidence, clock)


@dataclass(frozen=True)
class SamplingClock:
    """A clock that takes a sample once a period while it sleeps."""

    sampler: Sampler
    clock: Clock

    def time(self) -> float:
        return self.clock.time()

    def sleep(self, seconds: float) -> None:
        """Sleeps for whole periods, and at least one."""
        until, period = self.time() + seconds, self.sampler.period
        while True:
            # NVML refuses samples that are under 100 ms apart.
            self.clock.sleep(max(period - self.time() % period, period / 3))
            self.sampler.sample()
            if self.time() >= until:
                return
