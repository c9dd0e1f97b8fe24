"""A real Prometheus that scrapes each node's stand-in exporter."""

import json
from collections.abc import Sequence
from pathlib import Path

from migsandbox.loopback import LOOPBACK, get
from migsandbox.nodes import Node
from migsandbox.processes import Processes


class Prometheus:
    def __init__(self, processes: Processes, programs: Path, nodes: Sequence[Node]) -> None:
        self._processes, self._program, self._nodes = processes, programs / "prometheus", nodes
        self._address = f"{LOOPBACK}:{processes.port()}"
        self.url = f"http://{self._address}"

    def start(self, exporter_port: int, scrape_seconds: int) -> None:
        # As under a ServiceMonitor, `pod` names the exporter and the workload is `exported_pod`.
        targets = [
            {
                "targets": [f"{LOOPBACK}:{exporter_port}"],
                "labels": {
                    "__metrics_path__": f"/{node.name}/metrics",
                    "namespace": "gpu-operator",
                    "pod": f"stand-in-exporter-{node.name}",
                    "container": "exporter",
                },
            }
            for node in self._nodes
        ]
        config = {
            "global": {"scrape_interval": f"{scrape_seconds}s"},
            "scrape_configs": [{"job_name": "dcgm-exporter", "static_configs": targets}],
        }
        path = self._processes.folder / "prometheus.json"
        path.write_text(json.dumps(config))
        flags = {"config.file": path, "web.listen-address": self._address}
        self._processes.start("prometheus", self._program, flags=flags)

    def wait_until_scraping(self) -> None:
        def has_tried_every_node() -> bool:
            answer = get(f"{self.url}/api/v1/query?query=up")
            return answer is not None and len(json.loads(answer)["data"]["result"]) == len(
                self._nodes
            )

        self._processes.wait_for("prometheus", has_tried_every_node)

    def stop(self) -> None:
        self._processes.stop("prometheus")
