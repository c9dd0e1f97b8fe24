"""The stand-in kubelet gives each pod a kubeconfig. The hooks' real pods have only a token."""

import asyncio

from kubernetes.aio.config import incluster_config
from requests.certs import where

from migprobe.kube.login import bearer_token, users_configuration


def test_a_command_in_a_pod_uses_the_mounted_token(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("mounted")
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", where())
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "1")

    configuration = asyncio.run(users_configuration(None, None))

    assert configuration.host == "https://127.0.0.1:1"
    assert asyncio.run(bearer_token(configuration)) == "mounted"
