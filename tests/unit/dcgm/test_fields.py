import pytest

from migprobe.dcgm.fields import field_of, is_activity


@pytest.mark.parametrize(
    ("metric", "absent"),
    [
        ("DCGM_FI_DEV_GPU_UTIL", True),
        ("dcgm_gpu_utilization", True),
        ("DCGM_FI_DEV_MEM_COPY_UTIL", True),
        ("DCGM_FI_DEV_MEMORY_UTIL_RATIO", True),
        ("DCGM_FI_DEV_WEIGHTED_GPU_UTIL", False),
        ("team:gpu_util:ratio", False),
        ("DCGM_FI_PROF_SM_UTIL_RATIO", False),
    ],
)
def test_what_a_slice_lacks(metric, absent):
    assert field_of(metric).absent_on_mig is absent


def test_gpu_util_is_a_gauge_of_activity_and_energy_is_not():
    assert is_activity("DCGM_FI_DEV_GPU_UTIL")
    assert not is_activity("DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION")
