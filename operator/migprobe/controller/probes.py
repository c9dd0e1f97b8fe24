"""Reconciles a UtilizationProbe: one run for each generation, whose status it mirrors."""

import time
from collections.abc import Sequence

from migprobe.api.model import TEXT_BYTES, one_line
from migprobe.api.resources import (
    API_VERSION,
    ProbeRun,
    ProbeStatus,
    RunSpec,
    RunStatus,
    Status,
    UtilizationProbe,
)
from migprobe.controller.cluster import ApiError, Cluster, Json, collection
from migprobe.controller.names import MANAGED_BY, PROBE_UID_LABEL, owned_by, run_name
from migprobe.controller.status import stage_of, write_status

EARLIER_RUNS_KEPT = 3
# A run that is deleted during a gap in the watch causes no event.
RESYNC_S = 60
RUNS = collection(ProbeRun)


async def reconcile_probe(cluster: Cluster, name: str) -> float | None:
    """Returns the seconds until it must run again."""
    probe = await cluster.fetch(UtilizationProbe, name)
    if probe is None or probe.metadata.deletion_timestamp or _is_done(probe):
        return None
    listed = cluster.each(RUNS, f"{PROBE_UID_LABEL}={probe.metadata.uid}")
    runs = {body["metadata"]["name"]: ProbeRun.model_validate(body) async for body in listed}
    current = runs.pop(run_name(probe), None)
    for run in outdated(list(runs.values())):
        await cluster.delete(RUNS, run.metadata.name)
    progress = current.status if current else await _start_run(cluster, probe)
    await write_status(cluster, probe, _mirror(probe, progress), stage_of(progress), time.time())
    return None if progress.verdict else RESYNC_S


async def _start_run(cluster: Cluster, probe: UtilizationProbe) -> RunStatus:
    try:
        await cluster.create(RUNS, run_for(probe))
    except ApiError as error:
        cause = one_line(str(error), TEXT_BYTES) if error.is_refusal else f"HTTP {error.status}"
        return RunStatus(message=f"Cannot create a ProbeRun, and will try again: {cause}")
    return RunStatus()


def run_for(probe: UtilizationProbe) -> Json:
    return {
        "apiVersion": API_VERSION,
        "kind": ProbeRun.kind,
        "metadata": {
            "name": run_name(probe),
            "labels": MANAGED_BY | {PROBE_UID_LABEL: probe.metadata.uid},
            "ownerReferences": owned_by(probe),
        },
        "spec": RunSpec.model_validate(probe.spec.to_wire()).to_wire(),
    }


def outdated(earlier: Sequence[ProbeRun]) -> list[ProbeRun]:
    """Of the runs of earlier specs, those still going, and the finished ones past the limit."""
    finished = [run for run in earlier if run.status.verdict]
    finished.sort(key=lambda run: run.metadata.creation_timestamp, reverse=True)
    return [run for run in earlier if not run.status.verdict] + finished[EARLIER_RUNS_KEPT:]


def _is_done(probe: UtilizationProbe) -> bool:
    current = probe.status.observed_generation == probe.metadata.generation
    return current and probe.status.verdict is not None


def _mirror(probe: UtilizationProbe, progress: RunStatus) -> ProbeStatus:
    shared = {field: getattr(progress, field) for field in Status.model_fields}
    message = progress.message or "Starting a run."
    return ProbeStatus(**shared | {"message": message}, run=run_name(probe))
