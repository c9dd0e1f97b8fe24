"""Stands in for a container runtime: a container is a plain process, with no isolation."""

import asyncio
import os
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from kubernetes.utils.quantity import parse_quantity

from migsandbox.nodes import Node

Json = dict[str, Any]
MESSAGE_BYTES, LOG_TAIL_BYTES = 4096, 2048


def image_commands(image: str, node: Node) -> dict[str, list[str]] | None:
    """The commands in an image, or None if the node cannot pull it."""
    burner = "migburn" if node.real_gpu else "migsandbox.simulated"
    images = {
        "migprobe-operator": {
            "migprobe": [sys.executable, "-m", "migprobe"],
            "python": [sys.executable],
        },
        "tenant": {"sleep": ["sleep"]},
    }
    if not node.fault.pull_fails:
        images["migprobe-burner"] = {"migburn": [sys.executable, "-m", burner]}
    return images.get(image.rpartition("/")[2].partition(":")[0])


def pod_folder(folder: Path, namespace: str, name: str) -> Path:
    return folder / "pods" / f"{namespace}_{name}"


def image_source(folder: Path, image: str) -> Path:
    """If this folder exists, the image's Python packages come from it and not from the checkout."""
    return folder / "images" / image.rpartition("/")[2].replace(":", "-")


def containers_of(pod: Json) -> list[Json]:
    return [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def pod_ip(pod: Json) -> str:
    """A loopback address of its own, so that two pods can listen on one port."""
    second, third, last = UUID(pod["metadata"]["uid"]).bytes[:3]
    return f"127.{second | 1}.{third}.{last % 254 + 1}"


def _value(variable: Json, pod: Json) -> str:
    if "valueFrom" not in variable:
        return str(variable.get("value", ""))
    fields = {"metadata.name": pod["metadata"]["name"], "status.podIP": pod_ip(pod)}
    return str(fields[variable["valueFrom"]["fieldRef"]["fieldPath"]])


class Container:
    def __init__(
        self,
        pod: Json,
        spec: Json,
        node: Node,
        folder: Path,
        environment: dict[str, str],
        mounts: dict[str, str],
    ) -> None:
        self.name: str = spec["name"]
        self._spec, self._node, self._folder = spec, node, folder
        self._log, self._message = folder / f"{self.name}.log", folder / "termination-log"
        self._paths = mounts | {spec["terminationMessagePath"]: str(self._message)}
        own = {each["name"]: self._rewrite(_value(each, pod)) for each in spec.get("env", [])}
        # As under a read-only root, nothing can be written to the home folder.
        self._environment = {"HOME": os.devnull} | environment | own

    async def run(self, stop: asyncio.Future[Any], grace_seconds: float) -> Json:
        """Runs the container until it exits or `stop` is done, and returns its terminated state."""
        name, *arguments = self._spec.get("command", [""]) + self._spec.get("args", [])
        program = (image_commands(self._spec["image"], self._node) or {}).get(name)
        if program is None:
            return {
                "exitCode": 128,
                "reason": "StartError",
                "message": f"{name!r} is not in the image",
            }
        self._message.write_bytes(b"")
        started = timestamp()
        with self._log.open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *program,
                *map(self._rewrite, arguments),
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=self._environment,
            )
        (self._folder / "pid").write_text(str(process.pid))
        exited = asyncio.ensure_future(process.wait())
        is_too_large = False
        while not (exited.done() or stop.done() or is_too_large):
            await asyncio.wait([exited, stop], timeout=0.5, return_when=asyncio.FIRST_COMPLETED)
            if is_too_large := self._is_past_its_memory_limit(process.pid):
                process.kill()
        for end in (process.terminate, process.kill):
            if not exited.done():
                with suppress(ProcessLookupError):
                    end()
                await asyncio.wait([exited], timeout=grace_seconds)
        status = await exited
        return {
            "exitCode": 128 - status if status < 0 else status,
            "reason": "OOMKilled" if is_too_large else "Error" if status else "Completed",
            "message": self._termination_message(failed=status != 0),
            "startedAt": started,
            "finishedAt": timestamp(),
        }

    def _is_past_its_memory_limit(self, pid: int) -> bool:
        limit = self._spec["resources"].get("limits", {}).get("memory")
        with suppress(OSError):  # it has ended
            pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
            return bool(limit and pages * os.sysconf("SC_PAGE_SIZE") > parse_quantity(limit))
        return False

    def _rewrite(self, text: str) -> str:
        """Without a mount namespace, the paths of volumes and of the message are elsewhere."""
        paths = "|".join(map(re.escape, self._paths))
        return re.sub(rf"(?<![\w/.-])({paths})(?![\w.-])", lambda path: self._paths[path[0]], text)

    def _termination_message(self, failed: bool) -> str:
        message = self._message.read_bytes()[-MESSAGE_BYTES:]
        if self._node.fault.garbles_report:
            message = message[:100] + b"\x1b[2J\xff\xfe garbage"
        from_log = self._spec["terminationMessagePolicy"] == "FallbackToLogsOnError"
        if failed and from_log and not message:
            message = self._log.read_bytes()[-LOG_TAIL_BYTES:]
        return message.decode(errors="replace")
