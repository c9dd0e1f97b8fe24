import os
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from migburn.builds import Chip, portable_build, tuned_build
from migburn.compiler import compile_kernel
from migburn.device import Load
from migburn.sequence import BURST_S, play

A100 = Chip("A100", (8, 0), 1e12)
BUILDS = {
    **{f"own {load}": (load, None) for load in Load},
    "A100 tensor": (Load.TENSOR, tuned_build),
    "A100 fp64": (Load.FP64, tuned_build),
    "portable tensor": (Load.TENSOR, portable_build),
    "portable fp64": (Load.FP64, portable_build),
}
# `make kernels` installs them here.
OTHERS = Path(os.environ.get("OTHER_NVRTCS", Path(sys.prefix, "other")))


@pytest.fixture(params=BUILDS)
def device_with(request, gpu):
    """Each kernel that this GPU can run, with extra defines."""
    from migburn.cuda import CudaDevice

    load, choose = BUILDS[request.param]
    if choose is tuned_build and gpu.chip.capability < A100.capability:
        pytest.skip("needs Ampere or later")
    own = tuned_build(load, gpu.chip) or portable_build(load, gpu.chip)
    build = choose(load, A100) if choose else own
    target = build.target(gpu.chip.capability)

    def make(**defines):
        changed = replace(build, extra_defines=build.extra_defines | defines)
        return CudaDevice(gpu.identity, gpu.sensors, changed, target)

    return make


def test_every_sm_gives_exact_results(gpu, device_with):
    device = device_with()
    for level in (1, 0.5):
        phase = play(device, level, 0.2, time)
        assert (phase.wrong, phase.checked_sms) == (0, gpu.identity.sms)
        assert phase.tera_ops > 0


def test_a_flipped_bit_names_its_sm(device_with):
    device = device_with(FLIP_ON_SM=5)
    device.launch(BURST_S)
    device.finish()
    assert device.tally().wrong_by_sm == {5: 1}


@pytest.mark.parametrize("load", Load)
def test_an_unknown_gpu_gets_a_portable_kernel_from_ptx(gpu, load):
    future = replace(gpu, chip=replace(gpu.chip, model="Z9000", capability=(99, 0)))
    device = future.ready_for(load)
    phase = play(device, 1, 0.2, time)
    assert (device.kernel.expectation, phase.wrong) == ("wide", 0)
    assert "NVRTC cannot build" in device.fallback
    assert phase.tera_ops > 0.5 * phase.due_tera_ops


@pytest.mark.parametrize("load", Load)
@pytest.mark.parametrize("nvrtc", sorted(OTHERS.glob("*/nvidia/*/lib/libnvrtc.so.*")), ids=str)
def test_the_ptx_of_the_oldest_and_the_newest_nvrtc_runs(gpu, nvrtc, load, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", str(nvrtc))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(nvrtc.parent), prepend=os.pathsep)
    ptx, _ = compile_kernel(portable_build(load, gpu.chip), "compute_75")
    (release,) = re.findall(r"release (\d+\.\d+)", ptx.decode())
    assert nvrtc.with_name(f"libnvrtc-builtins.so.{release}").exists(), "another NVRTC ran"
    test_an_unknown_gpu_gets_a_portable_kernel_from_ptx(gpu, load)


def test_a_kernel_that_the_driver_refuses_is_replaced(gpu):
    other = (9, 0) if gpu.chip.capability[0] == 8 else (8, 0)
    device = replace(gpu, chip=replace(A100, capability=other)).ready_for(Load.TENSOR)
    assert (device.kernel.name, device.kernel.expectation) == ("wmma", "wide")
    assert "the driver refuses" in device.fallback
    assert play(device, 1, 0.2, time).wrong == 0
