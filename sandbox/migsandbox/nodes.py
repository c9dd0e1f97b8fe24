"""The stand-in nodes: their devices, and what the NVIDIA stack would say of them."""

from dataclasses import dataclass
from typing import Any
from uuid import NAMESPACE_DNS, uuid5

from migsandbox.faults import FAULTS, Fault

WHOLE_GPU = "nvidia.com/gpu"
MIXED_LAYOUT = {1: "4g.40gb", 5: "2g.20gb", 6: "1g.20gb"}
EVEN_LAYOUT = {3: "2g.20gb", 4: "2g.20gb", 5: "2g.20gb"}
SINGLE_LAYOUT = {1: "3g.40gb", 2: "3g.40gb"}


@dataclass(frozen=True)
class Gpu:
    uuid: str
    model: str


@dataclass(frozen=True)
class Device:
    """A slice of the simulated GPU, or a whole real one."""

    resource: str
    instance: int | None = None
    profile: str = ""

    @property
    def slices(self) -> int:
        return int(self.profile[0]) if self.profile else 7

    @property
    def memory_gb(self) -> int:
        return int(self.profile.removesuffix("gb").partition(".")[2])


@dataclass(frozen=True)
class Node:
    name: str
    fault_name: str = "TelemetryAgrees"
    real_gpu: Gpu | None = None
    even: bool = False
    """Three slices of one size, in place of three sizes."""
    dra: bool = False
    """The slices are offered through DRA, and not as resources."""

    @property
    def fault(self) -> Fault:
        return FAULTS[self.fault_name]

    @property
    def gpu(self) -> Gpu:
        return self.real_gpu or Gpu(
            f"GPU-{uuid5(NAMESPACE_DNS, self.name)}", f"Simulated NVIDIA {self.fault.model}"
        )

    @property
    def devices(self) -> list[Device]:
        if self.real_gpu:
            return [Device(WHOLE_GPU)]
        if self.fault.single_strategy:
            return [Device(WHOLE_GPU, *slice_) for slice_ in SINGLE_LAYOUT.items()]
        layout = EVEN_LAYOUT if self.even else MIXED_LAYOUT
        return [Device(f"nvidia.com/mig-{name}", id_, name) for id_, name in layout.items()]

    def allocated_for(self, device: Device) -> Device:
        return self.devices[-1] if self.fault.wrong_slice else device

    @property
    def labels(self) -> dict[str, str]:
        product = self.gpu.model.replace(" ", "-")
        labels = {"kubernetes.io/hostname": self.name, "migprobe.dev/stand-in": "true"}
        if self.fault.single_strategy:
            product += f"-MIG-{self.devices[0].profile}"
        if not self.real_gpu:
            labels["nvidia.com/mig.strategy"] = "single" if self.fault.single_strategy else "mixed"
        return labels | {"nvidia.com/gpu.product": product[:63]}


def tenant(node: Node, registry: str) -> dict[str, Any]:
    """A workload that wants the node's first device."""
    container = {
        "name": "tenant",
        "image": f"{registry}/tenant:1",
        "command": ["sleep", "86400"],
        "resources": {"limits": {node.devices[0].resource: "1"}},
    }
    spec = {
        "nodeSelector": {"kubernetes.io/hostname": node.name},
        "terminationGracePeriodSeconds": 1,
        "containers": [container],
    }
    metadata = {"name": f"tenant-{node.name}"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
