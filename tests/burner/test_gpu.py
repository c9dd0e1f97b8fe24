import time

import pytest

from migburn.device import BurnError
from migburn.sequence import play, warm_up
from migburn.tensor import build_for, mma_sync_build

pytestmark = pytest.mark.gpu
cuda = pytest.importorskip("migburn.cuda", reason="needs CuPy: make test-gpu CUDA=cuda13")


@pytest.fixture(params=[build_for, mma_sync_build])
def device(request):
    try:
        identity = cuda.CudaDevice.open().identity
    except BurnError as error:
        pytest.skip(str(error))
    build = request.param(*map(int, identity.compute_capability.split(".")))
    device = cuda.CudaDevice(identity, build)
    warm_up(device)
    return device


@pytest.mark.parametrize("capability", [(7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (10, 0), (12, 0)])
def test_the_kernel_compiles(capability):
    assert cuda.compile_cubin(build_for(*capability)).startswith(b"\x7fELF")


@pytest.mark.parametrize("level", [1, 0.5])
def test_results_are_exact(device, level):
    phase = play(device, level, 0.5, time)
    assert phase.checked > 0
    assert phase.wrong == 0


def test_every_sm_notices_one_differing_result(device):
    expected = device.expected.get()
    expected[37, 201] += 1
    device.expected.set(expected)
    device.launch()
    device.finish()
    tally = device.tally()
    assert len(tally.wrong_by_sm) == device.identity.sms
    assert sum(tally.wrong_by_sm.values()) == tally.checked // expected.size
