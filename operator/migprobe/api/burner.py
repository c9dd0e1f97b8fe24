"""The burner's report, as the operator reads it from the pod's termination message."""

from itertools import pairwise
from typing import Literal, Self

from pydantic import Field, model_validator

from migprobe.api.model import Model, Name, Text

YEAR_3000 = 32_503_680_000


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


class Device(Model):
    """The device that the burner was given."""

    uuid: str = Field(pattern=r"^GPU-[0-9a-fA-F-]{36}$")
    """The physical GPU's UUID, also on MIG."""
    name: Name
    """The physical GPU's product name."""
    compute_capability: Name
    """Such as 8.0."""
    sms: int = Field(ge=1, le=10_000)
    """The SMs that the burner could use."""
    driver: Name
    """The NVIDIA driver's version."""
    instance: Instance | None = None
    """Absent for a whole GPU."""


class Phase(Model):
    """One load level, as the burner measured it."""

    level: float = Field(gt=0, le=1)
    """The load asked for, from 0 to 1."""
    start: float = Field(ge=0, le=YEAR_3000)
    """Unix seconds, on the node's clock."""
    end: float = Field(ge=0, le=YEAR_3000)
    """Unix seconds, on the node's clock."""
    busy: float = Field(ge=0, le=1)
    """The true load: the share of the time in which the kernel ran, from CUDA events."""
    tera_ops: float = Field(ge=0, le=1e12)
    """The work counted on the device, in 10^12 operations."""
    due_tera_ops: float = Field(ge=0, le=1e12)
    """The work that these SMs should do in the busy time at the measured clock."""
    clock_mhz: int = Field(ge=0, le=100_000)
    """The mean SM clock under load."""
    checked: int = Field(ge=0, lt=2**53)
    """Results compared with the exact answer."""
    wrong: int = Field(ge=0, lt=2**53)
    """Results that differed."""
    wrong_sms: list[int] = Field(default=[], max_length=16)
    """The first SMs that gave such results."""

    @property
    def efficiency(self) -> float:
        return self.tera_ops / self.due_tera_ops if self.due_tera_ops else 0


class BurnerReport(Model):
    """What the burner did, by its own account."""

    version: Literal[1]
    """The version of the report's format."""
    load: Name
    """The kind of work."""
    device: Device | None = None
    """Absent if the burner found no device."""
    kernel: Name | None = None
    """The instruction that did the work."""
    pipe: Name | None = None
    """The pipe that this kernel is known to fill on this architecture."""
    phases: list[Phase] = Field(max_length=2)
    """The levels that it completed."""
    error: Text | None = None
    """Why it could not finish."""

    @model_validator(mode="after")
    def _phases_follow_each_other(self) -> Self:
        # Times are rounded, and the node's clock may be adjusted between two phases.
        overlap = any(b.start < a.end - 0.1 for a, b in pairwise(self.phases))
        if overlap or any(phase.end <= phase.start for phase in self.phases):
            raise ValueError("the phases' times are out of order")
        return self

    @property
    def complete(self) -> bool:
        levels = [phase.level for phase in self.phases]
        return self.device is not None and self.error is None and levels == [1, 0.5]
