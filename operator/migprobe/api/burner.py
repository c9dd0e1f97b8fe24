"""The burner's report, as the operator reads it from the pod's termination message."""

from enum import StrEnum
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from migprobe.api.choices import Load
from migprobe.api.model import Model, Name, Text

YEAR_3000 = 32_503_680_000
TINY = 1e-9
"""Shares and times are divided by, and a product of smaller ones can round to 0."""
Share = Annotated[float, Field(ge=0, le=1)]


class Cause(StrEnum):
    NOT_INSTALLED = "NotInstalled"
    NO_DEVICE = "NoDevice"
    DRIVER_TOO_OLD = "DriverTooOld"
    NVML_MISSING = "NvmlMissing"
    NVML_REFUSED = "NvmlRefused"
    NO_PERMISSION = "NoPermission"
    SHARED_BY_MPS = "SharedByMps"
    UNSUPPORTED = "Unsupported"
    OUT_OF_MEMORY = "OutOfMemory"
    DEVICE_FAULT = "DeviceFault"
    STOPPED = "Stopped"
    UNEXPECTED = "Unexpected"


class Instance(Model):
    """A MIG device's place on its GPU. Sizes are in compute slices: the 4 of 4g.40gb."""

    id: int = Field(ge=0, le=1000)
    """The GPU instance id, the exporter's GPU_I_ID."""
    slices: int = Field(ge=1, le=100)
    """The size of the GPU instance."""
    compute_slices: int = Field(ge=1, le=100)
    """The size of the compute instance within it."""
    parent_slices: int = Field(ge=1, le=100)
    """The size of the whole GPU."""
    memory_mib: int = Field(ge=0, le=10**8)
    """The instance's usable memory."""


class Device(Model):
    """The device that the burner was given."""

    uuid: str = Field(pattern=r"^GPU-[0-9a-fA-F-]{36}$")
    """The physical GPU's UUID, also on MIG."""
    name: Name
    """The physical GPU's product name."""
    compute_capability: Name
    """The CUDA compute capability, such as 8.0."""
    sms: int = Field(ge=1, le=10_000)
    """The SMs that the burner could use."""
    driver: Name
    """The NVIDIA driver's version, or unknown."""
    visible_devices: int = Field(ge=1, le=10_000)
    """The GPUs and MIG devices that the pod could see."""
    max_clock_mhz: int | None = Field(default=None, ge=0, le=100_000)
    """The SMs' rated clock."""
    profiling_admin_only: bool | None = None
    """The driver's RmProfilingAdminOnly. It is on by default, and no fault in itself."""
    instance: Instance | None = None
    """The MIG instance. Absent for a whole GPU."""


class ClockEvents(Model):
    """The share of the time in which each of these throttled the GPU."""

    power_cap: Share
    """The software power cap, which a healthy GPU reaches under load."""
    hardware_slowdown: Share
    """Heat, the power supply, or for a moment any change of clock."""
    software_thermal: Share
    """The GPU or its memory is above its operating temperature."""
    hardware_thermal: Share
    """The GPU is far too hot."""
    power_brake: Share
    """The server's power supply asks for less."""


class Counters(Model):
    """Activity ratios that the burner read from the GPU itself, with no exporter between."""

    engine: float | None = None
    """Graphics engine activity."""
    sm: float | None = None
    """SM activity."""
    tensor: float | None = None
    """Tensor pipe activity."""
    fp32: float | None = None
    """FP32 pipe activity."""
    fp64: float | None = None
    """FP64 pipe activity."""
    dram: float | None = None
    """Memory interface activity."""


class Phase(Model):
    """One load level, as the burner measured it."""

    level: float = Field(gt=0, le=1)
    """The load asked for, from 0 to 1."""
    start: float = Field(ge=0, le=YEAR_3000)
    """When the level began, in Unix seconds on the node's clock."""
    end: float = Field(ge=0, le=YEAR_3000)
    """When the level ended, on the same clock."""
    busy: Share
    """The true load: the share of the time in which the kernel ran, by the GPU's own timer."""
    paused: Share
    """The share of the busy time in which the kernel made no progress, as when a neighbour runs."""
    tera_ops: float = Field(ge=0, le=1e12)
    """The work counted on the device, in 10^12 operations, or bytes for the memory load."""
    due_tera_ops: float = Field(ge=0, le=1e12)
    """The work that this device should do in the busy time, at the measured clock."""
    clock_mhz: int = Field(ge=0, le=100_000)
    """The mean SM clock under load."""
    checked: int = Field(ge=0, lt=2**53)
    """Results compared with the exact answer."""
    checked_sms: int = Field(ge=0, le=10_000)
    """The SMs that gave those results."""
    wrong: int = Field(ge=0, lt=2**53)
    """Results that differed."""
    wrong_sms: list[int] = Field(default=[], max_length=16)
    """The first SMs that gave such results."""
    clock_events: ClockEvents | None = None
    """Why the GPU was throttled. Absent if NVML does not tell."""
    counters: Counters | None = None
    """The GPU's own counters, for information only. Absent before Hopper, or if NVML refuses."""

    @model_validator(mode="after")
    def _numbers_are_plausible(self) -> Self:
        if 0 < self.busy < TINY:
            raise ValueError("busy is too small to have been measured")
        if any(sm.bit_length() > 63 for sm in self.wrong_sms):
            raise ValueError("wrongSms holds a number too large for a status")
        return self

    @property
    def efficiency(self) -> float:
        return self.tera_ops / self.due_tera_ops if self.due_tera_ops else 0


class BurnerReport(Model):
    """The burner's own measurements of its load."""

    version: Literal[1]
    """The version of the report's format."""
    load: Load
    """The kind of work."""
    device: Device | None = None
    """The device that was loaded. Absent if the burner found none."""
    kernel: Name | None = None
    """The instruction that did the work."""
    pipe: Name | None = None
    """The pipe whose activity this kernel is known to move: tensor, fp32, fp64 or dram."""
    expectation: Literal["tight", "wide"] | None = None
    """tight where the kernel is known to come close to the expected work and to fill its pipe."""
    fallback: Text | None = None
    """Why a portable kernel ran in place of the one made for this GPU."""
    phases: list[Phase] = Field(max_length=2)
    """The load levels that were completed."""
    error: Text | None = None
    """Why the burner could not finish."""
    cause: Cause | None = None
    """The kind of that error."""

    @model_validator(mode="after")
    def _phases_follow_each_other(self) -> Self:
        # Times are rounded, and the node's clock may be adjusted between two phases.
        overlap = any(b.start < a.end - 0.1 for a, b in pairwise(self.phases))
        if overlap or any(phase.end - phase.start < TINY for phase in self.phases):
            raise ValueError("the phases' times are out of order")
        return self

    @property
    def complete(self) -> bool:
        are_full = [phase.level == 1 for phase in self.phases]
        return self.device is not None and self.error is None and are_full == [True, False]
