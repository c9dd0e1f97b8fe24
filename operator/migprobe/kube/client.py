"""A Cluster that sends raw JSON through the `kubernetes` package's ApiClient.

The package's typed models are skipped: they are slow, and reject fields newer than they are.
"""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from aiohttp import ClientError, ClientResponse, ClientTimeout
from kubernetes.aio.client import ApiClient, ApiException, Configuration
from kubernetes.aio.watch import Watch

from migprobe.api.model import Json
from migprobe.kube.cluster import UNANSWERED, ApiError, Cluster
from migprobe.kube.login import bearer_token

TIMEOUT_S, WATCH_S = 12, 120
THROTTLED_TRIES, LONGEST_PAUSE_S = 5, 4
# Compression costs the API server more than it saves inside a cluster.
HEADERS = {"User-Agent": "migprobe", "Accept-Encoding": "identity"}


@asynccontextmanager
async def connect(configuration: Configuration) -> AsyncIterator["ApiCluster"]:
    # From Python 3.13 on, the default refuses the CAs of EKS, which name no key identifier.
    configuration.disable_strict_ssl_verification = True
    # Only the kubeconfig names a proxy. In a pod, HTTPS_PROXY is meant for Prometheus.
    configuration.client_session_kwargs = {"trust_env": False, "headers": HEADERS}
    async with ApiClient(configuration) as client:
        yield ApiCluster(client)


@dataclass(frozen=True)
class ApiCluster(Cluster):
    client: ApiClient
    around_write: Callable[[], AbstractAsyncContextManager[None]] = nullcontext

    async def request(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        query: Mapping[str, str] = {},
        headers: Mapping[str, str] = {},
    ) -> Json:
        for tries in range(1, THROTTLED_TRIES + 1):
            async with nullcontext() if method == "GET" else self.around_write():
                with _as_api_error():
                    response = await self._send(method, path, body, query, headers, TIMEOUT_S)
                    data = await response.read()
            # A throttled request was not carried out. The client itself only retries reads.
            pause = response.headers.get("Retry-After", "")
            if response.status != 429 or not pause.isdecimal() or tries == THROTTLED_TRIES:
                break
            await asyncio.sleep(min(int(pause), LONGEST_PAUSE_S))
        if not response.ok:
            raise ApiError.of(response.status, data)
        try:
            return dict(json.loads(data))
        except (ValueError, TypeError):
            raise ApiError(UNANSWERED, "the answer is not that of a Kubernetes API") from None

    async def changes(self, path: str) -> AsyncIterator[tuple[str, Json]]:
        async def open_stream(resource_version: str, **_: Any) -> ClientResponse:
            # Without bookmarks, the version of a quiet collection grows too old to resume from.
            query = {"watch": "1", "allowWatchBookmarks": "1", "timeoutSeconds": str(WATCH_S)}
            query["resourceVersion"] = resource_version
            response = await self._send("GET", path, None, query, {}, WATCH_S + TIMEOUT_S)
            if not response.ok:
                raise ApiError.of(response.status, await response.read())
            return response

        listed = await self.request("GET", path, query={"limit": "1"})
        since = listed["metadata"]["resourceVersion"]
        with _as_api_error():
            async with Watch("object").stream(open_stream, resource_version=since) as events:
                async for event in events:
                    if event["type"] != "BOOKMARK":
                        yield event["type"], event["raw_object"]

    async def _send(
        self,
        method: str,
        path: str,
        body: Json | None,
        query: Mapping[str, str],
        headers: Mapping[str, str],
        seconds: float,
    ) -> ClientResponse:
        configuration = self.client.configuration
        url = configuration.host + path + (f"?{urlencode(query)}" if query else "")
        token = await bearer_token(configuration)
        headers = {**headers, "Authorization": f"Bearer {token}"} if token else dict(headers)
        reply = await self.client.call_api(method, url, headers, body, None, ClientTimeout(seconds))
        response: ClientResponse = reply.response
        return response


@contextmanager
def _as_api_error() -> Iterator[None]:
    try:
        yield
    except ApiException as error:
        raise ApiError(error.status, error.reason) from error
    except (ClientError, TimeoutError) as error:
        # A proxy's refusal quotes its URL, with the password.
        cause = re.sub(r"(?<=//)\S*@", "", str(error)) or type(error).__name__
        raise ApiError(UNANSWERED, f"no answer from the API server: {cause}") from error
