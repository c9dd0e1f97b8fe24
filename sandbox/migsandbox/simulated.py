"""A simulated A100 slice. Run as a module, it is the real burner on that slice.

The slice computes nothing. It takes as long as the work would, and logs when it was busy; the
stand-in exporter reads that log as it would read counters.
"""

import os
import signal
import time
from collections import deque
from pathlib import Path

from migburn import cli
from migburn.device import Identity, Instance, Tally
from migburn.sequence import Clock
from migburn.tensor import BURST_CYCLES, K, M, N, build_for
from migsandbox.nodes import Device, Node

CLOCK_HZ = 1.41e9
SMS_PER_SLICE = 14
BURSTS_UNTIL_FAILURE = 100
VARIABLE = "MIGSANDBOX_DEVICE"


def activity_log(folder: Path, node: Node, device: Device) -> Path:
    return folder / f"{node.name}-{device.instance}.activity"


def device_environment(folder: Path, node: Node, device: Device) -> dict[str, str]:
    """What hands the slice to a process, as a device plugin's variables would."""
    return {VARIABLE: f"{node.name} {node.fault_name} {device.instance} {folder}"}


class SimulatedDevice:
    def __init__(self, node: Node, device: Device, log: Path, clock: Clock = time) -> None:
        self._fault, self._log, self._clock = node.fault, log, clock
        self._build = build_for(8, 0)
        self.kernel = self._build.kernel
        self.identity = Identity(
            uuid=node.gpu.uuid,
            name=node.gpu.model,
            compute_capability="8.0",
            sms=SMS_PER_SLICE * device.slices,
            driver="simulated",
            instance=Instance(device.instance or 0, device.slices, device.slices, 7),
        )
        self._burst_s = BURST_CYCLES / CLOCK_HZ / self._fault.speed
        self._queued: deque[float] = deque()
        self._launched = self._untallied = 0

    def launch(self) -> None:
        self._launched += 1
        if self._launched == BURSTS_UNTIL_FAILURE:
            self._fail()
        start = max([self._clock.time(), *self._queued])
        self._queued.append(start + self._burst_s)
        with self._log.open("a") as log:
            log.write(f"{start} {self._queued[-1]}\n")

    def finish(self) -> float:
        self._clock.sleep(max(self._queued.popleft() - self._clock.time(), 0))
        self._untallied += 1
        return self._burst_s

    def tally(self) -> Tally:
        bursts, self._untallied = self._untallied, 0
        checked = bursts * self.identity.sms * M * N
        wrong = {11: bursts} if self._fault.flips_bits else {}
        return Tally(checked * self._build.rounds * 2 * K, checked, wrong, CLOCK_HZ)

    def _fail(self) -> None:
        if self._fault.cuda_error:
            raise RuntimeError("cudaErrorLaunchFailure: unspecified launch failure (simulated)")
        if self._fault.crashes:
            signal.raise_signal(signal.SIGKILL)


class SimulatedCounters:
    def __init__(self, node: Node, log: Path) -> None:
        log.touch()
        self._fault, self._log = node.fault, log.open()
        self._bursts: list[tuple[float, ...]] = []
        self._last_read = time.time()

    def read(self) -> dict[str, float]:
        """The profiling ratios are means since the last call."""
        since, self._last_read = self._last_read, time.time()
        self._bursts = [burst for burst in self._bursts if burst[1] > since]
        self._bursts += (tuple(map(float, line.split())) for line in self._log.readlines())
        busy_s = sum(max(min(b, self._last_read) - max(a, since), 0) for a, b in self._bursts)
        busy = 1 if self._fault.neighbour else busy_s / (self._last_read - since)
        return {"engine": busy, "tensor": busy, "celsius": round(35 + 25 * busy)}


def _open_from_environment() -> SimulatedDevice:
    name, fault, instance, folder = os.environ[VARIABLE].split(" ", 3)
    node = Node(name, fault)
    (device,) = (each for each in node.devices if each.instance == int(instance))
    return SimulatedDevice(node, device, activity_log(Path(folder), node, device))


if __name__ == "__main__":
    cli.main(_open_from_environment)
