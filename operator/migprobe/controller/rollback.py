"""Reads a status that a later release wrote, as with a reason that this one lacks.

To ignore such an object would leave its last verdict standing for good.
"""

from contextlib import suppress

from pydantic import ValidationError

from migprobe.api.findings import Reason
from migprobe.api.model import TEXT_BYTES, first_problem, one_line
from migprobe.api.resources import ProbeRun, UtilizationProbe
from migprobe.api.status import RunStatus
from migprobe.judge.case import RUN_AGAIN, error
from migprobe.kube.cache import Body

NOT_IN_THE_RUNS = ("round", "lastHandledRunNow", "nextRoundAt")


def read_probe(body: Body) -> UtilizationProbe:
    """The rest of its status is made anew from its runs."""
    status = body.get("status", {})
    for kept in (status, {key: status[key] for key in NOT_IN_THE_RUNS if key in status}):
        with suppress(ValidationError):
            return UtilizationProbe.model_validate({**body, "status": kept})
    return UtilizationProbe.model_validate({**body, "status": {}})


def read_run(body: Body) -> ProbeRun:
    """One that cannot be read counts as Inconclusive, and stays in the cluster as it is."""
    try:
        return ProbeRun.model_validate(body)
    except ValidationError as problem:
        why = f"This release cannot read the run's status: {first_problem(problem)}"
    reason, message = Reason.OPERATOR_ERROR, one_line(why, TEXT_BYTES)
    findings = [error(reason, message, f"A later release wrote it. {RUN_AGAIN}")]
    status = RunStatus(verdict=reason.verdict, reason=reason, message=message, findings=findings)
    return ProbeRun.model_validate({**body, "status": status})
