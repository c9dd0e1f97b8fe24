"""Clock events and activity counters from NVML. A pod may be refused either."""

from typing import Any

import pynvml

from migburn.nvml import Nvml

GPM_METRICS = {
    "engine": pynvml.NVML_GPM_METRIC_GRAPHICS_UTIL,
    "sm": pynvml.NVML_GPM_METRIC_SM_UTIL,
    "tensor": pynvml.NVML_GPM_METRIC_ANY_TENSOR_UTIL,
    "fp32": pynvml.NVML_GPM_METRIC_FP32_UTIL,
    "fp64": pynvml.NVML_GPM_METRIC_FP64_UTIL,
    "dram": pynvml.NVML_GPM_METRIC_DRAM_BW_UTIL,
}


class NvmlSensors:
    """Sensors on NVML. `gpu` is the physical GPU's handle, also on MIG, or None if refused."""

    def __init__(self, library: Any, gpu: Any, instance_id: int | None = None) -> None:
        self._ask, self._gpu, self._instance_id = Nvml(library).ask, gpu, instance_id
        self._last_sample: Any = None

    def clock_events(self) -> int | None:
        # The call has had its first name only since driver 535.
        for name in ("EventReasons", "ThrottleReasons"):
            if (mask := self._ask(f"nvmlDeviceGetCurrentClocks{name}", self._gpu)) is not None:
                return int(mask)
        return None

    def counters(self) -> dict[str, float] | None:
        """Activity ratios from GPM, which DCGM reads too. GPUs before Hopper lack it."""
        older, self._last_sample = self._last_sample, self._sample()
        ratios = self._ratios(older, self._last_sample) if older and self._last_sample else None
        self._ask("nvmlGpmSampleFree", older)
        return ratios

    def _sample(self) -> Any:
        empty = self._ask("nvmlGpmSampleAlloc")
        if self._instance_id is None:
            sample = self._ask("nvmlGpmSampleGet", self._gpu, empty)
        else:
            sample = self._ask("nvmlGpmMigSampleGet", self._gpu, self._instance_id, empty)
        if sample is None:
            self._ask("nvmlGpmSampleFree", empty)
        return sample

    def _ratios(self, older: Any, newer: Any) -> dict[str, float] | None:
        request = pynvml.c_nvmlGpmMetricsGet_t()
        request.version, request.numMetrics = pynvml.NVML_GPM_METRICS_GET_VERSION, len(GPM_METRICS)
        request.sample1, request.sample2 = older, newer
        for metric, number in zip(request.metrics, GPM_METRICS.values(), strict=False):
            metric.metricId = number
        if self._ask("nvmlGpmMetricsGet", request) is None:
            return None
        return {
            name: round(metric.value / 100, 4)
            for name, metric in zip(GPM_METRICS, request.metrics, strict=False)
            # The range keeps out NaN, which would make the whole report unreadable.
            if metric.nvmlReturn == pynvml.NVML_SUCCESS and 0 <= metric.value <= 1000
        }
