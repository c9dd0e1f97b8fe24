"""Why a burn could not finish."""

from enum import StrEnum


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


class BurnError(Exception):
    """A failure whose message goes into the report."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause
