"""The interface to a GPU, real or simulated."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Protocol


class Load(StrEnum):
    TENSOR = "tensor"
    FP32 = "fp32"
    FP64 = "fp64"
    MEMORY = "memory"


@dataclass(frozen=True)
class Instance:
    """A MIG device's place on its GPU. Sizes are in compute slices: the 4 of 4g.40gb."""

    id: int
    slices: int
    compute_slices: int
    parent_slices: int
    memory_mib: int


@dataclass(frozen=True)
class Identity:
    """A device's identity. As in the exporter, `uuid` and `name` are the physical GPU's on MIG."""

    uuid: str
    name: str
    compute_capability: str
    sms: int
    driver: str
    instance: Instance | None
    visible_devices: int = 1
    max_clock_mhz: int | None = None
    profiling_admin_only: bool | None = None


@dataclass(frozen=True)
class Kernel:
    name: str
    pipe: str | None
    """The pipe whose activity counter the kernel is known to raise."""
    expectation: Literal["tight", "wide"]
    """Tight if the kernel is known to come close to the expected rate, and to fill the pipe."""
    due_per_sm_clock: int = 0
    due_per_second: float = 0
    """The expected rate of work that does not follow the SMs' clock."""

    def due(self, sms: int, clock_hz: float) -> float:
        """The expected operations per second."""
        return self.due_per_second or self.due_per_sm_clock * sms * clock_hz


@dataclass(frozen=True)
class Tally:
    """The counts that the kernel made on the device."""

    operations: int
    checked: int
    checked_sms: int
    wrong_by_sm: dict[int, int]
    clock_hz: float
    paused_s: float
    """The time for which the average SM stood still during bursts."""


class Sensors(Protocol):
    """The driver's readings of the device. Each is None if it cannot be read."""

    def clock_events(self) -> int | None:
        """NVML's bit mask of what holds the clocks down right now."""

    def counters(self) -> dict[str, float] | None:
        """Activity ratios since the last call."""


class Device(Protocol):
    identity: Identity
    kernel: Kernel
    sensors: Sensors
    fallback: str | None
    """The reason why a portable kernel runs in place of the tuned one."""

    def launch(self, seconds: float) -> None:
        """Queue one burst, in which every SM works for that long."""

    def finish(self) -> float:
        """Wait for the oldest queued burst, and return the seconds that it ran."""

    def tally(self) -> Tally:
        """The counts since the last call. No burst may be queued."""


class Gpu(Protocol):
    @property
    def identity(self) -> Identity: ...

    def ready_for(self, load: Load) -> Device: ...
