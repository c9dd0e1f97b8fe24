"""NVML calls that may fail: a pod may be refused any, and an old driver may lack any."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pynvml

from migburn.failure import BurnError, Cause

MAX_MIG_DEVICES = 8
# These are no refusals: an empty MIG slot gives them too.
NO_SUCH_DEVICE = (pynvml.NVML_ERROR_NOT_FOUND, pynvml.NVML_ERROR_INVALID_ARGUMENT)


@dataclass(frozen=True)
class Handles:
    """The handles of a device and its physical GPU, or None if refused. Equal without MIG."""

    device: Any
    gpu: Any


class Nvml:
    def __init__(self, library: Any = pynvml) -> None:
        self._library = library
        self.refusals: dict[str, str] = {}
        """The first error of each function."""

    def ask(self, function: str, *arguments: object) -> Any:
        """The function's result, or None if it fails or an argument is None."""
        if any(each is None for each in arguments):
            return None
        try:
            return getattr(self._library, function)(*arguments)
        # pynvml decodes whatever a driver leaves in a name's buffer.
        except (pynvml.NVMLError, UnicodeDecodeError) as error:
            self._record_error(function, error)
            return None

    def mig_is_on(self, gpu: Any) -> bool | None:
        if gpu is None:
            return None
        try:
            current, _pending = self._library.nvmlDeviceGetMigMode(gpu)
        except pynvml.NVMLError as error:
            if error.value == pynvml.NVML_ERROR_NOT_SUPPORTED:
                return False
            self._record_error("nvmlDeviceGetMigMode", error)
            return None
        return bool(current == pynvml.NVML_DEVICE_MIG_ENABLE)

    def _record_error(self, function: str, error: Exception) -> None:
        if getattr(error, "value", None) not in NO_SUCH_DEVICE:
            self.refusals.setdefault(function, str(error))


def start_nvml(library: Any) -> None:
    try:
        library.nvmlInit()
    except pynvml.NVMLError_LibraryNotFound as error:
        raise BurnError(Cause.NVML_MISSING, "NVML (libnvidia-ml.so.1) is missing") from error
    except pynvml.NVMLError_DriverNotLoaded as error:
        raise BurnError(Cause.NO_DEVICE, f"NVML finds no GPU: {error}") from error
    except pynvml.NVMLError_NoPermission as error:
        message = f"NVML does not start for a user who may not open /dev/nvidia*: {error}"
        raise BurnError(Cause.NO_PERMISSION, message) from error
    except pynvml.NVMLError as error:
        raise BurnError(Cause.NVML_REFUSED, f"NVML does not start: {error}") from error


def list_devices(nvml: Nvml) -> dict[str, Handles]:
    """The devices that a process here could load, by UUID. CUDA may list only one slice."""
    found = {}
    for index in range(nvml.ask("nvmlDeviceGetCount") or 0):
        gpu = nvml.ask("nvmlDeviceGetHandleByIndex", index)
        for handle in [gpu] if nvml.mig_is_on(gpu) is False else _mig_devices(nvml, gpu):
            # A device that is listed but refuses us is none of ours.
            if uuid := nvml.ask("nvmlDeviceGetUUID", handle):
                found[uuid] = Handles(handle, gpu)
    return found


def _mig_devices(nvml: Nvml, gpu: Any) -> Iterator[Any]:
    for index in range(nvml.ask("nvmlDeviceGetMaxMigDeviceCount", gpu) or MAX_MIG_DEVICES):
        yield nvml.ask("nvmlDeviceGetMigDeviceHandleByIndex", gpu, index)
