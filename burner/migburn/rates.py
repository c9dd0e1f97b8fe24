"""A healthy GPU's rates. Compute rates are operations per SM per clock; an FMA is two."""

import re

from migburn.device import Instance, Load

TENSOR, FP32, FP64 = Load.TENSOR, Load.FP32, Load.FP64
Capability = tuple[int, int]

# By product, since an H20 or an H800 has an H100's compute capability, but not its rates.
PEAKS = {
    ((8, 0), "A100|A800|A30"): {TENSOR: 2048, FP64: 128},
    ((9, 0), "G?H100|G?H200"): {TENSOR: 4096, FP64: 256},
    ((9, 0), "H800"): {TENSOR: 4096},
}
# The slowest product of each architecture, with no instruction that is peculiar to it.
# The fp32 rate is the same for all its products.
LEAST = {
    (7, 0): {TENSOR: 1024, FP32: 128, FP64: 64},
    (7, 5): {TENSOR: 512, FP32: 128, FP64: 4},
    (8, 0): {TENSOR: 1024, FP32: 128, FP64: 64},
    (8, 6): {TENSOR: 512, FP32: 256, FP64: 4},
    (8, 9): {TENSOR: 512, FP32: 256, FP64: 4},
    (9, 0): {TENSOR: 512, FP32: 256, FP64: 4},
    (10, 0): {TENSOR: 1024, FP32: 256, FP64: 64},
    (10, 3): {TENSOR: 1024, FP32: 256, FP64: 2},
    (12, 0): {TENSOR: 512, FP32: 256, FP64: 4},
}
LEAST_OF_ANY = {TENSOR: 256, FP32: 128, FP64: 2}
PART_OF_A_BUS = range(513, 3072)
"""Widths above any whole GDDR bus, and below any whole HBM bus of a GPU with MIG."""


def peak(load: Load, capability: Capability, model: str) -> int | None:
    if load is FP32 and capability in LEAST:
        return LEAST[capability][load]
    for (known, names), rates in PEAKS.items():
        if known == capability and re.search(rf"\b({names})\b", model):
            return rates.get(load)
    return None


def least(load: Load, capability: Capability) -> int:
    return LEAST.get(capability, LEAST_OF_ANY)[load]


def bandwidth(
    memory_clock_khz: int, bus_bits: int, parent_bits: int | None, instance: Instance | None
) -> float:
    """Bytes a second. On MIG some drivers give the instance's bus, and some the whole GPU's.

    In the second case, the smallest share for the instance's size is expected: a 3g has four
    eighths of the memory, and three are expected.
    """
    rate = 2 * memory_clock_khz * 1e3 * bus_bits / 8
    is_own_bus = bus_bits < parent_bits if parent_bits else bus_bits in PART_OF_A_BUS
    if instance is None or instance.slices == instance.parent_slices or is_own_bus:
        return rate
    return rate * instance.slices / (8 if instance.parent_slices == 7 else instance.parent_slices)
