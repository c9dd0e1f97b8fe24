"""Refuses a node selector with an empty value, which would match any node."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from migprobe.api.model import one_line
from migprobe.api.resources import ProbeRun, UtilizationProbe
from migprobe.api.spec import HOSTNAME, ProbeSpec, RunSpec
from migprobe.api.status import StalledReason
from migprobe.planner.invalid import InvalidSpec

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def check_selector(resource: UtilizationProbe | ProbeRun) -> None:
    """Raises InvalidSpec."""
    if field := next(_empty_fields(resource), None):
        is_a_run = isinstance(resource, ProbeRun)
        raise InvalidSpec(StalledReason.INVALID_NODE_SELECTOR, field=field, is_a_run=is_a_run)


def without_empty_values(spec: ProbeSpec) -> ProbeSpec:
    """The spec with the part of its selector that is valid."""
    valid = {key: value for key, value in spec.node_selector.items() if not _is_empty(key, value)}
    return spec.model_copy(update={"node_selector": valid})


def _is_empty(label: str, value: str | None) -> bool:
    return value is None or (label, value) == (HOSTNAME, "")


def _empty_fields(resource: UtilizationProbe | ProbeRun) -> Iterator[str]:
    spec, applied = resource.spec, _applied_spec(resource)
    written = applied.get("nodeSelector")
    labels = written.items() if isinstance(written, dict) else ()
    dropped = {label: None for label, value in labels if value is None}
    for label, value in (dropped | spec.node_selector).items():
        if _is_empty(label, value):
            yield f"spec.nodeSelector[{one_line(label, 320)}]"
    # An older operator wrote a null for the node that the scheduler picks.
    is_by_hand = isinstance(spec, RunSpec) and spec.attempt is None
    if is_by_hand and (applied | spec.model_dump(exclude_unset=True)).get("node", "") is None:
        yield "spec.node"


def _applied_spec(resource: UtilizationProbe | ProbeRun) -> dict[str, Any]:
    """`kubectl apply` drops nulls from what it sends. Only its copy of the manifest has them."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return dict(json.loads(resource.metadata.annotations[LAST_APPLIED])["spec"])
    return {}
