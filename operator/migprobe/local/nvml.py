"""The card's own counters, read where DCGM reads them."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

import pynvml

from migburn.nvml import Nvml
from migburn.sensors import NvmlSensors
from migprobe.api.evidence import Cadence, Series, Signal, Source, Telemetry
from migprobe.dcgm import samples
from migprobe.judge.local_wording import USE_THE_EXPORTER
from migprobe.local.devices import CannotCheck, Chosen
from migprobe.measure.device import Request
from migprobe.promql.rows import Point

PERIOD_S, SHORTEST_GAP_S = 0.5, 0.15
UTIL_PERIOD_S = 1
"""NVML takes its plain utilization over up to a second."""
NAMES = {
    Signal.ENGINE: "NVML's engine activity",
    Signal.SM: "NVML's SM activity",
    Signal.GPU_UTIL: "NVML's GPU utilization",
}


class NvmlCounters:
    source, period = Source.NVML, PERIOD_S

    def __init__(self, device: Chosen, nvml: Any = pynvml) -> None:
        self._nvml, self._handle = nvml, device.handle
        self._points: dict[Signal, list[Point]] = defaultdict(list)
        self._sensors = _sensors_of(device, nvml)

    def measure_cadence(self) -> Cadence:
        for _ in range(2):  # a ratio takes two samples
            self.sample()
            time.sleep(SHORTEST_GAP_S)
        return self._cadence()

    def sample(self) -> None:
        ratios = self._sensors.counters() or {}
        with suppress(self._nvml.NVMLError):
            percent = self._nvml.nvmlDeviceGetUtilizationRates(self._handle).gpu
            ratios[Signal.GPU_UTIL] = percent / 100
        for name, ratio in ratios.items():
            self._points[Signal(name)].append((time.time(), ratio))

    def telemetry(self, request: Request) -> Telemetry:
        (start, end), profiles = request.load, Signal.ENGINE in self._points
        wanted = (Signal.ENGINE, Signal.SM, request.report.pipe) if profiles else (Signal.GPU_UTIL,)
        series = []
        for signal, points in self._points.items():
            if signal in wanted:
                times = samples.thinned([at for at, _ in points], start - 1, end + 2)
                kept = [[round(at - start, 2), ratio] for at, ratio in points if at in times]
                name = NAMES.get(signal, f"NVML's {signal} activity")
                series.append(Series(signal=signal, metric=name, samples=kept))
        return Telemetry(
            source=self.source,
            queries=[],
            time=round(request.end, 3),
            error=None if series else "Before Hopper, NVML has no activity counter for a slice.",
            device_series=len(self._points),
            series=series,
            cadence=self._cadence(),
            has_profiling=profiles,
            has_gpu_util=Signal.GPU_UTIL in self._points,
        )

    def _cadence(self) -> Cadence:
        collect = PERIOD_S if Signal.ENGINE in self._points else UTIL_PERIOD_S
        return Cadence(collect_seconds=collect, scrape_seconds=PERIOD_S, measured=True)


def _sensors_of(device: Chosen, nvml: Any) -> NvmlSensors:
    if not device.uuid.startswith("MIG-"):
        return NvmlSensors(nvml, device.handle)
    ask = Nvml(nvml).ask
    gpu = ask("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device.handle)
    instance_id = ask("nvmlDeviceGetGpuInstanceId", device.handle)
    if gpu is None or instance_id is None:
        raise CannotCheck(
            f"NVML does not tell where {device.uuid} is on its GPU. {USE_THE_EXPORTER}"
        )
    return NvmlSensors(nvml, gpu, instance_id)
