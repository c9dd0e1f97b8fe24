"""The PromQL queries of a Grafana dashboard's JSON, in any version of its schema."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from migprobe.api.model import Unreadable
from migprobe.promql.placeholders import with_stand_ins

MAX_BYTES = 20_000_000
EXPECTED = "expected a Grafana dashboard's JSON, with PromQL queries in its panels"


class PanelQuery(NamedTuple):
    panel: str
    unit: str
    expr: str
    """With a stand-in for each variable."""


def queries_in(data: bytes) -> list[PanelQuery]:
    """Raises Unreadable."""
    if len(data) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // 10**6} MB; {EXPECTED}")
    try:
        found = list(_walk(json.loads(data), "", ""))
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"it is not JSON ({error}); {EXPECTED}") from None
    if not found:
        raise Unreadable(EXPECTED)
    return found


def _walk(node: Any, panel: str, unit: str) -> Iterator[PanelQuery]:
    if isinstance(node, list):
        for child in node:
            yield from _walk(child, panel, unit)
    elif isinstance(node, dict) and node.get("hide") is not True:
        if "title" in node:
            panel, unit = str(node["title"]), _unit(node)
        if isinstance(expr := node.get("expr"), str) and expr.strip():
            yield PanelQuery(panel or "untitled", unit, with_stand_ins(expr))
        yield from _walk([v for k, v in node.items() if k != "annotations"], panel, unit)


def _unit(panel: dict[str, Any]) -> str:
    match panel:
        case {"fieldConfig": {"defaults": {"unit": str(unit)}}}:
            return unit
        case {"yaxes": [{"format": str(unit)}, *_]}:
            return unit
    return ""
