"""What the readers need of Prometheus."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from migprobe.prometheus.answers import ExactNamesOnly
from migprobe.promql.build import equals, one_of
from migprobe.promql.rows import Row

Query = Callable[[str], str]
"""Makes PromQL of a matcher of `__name__`."""


class Store(Protocol):
    @property
    def matchers(self) -> Mapping[str, str]: ...

    def query(self, promql: str, time: float) -> list[Row]: ...

    def clock_offset(self) -> float | None:
        """How far its clock is ahead of ours, in seconds. None if it does not tell."""


def raw(store: Store, seconds: float, *matchers: str) -> str:
    """A range selector returns what was stored. query_range would fill gaps with repeats."""
    extra = (equals(name, value) for name, value in store.matchers.items())
    return f"{{{','.join([*matchers, *extra])}}}[{seconds:.0f}s]"


def across(store: Store, metrics: Sequence[str], query: Query, time: float) -> list[Row]:
    """In one query for all of `metrics`, where the store allows it."""
    try:
        return store.query(query(one_of("__name__", metrics)), time)
    except ExactNamesOnly:
        return name_by_name(store, metrics, query, time)


def name_by_name(store: Store, metrics: Sequence[str], query: Query, time: float) -> list[Row]:
    """Each row is given its name, which a store may drop in a function or return in any case."""
    return [
        Row(metric={**row.metric, "__name__": name}, values=row.values)
        for name in metrics
        for row in store.query(query(equals("__name__", name)), time)
    ]
