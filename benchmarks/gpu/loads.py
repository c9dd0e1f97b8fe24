"""Plays our loads and cuBLAS, and reads each back through the GPU's counters."""

import time
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any

import cupy
import numpy as np

from migburn.burn import play_monitored
from migburn.device import Device, Load, Sensors
from migburn.monitor import SensorMonitor

SIZE = 8192  # gpu-burn's
DTYPES = {Load.TENSOR: "f2", Load.FP32: "f4", Load.FP64: "f8"}
QUEUED_PRODUCTS = 4


class Data(StrEnum):
    UNIFORM = "uniform"
    """From 0 to 10, as gpu-burn fills its matrices."""
    NORMAL = "normal"
    OURS = "ours"


@dataclass(frozen=True)
class Result:
    tera_per_s: float
    counters: dict[str, float]
    per_sm_clock: float = 0
    clock_mhz: int = 0


def ours(device: Device, level: float, seconds: float) -> Result:
    phase, sms = play_monitored(device, level, seconds), device.identity.sms
    if phase.wrong or phase.checked_sms != sms:
        raise SystemExit(f"{device.kernel.name} on {sms} SMs failed its self-check: {phase}")
    rate = phase.tera_ops / (phase.end - phase.start)
    return Result(
        rate, _needed(phase.counters), rate * 1e6 / sms / phase.clock_mhz, phase.clock_mhz
    )


def cublas(load: Load, data: Data, sensors: Sensors, seconds: float) -> Result:
    a, b, out = _matrices(DTYPES[load], data)
    stream = cupy.cuda.get_current_stream()
    cupy.matmul(a, b, out=out)
    stream.synchronize()
    queued: deque[Any] = deque()
    monitor, began, products = SensorMonitor(sensors, seconds), time.monotonic(), 0
    while time.monotonic() - began < seconds:
        cupy.matmul(a, b, out=out)
        products += 1
        queued.append(stream.record())
        if len(queued) > QUEUED_PRODUCTS:
            queued.popleft().synchronize()
    stream.synchronize()
    rate = products * 2 * SIZE**3 / (time.monotonic() - began) / 1e12
    return Result(rate, _needed(monitor.counters))


@cache
def _matrices(dtype: str, data: Data) -> list[Any]:
    random, shape = np.random.default_rng(0), (2, SIZE, SIZE)
    if data is Data.OURS:
        values = random.integers(-1, 2, shape).astype(float)
    else:
        values = random.uniform(0, 10, shape) if data is Data.UNIFORM else random.normal(size=shape)
    return [*cupy.asarray(values.astype(dtype)), cupy.empty((SIZE, SIZE), dtype)]


def _needed(counters: dict[str, float] | None) -> dict[str, float]:
    if counters is None:
        raise SystemExit("This benchmark reads NVML's GPM counters, which need Hopper or later.")
    return counters
