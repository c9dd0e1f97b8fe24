"""The real NVML, CUDA and /proc, with some of NVML's functions refused."""

import random
import time
from types import SimpleNamespace

import pynvml
import pytest

from migburn.driver import Driver
from migburn.driver_files import DriverFiles
from migburn.gpu import open_gpu
from tests.support.burner_stand_ins import FUNCTIONS

RANDOM_SETS = [random.Random(seed).sample(FUNCTIONS, 8) for seed in range(10)]


def refuse(*_):
    raise pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)


@pytest.mark.parametrize(
    "refused", [*([each] for each in FUNCTIONS), *RANDOM_SETS, FUNCTIONS], ids=",".join
)
def test_a_whole_gpu_is_the_same_whatever_is_refused(gpu, refused):
    if gpu.identity.instance:
        pytest.skip("needs a whole GPU")
    library = SimpleNamespace(**vars(pynvml) | dict.fromkeys(refused, refuse))
    found = open_gpu(Driver(), lambda: gpu.cuda_major, library, DriverFiles(), {})
    assert (found.identity, found.chip) == (gpu.identity, gpu.chip)
    found.sensors.clock_events(), found.sensors.counters()
    time.sleep(0.15)
    assert all(0 <= ratio <= 1 for ratio in (found.sensors.counters() or {}).values())
