"""The real device: our kernel through NVRTC and CuPy, timed with CUDA events."""

from collections import deque
from typing import Any, Self

import cupy
import numpy as np
import pynvml
from cupy_backends.cuda.libs import nvrtc

from migburn.device import BurnError, Identity, Tally
from migburn.identity import cuda_uuid, identify
from migburn.tensor import Build, K, M, N, build_for

LEDGER_ROWS = 1024  # as in kernels/common.cuh


def compile_cubin(build: Build) -> bytes:
    """Calls NVRTC directly, since CuPy's own compile step cannot target sm_90a."""
    program = nvrtc.createProgram(build.source(), build.file, [], [])
    try:
        nvrtc.compileProgram(program, [f"-arch={build.arch}", "-std=c++17"])
        return bytes(nvrtc.getCUBIN(program))
    except nvrtc.NVRTCError as error:
        log = nvrtc.getProgramLog(program)
        raise BurnError(f"NVRTC cannot build {build.file} for {build.arch}: {log}") from error
    finally:
        nvrtc.destroyProgram(program)


class CudaDevice:
    def __init__(self, identity: Identity, build: Build) -> None:
        self.identity, self.kernel, self._build = identity, build.kernel, build
        # Values in {-1, 0, 1} make every sum exact, so the check needs no tolerance.
        operands = np.random.default_rng(0).integers(-1, 2, (M + N, K))
        self.expected = cupy.asarray((operands[:M] @ operands[M:].T * build.rounds).astype("f4"))
        self._ledger = cupy.zeros((LEDGER_ROWS, 4), "u8")
        self._arguments = (
            cupy.asarray(operands.astype("f2")),
            self.expected,
            np.int32(build.rounds),
            self._ledger,
        )
        self._module = cupy.cuda.function.Module()
        self._module.load(compile_cubin(build))
        self._burst = self._module.get_function("burst")
        self._queued: deque[tuple[Any, Any]] = deque()

    @classmethod
    def open(cls) -> Self:
        try:
            gpu = cupy.cuda.Device(0)
            gpu.use()
            attributes = gpu.attributes
        except cupy.cuda.runtime.CUDARuntimeError as error:
            raise BurnError(f"CUDA finds no usable GPU: {error}") from error
        major, minor = int(gpu.compute_capability[:-1]), int(gpu.compute_capability[-1])
        sms = attributes["MultiProcessorCount"]
        identity = identify(pynvml, cuda_uuid(gpu.id), f"{major}.{minor}", sms)
        return cls(identity, build_for(major, minor))

    def launch(self) -> None:
        # A blocking event sleeps in synchronize() where the default one spins.
        start, end = cupy.cuda.Event(), cupy.cuda.Event(block=True)
        start.record()
        self._burst((self.identity.sms,), (self._build.threads,), self._arguments)
        end.record()
        self._queued.append((start, end))

    def finish(self) -> float:
        start, end = self._queued.popleft()
        end.synchronize()
        return float(cupy.cuda.get_elapsed_time(start, end)) / 1e3

    def tally(self) -> Tally:
        checked, wrong, cycles, nanoseconds = self._ledger.get().T
        self._ledger.data.memset(0, self._ledger.nbytes)
        return Tally(
            # Only work whose result was checked is counted.
            operations=int(checked.sum()) * self._build.rounds * 2 * K,
            checked=int(checked.sum()),
            wrong_by_sm={int(sm): int(wrong[sm]) for sm in wrong.nonzero()[0]},
            clock_hz=1e9 * int(cycles.sum()) / int(nanoseconds.sum()),
        )
