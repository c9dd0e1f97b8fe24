"""No MIG hardware runs these: NVML is faked after the behaviour that nvml.h documents."""

from types import SimpleNamespace
from unittest.mock import create_autospec
from uuid import UUID

import pynvml
import pytest

from migburn.device import BurnError, Instance
from migburn.identity import identify

PARENT, SLICE = UUID(int=1), UUID(int=2)


def nvml(mig_mode):
    def by_uuid(uuid):
        handles = {f"GPU-{PARENT}": "parent", f"MIG-{SLICE}": "slice"}
        if uuid not in handles:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return handles[uuid]

    def mode(_):
        if mig_mode is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return [mig_mode, mig_mode]

    attributes = pynvml.c_nvmlDeviceAttributes(gpuInstanceSliceCount=4, computeInstanceSliceCount=4)
    calls = {
        "nvmlInit": lambda: None,
        "nvmlSystemGetDriverVersion": lambda: "580.1",
        "nvmlDeviceGetHandleByUUID": by_uuid,
        "nvmlDeviceGetMigMode": mode,
        "nvmlDeviceIsMigDeviceHandle": lambda handle: pynvml.c_uint(handle == "slice"),
        "nvmlDeviceGetUUID": {"parent": f"GPU-{PARENT}", "slice": f"MIG-{SLICE}"}.__getitem__,
        "nvmlDeviceGetName": {"parent": "A100", "slice": "A100 MIG 4g.40gb"}.__getitem__,
        "nvmlDeviceGetDeviceHandleFromMigDeviceHandle": {"slice": "parent"}.__getitem__,
        "nvmlDeviceGetGpuInstanceId": {"slice": 0}.__getitem__,
        "nvmlDeviceGetAttributes": {"slice": attributes}.__getitem__,
        "nvmlDeviceGetMaxMigDeviceCount": {"parent": 7}.__getitem__,
    }
    fakes = {n: create_autospec(getattr(pynvml, n), side_effect=call) for n, call in calls.items()}
    return SimpleNamespace(**vars(pynvml) | fakes)


def test_a_slice_is_named_by_its_parent_and_instance_id():
    identity = identify(nvml(mig_mode=1), SLICE, "8.0", 56)
    assert (identity.uuid, identity.name) == (f"GPU-{PARENT}", "A100")
    assert identity.instance == Instance(id=0, slices=4, compute_slices=4, parent_slices=7)


@pytest.mark.parametrize("mig_mode", [0, None])
def test_a_whole_gpu_has_no_instance(mig_mode):
    identity = identify(nvml(mig_mode), PARENT, "8.0", 108)
    assert (identity.uuid, identity.instance) == (f"GPU-{PARENT}", None)


def test_a_partitioned_gpu_is_never_taken_for_a_whole_one():
    with pytest.raises(BurnError, match="MIG is on"):
        identify(nvml(mig_mode=1), PARENT, "8.0", 56)


def test_a_device_that_nvml_does_not_know_is_an_error():
    with pytest.raises(BurnError, match=r"NVML cannot identify .* Not Found"):
        identify(nvml(mig_mode=0), UUID(int=3), "8.0", 56)
