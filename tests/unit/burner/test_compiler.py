"""What the burner makes of NVRTC's output. `make kernels` tries real compilers."""

import subprocess

import pytest

from migburn.builds import Chip, tuned_build
from migburn.compiler import compile_kernel
from migburn.device import Load

BUILD = tuned_build(Load.TENSOR, Chip("H100", (9, 0), 1e12))


@pytest.fixture
def compiled(monkeypatch):
    def run(target, image):
        done = subprocess.CompletedProcess([], 0, image, b"")
        monkeypatch.setattr(subprocess, "run", lambda *_, **__: done)
        return compile_kernel(BUILD, target)[0]

    return run


@pytest.mark.parametrize(("written", "declared"), [("8.8", "8.0"), ("9.10", "9.0"), ("9.0", "9.0")])
def test_ptx_declares_the_version_that_the_first_driver_knows(compiled, written, declared):
    ptx = "// release 12.9\n\n.version {}\n.target sm_75\n\0"
    assert compiled("compute_75", ptx.format(written).encode()) == ptx.format(declared).encode()


def test_a_cubin_is_left_as_it_is(compiled):
    assert compiled("sm_90a", b"\x7fELF\n.version 8.8\n") == b"\x7fELF\n.version 8.8\n"
