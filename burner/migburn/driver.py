"""The CUDA driver, asked directly where CuPy has no answer or a misleading one."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any
from uuid import UUID

from migburn.failure import BurnError, Cause

OUT_OF_MEMORY = 2
CONTEXT_MIB = 1024
FIRST_DRIVERS = {12: 525, 13: 580}


class Attribute(IntEnum):
    """Attributes from cuda.h. CuPy would make a context for them, which a full GPU refuses."""

    CLOCK_KHZ = 13
    SMS = 16
    MEMORY_CLOCK_KHZ = 36
    BUS_BITS = 37
    MAJOR = 75
    MINOR = 76
    MPS_ENABLED = 133


@dataclass(frozen=True)
class CudaFacts:
    """What CUDA says of its first device. On MIG, `uuid` and `name` are the slice's own."""

    uuid: UUID
    name: str
    bus_id: str
    capability: tuple[int, int]
    sms: int
    clock_khz: int
    memory_mib: int
    devices: int


class Driver:
    def __init__(self, load: Callable[[str], Any] = ctypes.CDLL) -> None:
        # CUDA's runtime would blame a missing driver on its version.
        try:
            self._library = load("libcuda.so.1")
        except OSError as error:
            raise BurnError(Cause.NO_DEVICE, f"there is no NVIDIA driver here: {error}") from error

    def start(self, cuda_major: int) -> None:
        version = self._get("cuDriverGetVersion", ctypes.c_int()).value
        if version // 1000 < cuda_major:
            raise BurnError(
                Cause.DRIVER_TOO_OLD,
                f"the driver supports CUDA {version // 1000}.{version % 1000 // 10}, and this "
                f"build needs CUDA {cuda_major}, from driver {FIRST_DRIVERS[cuda_major]} on",
            )
        self.call("cuInit", 0)

    def uuid(self) -> UUID:
        # CuPy truncates UUIDs, and only the _v2 call gives a MIG device's own.
        uuid = self._get(
            "cuDeviceGetUuid_v2", ctypes.create_string_buffer(16), self._first_device()
        )
        return UUID(bytes=uuid.raw)

    def facts(self) -> CudaFacts:
        memory = self._get("cuDeviceTotalMem_v2", ctypes.c_size_t(), self._first_device())
        return CudaFacts(
            uuid=self.uuid(),
            name=self._text("cuDeviceGetName"),
            bus_id=self._text("cuDeviceGetPCIBusId"),
            capability=(self.read(Attribute.MAJOR), self.read(Attribute.MINOR)),
            sms=self.read(Attribute.SMS),
            clock_khz=self.read(Attribute.CLOCK_KHZ),
            memory_mib=memory.value >> 20,
            devices=self._get("cuDeviceGetCount", ctypes.c_int()).value,
        )

    def is_mps_client(self) -> bool:
        with suppress(BurnError):  # a driver knows the attribute from CUDA 12.3 on
            return bool(self.read(Attribute.MPS_ENABLED))
        return False

    def read(self, attribute: Attribute) -> int:
        arguments = attribute.value, self._first_device()
        return int(self._get("cuDeviceGetAttribute", ctypes.c_int(), *arguments).value)

    def make_context(self, free_mib: int | None) -> None:
        try:
            self._get("cuDevicePrimaryCtxRetain", ctypes.c_void_p(), self._first_device())
        except BurnError as error:
            # The driver does not always call this failure what it is.
            if free_mib is None or free_mib >= CONTEXT_MIB:
                raise
            message = f"the device has only {free_mib} MiB free, so {error}"
            raise BurnError(Cause.OUT_OF_MEMORY, message) from error

    def call(self, function: str, *arguments: object) -> None:
        if not (status := getattr(self._library, function)(*arguments)):
            return
        text = ctypes.c_char_p()
        self._library.cuGetErrorString(status, ctypes.byref(text))
        name = (text.value or b"which has no name").decode()
        raise BurnError(
            Cause.OUT_OF_MEMORY if status == OUT_OF_MEMORY else Cause.NO_DEVICE,
            f"CUDA finds no usable GPU: {function} gave error {status}, {name}",
        )

    def _text(self, function: str) -> str:
        text = ctypes.create_string_buffer(256)
        self._get(function, text, len(text), self._first_device())
        return text.value.decode(errors="replace")

    def _first_device(self) -> Any:
        return self._get("cuDeviceGet", ctypes.c_int(), 0)

    def _get(self, function: str, result: Any, *arguments: object) -> Any:
        self.call(function, ctypes.byref(result), *arguments)
        return result
