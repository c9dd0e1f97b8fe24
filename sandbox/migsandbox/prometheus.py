"""A real Prometheus that scrapes each node's stand-in exporter."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import requests

from migsandbox.guard import PASSWORD, USERNAME, Guard
from migsandbox.loopback import LOOPBACK
from migsandbox.nodes import Node
from migsandbox.processes import Processes


class Prometheus:
    def __init__(
        self,
        processes: Processes,
        programs: Path,
        nodes: Sequence[Node],
        guarded: bool = False,
        address: str = LOOPBACK,
    ) -> None:
        self._processes, self._program, self._nodes = processes, programs / "prometheus", nodes
        self._address = f"{address}:{processes.port()}"
        self.guard = Guard(processes.folder / "guard") if guarded else None
        self.url = f"{'https' if guarded else 'http'}://{self._address}"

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
        # For the stand-ins of the fleet's benchmark.
        flags["enable-feature"] = "remote-write-receiver"
        # A tenth of the default, so that even a busy machine refuses a runaway query in time.
        flags["query.max-samples"] = 5_000_000
        if self.guard:
            flags["web.config.file"] = self.guard.web_config
        self._flags = flags
        self._processes.start("prometheus", self._program, flags=flags)

    def wait_until_scraping(self) -> None:
        self._processes.wait_for("prometheus", self._has_tried_every_node)

    def stop(self) -> None:
        self._processes.stop("prometheus")

    def restart(self) -> None:
        self._processes.restart("prometheus")

    def start_afresh(self) -> None:
        """Restarts with an empty database."""
        self._processes.stop("prometheus")
        shutil.rmtree(self._processes.folder / "data")
        self._processes.start("prometheus", self._program, flags=self._flags)

    def _has_tried_every_node(self) -> bool:
        with requests.Session() as session:
            session.trust_env = False  # never through the user's proxy
            if guard := self.guard:
                session.auth, session.verify = (USERNAME, PASSWORD), str(guard.authority)
                session.cert = str(guard.certificate), str(guard.key)
            try:
                answer = session.get(f"{self.url}/api/v1/query?query=up", timeout=5)
            except requests.RequestException:
                return False
        return answer.ok and len(answer.json()["data"]["result"]) == len(self._nodes)
