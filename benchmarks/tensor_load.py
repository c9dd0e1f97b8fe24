"""The tensor load beside cuBLAS, interleaved in one run, read back through the GPU's counters.

Needs a Hopper or later GPU, and cuBLAS. Prints a table, then one JSON line of medians.
"""

import json
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import cupy
import numpy as np

from migburn.cuda import CudaDevice
from migburn.sequence import play, warm_up
from migburn.tensor import mma_sync_build
from migsandbox.nvml_counters import NvmlCounters

SECONDS, MARGIN_S, REPEATS, SIZE = 5, 0.5, 3, 8192


def ours(device: CudaDevice, level: float) -> float:
    phase = play(device, level, SECONDS, time)
    if phase.wrong:
        raise SystemExit(f"{device.kernel.name} computed {phase.wrong} wrong results")
    return phase.tera_ops / (phase.end - phase.start)


def cublas(a: cupy.ndarray, b: cupy.ndarray, out: cupy.ndarray, seconds: float = SECONDS) -> float:
    began, products = time.monotonic(), 0
    while time.monotonic() - began < seconds:
        for _ in range(100):
            cupy.matmul(a, b, out=out)
        cupy.cuda.Device().synchronize()
        products += 100
    return products * 2 * SIZE**3 / (time.monotonic() - began) / 1e12


def measure(load: Callable[[], float], counters: NvmlCounters) -> dict[str, float]:
    """Both counter samples fall inside the load: an NVML call can take 1% of its length."""

    def watch() -> dict[str, float]:
        time.sleep(MARGIN_S)
        counters.read()
        time.sleep(SECONDS - 2 * MARGIN_S)
        return counters.read()

    with ThreadPoolExecutor() as pool:
        watched = pool.submit(watch)
        return {"rate": load()} | watched.result()


def main() -> None:
    device = CudaDevice.open()
    major, minor = map(int, device.identity.compute_capability.split("."))
    portable = CudaDevice(device.identity, mma_sync_build(major, minor))
    random = np.random.default_rng(0)
    a, b, out = (cupy.asarray(random.standard_normal((SIZE, SIZE)).astype("f2")) for _ in "abc")
    warm_up(device)
    warm_up(portable)
    cublas(a, b, out, seconds=0.1)

    loads: dict[str, Callable[[], float]] = {
        "full": partial(ours, device, 1),
        "cublas": partial(cublas, a, b, out),
        "half": partial(ours, device, 0.5),
        "mma.sync": partial(ours, portable, 1),
    }
    counters = NvmlCounters(device.identity.uuid)
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in loads}
    print(f"{device.identity.name}, driver {device.identity.driver}")
    print(f"{'load':10}{'TFLOP/s':>9}{'engine':>9}{'tensor':>9}")
    for _ in range(REPEATS):
        for name, load in loads.items():
            row = measure(load, counters)
            rows[name].append(row)
            print(f"{name:10}{row['rate']:9.1f}{row['engine']:9.4f}{row['tensor']:9.4f}")

    def typical(name: str, key: str) -> float:
        return median(row[key] for row in rows[name])

    summary = {
        "tensor_vs_cublas": typical("full", "rate") / typical("cublas", "rate"),
        "pipe_active": typical("full", "tensor"),
        "half_load_error_points": 100 * abs(typical("half", "engine") - 0.5),
    }
    print(json.dumps({key: round(value, 4) for key, value in summary.items()}))


if __name__ == "__main__":
    main()
