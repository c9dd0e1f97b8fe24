"""Reads the sensors during a load, on a thread: a slow NVML call must not delay a burst."""

import time
from threading import Thread

from migburn.device import Sensors

PERIOD_S = 0.25
CLOCK_EVENTS = {
    "powerCap": 0x4,
    "hardwareSlowdown": 0x8,
    "softwareThermal": 0x20,
    "hardwareThermal": 0x40,
    "powerBrake": 0x80,
}


class SensorMonitor:
    """A thread that reads the sensors for a little less than `seconds`. Nothing waits for it."""

    def __init__(self, sensors: Sensors, seconds: float) -> None:
        self.counters: dict[str, float] | None = None
        self._masks: list[int] = []
        until = time.monotonic() + seconds - 2 * PERIOD_S
        Thread(target=self._read, args=(sensors, until), daemon=True).start()

    @property
    def clock_events(self) -> dict[str, float] | None:
        """The share of the samples in which each event was active."""
        if not (masks := list(self._masks)):
            return None
        return {
            name: round(sum(bool(mask & bit) for mask in masks) / len(masks), 2)
            for name, bit in CLOCK_EVENTS.items()
        }

    def _read(self, sensors: Sensors, until: float) -> None:
        if time.monotonic() + 2 * PERIOD_S > until:
            return
        time.sleep(PERIOD_S)
        sensors.counters()
        while time.monotonic() < until:
            time.sleep(PERIOD_S)
            if (mask := sensors.clock_events()) is not None:
                self._masks.append(mask)
        self.counters = sensors.counters()
