import pytest

from migprobe.dcgm import units
from migprobe.dcgm.fields import GPU_UTIL_RATIO


@pytest.mark.parametrize(
    ("metric", "highest", "scale"),
    [
        ("DCGM_FI_DEV_GPU_UTIL", 1, 100),
        ("DCGM_FI_DEV_GPU_UTIL_RATIO", 1, 1),
        ("DCGM_FI_DEV_GPU_UTIL_RATIO", 100, 100),
        ("DCGM_FI_PROF_SM_ACTIVE", 100, 1),
    ],
)
def test_units(metric, highest, scale):
    assert units.full_scale(metric, [0, highest]) == scale


@pytest.mark.parametrize(
    ("values", "beside", "scale"),
    [
        ([0, 1], [], None),
        ([1, 2], [], 100),
        ([1, 0.5], [], 1),
        ([1.004], [], 1),
        ([1, float("nan"), float("inf"), 2**31 - 16], [], None),
        ([1], ["dcgm_fi_dev_fb_used_bytes"], 1),
        ([1], ["DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO"], None),
        ([50], ["DCGM_FI_DEV_FB_USED_BYTES"], 100),
    ],
)
def test_the_unit_of_the_ratio_is_told_or_left_open(values, beside, scale):
    assert units.known_scale(GPU_UTIL_RATIO, values, beside) == scale


@pytest.mark.parametrize("first", [2**31 - 16, 2**47, 2**63 - 16])
def test_each_marker_is_blank_also_when_a_store_has_rounded_it(first):
    assert all(units.is_blank(float(f"{first + n:.12g}")) for n in range(4))


@pytest.mark.parametrize("value", [0, 100, 2**31 - 17, 2**31, 5e11, 2e14, float("nan")])
def test_a_counter_that_has_passed_a_marker_is_not_blank(value):
    assert not units.is_blank(value)
