"""The real device: our kernel through CuPy, timed by the GPU's own timer."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cupy
import numpy as np

from migburn.builds import MAX_SMS, WORD_BYTES, Build, Product, buffer_words
from migburn.compiler import compile_kernel
from migburn.device import Identity, Sensors, Tally
from migburn.driver import OUT_OF_MEMORY
from migburn.failure import BurnError, Cause

TOTALS_PER_SM, SPAN_BYTES = 6, 8  # as in kernels/common.cuh
UNDER_LOAD = Cause.DEVICE_FAULT, "CUDA failed under load"


@contextmanager
def _as_burn_error(cause: Cause, what: str) -> Iterator[None]:
    """Turns CuPy's errors into BurnError."""
    try:
        yield
    except (MemoryError, cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as e:
        if getattr(e, "status", OUT_OF_MEMORY) == OUT_OF_MEMORY:
            raise BurnError(Cause.OUT_OF_MEMORY, f"the device's memory is taken: {e}") from e
        raise BurnError(cause, f"{what}: {e}") from e


class CudaDevice:
    def __init__(self, identity: Identity, sensors: Sensors, build: Build, target: str) -> None:
        self.identity, self.sensors, self.kernel = identity, sensors, build.kernel
        self.fallback: str | None = None
        self._build = build
        self._queued: deque[tuple[Any, Any]] = deque()
        image, _ = compile_kernel(build, target)
        with _as_burn_error(Cause.UNSUPPORTED, f"the driver refuses {build.file} for {target}"):
            self._module = cupy.cuda.function.Module()
            self._module.load(image)
            self._burst = self._module.get_function("burst")
        with _as_burn_error(Cause.DEVICE_FAULT, "CUDA failed before the load"):
            self._totals = cupy.zeros((MAX_SMS, TOTALS_PER_SM), "u8")
            self._data = self._prepare_data()
            # A burst of no length keeps the cost of a first launch out of the first phase.
            self._queue_burst(0)
            self._tallied = self._totals.get()
            self._queued.clear()

    @_as_burn_error(*UNDER_LOAD)
    def launch(self, seconds: float) -> None:
        self._queue_burst(seconds)

    @_as_burn_error(*UNDER_LOAD)
    def finish(self) -> float:
        done, spans = self._queued.popleft()
        done.synchronize()
        # CUDA events around the burst would also count the time that its launch takes.
        times_ns = np.frombuffer(spans, "i4", 2 * self.identity.sms)
        # The timer's low 32 bits wrap around, and their differences do not.
        return int(np.ptp(times_ns - times_ns[0])) / 1e9

    @_as_burn_error(*UNDER_LOAD)
    def tally(self) -> Tally:
        before, self._tallied = self._tallied, self._totals.get()
        by_sm = (self._tallied - before).T.tolist()
        operations, checked, wrong, cycles, nanoseconds, paused_ns = by_sm
        return Tally(
            operations=sum(operations),
            checked=sum(checked),
            checked_sms=sum(map(bool, checked)),
            wrong_by_sm={sm: count for sm, count in enumerate(wrong) if count},
            clock_hz=1e9 * sum(cycles) / max(sum(nanoseconds), 1),
            paused_s=sum(paused_ns) / self.identity.sms / 1e9,
        )

    def _queue_burst(self, seconds: float) -> None:
        spans = cupy.cuda.alloc_pinned_memory(SPAN_BYTES * self.identity.sms)
        duration_ns = np.int32(seconds * 1e9)
        self._run(self._burst, duration_ns, self._totals, np.uintp(spans.ptr), *self._data)
        # A blocking event sleeps in synchronize() where the default one spins.
        done = cupy.cuda.Event(block=True, disable_timing=True)
        done.record()
        self._queued.append((done, spans))

    def _run(self, function: Any, *arguments: object) -> None:
        function((self.identity.sms,), (self._build.threads,), arguments)

    def _prepare_data(self) -> tuple[Any, ...]:
        if self._build.product:
            return _operands_and_product(self._build.product)
        if self.kernel.pipe != "dram":
            return ()
        gpu = cupy.cuda.Device()
        l2_bytes, free_bytes = gpu.attributes["L2CacheSize"], gpu.mem_info[0]
        words = buffer_words(self._build, self.identity.sms, l2_bytes, free_bytes)
        data = cupy.empty(words * WORD_BYTES, "u1"), np.uint32(words)
        self._run(self._module.get_function("fill"), *data)
        return data


def first_that_runs(
    identity: Identity, sensors: Sensors, attempts: Iterable[tuple[Build, str]]
) -> CudaDevice:
    errors: list[BurnError] = []
    for build, target in attempts:
        try:
            device = CudaDevice(identity, sensors, build, target)
        except BurnError as error:
            if error.cause is not Cause.UNSUPPORTED:
                raise
            errors.append(error)
        else:
            device.fallback = str(errors[0]) if errors else None
            return device
    raise errors[0]


def _operands_and_product(product: Product) -> tuple[Any, Any]:
    # Values in {-1, 0, 1} make every sum exact, so the check needs no tolerance.
    rows = np.random.default_rng(0).integers(-1, 2, (product.m + product.n, product.k))
    expected = rows[: product.m] @ rows[product.m :].T
    return cupy.asarray(rows.astype(product.dtype)), cupy.asarray(expected.astype("f4"))
