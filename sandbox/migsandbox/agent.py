"""The process that runs the stand-in kubelets. Usage: python -m migsandbox.agent SETTINGS_JSON"""

import asyncio
import ssl
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiohttp import ClientError, web
from kubernetes.aio import config, watch
from kubernetes.aio.client import ApiException, CoreV1Api

from migsandbox.agent_settings import AgentSettings
from migsandbox.container import pod_folder
from migsandbox.kubelet import Kubelet
from migsandbox.serving import listen
from migsandbox.timed_faults import inject_under_load


async def main(settings: AgentSettings) -> None:
    client = await config.new_client_from_config(str(settings.kubeconfig))
    async with client, asyncio.TaskGroup() as tasks:
        api, folder = CoreV1Api(client), settings.kubeconfig.parent
        kubelets = {node.name: Kubelet(api, node, folder) for node in settings.nodes}
        for node in settings.nodes:
            kubelet = kubelets[node.name]
            await kubelet.status.register(settings.kubelet_port)
            tasks.create_task(
                inject_under_load(api, node, folder, settings.registry, kubelet.status)
            )
            tasks.create_task(_serve_pods(api, node.name, kubelet, tasks))
        await _serve_kubelets(settings, folder, kubelets, tasks)


async def _serve_pods(
    api: CoreV1Api, node: str, kubelet: Kubelet, tasks: asyncio.TaskGroup
) -> None:
    deletions: dict[str, asyncio.Future[None]] = {}
    async for event in _pod_events(api, node):
        pod = event["raw_object"]
        uid = pod["metadata"]["uid"]
        if uid not in deletions:
            deletions[uid] = asyncio.Future()
            tasks.create_task(kubelet.serve(pod, deletions[uid]))
        is_gone = event["type"] == "DELETED"
        if is_gone:
            kubelet.release(pod)
        if (is_gone or "deletionTimestamp" in pod["metadata"]) and not deletions[uid].done():
            deletions[uid].set_result(None)


async def _pod_events(api: CoreV1Api, node: str) -> AsyncIterator[Any]:
    while True:
        with suppress(ApiException, ClientError, TimeoutError):
            # Version 0 starts from the cache as it is. This etcd cannot confirm that it is current.
            stream = watch.Watch().stream(
                api.list_pod_for_all_namespaces,
                resource_version="0",
                field_selector=f"spec.nodeName={node}",
            )
            async for event in stream:
                yield event
        await asyncio.sleep(1)


async def _serve_kubelets(
    settings: AgentSettings, folder: Path, kubelets: dict[str, Kubelet], tasks: asyncio.TaskGroup
) -> None:
    async def logs(request: web.Request) -> web.FileResponse:
        namespace, pod, container = request.match_info.values()
        return web.FileResponse(pod_folder(folder, namespace, pod) / f"{container}.log")

    async def restart(request: web.Request) -> web.Response:
        tasks.create_task(kubelets[request.match_info["node"]].status.restart())
        return web.Response()

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=settings.authority)
    tls.load_cert_chain(settings.certificate, settings.key)
    tls.verify_mode = ssl.CERT_REQUIRED
    routes = [
        web.get("/healthz", health),
        web.get("/containerLogs/{namespace}/{pod}/{container}", logs),
        web.get("/restart/{node}", restart),
    ]
    await listen(routes, settings.kubelet_port, tls)


if __name__ == "__main__":
    asyncio.run(main(AgentSettings.model_validate_json(sys.argv[1])))
