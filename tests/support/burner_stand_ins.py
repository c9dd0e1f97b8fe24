"""NVML, libcuda and the driver's files, after NVIDIA's headers and manuals. No MIG device ran."""

import ctypes
from dataclasses import dataclass
from inspect import signature
from types import SimpleNamespace
from uuid import UUID

import pynvml

from migburn.device import Identity, Instance
from migburn.driver import Driver
from migburn.driver_files import DriverFiles
from migburn.gpu import open_gpu

OTHER, PARENT, SLICE = (UUID(int=n) for n in (1, 2, 3))
BUS_IDS = {OTHER: "0000:1A:00.0", PARENT: "0000:3B:00.0"}
MINORS = {OTHER: 0, PARENT: 1}
CAPABILITIES = ["config", "monitor"] + [
    f"gpu{gpu}/gi{gi}/{ci}access" for gpu in (0, 1) for gi in range(14) for ci in ("", "ci0/")
]


@dataclass(frozen=True)
class Card:
    """A pod's device, on the second of a node's two GPUs."""

    product: str
    profile: str | None = None
    instance: Instance | None = None
    knows_mig: bool = True

    @property
    def name(self):
        return f"{self.product} MIG {self.profile}" if self.profile else self.product

    @property
    def identity(self):
        return Identity(
            f"GPU-{PARENT}", self.product, "8.0", 56, "535.104.05", self.instance, 1, 1410, True
        )


def error(code):
    raise pynvml.NVMLError(code)


def answers(card):
    ours = "slice" if card.instance else "parent"
    uuids = {"parent": f"GPU-{PARENT}", ours: f"MIG-{SLICE}" if card.instance else f"GPU-{PARENT}"}

    def of(**by_handle):
        def answer(handle, *_):
            known = handle in by_handle
            return by_handle[handle] if known else error(pynvml.NVML_ERROR_INVALID_ARGUMENT)

        return answer

    def by_uuid(uuid):
        found = [handle for handle, each in uuids.items() if each == uuid]
        return found[0] if found else error(pynvml.NVML_ERROR_NOT_FOUND)

    def mig_mode(_):
        mode = int(bool(card.instance))
        return [mode, mode] if card.knows_mig else error(pynvml.NVML_ERROR_NOT_SUPPORTED)

    def mig_device(_, index):
        return "slice" if card.instance and index == 2 else error(pynvml.NVML_ERROR_NOT_FOUND)

    def metrics(request):
        for metric in request.metrics[: request.numMetrics]:
            metric.value = 50
        return request

    part = card.instance or Instance(0, 0, 0, 7, 0)
    attributes = pynvml.c_nvmlDeviceAttributes(
        gpuInstanceSliceCount=part.slices,
        computeInstanceSliceCount=part.compute_slices,
        memorySizeMB=part.memory_mib,
    )
    return {
        "nvmlInit": lambda: None,
        "nvmlSystemGetDriverVersion": lambda: "535.104.05",
        "nvmlDeviceGetCount": lambda: 1,
        "nvmlDeviceGetHandleByIndex": lambda _: "parent",
        "nvmlDeviceGetHandleByUUID": by_uuid,
        "nvmlDeviceGetUUID": of(**uuids),
        "nvmlDeviceGetName": of(**{"parent": card.product, ours: card.name}),
        "nvmlDeviceGetMigMode": mig_mode,
        "nvmlDeviceGetMaxMigDeviceCount": of(parent=part.parent_slices),
        "nvmlDeviceGetMigDeviceHandleByIndex": mig_device,
        "nvmlDeviceIsMigDeviceHandle": lambda handle: pynvml.c_uint(handle == "slice"),
        "nvmlDeviceGetDeviceHandleFromMigDeviceHandle": of(slice="parent"),
        "nvmlDeviceGetGpuInstanceId": of(slice=part.id),
        "nvmlDeviceGetAttributes": of(slice=attributes),
        "nvmlDeviceGetMemoryInfo": of(**{ours: pynvml.c_nvmlMemory_t(free=4000 << 20)}),
        "nvmlDeviceGetMemoryBusWidth": of(parent=5120),
        "nvmlDeviceGetCurrentClocksEventReasons": of(parent=0x48),
        "nvmlDeviceGetCurrentClocksThrottleReasons": of(parent=0x48),
        "nvmlGpmSampleAlloc": lambda: ctypes.pointer(pynvml.struct_c_nvmlGpmSample_t()),
        "nvmlGpmSampleGet": lambda _, sample: sample,
        "nvmlGpmMigSampleGet": lambda _gpu, _id, sample: sample,
        "nvmlGpmMetricsGet": metrics,
        "nvmlGpmSampleFree": lambda _: None,
    }


