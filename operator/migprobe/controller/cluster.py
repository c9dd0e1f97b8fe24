"""The few Kubernetes calls that the reconcilers need, on plain JSON."""

import json
from collections.abc import AsyncIterator
from typing import Any, TypeVar

from kubernetes.aio.client import ApiClient

from migprobe.api.resources import API_VERSION, Resource

Json = dict[str, Any]
R = TypeVar("R", bound=Resource)

TIMEOUT_S = 20
PAGE_SIZE = 200
NODES = "/api/v1/nodes"
# Kubernetes keeps the Events of cluster-scoped objects in the default namespace.
EVENTS = "/apis/events.k8s.io/v1/namespaces/default/events"


def pods(namespace: str) -> str:
    return f"/api/v1/namespaces/{namespace}/pods"


def collection(kind: type[Resource]) -> str:
    return f"/apis/{API_VERSION}/{kind.plural}"


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """The request was understood and turned down, so repeating it will not help."""
        return self.status in (400, 403, 422)


class Cluster:
    """Skips the client's typed models, which reject any field newer than they are."""

    def __init__(self, client: ApiClient) -> None:
        self._client = client

    async def get(self, path: str, name: str) -> Json | None:
        return await self._call("GET", f"{path}/{name}", ignore=404)

    async def fetch(self, kind: type[R], name: str) -> R | None:
        body = await self.get(collection(kind), name)
        return kind.model_validate(body) if body else None

    async def each(self, path: str, labels: str = "") -> AsyncIterator[Json]:
        query = {"limit": str(PAGE_SIZE), "labelSelector": labels}
        while page := await self._call("GET", path, query=query):
            for item in page["items"]:
                yield item
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    async def create(self, path: str, body: Json) -> None:
        """Names are deterministic, so an object that exists is the one that was wanted."""
        await self._call("POST", path, body, ignore=409)

    async def delete(self, path: str, name: str) -> None:
        await self._call("DELETE", f"{path}/{name}", ignore=404)

    async def replace_status(self, resource: Resource, status: Json) -> None:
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
        await self._call("PUT", path, body, query=query)

    async def _call(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: dict[str, str] | None = None,
        ignore: int | None = None,
    ) -> Json | None:
        request = await self._client.param_serialize(
            method,
            path,
            query_params=list((query or {}).items()),
            header_params={"Accept": "application/json"},
            body=body,
            auth_settings=["BearerToken"],
        )
        response = await self._client.call_api(*request, _request_timeout=TIMEOUT_S)
        text = (await response.read()).decode(errors="replace")
        if response.status == ignore:
            return None
        if response.status >= 400:
            raise ApiError(response.status, _message(text))
        answer: Json = json.loads(text)
        return answer


def _message(text: str) -> str:
    try:
        return str(json.loads(text)["message"])
    except (ValueError, KeyError, TypeError):
        return text
