"""Detects MPS, under which CUDA may get only part of the SMs that the exporter reports."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from migburn.failure import BurnError, Cause

PIPE_DIRECTORY = "CUDA_MPS_PIPE_DIRECTORY"
# NVIDIA's device plugin sets the first, and GKE's the other two.
VARIABLES = (
    PIPE_DIRECTORY,
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUDA_MPS_PINNED_DEVICE_MEM_LIMIT",
)
# Not the daemon's socket, which stays when it quits.
DEFAULT_PID_FILE = Path("tmp/nvidia-mps/nvidia-cuda-mps-control.pid")


def sign_of_mps(environment: Mapping[str, str], root: Path) -> str | None:
    """A sign of MPS that needs no CUDA: even starting CUDA would queue at the MPS server."""
    if name := next((each for each in VARIABLES if environment.get(each)), None):
        return f"{name} is set"
    with suppress(OSError):  # a folder that is closed to us is closed to CUDA
        if PIPE_DIRECTORY not in environment and (root / DEFAULT_PID_FILE).exists():
            return f"/{DEFAULT_PID_FILE} exists"
    return None


def shared_by_mps(sign: str) -> BurnError:
    return BurnError(Cause.SHARED_BY_MPS, f"the device is shared by MPS ({sign})")
