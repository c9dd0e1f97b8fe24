"""The few Kubernetes calls that migprobe needs, on plain JSON."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import aiohttp
from kubernetes.aio.client import Configuration

from migprobe.api.resources import API_VERSION, Resource
from migprobe.kube.login import authorization, connection_info

Json = dict[str, Any]

TIMEOUT_S, WATCH_S = 12, 120
THROTTLED_TRIES, LONGEST_PAUSE_S = 5, 4
LONGEST_EVENT_BYTES = 2 << 20
PAGE_SIZE = 100
NODES = "/api/v1/nodes"
# Kubernetes keeps the Events of cluster-scoped objects in the default namespace.
EVENTS = "/apis/events.k8s.io/v1/namespaces/default/events"
ONLY_METADATA = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
UNANSWERED = 0
"""The status of a request that got no answer. It may still have been carried out."""


def pods(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/pods"


def pod_events(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/events"


def leases(namespace: str) -> str:
    return f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"


def collection(kind: type[Resource]) -> str:
    return f"/apis/{API_VERSION}/{kind.plural}"


class ApiError(Exception):
    def __init__(self, status: int, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.status, self.reason = status, reason

    @classmethod
    def of(cls, status: int, data: bytes) -> "ApiError":
        text = data.decode(errors="replace")
        try:
            body = json.loads(text)
            return cls(status, str(body["message"]), body.get("reason", ""))
        except (ValueError, KeyError, TypeError):
            return cls(status, text)

    @property
    def is_refusal(self) -> bool:
        """The request was understood and turned down, so repeating it will not help."""
        return self.status in (400, 403, 422)

    @property
    def stable_message(self) -> str:
        """Text that is the same on each try, since every new status wakes a reconciler."""
        if self.is_refusal:
            return str(self)
        return f"HTTP {self.status}" if self.status else "the API server does not answer"


@asynccontextmanager
async def connect(configuration: Configuration) -> AsyncIterator["Cluster"]:
    tls = (await connection_info(configuration)).as_ssl_context()
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=tls),
        read_bufsize=LONGEST_EVENT_BYTES,
        # Compressing costs the API server more than it saves inside a cluster.
        headers={"User-Agent": "migprobe", "Accept-Encoding": "identity"},
    ) as session:
        yield Cluster(session, configuration)


@dataclass(frozen=True)
class Cluster:
    """Skips the client's typed models, which are slow and reject fields newer than they are."""

    session: aiohttp.ClientSession
    configuration: Configuration
    around_write: Callable[[], AbstractAsyncContextManager[None]] = nullcontext

    async def get(self, path: str, name: str) -> Json | None:
        return await self._call("GET", f"{path}/{name}", ignore=404)

    async def each(
        self, path: str, labels: str = "", whole: bool = True, fields: str = ""
    ) -> AsyncIterator[Json]:
        query = {"limit": str(PAGE_SIZE), "labelSelector": labels, "fieldSelector": fields}
        headers = {} if whole else {"Accept": ONLY_METADATA}
        while page := await self._call("GET", path, query=query, headers=headers):
            for item in page["items"] or []:
                yield item
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    async def changes(self, path: str) -> AsyncIterator[tuple[str, Json]]:
        """Each event's type and object, from now on. It ends when the API server loses track."""
        first_page = await self._call("GET", path, query={"limit": "1"})
        assert first_page
        version = first_page["metadata"]["resourceVersion"]
        while True:
            query = {"watch": "1", "resourceVersion": version, "timeoutSeconds": str(WATCH_S)}
            # Without bookmarks, the version of a quiet collection grows too old to resume from.
            query["allowWatchBookmarks"] = "true"
            async with self._request("GET", path, None, query, {}, WATCH_S + TIMEOUT_S) as response:
                if not response.ok:
                    raise ApiError.of(response.status, await response.read())
                async for line in response.content:
                    event = json.loads(line)
                    if event["type"] == "ERROR":
                        return
                    version = event["object"]["metadata"]["resourceVersion"]
                    if event["type"] != "BOOKMARK":
                        yield event["type"], event["object"]

    async def create(self, path: str, body: Json) -> Json | None:
        """None if it exists. Names are deterministic, so that is the object that was wanted."""
        try:
            return await self._call("POST", path, body)
        except ApiError as error:
            # Requests that race for a ResourceQuota get a 409 as well, and create nothing.
            if error.reason != "AlreadyExists":
                raise
            return None

    async def replace(self, path: str, body: Json) -> Json | None:
        """None if the object changed since it was read."""
        return await self._call("PUT", f"{path}/{body['metadata']['name']}", body, ignore=409)

    async def merge(self, path: str, name: str, patch: Json) -> Json | None:
        headers = {"Content-Type": "application/merge-patch+json"}
        return await self._call("PATCH", f"{path}/{name}", patch, headers=headers, ignore=404)

    async def delete(self, path: str, name: str, force: bool = False) -> Json | None:
        query = {"gracePeriodSeconds": "0"} if force else None
        return await self._call("DELETE", f"{path}/{name}", query=query, ignore=404)

    async def replace_status(self, resource: Resource, status: Json) -> Json:
        """Fails with 409 if the resource changed since it was read."""
        name, version = resource.metadata.name, resource.metadata.resource_version
        body = {
            "apiVersion": API_VERSION,
            "kind": resource.kind,
            "metadata": {"name": name, "resourceVersion": version},
            "status": status,
        }
        # Without Strict, a CRD older than the operator would drop evidence in silence.
        path, query = f"{collection(type(resource))}/{name}/status", {"fieldValidation": "Strict"}
        written = await self._call("PUT", path, body, query=query)
        assert written
        return written

    async def _call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: dict[str, str] | None = None,
        headers: dict[str, str] | None = None,
        ignore: int | None = None,
    ) -> Json | None:
        for tries in range(1, THROTTLED_TRIES + 1):
            async with (
                nullcontext() if method == "GET" else self.around_write(),
                self._request(method, path, body, query, headers or {}, TIMEOUT_S) as reply,
            ):
                data = await reply.read()
            # A busy API server, or one whose watch cache is filling, has not carried it out.
            pause = reply.headers.get("Retry-After", "")
            if reply.status != 429 or not pause.isdecimal() or tries == THROTTLED_TRIES:
                break
            await asyncio.sleep(min(int(pause), LONGEST_PAUSE_S))
        if reply.status == ignore:
            return None
        if reply.status >= 400:
            raise ApiError.of(reply.status, data)
        try:
            answer: Json = json.loads(data)
        except ValueError:
            raise ApiError(UNANSWERED, "the answer is not that of a Kubernetes API") from None
        return answer

    @asynccontextmanager
    async def _request(
        self,
        method: str,
        path: str,
        body: Json | None,
        query: dict[str, str] | None,
        headers: dict[str, str],
        seconds: float,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self.session.request(
                method,
                self.configuration.host + path,
                params=query,
                json=body,
                headers=await authorization(self.configuration) | headers,
                timeout=aiohttp.ClientTimeout(seconds),
                proxy=self.configuration.proxy,
                server_hostname=self.configuration.tls_server_name,
            ) as response:
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            # A proxy's refusal quotes its URL, with the password.
            cause = re.sub(r"(?<=//)\S*@", "", str(error)) or type(error).__name__
            raise ApiError(UNANSWERED, f"no answer from the API server: {cause}") from error
