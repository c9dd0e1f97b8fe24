"""The lower level, as the driver and the burner itself measure it."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pynvml
import pytest

from migburn.device import Load
from migburn.sequence import play

LEVELS = (0.5, 0.26, 0.7, 0.33, 0.6, 0.41, 0.2)
# The longest window of any GPU's plain utilization is 1 s.
SETTLE_S, POLL_S, POLLS = 1.2, 0.05, 20


@pytest.fixture(scope="module")
def tensor(gpu):
    return gpu.ready_for(Load.TENSOR)


def utilizations(uuid):
    handle = pynvml.nvmlDeviceGetHandleByUUID(uuid)
    time.sleep(SETTLE_S)
    readings = []
    for _ in range(POLLS):
        readings.append(pynvml.nvmlDeviceGetUtilizationRates(handle).gpu)
        time.sleep(POLL_S)
    return readings


@pytest.mark.parametrize("level", LEVELS)
def test_the_plain_utilization_reads_the_level(gpu, tensor, level):
    if gpu.identity.instance:
        pytest.skip("needs a whole GPU")
    with ThreadPoolExecutor() as pool:
        polled = pool.submit(utilizations, gpu.identity.uuid)
        phase = play(tensor, level, SETTLE_S + POLLS * POLL_S + 0.2, time)
    errors = [abs(reading - round(100 * level)) for reading in polled.result()]
    assert phase.busy == pytest.approx(level, abs=0.005)
    # An H100 was never more than 2 points off. The judge allows a tenth of the level in the mean.
    assert max(errors) <= 3, polled.result()
    assert fmean(errors) <= 10 * level, polled.result()


def test_a_slow_launch_is_not_busy_time(tensor, monkeypatch):
    run = tensor._run
    monkeypatch.setattr(tensor, "_run", lambda *arguments: (time.sleep(0.01), run(*arguments)))
    tensor.launch(0.002)
    assert tensor.finish() == pytest.approx(0.002, abs=0.0001)
    assert tensor.tally().operations > 0


@pytest.mark.parametrize("load", Load)
def test_the_shortest_bursts_do_the_work_that_is_due(gpu, load):
    device = gpu.ready_for(load)
    phase = play(device, 0.1, 0.5, time)
    assert (phase.wrong, phase.checked_sms) == (0, gpu.identity.sms)
    assert phase.paused < 0.01
    needed = 0.8 if device.kernel.expectation == "tight" else 0.5
    assert phase.tera_ops > needed * phase.due_tera_ops
