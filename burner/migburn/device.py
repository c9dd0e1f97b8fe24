"""What the sequencer needs of a GPU."""

from dataclasses import dataclass
from typing import Protocol


class BurnError(Exception):
    """A failure whose message is fit for the report."""


@dataclass(frozen=True)
class Instance:
    """A MIG device's place on its GPU. Sizes are in compute slices: the 4 of 4g.40gb."""

    id: int
    slices: int
    compute_slices: int
    parent_slices: int


@dataclass(frozen=True)
class Identity:
    """`uuid` and `name` are the physical GPU's, also on MIG, as in the exporter's labels."""

    uuid: str
    name: str
    compute_capability: str
    sms: int
    driver: str
    instance: Instance | None


@dataclass(frozen=True)
class Kernel:
    name: str
    due_per_sm_clock: int
    """Operations that one SM should do in one clock cycle."""
    pipe: str | None
    """The pipe that it is known to fill on this architecture."""


@dataclass(frozen=True)
class Tally:
    """What the device itself counted."""

    operations: int
    checked: int
    wrong_by_sm: dict[int, int]
    clock_hz: float


class Device(Protocol):
    identity: Identity
    kernel: Kernel

    def launch(self) -> None:
        """Queue one burst, about 10 ms of work on every SM."""

    def finish(self) -> float:
        """Wait for the oldest queued burst, and return the seconds that it ran."""

    def tally(self) -> Tally:
        """Read and reset the counts. No burst may be queued."""
