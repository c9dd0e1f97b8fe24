"""The tensor load: which kernel an architecture gets, and the matrices that it multiplies."""

from dataclasses import dataclass
from importlib.resources import files

from migburn.device import BurnError, Kernel

M, N, K = 64, 256, 64  # as in kernels/common.cuh
BURST_CYCLES = 16_000_000

# Dense fp16 FLOPs per SM per clock with fp32 accumulation.
AMPERE_PEAK, HOPPER_PEAK = 2048, 4096
# A GeForce card's rate, the lowest since Turing. It stands in where mma.sync's is not known.
LOWEST_PEAK = 512


@dataclass(frozen=True)
class Build:
    kernel: Kernel
    file: str
    arch: str
    threads: int
    products: int
    """Whole matrix products that one block computes in one round."""

    @property
    def rounds(self) -> int:
        """Rounds in a burst. Sums stay far below 2^24, so fp32 holds them exactly."""
        return BURST_CYCLES * self.kernel.due_per_sm_clock // (self.products * 2 * M * N * K)

    def source(self) -> str:
        folder = files("migburn") / "kernels"
        return "".join((folder / name).read_text() for name in ("common.cuh", self.file))


def build_for(major: int, minor: int) -> Build:
    if (major, minor) < (7, 5):
        raise BurnError(f"the tensor load needs compute capability 7.5, not {major}.{minor}")
    if (major, minor) == (9, 0):
        return Build(Kernel("wgmma", HOPPER_PEAK, "tensor"), "wgmma.cu", "sm_90a", 256, 2)
    return mma_sync_build(major, minor)


def mma_sync_build(major: int, minor: int) -> Build:
    if (major, minor) == (8, 0):
        kernel = Kernel("mma.sync", AMPERE_PEAK, "tensor")
    else:
        kernel = Kernel("mma.sync", LOWEST_PEAK, None)
    return Build(kernel, "mma_sync.cu", f"sm_{major}{minor}", 512, 1)
