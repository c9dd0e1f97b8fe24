import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from migburn import rates
from migburn.builds import WORD_BYTES, Chip, attempts, buffer_words, portable_build
from migburn.device import Instance, Load
from migburn.failure import BurnError

MIB = 2**20
STREAM = portable_build(Load.MEMORY, Chip("any", (8, 0), 1))


def tried(load, product, capability, cuda=12):
    return list(attempts(Load(load), Chip(product, capability, 1e12), cuda))


@pytest.mark.parametrize(
    ("product", "capability", "load", "best"),
    [
        ("NVIDIA A100-SXM4-80GB", (8, 0), "tensor", "mma.sync sm_80 tensor tight 2048"),
        ("NVIDIA A30", (8, 0), "fp64", "mma.sync.f64 sm_80 tensor tight 128"),
        ("NVIDIA A800 80GB PCIe", (8, 0), "fp32", "fma.f32 sm_80 fp32 tight 128"),
        ("NVIDIA H100 NVL", (9, 0), "tensor", "wgmma sm_90a tensor tight 4096"),
        ("NVIDIA GH200 480GB", (9, 0), "fp64", "mma.sync.f64 sm_90 tensor tight 256"),
        ("NVIDIA H20", (9, 0), "tensor", "wgmma sm_90a tensor wide 512"),
        ("NVIDIA H800", (9, 0), "fp64", "fma.f64 sm_90 None wide 4"),
        ("NVIDIA RTX A3000", (8, 6), "tensor", "mma.sync sm_86 tensor wide 512"),
        ("NVIDIA B200", (10, 0), "fp64", "fma.f64 sm_100 fp64 wide 64"),
        ("Tesla V100-SXM2-16GB", (7, 0), "tensor", "wmma sm_70 tensor wide 1024"),
        ("Tesla P100", (6, 0), "fp32", "fma.f32 sm_60 fp32 wide 128"),
        ("NVIDIA GB10", (12, 1), "tensor", "wmma sm_121 tensor wide 256"),
    ],
)
def test_the_first_choice(product, capability, load, best):
    (build, target), *_ = tried(load, product, capability)
    k = build.kernel
    assert f"{k.name} {target} {k.pipe} {k.expectation} {k.due_per_sm_clock}" == best


@given(
    st.sampled_from(Load),
    st.sampled_from(["A100", "H100", "H20"]) | st.text(),
    st.sampled_from([(7, 5), (8, 0), (9, 0)]) | st.tuples(st.integers(8, 20), st.integers(0, 9)),
)
def test_any_gpu_ends_with_portable_ptx_and_a_wide_expectation(load, product, capability):
    builds = tried(load, product, capability, 13)
    assert all(build.rounds >= 1 for build, _ in builds)
    last, target = builds[-1]
    assert (target, last.kernel.expectation) == ("compute_75", "wide")


@pytest.mark.parametrize(
    ("load", "capability", "cuda"), [("fp32", (7, 0), 13), ("tensor", (6, 0), 12)]
)
def test_a_gpu_that_is_too_old_for_the_cuda_or_the_load_is_unsupported(load, capability, cuda):
    with pytest.raises(BurnError, match="Tesla") as raised:
        tried(load, "Tesla", capability, cuda)
    assert raised.value.cause == "Unsupported"
    assert tried("fp32", "Tesla", capability, 12)


@given(st.integers(1, 200), st.integers(4, 130), st.integers(1, 200_000))
def test_the_buffer_fits_the_memory_and_not_the_cache(sms, l2_mib, free_mib):
    assume(free_mib > 8 * l2_mib + 64)
    words = buffer_words(STREAM, sms, l2_mib * MIB, free_mib * MIB)
    assert 4 * l2_mib <= words * WORD_BYTES / MIB <= free_mib / 2
    assert words % (sms * STREAM.threads * STREAM.rounds) == 0
    assert words < 2**31


def test_a_buffer_that_would_fit_the_cache_is_refused():
    with pytest.raises(BurnError, match="300 MiB") as raised:
        buffer_words(STREAM, 132, 50 * MIB, 300 * MIB)
    assert raised.value.cause == "OutOfMemory"


@pytest.mark.parametrize("parent_bits", [5120, None])
@pytest.mark.parametrize(
    ("slices", "of", "bits", "share"),
    [
        (None, 7, 5120, 1),
        (7, 7, 5120, 1),
        (4, 7, 5120, 1 / 2),
        (1, 7, 5120, 1 / 8),
        (1, 4, 5120, 1 / 4),
        (1, 7, 640, 1 / 8),
        (3, 7, 2560, 1 / 2),
    ],
)
def test_a_slice_is_held_to_its_share_of_the_bandwidth(slices, of, bits, parent_bits, share):
    instance = slices and Instance(1, slices, slices, of, 0)
    rate = rates.bandwidth(2_619_000, bits, parent_bits, instance)
    assert rate == pytest.approx(share * 3.352e12, rel=1e-3)
