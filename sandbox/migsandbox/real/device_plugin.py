"""Stands in for NVIDIA's device plugin, on the kubelet's real gRPC API.

As NVIDIA's runtime mounts the driver into a container, this mounts the simulated GPU, and a
`migburn` that finds it. The image is the one that ships.
"""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import grpc

import migsandbox
from migsandbox.nodes import Device, Node
from migsandbox.simulated import activity_log, device_environment
from migsandbox.timed_faults import ALLOCATE_ERROR, POLL_S, REREGISTRATION_S

plugin_api, plugin_services = grpc.protos_and_services("migsandbox/real/deviceplugin.proto")
pods_api, pods_services = grpc.protos_and_services("migsandbox/real/podresources.proto")

# Relative to the working folder, since a socket's path may have only 107 bytes.
KUBELET = Path("node/var/lib/kubelet")
SOCKETS = KUBELET / "device-plugins"
IN_THE_POD, ENTRY_POINT = Path("/usr/local/nvidia"), "/opt/migprobe/bin/migburn"
LAUNCHER = f"""#!/opt/migprobe/bin/python
import runpy, sys
sys.path.append("{IN_THE_POD}")
runpy.run_module("migsandbox.simulated", run_name="__main__")
"""


def install_gpu(folder: Path, node: Node) -> None:
    """What a pod gets, for any user to read. Only the activity logs can be written."""
    shutil.rmtree(folder, ignore_errors=True)
    unused = shutil.ignore_patterns("real", "bundled", "__pycache__")
    shutil.copytree(Path(migsandbox.__file__).parent, folder / "migsandbox", ignore=unused)
    (folder / "migburn").write_text(LAUNCHER)
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755)
    for device in node.devices:
        (log := activity_log(folder, node, device)).touch()
        log.chmod(0o666)


def id_of(device: Device) -> str:
    return f"MIG-{device.instance}"


class DevicePlugin:
    def __init__(self, node: Node, gpu: Path, tasks: asyncio.TaskGroup) -> None:
        self._unhealthy: list[Device] = []
        resources = {device.resource for device in node.devices}
        servers = (Server(node, each, gpu, self._unhealthy) for each in resources)
        self._serving = [tasks.create_task(each.serve()) for each in servers]

    async def mark_unhealthy(self, devices: list[Device]) -> None:
        self._unhealthy += devices

    async def stop(self) -> None:
        for task in self._serving:
            task.cancel()


class Server:
    """The gRPC server of one resource. Methods have the API's names."""

    def __init__(self, node: Node, resource: str, gpu: Path, unhealthy: list[Device]) -> None:
        self._node, self._resource, self._gpu, self._unhealthy = node, resource, gpu, unhealthy
        self._devices = {id_of(each): each for each in node.devices if each.resource == resource}

    async def serve(self) -> None:
        """A kubelet that starts deletes the sockets, and each plugin must register again."""
        socket = SOCKETS / f"{self._resource.partition('/')[2]}.sock"
        hello = plugin_api.RegisterRequest(
            version="v1beta1", endpoint=socket.name, resource_name=self._resource
        )
        SOCKETS.mkdir(parents=True, exist_ok=True)
        while True:
            server = grpc.aio.server()
            plugin_services.add_DevicePluginServicer_to_server(self, server)
            server.add_insecure_port(f"unix:{socket}")
            await server.start()
            try:
                async with _channel(SOCKETS / "kubelet.sock") as channel:
                    await plugin_services.RegistrationStub(channel).Register(hello)
                while socket.exists():
                    await asyncio.sleep(POLL_S)
                pause = REREGISTRATION_S
            except grpc.RpcError:
                pause = 1
            finally:
                await server.stop(0)
            await asyncio.sleep(pause)

    async def GetDevicePluginOptions(self, *_: object) -> Any:
        return plugin_api.Empty()

    async def ListAndWatch(self, *_: object) -> AsyncIterator[Any]:
        told = None
        while True:
            devices = [
                {"id": name, "health": "Unhealthy" if device in self._unhealthy else "Healthy"}
                for name, device in self._devices.items()
            ]
            if devices != told:
                yield plugin_api.Devices(devices=(told := devices))
            await asyncio.sleep(POLL_S)

    async def Allocate(self, request: Any, context: Any) -> Any:
        if self._node.fault.allocate_fails:
            await context.abort(grpc.StatusCode.UNKNOWN, ALLOCATE_ERROR)
        mounts = [
            {"container_path": str(IN_THE_POD), "host_path": str(self._gpu)},
            {"container_path": ENTRY_POINT, "host_path": str(self._gpu / "migburn")},
        ]
        asked = (self._devices[each.device_ids[0]] for each in request.containers)
        given = map(self._node.allocated_for, asked)
        variables = (device_environment(IN_THE_POD, self._node, device) for device in given)
        containers = [{"envs": each, "mounts": mounts} for each in variables]
        return plugin_api.AllocateResponse(containers=containers)


async def follow_holders(node: Node, holders: dict[Device, dict[str, str]]) -> None:
    """Asks the kubelet which container has each device, as the DCGM exporter does."""
    devices = {id_of(each): node.allocated_for(each) for each in node.devices}
    while True:
        with suppress(grpc.RpcError):
            async with _channel(KUBELET / "pod-resources/kubelet.sock") as channel:
                lister = pods_services.PodResourcesListerStub(channel)
                answer = await lister.List(pods_api.ListRequest())
            holders.clear()
            for pod in answer.pods:
                for container in pod.containers:
                    labels = {"namespace": pod.namespace, "pod": pod.name}
                    for name in (name for each in container.devices for name in each.device_ids):
                        holders[devices[name]] = labels | {"container": container.name}
        await asyncio.sleep(POLL_S)


def _channel(socket: Path) -> Any:
    # The kubelet refuses a socket's path as an authority.
    return grpc.aio.insecure_channel(f"unix:{socket}", [("grpc.default_authority", "localhost")])
