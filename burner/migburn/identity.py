"""Finds the (parent UUID, GPU instance id) under which the exporter knows our CUDA device.

Each fact comes from NVML, or else from an equally reliable source. None is guessed.
"""

import re
from collections.abc import Mapping
from typing import TypeVar

from migburn.device import Identity, Instance
from migburn.driver import CudaFacts
from migburn.driver_files import DriverFiles
from migburn.failure import BurnError, Cause
from migburn.nvml import Handles, Nvml, list_devices

MIG_NAME = re.compile(r" MIG (?:(?P<compute>\d+)c\.)?(?P<slices>\d+)g\.")
# From NVIDIA's MIG user guide.
SLICES_BY_PRODUCT = {"A[18]00|G?H[12]00|H800|H20|G?B200": 7, "A30|RTX PRO 6000": 4}
T = TypeVar("T")


def identify(
    nvml: Nvml, files: DriverFiles, environment: Mapping[str, str], cuda: CudaFacts
) -> tuple[Identity, Handles]:
    visible, as_whole = list_devices(nvml), f"GPU-{cuda.uuid}"
    # Some drivers refuse a pod the look-up of its own slice by UUID, but let it list the slice.
    handles = visible.get(f"MIG-{cuda.uuid}") or visible.get(as_whole) or _look_up(nvml, cuda)
    # CUDA gives a slice a UUID of its own, which no one knows as a GPU's.
    if as_whole in environment.values() or (handles.gpu and handles.gpu is handles.device):
        uuid = as_whole
    else:
        parent = nvml.ask("nvmlDeviceGetUUID", handles.gpu) or files.gpu_uuid(cuda.bus_id)
        uuid = _required(parent, "the physical GPU's UUID", nvml)
    if uuid == as_whole and (nvml.mig_is_on(handles.gpu) or MIG_NAME.search(cuda.name)):
        message = f"MIG is on for {uuid}, but CUDA named none of its instances"
        raise BurnError(Cause.NO_DEVICE, message)
    name = nvml.ask("nvmlDeviceGetName", handles.gpu) or MIG_NAME.split(cuda.name)[0]
    identity = Identity(
        uuid=uuid,
        name=name,
        compute_capability="{}.{}".format(*cuda.capability),
        sms=cuda.sms,
        driver=nvml.ask("nvmlSystemGetDriverVersion") or files.version() or "unknown",
        instance=None if uuid == as_whole else _instance(nvml, handles, files, cuda, name),
        visible_devices=max(len(visible), cuda.devices),
        max_clock_mhz=cuda.clock_khz // 1000,
        profiling_admin_only=files.profiling_is_for_admins(),
    )
    return identity, handles


def _look_up(nvml: Nvml, cuda: CudaFacts) -> Handles:
    if not MIG_NAME.search(cuda.name):
        gpu = nvml.ask("nvmlDeviceGetHandleByUUID", f"GPU-{cuda.uuid}")
        if gpu is not None and not nvml.ask("nvmlDeviceIsMigDeviceHandle", gpu):
            return Handles(gpu, gpu)
    device = nvml.ask("nvmlDeviceGetHandleByUUID", f"MIG-{cuda.uuid}")
    return Handles(device, nvml.ask("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device))


def _instance(
    nvml: Nvml, handles: Handles, files: DriverFiles, cuda: CudaFacts, product: str
) -> Instance:
    if (id_ := nvml.ask("nvmlDeviceGetGpuInstanceId", handles.device)) is None:
        id_ = files.only_gpu_instance(cuda.bus_id)
    sizes: tuple[int, int] | None
    if attributes := nvml.ask("nvmlDeviceGetAttributes", handles.device):
        sizes = attributes.gpuInstanceSliceCount, attributes.computeInstanceSliceCount
    else:
        sizes = _sizes_by_name(nvml.ask("nvmlDeviceGetName", handles.device), cuda.name)
    parent_slices = nvml.ask("nvmlDeviceGetMaxMigDeviceCount", handles.gpu) or _slices_of(product)
    return Instance(
        _required(id_, "the GPU instance's id", nvml),
        *_required(sizes, "the instance's size", nvml),
        parent_slices=_required(parent_slices, "the whole GPU's size", nvml),
        memory_mib=attributes.memorySizeMB if attributes else cuda.memory_mib,
    )


def _sizes_by_name(nvml_name: str | None, cuda_name: str) -> tuple[int, int] | None:
    """The sizes of the GPU instance and the compute instance: 3 and 1 for MIG 1c.3g.20gb."""
    if found := MIG_NAME.search(nvml_name or ""):
        return int(found["slices"]), int(found["compute"] or found["slices"])
    # CUDA is not known to name a compute instance, so its 3g may be a part of one. A 1g has none.
    if (found := MIG_NAME.search(cuda_name)) and (found["compute"] or found["slices"] == "1"):
        return int(found["slices"]), int(found["compute"] or 1)
    return None


def _slices_of(product: str) -> int | None:
    known = (n for names, n in SLICES_BY_PRODUCT.items() if re.search(rf"\b({names})\b", product))
    return next(known, None)


def _required(fact: T | None, what: str, nvml: Nvml) -> T:
    if fact is None:
        refusals = ", ".join(f"{call}: {error}" for call, error in nvml.refusals.items())
        message = f"{what} is unknown without NVML ({refusals or 'it does not know the device'})"
        raise BurnError(Cause.NVML_REFUSED, message)
    return fact
