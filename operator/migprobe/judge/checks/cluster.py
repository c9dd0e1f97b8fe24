"""Was there a device to run on?"""

from migprobe.api.evidence import PAUSED, PodFailure
from migprobe.api.findings import Finding, Reason
from migprobe.api.spec import DRA
from migprobe.judge.case import RUN_AGAIN, Case, error


def nodes_are_in_service(case: Case) -> Finding | None:
    if case.evidence.maintenance is None:
        return None
    paused = case.evidence.maintenance == PAUSED
    fix = "Upgrade the chart with paused=false." if paused else "Wait for the maintenance to end."
    return error(
        Reason.NODE_IN_MAINTENANCE,
        f"The probe stood back: {case.evidence.maintenance}.",
        f"{fix} {RUN_AGAIN}",
    )


def pod_kept_its_device(case: Case) -> Finding | None:
    pod_error = case.evidence.pod_error
    if pod_error is None or pod_error.kind not in (PodFailure.PREEMPTED, PodFailure.EVICTED):
        return None
    return error(Reason.PREEMPTED, pod_error.message, f"Nothing is wrong. {RUN_AGAIN}")


def resource_is_offered(case: Case) -> Finding | None:
    offers, resource = case.evidence.offers, case.evidence.resource
    if offers is None:
        return None
    if not offers.nodes:
        return error(
            Reason.RESOURCE_NOT_OFFERED,
            f"No node matches the nodeSelector, so none offers {resource}.",
            "Compare spec.nodeSelector with `kubectl get nodes --show-labels`.",
        )
    if offers.shared_by_mps:
        return error(
            Reason.RESOURCE_NOT_OFFERED,
            f"Each node that offers {resource} shares it by MPS. A burner would get only a part "
            "of the GPU, and tenants of another user id would have to wait for it.",
            "Probe a node of the same kind that does not use MPS, and check these with `migprobe "
            "audit`, which needs no load.",
        )
    if offers.dynamic_mig:
        return error(
            Reason.RESOURCE_NOT_OFFERED,
            f"No node has a {resource} ready. With DynamicMIG the DRA driver makes a slice for "
            "each pod, so a probe would repartition the GPU, and the exporter may miss its slice.",
            "Probe a node with a static MIG layout, and check these with `migprobe audit`, which "
            "needs no load.",
        )
    message = (
        f"No node offers {resource} ({offers.nodes} checked). "
        f"Offered: {', '.join(offers.resources) or 'no NVIDIA resource'}."
    )
    if any(each.startswith(DRA) for each in (resource, *offers.resources)):
        fix = (
            f"Ask for what is offered: {DRA}mig-1g.10gb is spec.deviceClass mig.nvidia.com with "
            "spec.profile 1g.10gb, and a name under nvidia.com/ goes in spec.resource."
        )
    elif offers.behind_gpu:
        message += f" MIG slices ({', '.join(offers.behind_gpu)}) hide behind nvidia.com/gpu."
        fix = (
            "To probe one of those slices, set spec.resource to nvidia.com/gpu, with a "
            "nodeSelector for their nodes. The device plugin's mixed strategy names each profile."
        )
    elif offers.resources:
        fix = "Set spec.resource to one of those, or give a node a MIG layout with this profile."
    else:
        fix = "Check that the NVIDIA device plugin runs on the GPU nodes."
    return error(Reason.RESOURCE_NOT_OFFERED, message, fix)


def pod_was_placed(case: Case) -> Finding | None:
    if case.evidence.unscheduled is None:
        return None
    if gates := case.evidence.scheduling_gates:
        return error(
            Reason.NO_FREE_DEVICE,
            f"A queue did not admit the burner, which still had the gate {', '.join(gates)}.",
            "Keep the operator's namespace out of the queue's reach, or name a queue with quota "
            f"in the chart's burner.podLabels. {RUN_AGAIN}",
        )
    return error(
        Reason.NO_FREE_DEVICE,
        f"No {case.evidence.resource} became free for the burner: {case.evidence.unscheduled}",
        "Wait until one is free, or the node is uncordoned. If a taint is in the way, add it to "
        f"the chart's burner.tolerations. {RUN_AGAIN}",
    )
