"""Feeds the caches from kopf's watches."""

from typing import Any, cast

import kopf
from kubernetes.aio.client import Configuration

from migprobe.controller.inventory import Inventory
from migprobe.kube.cache import Cache
from migprobe.kube.cluster import PAGE_SIZE, TIMEOUT_S
from migprobe.kube.login import connection_info


class _NoStorage(kopf.DiffBaseStorage):
    """kopf would copy every object on every event, for change handlers that we do not have."""

    def build(self, **_: Any) -> Any:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


async def watch(inventory: Inventory, configuration: Configuration, namespace: str) -> None:
    """Runs until SIGTERM or SIGINT."""
    registry, settings = kopf.OperatorRegistry(), _settings()

    @kopf.on.login(registry=registry)
    async def login(**_: Any) -> kopf.ConnectionInfo:
        return await connection_info(configuration)

    for cache in inventory.caches:
        _feed(cache, registry, settings)
    await kopf.operator(
        registry=registry,
        settings=settings,
        namespaces=[namespace],
        standalone=True,
        # Left out, kopf looks up the user's name, and the image's user has none.
        identity=cast(Any, "migprobe"),
    )


def _feed(
    cache: Cache[Any], registry: kopf.OperatorRegistry, settings: kopf.OperatorSettings
) -> None:
    _, root, *parts = cache.path.split("/")
    api_version, plural = "/".join(parts[: 2 if root == "apis" else 1]), parts[-1]
    if cache.labels:
        settings.watching.label_selectors[api_version, plural] = cache.labels

    # With only event handlers that return None, kopf writes nothing to any object.
    @kopf.on.event(api_version, plural, id=plural, registry=registry)
    async def feed(event: kopf.RawEvent, **_: Any) -> None:
        (cache.deleted if event["type"] == "DELETED" else cache.put)(event["object"])


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True  # it would need rights on CRDs and namespaces
    settings.posting.enabled = False
    settings.persistence.diffbase_storage = _NoStorage()
    settings.networking.connect_timeout = settings.networking.request_timeout = TIMEOUT_S
    settings.watching.chunk_size = PAGE_SIZE
    # Until then, an object's worker keeps its last body in memory.
    settings.queueing.idle_timeout = 0.5
    return settings