FUNCTIONS = list(answers(Card("any")))
"""The stand-in has no others, so a new call of the burner's has to be listed here."""


def nvml(card, refused=(), code=pynvml.NVML_ERROR_NO_PERMISSION, **changed):
    def checked(name, answer):
        def call(*arguments):
            signature(getattr(pynvml, name)).bind(*arguments)
            if name in refused:
                error(code)
            if "nvmlInit" in refused:
                error(pynvml.NVML_ERROR_UNINITIALIZED)
            return answer(*arguments)

        return call

    calls = answers(card) | changed
    return SimpleNamespace(**{name: checked(name, answer) for name, answer in calls.items()})


def driver(card, init=0, mps=0, **changed):
    """With `mps` None, it is too old to know that attribute."""
    attributes = {13: 1_410_000, 16: 56, 36: 1_593_000, 37: 5120, 75: 8, 76: 0, 133: mps}

    def giving(value):
        def call(result, *_):
            result._obj.value = value

        return call

    def attribute(result, number, _):
        return 1 if attributes[number] is None else giving(attributes[number])(result)

    def uuid(result, _):
        result._obj.raw = (SLICE if card.instance else PARENT).bytes

    calls = {
        "cuDriverGetVersion": giving(12020),
        "cuGetErrorString": lambda _, result: giving(b"its name")(result),
        "cuInit": lambda _: init,
        "cuDeviceGet": giving(0),
        "cuDeviceGetCount": giving(1),
        "cuDeviceGetUuid_v2": uuid,
        "cuDeviceGetName": giving(card.name.encode()),
        "cuDeviceGetPCIBusId": giving(BUS_IDS[PARENT].encode()),
        "cuDeviceTotalMem_v2": giving((card.instance.memory_mib if card.instance else 1) << 20),
        "cuDeviceGetAttribute": attribute,
    }
    library = SimpleNamespace(**calls | {name: giving(value) for name, value in changed.items()})
    return Driver(lambda _: library)


def files(root, card, also_held=()):
    texts = {
        "nvidia/version": "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.104.05  Sat Aug 19\n"
        "GCC version:  gcc version 11.4.0\n",
        "nvidia/params": "ModifyDeviceFiles: 0\nRmProfilingAdminOnly: 1\n",
        "nvidia-caps/mig-minors": "".join(f"{c} {n}\n" for n, c in enumerate(CAPABILITIES, 1)),
    }
    for uuid, bus_id in BUS_IDS.items():
        texts[f"nvidia/gpus/{bus_id.lower()}/information"] = (
            f"IRQ:   \t\t 77\nGPU UUID: \t GPU-{uuid}\nDevice Minor: \t {MINORS[uuid]}\n"
        )
    paths = {root / "proc/driver" / name: text for name, text in texts.items()}
    own = [f"gpu1/gi{card.instance.id}/{ci}access" for ci in ("", "ci0/")] if card.instance else []
    for capability in [*own, *also_held]:
        paths[root / f"dev/nvidia-caps/nvidia-cap{CAPABILITIES.index(capability) + 1}"] = ""
    for path, text in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return DriverFiles(root)


def opened(card, library, driver_files, environment=None, **cuda):
    environment = {} if environment is None else environment
    return open_gpu(driver(card, **cuda), lambda: 12, library, driver_files, environment)
