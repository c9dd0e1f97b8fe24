"""The local cluster, with one real node in place of the stand-ins."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from migsandbox.agent_settings import RealAgentSettings
from migsandbox.bundled import CHART
from migsandbox.loopback import LOOPBACK
from migsandbox.nodes import Node
from migsandbox.processes import Processes
from migsandbox.programs import find_programs
from migsandbox.real.daemons import Daemons
from migsandbox.real.host import check_host, check_programs
from migsandbox.real.images import Say, find_checkout, node_images
from migsandbox.real.namespaces import NODE_IP, Namespaces, own_network
from migsandbox.sandbox import Sandbox

# Long enough for the kubelet to report that the device plugin has gone.
STATUS_UPDATE_S = 3


def prepare(tools: Path | None = None, say: Say = print) -> tuple[Path, dict[str, Path]]:
    """The folder of programs, and the images. What this machine lacks is said before any work."""
    check_host()
    find_checkout()
    check_programs(programs := find_programs(tools, say))
    return programs, node_images(say)


@contextmanager
def running_real_node(
    programs: Path, node: Node, images: dict[str, Path]
) -> Iterator["RealSandbox"]:
    """Inside the context, this thread can reach the cluster and nothing else."""
    with own_network(), closing(Processes()) as processes:
        sandbox = RealSandbox(processes, programs, node, images)
        sandbox.start()
        yield sandbox


class RealSandbox(Sandbox):
    address = NODE_IP
    start_timeout = "5m"

    def __init__(
        self, processes: Processes, programs: Path, node: Node, images: dict[str, Path]
    ) -> None:
        super().__init__(processes, programs, [node], collect_seconds=1, scrape_seconds=1)
        self._images, self._registry_port = images, processes.port()
        self.registry = f"{LOOPBACK}:{self._registry_port}"
        self._daemons = Daemons(processes, Namespaces(processes), self.registry)

    def install_chart(self, *values: str, chart: Path = CHART) -> None:
        super().install_chart(f"image.registry={self.registry}", *values, chart=chart)

    def restart_kubelet(self, node: str) -> None:
        self.processes.restart("kubelet")

    def replace_node(self, node: Node) -> None:
        """Gives the same node another fault, and clears Prometheus's history."""
        (before,), self._nodes = self._nodes, [node]
        if node == before:
            return
        self.processes.stop("nodes")
        self.prometheus.start_afresh()
        if node.fault.lacks_runtime != before.fault.lacks_runtime:
            self.processes.stop("containerd")
            self._daemons.start_containerd(node)
        if node.fault.pull_fails or node.fault.pull_stalls:
            listed = self._daemons.ctr("images", "list", "--quiet").split()
            for name in (name for name in listed if "/migprobe-burner" in name):
                self._daemons.ctr("images", "remove", name)
        time.sleep(STATUS_UPDATE_S)
        self._start_stand_ins(node)
        self._wait_for_devices(node)
        self.prometheus.wait_until_scraping()

    def _start_nodes(self) -> None:
        (node,) = self._nodes
        self._start_stand_ins(node)
        self._daemons.start_containerd(node)
        # A tenant that needed a pull of its own would queue behind the burner's.
        self._daemons.ctr("images", "pull", "--plain-http", f"{self.registry}/tenant:1")
        self._daemons.start_kubernetes(node, self.control_plane, self.programs)
        self._wait_for_devices(node)

    def _start_stand_ins(self, node: Node) -> None:
        settings = RealAgentSettings(
            node=node,
            kubeconfig=self.kubeconfig,
            images=self._images,
            registry_port=self._registry_port,
            exporter_port=self._exporter_port,
            collect_seconds=self._collect_seconds,
        )
        self._start_agent("nodes", "migsandbox.real.agent", settings, self._exporter_url)

    def _wait_for_devices(self, node: Node) -> None:
        def offers_them() -> bool:
            body = self.control_plane.read(f"/api/v1/nodes/{node.name}")
            if not body or body["spec"].get("taints"):
                return False
            offered = body["status"]["allocatable"]
            return all(offered.get(resource) == str(count) for resource, count in wanted.items())

        wanted = Counter(device.resource for device in node.devices)
        self.processes.wait_for("kubelet", offers_them)
