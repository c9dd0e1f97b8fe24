"""The burner as a process on the simulated device, read with the operator's own model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from migburn.device import Identity, Instance, Load
from migburn.failure import Cause
from migburn.monitor import CLOCK_EVENTS
from migburn.report import Report
from migburn.sensors import GPM_METRICS
from migburn.sequence import Phase
from migprobe.api import burner as api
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


@pytest.mark.parametrize(
    ("load", "pipe"),
    [("tensor", "tensor"), ("fp32", "fp32"), ("fp64", "tensor"), ("memory", "dram")],
)
def test_it_plays_both_levels(tmp_path, load, pipe):
    code, report = finish(start(tmp_path, "--load", load, "--hold", "0.2"), tmp_path)
    assert (code, report.complete, report.load, report.pipe) == (0, True, load, pipe)
    assert "Simulated" in report.device.name
    assert [phase.level for phase in report.phases] == [1, 0.5]


@pytest.mark.parametrize("level", [0.1, 0.26, 0.9])
def test_the_second_level_can_be_chosen(tmp_path, level):
    code, report = finish(start(tmp_path, "--level", str(level), "--hold", "0.1"), tmp_path)
    assert (code, report.version) == (0, 1)
    assert [phase.level for phase in report.phases] == [1, level]


def test_the_burner_and_the_operator_use_the_same_words():
    assert (list(Load), list(Cause)) == (list(api.Load), list(api.Cause))


def test_clock_events_are_reported(tmp_path):
    _, report = finish(start(tmp_path, "--hold", "1.5", fault="Throttled"), tmp_path)
    events = report.phases[0].clock_events
    assert (events.hardware_thermal, events.power_cap) == (1, 0)


def test_a_reader_that_goes_away_costs_no_report(tmp_path):
    with start(tmp_path, "--hold", "0.1") as burner:
        burner.stdout.close()
    assert burner.returncode == 0
    assert BurnerReport.model_validate_json((tmp_path / "report").read_text()).complete


def test_a_full_log_disk_is_not_wrong_results(tmp_path):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "migburn", "--report", full.name]
        hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        assert subprocess.run(command, stdout=full, stderr=full, env=hidden).returncode == 3


def test_a_usage_error_leaves_an_earlier_report(tmp_path):
    (tmp_path / "report").write_text("earlier")
    start(tmp_path, "--hold", "0").communicate()
    assert (tmp_path / "report").read_text() == "earlier"


def test_wrong_results_name_the_sm(tmp_path):
    code, report = finish(start(tmp_path, "--hold", "0.1", fault="WrongResults"), tmp_path)
    assert (code, report.phases[0].wrong_sms) == (1, [11])


def test_a_cuda_error_is_reported(tmp_path):
    code, report = finish(start(tmp_path, fault="BurnerFailed"), tmp_path)
    assert (code, report.complete, report.cause) == (3, False, "DeviceFault")
    assert "cudaErrorLaunchFailure" in report.error


def test_sigterm_still_gives_a_report(tmp_path):
    burner = start(tmp_path, "--hold", "600")
    burner.stdout.readline()
    burner.terminate()
    code, report = finish(burner, tmp_path)
    assert (code, report.cause) == (3, "Stopped")
    assert "SIGTERM" in report.error


SIGNAL_THE_WORKER = """
import signal, sys, threading, time
from migburn.cli import main

def find():
    main_thread = threading.main_thread().ident
    while sys._current_frames()[main_thread].f_code.co_name == "wait":  # in Thread.start
        time.sleep(0.01)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
    threading.Event().wait()

main(find)
"""


def test_a_signal_that_does_not_wake_the_main_thread_still_ends_it():
    command = [sys.executable, "-c", SIGNAL_THE_WORKER]
    done = subprocess.run(command, capture_output=True, timeout=60)
    assert (done.returncode, json.loads(done.stdout)["cause"]) == (3, "Stopped")


def test_without_a_gpu_the_real_burner_says_so(tmp_path):
    code, report = finish(start(tmp_path, module="migburn"), tmp_path)
    assert (code, report.device) == (3, None)
    assert report.cause in ("NoDevice", "NotInstalled")


@pytest.mark.parametrize(
    "arguments",
    [("--hold", hold) for hold in ("0", "nan", "1e9", "soon")]
    + [("--level", level) for level in ("0.09", "0.91", "1", "50", "nan", "half")]
    + [("--report", "/"), ("--load", "fp8")],
)
def test_bad_arguments_are_named(tmp_path, arguments):
    burner = start(tmp_path, *arguments)
    assert f"argument {arguments[0]}" in burner.communicate()[1]
    assert burner.returncode == 2


@given(st.text(st.characters(), min_size=1))
@example("\\")
def test_the_report_always_fits_a_termination_message(text):
    shares = dict.fromkeys(CLOCK_EVENTS, 0.33), dict.fromkeys(GPM_METRICS, 0.3333)
    counts = 2**52, 1024, 2**52, list(range(1000, 1024))
    phase = Phase(0.5, 1.8e9 / 7, 1.9e9 / 7, 1 / 3, 1 / 3, 1e9 / 7, 1e9 / 7, 1980, *counts, *shares)
    device = Identity(
        "G" * 40, "N" * 96, "12.0", 1024, "D" * 80, Instance(9, 7, 7, 7, 10**6), 56, 2000, False
    )
    words = "mma.sync.f64", "tensor", "tight"
    text *= 5000
    report = Report(
        1, Load.MEMORY, device, *words, text, [phase, phase], text, Cause.DRIVER_TOO_OLD
    )
    assert len(report.to_json().encode()) <= 4096
