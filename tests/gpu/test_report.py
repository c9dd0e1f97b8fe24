"""The real burner as a process, and what the real judge makes of its report."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from migburn.device import Load

FLIP_A_BIT = """
from migburn.builds import Build
defines = Build.defines
Build.defines = lambda build: defines(build) | {"FLIP_ON_SM": 9}
"""
# At half load, the kernel reads from address 0.
FAULT = """
import numpy
from migburn import sequence
pulse = sequence._pulse
def faulty(device, *arguments):
    device._data = numpy.uint64(0), numpy.uint64(0)
    return pulse(device, *arguments)
sequence._pulse = faulty
"""
NEIGHBOUR = """
import time
from migburn.device import Load
from migburn.gpu import find_gpu
from migburn.sequence import play
device = find_gpu().ready_for(Load.FP32)
print(flush=True)
play(device, {level}, 60, time)
"""
HOG = """
import cupy
held = cupy.cuda.runtime.malloc(cupy.cuda.Device().mem_info[0] - (32 << 20))
print(flush=True)
input()
"""
AN_EMPTY_NVML = """
import pynvml
def lacking(name):
    raise pynvml.NVMLError(pynvml.NVML_ERROR_FUNCTION_NOT_FOUND)
pynvml._nvmlGetFunctionPointer = lacking
"""
LOAD_WAS_PROVEN = "PrometheusUnreachable"
"""The judge's first complaint about the telemetry, of which these tests give it none."""


def burn(load="tensor", hold=1.2, before="", **environment):
    script = f"{before}\nfrom migburn.cli import main\nmain()"
    command = [sys.executable, "-c", script, "--load", load, "--hold", str(hold)]
    done = subprocess.run(command, capture_output=True, env=os.environ | environment)
    return json.loads(done.stdout.splitlines()[-1])


@contextmanager
def beside(script):
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline(), "the other process failed"
            yield
        finally:
            other.kill()


def reasons(report):
    pytest.importorskip(
        "pydantic", reason="the report is as expected, but the judge needs pydantic"
    )
    from migprobe.api.evidence import Evidence
    from migprobe.judge import judge

    evidence = {
        "resource": "nvidia.com/gpu",
        "tolerance": 0.1,
        "cadence": {"collectSeconds": 1, "scrapeSeconds": 1},
        "startedAt": time.time(),
        "burner": report,
    }
    findings = judge(Evidence.model_validate(evidence)).findings
    return [finding.reason for finding in findings if finding.reason != "ExtraDevicesVisible"]


@pytest.mark.parametrize("load", 5 * list(Load))
def test_a_healthy_run_raises_nothing(load):
    report = burn(load)
    assert [(phase["wrong"], phase["paused"] < 0.01) for phase in report["phases"]] == 2 * [
        (0, True)
    ]
    assert report["phases"][0]["clockMhz"] < 1.02 * report["device"]["maxClockMhz"]
    assert reasons(report) == [LOAD_WAS_PROVEN], report


@pytest.mark.parametrize("load", Load)
def test_a_flipped_bit_gives_wrong_results(load):
    report = burn(load, 0.1, before=FLIP_A_BIT)
    assert report["phases"][0]["wrongSms"] == [9]
    assert reasons(report) == ["WrongResults"]


@pytest.mark.parametrize(("load", "level"), [*((load, 1) for load in Load), ("tensor", 0.05)])
def test_a_second_process_gives_shared_device(load, level):
    with beside(NEIGHBOUR.format(level=level)):
        report = burn(load)
    assert report["phases"][0]["paused"] > 0.01
    if level == 1:
        assert report["phases"][1]["paused"] > 0.01
    assert reasons(report) == ["SharedDevice"]


def test_a_fault_mid_run_keeps_the_level_before_it():
    report = burn(hold=0.1, before=FAULT)
    assert (report["cause"], len(report["phases"])) == ("DeviceFault", 1)
    assert "illegal memory access" in report["error"]


def test_a_full_device_is_out_of_memory():
    with beside(HOG):
        report = burn()
    assert report["cause"] == "OutOfMemory", report["error"]


def test_a_hidden_device_is_no_device():
    assert burn(CUDA_VISIBLE_DEVICES="")["cause"] == "NoDevice"


def test_a_whole_gpu_is_loaded_and_named_with_no_nvml_at_all(gpu):
    if gpu.identity.instance:
        pytest.skip("needs a whole GPU")
    report = burn(before=AN_EMPTY_NVML)
    assert report["device"] == burn(hold=0.1)["device"]
    assert reasons(report) == [LOAD_WAS_PROVEN], report


def test_an_mps_client_plays_nothing():
    report = burn(CUDA_MPS_ACTIVE_THREAD_PERCENTAGE="25")
    assert (report["cause"], report["phases"]) == ("SharedByMps", [])
    assert reasons(report) == ["SharedDevice"]
