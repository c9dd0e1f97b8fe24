"""A real VictoriaMetrics on loopback. Debian's package is victoria-metrics."""

import json
import shutil
from contextlib import closing, contextmanager

import pytest
import requests

from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.client import Prometheus
from migsandbox.loopback import LOOPBACK, get
from migsandbox.processes import Processes

PREFIX = "/select/0/prometheus"


class Victoria:
    def __init__(self, processes, program):
        address = f"{LOOPBACK}:{processes.port()}"
        self.url, self._processes = f"http://{address}{PREFIX}", processes
        self.client = Prometheus(PrometheusSettings(url=self.url))
        flags = {
            "httpListenAddr": address,
            "http.pathPrefix": PREFIX,
            "storageDataPath": processes.folder / "data",
            "retentionPeriod": "100y",
        }
        processes.start("victoria-metrics", program, flags=flags)
        processes.wait_for("victoria-metrics", lambda: bool(get(f"{self.url}/health")))

    def add(self, *rows):
        """Imports Rows of finite values with a `__name__`, and waits until queries find them."""
        lines = (
            {
                "metric": row.metric,
                "timestamps": [round(time * 1000) for time, _ in row.values],
                "values": [value for _, value in row.values],
            }
            for row in rows
        )
        with requests.Session() as session:
            session.trust_env = False
            body = "\n".join(map(json.dumps, lines))
            session.post(f"{self.url}/api/v1/import", body, timeout=30).raise_for_status()
        self._processes.wait_for("victoria-metrics", lambda: all(map(self._has, rows)), 30)

    def _has(self, row):
        get(f"{self.url}/internal/force_flush")
        labels = ",".join(f"{name}={json.dumps(value)}" for name, value in row.metric.items())
        return bool(self.client.query(f"{{{labels}}}[1s]", row.values[-1][0] + 0.001))


@contextmanager
def running_victoria():
    """Skips the test if the program is absent."""
    program = shutil.which("victoria-metrics")
    if program is None:
        pytest.skip("victoria-metrics is not on PATH, so the second store is not tested")
    with closing(Processes()) as processes:
        yield Victoria(processes, program)
