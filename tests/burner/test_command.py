"""The burner as a process on the simulated device, read with the operator's own model."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migburn.report import Report
from migburn.sequence import Phase
from migprobe.api.burner import BurnerReport
from migsandbox.nodes import Node
from migsandbox.simulated import device_environment


def start(folder, *arguments, fault="TelemetryAgrees", module="migsandbox.simulated"):
    node = Node("n", fault)
    return subprocess.Popen(
        [sys.executable, "-m", module, "--report", folder / "report", *arguments],
        env=os.environ
        | device_environment(folder, node, node.devices[0])
        | {"CUDA_VISIBLE_DEVICES": "", "HOME": os.devnull},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(burner, folder):
    output, _ = burner.communicate()
    written = json.loads((folder / "report").read_text())
    assert [json.loads(line) for line in output.splitlines()][-1] == written
    report = BurnerReport.model_validate(written)
    assert report.to_wire() == written, "the operator's model drops a field"
    return burner.returncode, report


def test_it_plays_both_levels(tmp_path):
    code, report = finish(start(tmp_path, "--hold", "0.2"), tmp_path)
    assert (code, report.complete) == (0, True)
    assert "Simulated" in report.device.name


def test_wrong_results_name_the_sm(tmp_path):
    code, report = finish(start(tmp_path, "--hold", "0.1", fault="WrongResults"), tmp_path)
    assert (code, report.phases[0].wrong_sms) == (1, [11])


def test_a_cuda_error_is_reported(tmp_path):
    code, report = finish(start(tmp_path, fault="BurnerFailed"), tmp_path)
    assert (code, report.complete) == (3, False)
    assert "cudaErrorLaunchFailure" in report.error


def test_sigterm_still_gives_a_report(tmp_path):
    burner = start(tmp_path, "--hold", "600")
    burner.stdout.readline()
    burner.terminate()
    code, report = finish(burner, tmp_path)
    assert (code, report.error) == (3, "stopped by SIGTERM")


def test_without_a_gpu_the_real_burner_says_so(tmp_path):
    code, report = finish(start(tmp_path, module="migburn"), tmp_path)
    assert (code, report.device) == (3, None)
    assert report.error.startswith(("cupy is not installed", "CUDA finds no usable GPU"))


@pytest.mark.parametrize(
    "arguments", [("--hold", hold) for hold in ("0", "nan", "1e9", "soon")] + [("--report", "/")]
)
def test_bad_arguments_are_named(tmp_path, arguments):
    burner = start(tmp_path, *arguments)
    assert f"argument {arguments[0]}" in burner.communicate()[1]
    assert burner.returncode == 2


@given(st.text(st.characters(), min_size=1))
def test_the_report_always_fits_a_termination_message(text):
    phase = Phase(1, 1.8e9, 1.9e9, 1, 1e9, 1e9, 1980, 2**52, 2**52, list(range(1024)))
    report = Report(phases=[phase, replace(phase, level=0.5)], error=text * 5000)
    assert len(report.to_json().encode()) < 4096 - 500  # the rest is for the device
