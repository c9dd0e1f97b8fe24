"""Which kernel a GPU gets for each load, and how that kernel is sized."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.resources import files

from migburn import rates
from migburn.device import Kernel, Load
from migburn.failure import BurnError, Cause
from migburn.rates import Capability

MAX_SMS = 1024
# A lap is the work between two looks at the timer. This one is long enough to hide the recorder's
# own work, and too short to count as a pause even at a tenth of the clock.
LAP_CYCLES = 32_768
FIRST_WITH_TENSOR_CORES = (7, 0)
OLDEST_BY_CUDA = {12: (5, 0), 13: (7, 5)}
L2_SIZES_WANTED, L2_SIZES_NEEDED = 20, 4
WORD_BYTES, WORDS_IN_FLIGHT = 16, 8


@dataclass(frozen=True)
class Chip:
    model: str
    capability: Capability
    bandwidth: float


@dataclass(frozen=True)
class Product:
    """The matrix product that a kernel repeats: m x k times k x n, of a NumPy type."""

    m: int
    n: int
    k: int
    dtype: str


@dataclass(frozen=True)
class Build:
    """A kernel's source and sizes. Its threads and registers leave room for one block per SM."""

    kernel: Kernel
    file: str
    threads: int
    rounds: int
    """The rounds in a lap."""
    product: Product | None = None
    extra_defines: dict[str, int | str] = field(default_factory=dict)
    arch_suffix: str = ""

    def defines(self) -> dict[str, int | str]:
        sizes = {"THREADS": self.threads, "ROUNDS": self.rounds, "MAX_SMS": MAX_SMS}
        if self.product:
            sizes |= {"M": self.product.m, "N": self.product.n, "K": self.product.k}
        return {**sizes, **self.extra_defines}

    def target(self, capability: Capability) -> str:
        return "sm_{}{}".format(*capability) + self.arch_suffix

    def source(self) -> str:
        names = ["common.cuh", *(["product.cuh"] if self.product else []), self.file]
        return "".join((files("migburn") / "kernels" / name).read_text() for name in names)


def attempts(load: Load, chip: Chip, cuda_major: int) -> Iterator[tuple[Build, str]]:
    """Builds with their NVRTC targets, the best first. The last is PTX, for the driver."""
    oldest = OLDEST_BY_CUDA[cuda_major]
    if chip.capability < oldest:
        message = f"CUDA {cuda_major} has no compiler for {chip.model}: use an older CUDA's extra"
        raise BurnError(Cause.UNSUPPORTED, message)
    portable = portable_build(load, chip)
    for build in filter(None, (tuned_build(load, chip), portable)):
        yield build, build.target(chip.capability)
    major, minor = max(oldest, min(FIRST_WITH_TENSOR_CORES, chip.capability))
    yield portable, f"compute_{major}{minor}"


def tuned_build(load: Load, chip: Chip) -> Build | None:
    """The build that is tuned for this GPU, or None if the portable one is the best."""
    peak, hopper = rates.peak(load, chip.capability, chip.model), chip.capability == (9, 0)
    if load is Load.TENSOR and chip.capability in rates.LEAST and chip.capability >= (8, 0):
        due = peak or rates.least(load, chip.capability)
        kernel = Kernel("mma.sync", "tensor", "tight" if peak else "wide", due)
        if hopper:
            build = _product(replace(kernel, name="wgmma"), "wgmma.cu", Product(64, 256, 64, "f2"))
            # Each of its two warpgroups computes the whole product.
            return replace(build, threads=256, rounds=build.rounds // 2, arch_suffix="a")
        return _product(kernel, "mma_sync.cu", Product(64, 256, 64, "f2"))
    if load is Load.FP32 and peak:
        return _fma(Kernel("fma.f32", "fp32", "tight", peak), "float")
    if load is Load.FP64 and peak:
        kernel = Kernel("mma.sync.f64", "tensor", "tight", peak)
        build = _product(kernel, "dmma.cu", Product(64, 128, 16, "f8"))
        return replace(build, extra_defines={"TILE_ROWS": 16 if hopper else 8})
    return None


def portable_build(load: Load, chip: Chip) -> Build:
    if load is Load.MEMORY:
        kernel = Kernel("stream", "dram", "wide", due_per_second=chip.bandwidth)
        return Build(kernel, "stream.cu", 1024, WORDS_IN_FLIGHT)
    due = rates.least(load, chip.capability)
    if load is Load.FP32:
        return _fma(Kernel("fma.f32", "fp32", "wide", due), "float")
    if load is Load.FP64:
        # Where fp64 is a token unit or held back, it is not known what its counter shows.
        return _fma(Kernel("fma.f64", "fp64" if due >= 64 else None, "wide", due), "double")
    if chip.capability < FIRST_WITH_TENSOR_CORES:
        raise BurnError(Cause.UNSUPPORTED, f"{chip.model} has no tensor cores: use another load")
    return _product(Kernel("wmma", "tensor", "wide", due), "wmma.cu", Product(64, 256, 32, "f2"))


def buffer_words(build: Build, sms: int, l2_bytes: int, free_bytes: int) -> int:
    """The size of the memory load's buffer, which the warps share equally."""
    words_in_a_lap = sms * build.threads * build.rounds
    size = min(L2_SIZES_WANTED * l2_bytes, free_bytes // 2)
    words = size // WORD_BYTES // words_in_a_lap * words_in_a_lap
    if words * WORD_BYTES < max(L2_SIZES_NEEDED * l2_bytes, 1):
        raise BurnError(
            Cause.OUT_OF_MEMORY,
            f"the device has {free_bytes >> 20} MiB free, too little for a buffer well above "
            f"its {l2_bytes >> 20} MiB cache",
        )
    return words


def _product(kernel: Kernel, file: str, product: Product) -> Build:
    return Build(kernel, file, 512, _rounds(kernel, product.m * product.n * product.k), product)


def _fma(kernel: Kernel, real: str) -> Build:
    threads, sums = 512, 32 if real == "float" else 16
    rounds = _rounds(kernel, threads * sums)
    return Build(kernel, "fma.cu", threads, rounds, extra_defines={"REAL": real, "SUMS": sums})


def _rounds(kernel: Kernel, multiply_adds: int) -> int:
    return LAP_CYCLES * kernel.due_per_sm_clock // (2 * multiply_adds)
