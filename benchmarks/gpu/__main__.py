"""Prints a table, then one JSON line. docs/design/measurements.md explains its keys."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from statistics import median

from benchmarks.gpu import green, host
from benchmarks.gpu.loads import DTYPES, Data, Result, cublas, ours
from migburn.builds import Chip, portable_build, tuned_build
from migburn.cuda import CudaDevice
from migburn.device import Load
from migburn.failure import BurnError
from migburn.gpu import RealGpu, find_gpu

SECONDS, SHORT_S, DUTY_S, REPEATS = 4, 2, 8, 3
SLICE_SMS, DUTIES = (16, 64), (0.25, 0.5, 0.75)
COUNTERS = ("engine", "tensor", "fp32", "fp64", "dram")
A100 = Chip("A100", (8, 0), 0)

Results = dict[tuple[Load, Data | None], list[Result]]
"""By load and cuBLAS's data, which is None for our kernel."""


def show(name: str, sms: int, result: Result) -> Result:
    own = f"{result.per_sm_clock:9.1f}{result.clock_mhz:6}" if result.clock_mhz else " " * 15
    counters = "".join(f"{result.counters[key]:8.4f}" for key in COUNTERS)
    print(f"{name:26}{sms:4}{result.tera_per_s:9.2f}{own}{counters}", flush=True)
    return result


def side_by_side(gpu: RealGpu, seconds: float, repeats: int, tensor_data: list[Data]) -> Results:
    results: Results = defaultdict(list)
    devices, sms = {load: gpu.ready_for(load) for load in Load}, gpu.identity.sms
    for load, device in repeats * [*devices.items()]:
        result = ours(device, 1, seconds)
        results[load, None].append(show(f"{load}: {device.kernel.name}", sms, result))
        for data in tensor_data if load is Load.TENSOR else [Data.UNIFORM] * (load in DTYPES):
            result = cublas(load, data, gpu.sensors, seconds)
            results[load, data].append(show(f"{load}: cuBLAS, {data}", sms, result))
    return results


def slice_efficiencies(gpu: RealGpu, whole: Results) -> Iterator[float]:
    for wanted in SLICE_SMS:
        stream, sms = green.stream_on(wanted)
        with stream:
            confined = replace(gpu, identity=replace(gpu.identity, sms=sms))
            part = side_by_side(confined, SHORT_S, 1, [Data.UNIFORM])
        for load in DTYPES:
            on_whole = median(each.per_sm_clock for each in whole[load, None])
            yield part[load, None][0].per_sm_clock / on_whole


def duty_errors(gpu: RealGpu) -> Iterator[float]:
    device = gpu.ready_for(Load.TENSOR)
    for duty in DUTIES:
        result = show(f"tensor at {duty:.0%}", gpu.identity.sms, ours(device, duty, DUTY_S))
        yield 100 * abs(result.counters["engine"] - duty)


def show_other_kernels(gpu: RealGpu) -> None:
    """Those of an A100 and of an unknown GPU, compiled for this one."""
    for load in (Load.TENSOR, Load.FP64):
        for whose, build in (("A100", tuned_build), ("portable", portable_build)):
            if chosen := build(load, A100):
                device = CudaDevice(
                    gpu.identity, gpu.sensors, chosen, chosen.target(gpu.chip.capability)
                )
                show(f"{whose}: {chosen.kernel.name}", gpu.identity.sms, ours(device, 1, SHORT_S))


def worst_host_cost() -> dict[str, float]:
    costs = {load: asdict(host.burner_cost(load)) for load in Load}
    for load, cost in costs.items():
        print(f"migburn --load {load:8}", *(f"{key} {value:.3f}" for key, value in cost.items()))
    worst = {key: max(cost[key] for cost in costs.values()) for key in costs[Load.TENSOR]}
    return worst | {"bare_context_rss_mb": host.bare_context_mb()}


def main() -> None:
    gpu = find_gpu()
    print(f"{gpu.identity.name}, driver {gpu.identity.driver}")
    host_cost = worst_host_cost()
    print(f"{'':26} SMs   10^12/s  /SM/clk   MHz", *(f"{key:>7}" for key in COUNTERS))
    whole = side_by_side(gpu, SECONDS, REPEATS, list(Data))
    show_other_kernels(gpu)

    def versus(load: Load, data: Data) -> float:
        rates = [median(each.tera_per_s for each in whole[load, key]) for key in (None, data)]
        return rates[0] / rates[1]

    def own_pipe(load: Load) -> float:
        pipe = gpu.ready_for(load).kernel.pipe or load
        return median(each.counters[pipe] for each in whole[load, None])

    summary = {
        **{f"{load}_vs_cublas": versus(load, Data.UNIFORM) for load in DTYPES},
        "tensor_vs_cublas_normal_data": versus(Load.TENSOR, Data.NORMAL),
        "tensor_vs_cublas_same_data": versus(Load.TENSOR, Data.OURS),
        "pipe_active": min(map(own_pipe, DTYPES)),
        "dram_active": own_pipe(Load.MEMORY),
        "duty_error_points": max(duty_errors(gpu)),
        "slice_efficiency": min(slice_efficiencies(gpu, whole)),
        **host_cost,
    }
    print(json.dumps({key: round(value, 4) for key, value in summary.items()}))


try:
    main()
except BurnError as error:
    raise SystemExit(f"The benchmark cannot run: {error}") from error
