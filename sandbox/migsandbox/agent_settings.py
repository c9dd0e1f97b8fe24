"""What the sandbox tells its node agent."""

from pathlib import Path

from pydantic import BaseModel

from migsandbox.nodes import Node


class AgentSettings(BaseModel):
    nodes: list[Node]
    kubeconfig: Path
    authority: Path
    certificate: Path
    key: Path
    exporter_port: int
    kubelet_port: int
    collect_seconds: int
