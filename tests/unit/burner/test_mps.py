import pytest

from migburn import gpu
from migburn.failure import BurnError
from migburn.mps import sign_of_mps
from tests.support.burner_stand_ins import Card, files, nvml, opened

CARD = Card("Tesla T4", knows_mig=False)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CUDA_MPS_PIPE_DIRECTORY", "/mps/nvidia.com/gpu/pipe"),
        ("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "10"),
        ("CUDA_MPS_PINNED_DEVICE_MEM_LIMIT", "0=8192M"),
    ],
)
def test_a_variable_of_mps_ends_the_burner_before_it_loads_cuda(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.setattr(gpu, "Driver", lambda: pytest.fail("CUDA was loaded"))
    with pytest.raises(BurnError, match=name) as raised:
        gpu.find_gpu()
    assert raised.value.cause == "SharedByMps"


def test_a_daemon_in_the_default_folder_needs_no_variable(tmp_path):
    (tmp_path / "tmp/nvidia-mps").mkdir(parents=True)
    (tmp_path / "tmp/nvidia-mps/control").touch()  # left by one that has quit
    assert sign_of_mps({"CUDA_MPS_LOG_DIRECTORY": "/var/log"}, tmp_path) is None
    (tmp_path / "tmp/nvidia-mps/nvidia-cuda-mps-control.pid").touch()
    assert "/tmp/nvidia-mps/nvidia-cuda-mps-control.pid" in sign_of_mps({}, tmp_path)
    assert sign_of_mps({"CUDA_MPS_PIPE_DIRECTORY": ""}, tmp_path) is None


def test_cuda_is_asked_too_if_it_is_new_enough(tmp_path):
    assert opened(CARD, nvml(CARD), files(tmp_path, CARD), mps=None).identity == CARD.identity
    with pytest.raises(BurnError, match="MPS") as raised:
        opened(CARD, nvml(CARD), files(tmp_path, CARD), mps=1)
    assert raised.value.cause == "SharedByMps"
