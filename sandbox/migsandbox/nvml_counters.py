"""A real GPU's activity counters, read where DCGM reads them."""

import pynvml

GPM_METRICS = {
    "engine": pynvml.NVML_GPM_METRIC_GRAPHICS_UTIL,
    "sm": pynvml.NVML_GPM_METRIC_SM_UTIL,
    "tensor": pynvml.NVML_GPM_METRIC_ANY_TENSOR_UTIL,
}


class NvmlCounters:
    """Profiling ratios come from GPM, which GPUs before Hopper lack; those give only `util`."""

    def __init__(self, uuid: str) -> None:
        pynvml.nvmlInit()
        self._gpu = pynvml.nvmlDeviceGetHandleByUUID(uuid)
        try:
            self._older, self._newer = pynvml.nvmlGpmSampleAlloc(), pynvml.nvmlGpmSampleAlloc()
            pynvml.nvmlGpmSampleGet(self._gpu, self._older)
            self._has_gpm = True
        except pynvml.NVMLError:
            self._has_gpm = False

    def read(self) -> dict[str, float]:
        """The profiling ratios are means since the last call."""
        return (self._profiling() if self._has_gpm else {}) | {
            "util": pynvml.nvmlDeviceGetUtilizationRates(self._gpu).gpu / 100,
            "celsius": pynvml.nvmlDeviceGetTemperature(self._gpu, pynvml.NVML_TEMPERATURE_GPU),
        }

    def _profiling(self) -> dict[str, float]:
        pynvml.nvmlGpmSampleGet(self._gpu, self._newer)
        request = pynvml.c_nvmlGpmMetricsGet_t()
        request.version, request.numMetrics = pynvml.NVML_GPM_METRICS_GET_VERSION, len(GPM_METRICS)
        request.sample1, request.sample2 = self._older, self._newer
        for metric, number in zip(request.metrics, GPM_METRICS.values(), strict=False):
            metric.metricId = number
        pynvml.nvmlGpmMetricsGet(request)
        self._older, self._newer = self._newer, self._older
        return {
            name: metric.value / 100
            for name, metric in zip(GPM_METRICS, request.metrics, strict=False)
            if metric.nvmlReturn == pynvml.NVML_SUCCESS
        }
