"""Does the node's device plugin call its devices healthy?"""

from migprobe.api.findings import Finding, Reason, Severity
from migprobe.judge.case import Case, error, finding

LOOK_FOR_XIDS = (
    "Look for Xid errors in the node's kernel log and in the device plugin's log. NVIDIA's plugin "
    "offers such a device again only after a restart."
)


def devices_are_healthy(case: Case) -> Finding | None:
    evidence, health = case.evidence, case.evidence.health
    if health is None:
        return None
    count = f"{health.unhealthy} of {health.devices} {evidence.resource} on {evidence.node}"
    are = "is" if health.unhealthy == 1 else "are"
    before = evidence.unhealthy_before
    is_new = before is not None and health.unhealthy > before
    if not is_new and health.devices - health.unhealthy >= health.needed:
        message = f"{count} {are} unhealthy, so no workload can get them."
        return finding(Reason.DEVICE_UNHEALTHY, Severity.WARNING, message, LOOK_FOR_XIDS)
    if not health.plugin_is_up:
        return error(
            Reason.NO_HEALTHY_DEVICE,
            f"{count} {are} unhealthy, like all its GPU devices, or the device plugin is down.",
            f"Check that the NVIDIA device plugin runs on the node. {LOOK_FOR_XIDS}",
        )
    when = "turned unhealthy during the probe" if is_new else f"{are} unhealthy"
    return error(Reason.DEVICE_UNHEALTHY, f"{count} {when}, says the device plugin.", LOOK_FOR_XIDS)
