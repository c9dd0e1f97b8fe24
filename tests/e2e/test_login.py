"""The stand-in kubelet hands over a kubeconfig, so this tests the way that a real pod logs in."""

import asyncio

from kubernetes.aio.client import ApiClient
from kubernetes.aio.config import incluster_config

from migprobe.controller.cluster import NODES, Cluster
from migprobe.controller.login import connection_info, load_configuration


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
    monkeypatch.setattr("migprobe.controller.cluster.PAGE_SIZE", 3)

    async def log_in():
        configuration = await load_configuration()
        async with ApiClient(configuration) as client:
            nodes = [node["metadata"]["name"] async for node in Cluster(client).each(NODES)]
        return nodes, await connection_info(configuration)

    nodes, for_kopf = asyncio.run(log_in())
    assert nodes == cluster.names("nodes", "")
    assert for_kopf.as_http_headers() == {"Authorization": f"Bearer {token}"}
