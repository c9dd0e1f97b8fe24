"""Reads a status that a later release wrote, as with a reason that this one lacks.

To ignore such an object would leave its last verdict standing for good.
"""

from contextlib import suppress

from pydantic import ValidationError

from migprobe.api.findings import Reason, finding
from migprobe.api.model import first_problem
from migprobe.api.resources import ProbeRun, UtilizationProbe
from migprobe.api.status import RunStatus
from migprobe.kube.cache import Body

NOT_IN_THE_RUNS = ("round", "lastHandledRunNow", "nextRoundAt")


def read_probe(body: Body) -> UtilizationProbe:
    """Drops what it cannot read of the status, which is then rebuilt from the runs."""
    status = body.get("status", {})
    for kept in (status, {key: status[key] for key in NOT_IN_THE_RUNS if key in status}):
        with suppress(ValidationError):
            return UtilizationProbe.model_validate({**body, "status": kept})
    return UtilizationProbe.model_validate({**body, "status": {}})


def read_run(body: Body) -> ProbeRun:
    """An unreadable run counts as Inconclusive, and stays in the cluster as it is."""
    try:
        return ProbeRun.model_validate(body)
    except ValidationError as problem:
        why = finding(Reason.OPERATOR_ERROR, "unreadable_status", problem=first_problem(problem))
    reason = why.reason
    status = RunStatus(verdict=reason.verdict, reason=reason, message=why.message, findings=[why])
    return ProbeRun.model_validate({**body, "status": status})
