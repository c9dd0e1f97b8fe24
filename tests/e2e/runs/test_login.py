"""The stand-in kubelet gives a kubeconfig and a known user. A real pod has neither."""

import asyncio
import json
import os
import subprocess
import sys

import pytest
from kubernetes.aio.config import incluster_config

from migprobe.kube.client import connect
from migprobe.kube.cluster import NODES
from migprobe.kube.login import load_configuration
from migprobe.kube.watch import connection_info
from migsandbox.nodes import Node
from migsandbox.pki import write_kubeconfig
from migsandbox.processes import inherited_environment


@pytest.fixture(scope="module")
def nodes():
    """More than one page of them."""
    return [Node(name) for name in "abcd"]


def test_a_mounted_service_account_token_works(cluster, monkeypatch, tmp_path):
    plane = cluster.sandbox.control_plane
    token = cluster.kubectl("create", "token", "migprobe", "--namespace=migprobe").strip()
    (tmp_path / "token").write_text(token)
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", str(plane.authority))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", plane.url.rpartition(":")[2])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("migprobe.kube.cluster.PAGE_SIZE", 3)

    async def log_in():
        configuration = await load_configuration()
        async with connect(configuration) as client:
            nodes = [node["metadata"]["name"] async for node in client.each(NODES)]
        return nodes, await connection_info(configuration)

    nodes, for_kopf = asyncio.run(log_in())
    assert nodes == cluster.names("nodes", "")
    assert for_kopf.as_http_headers() == {"Authorization": f"Bearer {token}"}


def test_the_operator_starts_as_a_user_without_a_name(cluster, monkeypatch, tmp_path):
    # It may take a Lease of its own and read, so that this second operator can change nothing.
    cluster.kubectl("create", "namespace", "nameless")
    cluster.kubectl("create", "serviceaccount", "reader", "--namespace=nameless")
    reads = ("--verb=get,list,watch", "--resource=utilizationprobes,proberuns,nodes,pods")
    cluster.kubectl("create", "clusterrole", "reader", *reads)
    account = "--serviceaccount=nameless:reader"
    cluster.kubectl("create", "clusterrolebinding", "reader", "--clusterrole=reader", account)
    cluster.kubectl("create", "role", "lease", "-n=nameless", "--verb=*", "--resource=leases")
    cluster.kubectl("create", "rolebinding", "lease", "-n=nameless", "--role=lease", account)
    token = cluster.kubectl("create", "token", "reader", "--namespace=nameless").strip()
    plane = cluster.sandbox.control_plane
    path = write_kubeconfig(tmp_path / "config", plane.url, plane.authority, {"token": token})
    nameless = "import pwd; pwd.getpwuid = {}.__getitem__; import migprobe.__main__"
    settings = cluster.get("deployment", "migprobe", "--namespace=migprobe")["spec"]["template"]
    variable = settings["spec"]["containers"][0]["env"][0]
    elsewhere = json.dumps(json.loads(variable["value"]) | {"namespace": "nameless"})
    environment = {variable["name"]: elsewhere, "POD_NAME": "nameless", "POD_IP": "127.0.0.1"}
    environment |= inherited_environment() | {"KUBECONFIG": str(path), "HOME": os.devnull}
    command = [sys.executable, "-c", nameless, "operator"]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as operator:
        logged_in = any("authentication has finished" in line for line in operator.stderr)
        operator.kill()
    assert logged_in
