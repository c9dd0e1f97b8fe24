"""Looks into PromQL by its syntax tree, so that comments and strings mislead nothing."""

import re
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

import promql_parser as ql

from migprobe.promql.build import Operator

OPERATORS: dict[str, Operator] = {"Equal": "=", "NotEqual": "!=", "Re": "=~", "NotRe": "!~"}
RATES = ("rate", "irate", "increase")
POSITIVE_MATCHER = re.compile(r"""\b(\w+)\s*(=~?)\s*["'`]([^"'`]*)""")
"""Only for what the parser refuses, such as MetricsQL: a verdict needs the device it selects."""


def parse(promql: str) -> ql.Expr:
    """The syntax tree. Raises ValueError."""
    try:
        return ql.parse(promql)
    except BaseException as error:
        # The parser panics on a duration such as [1e30], and that class cannot be imported.
        if type(error).__name__ == "PanicException":
            raise ValueError(str(error)) from None
        raise


def nodes_of(tree: ql.Expr) -> list[ql.Expr]:
    nodes: list[ql.Expr] = []
    ql.walk(tree, nodes.append)
    return nodes


class Matcher(NamedTuple):
    name: str
    operator: Operator
    value: str


@dataclass(frozen=True)
class Selector:
    name: str
    """The metric's name, or the pattern for it."""
    matchers: tuple[Matcher, ...]

    @classmethod
    def of(cls, node: ql.VectorSelector) -> "Selector":
        matchers = tuple(
            Matcher(each.name, OPERATORS[str(each.op).rpartition(".")[2]], each.value)
            for each in node.matchers.matchers
        )
        names = (value for name, op, value in matchers if name == "__name__" and "!" not in op)
        return cls(node.name or next(names, ""), matchers)

    @property
    def metrics(self) -> set[str]:
        return set(self.name.split("|")) - {""}

    @property
    def selected(self) -> set[tuple[str, str]]:
        """Each label with the value or the pattern that it must match."""
        return {(name, value) for name, operator, value in self.matchers if "!" not in operator}


def selectors_of(tree: ql.Expr) -> tuple[Selector, ...]:
    nodes = (n.vector_selector if isinstance(n, ql.MatrixSelector) else n for n in nodes_of(tree))
    return tuple(Selector.of(node) for node in nodes if isinstance(node, ql.VectorSelector))


@dataclass(frozen=True)
class Outline:
    """What a query selects and does."""

    selectors: tuple[Selector, ...]
    operations: frozenset[str] = frozenset()
    """Its functions and aggregations."""
    rated: frozenset[str] = frozenset()
    """The metrics of which it takes a rate."""
    longest_range: float = 0
    parsed: bool = True
    """If not, only its matchers are known, which is too little to say why it is wrong."""

    @staticmethod
    @lru_cache(maxsize=64)  # many checks ask about each query
    def of(promql: str) -> "Outline":
        try:
            return Outline.of_tree(parse(promql))
        except ValueError:
            matchers = tuple(map(Matcher._make, POSITIVE_MATCHER.findall(promql)))
            return Outline((Selector("", matchers),), parsed=False)

    @classmethod
    def of_tree(cls, tree: ql.Expr) -> "Outline":
        nodes = nodes_of(tree)
        calls = [each for each in nodes if isinstance(each, ql.Call)]
        rated = (each for call in calls if call.func.name in RATES for each in selectors_of(call))
        aggregations = (str(each.op) for each in nodes if isinstance(each, ql.AggregateExpr))
        try:
            ranges = [e.range for e in nodes if isinstance(e, ql.MatrixSelector | ql.SubqueryExpr)]
        except (OverflowError, ValueError):  # beyond what Python can hold
            ranges = [timedelta.max]
        return cls(
            selectors=selectors_of(tree),
            operations=frozenset((*(call.func.name for call in calls), *aggregations)),
            rated=frozenset(name for each in rated for name in each.metrics),
            longest_range=max((each.total_seconds() for each in ranges if each), default=0),
        )

    @property
    def metrics(self) -> set[str]:
        return {name for each in self.selectors for name in each.metrics}

    @property
    def selected(self) -> set[tuple[str, str]]:
        return {pair for each in self.selectors for pair in each.selected}


def has_name_pattern(promql: str) -> bool:
    matchers = (each for selector in Outline.of(promql).selectors for each in selector.matchers)
    return any((each.name, each.operator) == ("__name__", "=~") for each in matchers)
