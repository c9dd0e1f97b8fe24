"""Finds this process's GPU, in an order in which the first failure names the real cause."""

import os
import re
from collections.abc import Callable, Collection, Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pynvml

from migburn import rates
from migburn.builds import Chip, attempts
from migburn.device import Device, Identity, Load, Sensors
from migburn.driver import Attribute, Driver
from migburn.driver_files import DriverFiles
from migburn.failure import BurnError, Cause
from migburn.identity import identify
from migburn.mps import shared_by_mps, sign_of_mps
from migburn.nvml import Nvml, list_devices, start_nvml
from migburn.sensors import NvmlSensors

LATER_FAILURE = {
    Cause.NO_PERMISSION: Cause.NO_DEVICE,
    Cause.NVML_REFUSED: Cause.NO_DEVICE,
    Cause.NVML_MISSING: Cause.NVML_REFUSED,
}
"""For each reason why NVML does not start, the later failure that it causes."""


@dataclass(frozen=True)
class RealGpu:
    identity: Identity
    chip: Chip
    sensors: Sensors
    free_mib: int | None
    cuda_major: int

    def ready_for(self, load: Load) -> Device:
        from migburn.cuda import first_that_runs

        builds = attempts(load, self.chip, self.cuda_major)
        Driver().make_context(self.free_mib)
        return first_that_runs(self.identity, self.sensors, builds)


def find_gpu() -> RealGpu:
    files = DriverFiles()
    if sign := sign_of_mps(os.environ, files.root):
        raise shared_by_mps(sign)
    return open_gpu(Driver(), _import_cupy, pynvml, files, os.environ)


def open_gpu(
    driver: Driver,
    import_cupy: Callable[[], int],
    nvml_library: Any,
    files: DriverFiles,
    environment: MutableMapping[str, str],
) -> RealGpu:
    """The GPU, identified without making a CUDA context."""
    with _nvml_if_it_starts(nvml_library) as nvml:
        visible = list_devices(nvml)
        keep_to_allocated_device(environment, visible, list_is_complete=not nvml.refusals)
        cuda_major = import_cupy()
        driver.start(cuda_major)
        if driver.is_mps_client():
            raise shared_by_mps("CUDA says so")
        cuda = driver.facts()
        identity, handles = identify(nvml, files, environment, cuda)
    instance = identity.instance
    bus = driver.read(Attribute.MEMORY_CLOCK_KHZ), driver.read(Attribute.BUS_BITS)
    parent_bits = nvml.ask("nvmlDeviceGetMemoryBusWidth", handles.gpu)
    memory = nvml.ask("nvmlDeviceGetMemoryInfo", handles.device)
    return RealGpu(
        identity,
        Chip(identity.name, cuda.capability, rates.bandwidth(*bus, parent_bits, instance)),
        NvmlSensors(nvml_library, handles.gpu, instance.id if instance else None),
        memory.free >> 20 if memory else None,
        cuda_major,
    )


def keep_to_allocated_device(
    environment: MutableMapping[str, str], visible: Collection[str], list_is_complete: bool
) -> None:
    """Selects the allocated device. A pod that sees every GPU would otherwise load the first."""
    allocated = environment.get("NVIDIA_VISIBLE_DEVICES", "")
    if list_is_complete:
        has_to_choose = len(visible) > 1 and allocated in visible
    else:
        has_to_choose = bool(re.fullmatch("(GPU|MIG)-[0-9a-f-]{36}", allocated))
    if has_to_choose:
        environment.setdefault("CUDA_VISIBLE_DEVICES", allocated)


@contextmanager
def _nvml_if_it_starts(library: Any) -> Iterator[Nvml]:
    nvml, not_started = Nvml(library), None
    try:
        start_nvml(library)
    except BurnError as error:
        nvml.refusals["nvmlInit"], not_started = str(error.__cause__), error
    try:
        yield nvml
    except BurnError as error:
        if not_started and LATER_FAILURE.get(not_started.cause) is error.cause:
            raise BurnError(not_started.cause, f"{not_started}, and {error}") from error
        raise


def _import_cupy() -> int:
    """The major version of the CUDA that CuPy was built for."""
    # Importing CuPy creates this folder, which a read-only root forbids. Nothing is cached in it.
    os.environ.setdefault("CUPY_CACHE_DIR", "/")
    # NumPy would start a thread for each of the node's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        import cupy
    except ImportError as error:
        message = f"CuPy cannot be imported: install the cuda12 or cuda13 extra ({error})"
        raise BurnError(Cause.NOT_INSTALLED, message) from error
    return int(cupy.cuda.driver.get_build_version()) // 1000
