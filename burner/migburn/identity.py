"""Finds the (parent UUID, GPU instance id) under which the exporter knows our CUDA device."""

import ctypes
from typing import Any
from uuid import UUID

from migburn.device import BurnError, Identity, Instance


def cuda_uuid(ordinal: int) -> UUID:
    """Asks the driver: NVIDIA_VISIBLE_DEVICES is `void` under CDI, and CuPy truncates UUIDs."""
    driver = ctypes.CDLL("libcuda.so.1")
    device, raw = ctypes.c_int(), ctypes.create_string_buffer(16)
    # Only the _v2 call gives a MIG device's own UUID.
    if status := (
        driver.cuDeviceGet(ctypes.byref(device), ordinal) or driver.cuDeviceGetUuid_v2(raw, device)
    ):
        raise BurnError(f"the CUDA driver gave error {status} for the device's UUID")
    return UUID(bytes=raw.raw)


def identify(nvml: Any, uuid: UUID, compute_capability: str, sms: int) -> Identity:
    """Uses only NVML calls that need no privilege."""
    try:
        nvml.nvmlInit()
        gpu, instance = _locate(nvml, uuid)
        return Identity(
            uuid=nvml.nvmlDeviceGetUUID(gpu),
            name=nvml.nvmlDeviceGetName(gpu),
            compute_capability=compute_capability,
            sms=sms,
            driver=nvml.nvmlSystemGetDriverVersion(),
            instance=instance,
        )
    except nvml.NVMLError as error:
        raise BurnError(f"NVML cannot identify CUDA device {uuid}: {error}") from error


def _locate(nvml: Any, uuid: UUID) -> tuple[Any, Instance | None]:
    try:
        handle = nvml.nvmlDeviceGetHandleByUUID(f"MIG-{uuid}")
    except nvml.NVMLError:
        handle = nvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid}")
    if not nvml.nvmlDeviceIsMigDeviceHandle(handle):
        if _mig_is_on(nvml, handle):
            raise BurnError(f"MIG is on for GPU-{uuid}, but CUDA named none of its instances")
        return handle, None
    gpu = nvml.nvmlDeviceGetDeviceHandleFromMigDeviceHandle(handle)
    attributes = nvml.nvmlDeviceGetAttributes(handle)
    return gpu, Instance(
        id=nvml.nvmlDeviceGetGpuInstanceId(handle),
        slices=attributes.gpuInstanceSliceCount,
        compute_slices=attributes.computeInstanceSliceCount,
        parent_slices=nvml.nvmlDeviceGetMaxMigDeviceCount(gpu),
    )


def _mig_is_on(nvml: Any, gpu: Any) -> bool:
    try:
        current, _pending = nvml.nvmlDeviceGetMigMode(gpu)
    except nvml.NVMLError_NotSupported:
        return False
    return bool(current == nvml.NVML_DEVICE_MIG_ENABLE)
