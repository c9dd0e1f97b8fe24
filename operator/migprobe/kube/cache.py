"""A cache of one kind of resource."""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import ValidationError

from migprobe.api.model import Json, first_problem
from migprobe.kube.cluster import Cluster

T = TypeVar("T")
Body = Mapping[str, Any]
DELETIONS_REMEMBERED = 5000
log = logging.getLogger(__name__)


class Version(NamedTuple):
    number: int
    uid: str

    @classmethod
    def of(cls, body: Body) -> "Version":
        return cls(int(body["metadata"]["resourceVersion"]), body["metadata"]["uid"])


@dataclass
class Cache(Generic[T]):
    """Watches, lists and writes all update the cache, and the highest resourceVersion wins.

    Only `refresh` goes back, as etcd does when it is restored from a backup.
    """

    path: str
    parse: Callable[[Body], T]
    changed: Callable[[str, T | None, T | None], None]
    """Called with the name, the old value and the new."""
    labels: str = ""
    values: dict[str, T] = field(default_factory=dict)
    _versions: dict[str, Version] = field(default_factory=dict)
    _deleted: dict[str, int] = field(default_factory=dict)
    """The tick at which each uid was deleted."""
    _ticks: Iterator[int] = field(default_factory=count)

    def put(self, body: Body) -> None:
        name, version = body["metadata"]["name"], Version.of(body)
        known = self._versions.get(name)
        if version.uid in self._deleted or (known and version.number <= known.number):
            return
        if known and known.uid != version.uid:
            self.drop(name)
        try:
            value = self.parse(body)
        except ValidationError as error:
            log.error("Ignoring %s/%s: %s", self.path, name, first_problem(error))
            self._forget(name)
            return
        self._versions[name], old, self.values[name] = version, self.values.get(name), value
        if value != old:
            self.changed(name, old, value)

    def deleted(self, body: Body) -> None:
        """Takes the object's last state, which may be an update too, and drops it."""
        self.put(body)
        name, uid = body["metadata"]["name"], body["metadata"]["uid"]
        if name in self._versions and self._versions[name].uid == uid:
            self.drop(name)

    def drop(self, name: str) -> None:
        if version := self._versions.get(name):
            self._deleted[version.uid] = next(self._ticks)
            if len(self._deleted) > DELETIONS_REMEMBERED:
                del self._deleted[next(iter(self._deleted))]
        self._forget(name)

    async def create(self, cluster: Cluster, body: Json) -> None:
        """Creates the object, or reads it if it exists."""
        if created := await cluster.create(self.path, body):
            self.put(created)
        else:
            await self.refresh(cluster, body["metadata"]["name"])

    async def delete(self, cluster: Cluster, name: str) -> None:
        body = await cluster.delete(self.path, name)
        # If another's deletion won the race, the answer is a copy without a version.
        if body and "resourceVersion" in body["metadata"]:
            self.put(body)

    async def load(self, cluster: Cluster) -> None:
        async for body in cluster.each(self.path, self.labels):
            self.put(body)

    async def resync(self, cluster: Cluster) -> None:
        """Compares with a fresh list, since a restarted watch misses deletions."""
        unconfirmed, different = set(self._versions), set()
        async for body in cluster.each(self.path, self.labels, only_metadata=True):
            name = body["metadata"]["name"]
            unconfirmed.discard(name)
            if self._versions.get(name) != Version.of(body):
                different.add(name)
        for name in unconfirmed | different:
            await self.refresh(cluster, name)

    async def refresh(self, cluster: Cluster, name: str) -> None:
        """Replaces the object with a fresh GET, unless an update came meanwhile."""
        before, asked = self._versions.get(name), next(self._ticks)
        body = await cluster.get(self.path, name)
        is_overtaken = self._versions.get(name) != before
        if body:
            if not is_overtaken:
                self._go_back_to(body, asked)
            self.put(body)
        elif not is_overtaken:
            self.drop(name)

    def _go_back_to(self, body: Body, asked: int) -> None:
        """Forgets whatever would make `put` ignore `body` as outdated."""
        name, version = body["metadata"]["name"], Version.of(body)
        known = self._versions.get(name)
        is_older = known is not None and version.number < known.number
        # A finalizer can keep an object that we have deleted.
        is_going = "deletionTimestamp" in body["metadata"]
        is_back = self._deleted.get(version.uid, asked) < asked and not is_going
        if is_older or is_back:
            log.warning("%s/%s went back in time. Was etcd restored?", self.path, name)
        if is_back:
            del self._deleted[version.uid]
        if known and is_older:
            self._versions[name] = known._replace(number=0)

    def _forget(self, name: str) -> None:
        self._versions.pop(name, None)
        if name in self.values:
            self.changed(name, self.values.pop(name), None)
