"""Checks an install, without any load."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Sequence

from migprobe.api.findings import Verdict
from migprobe.api.model import Json, Model, Text, unix
from migprobe.api.resources import UtilizationProbe
from migprobe.api.survey import ANNOTATION, LEASE, Survey
from migprobe.controller.settings import SETTINGS_VARIABLE
from migprobe.kube.cluster import NODES, ApiError, Cluster, collection, leases
from migprobe.planner import dra
from migprobe.planner.nodes import Node

OPERATOR = "app.kubernetes.io/name=migprobe"
LEASE_AGE_S, START_UP_S = 120, 45
OTHER_SCHEDULERS = {
    "scheduling.volcano.sh": "Volcano",
    "scheduling.run.ai": "KAI",
    "kai.scheduler": "KAI",
}
"""By the API groups that they install."""
INSTALL = "Install the chart, as the README shows."


class Check(Model):
    name: str
    verdict: Verdict
    message: Text
    fix: Text | None = None


async def examine(cluster: Cluster) -> list[Check]:
    """Raises ApiError if the API server does not answer, or knows no such user."""
    checks = []
    for name, part in (("Operator", _the_operator), ("Resources", _the_resources)):
        try:
            checks += [check async for check in part(cluster)]
        except ApiError as error:
            if error.status != 403:
                raise
            fix = "Ask for the right to read it."
            checks.append(
                Check(name=name, verdict=Verdict.INCONCLUSIVE, message=str(error), fix=fix)
            )
    return checks


async def _the_operator(cluster: Cluster) -> AsyncIterator[Check]:
    if not await _is_served(cluster, collection(UtilizationProbe)):
        yield _failed("Operator", "The cluster has no UtilizationProbe CRD.", INSTALL)
        return
    found = [each async for each in cluster.each("/apis/apps/v1/deployments", OPERATOR)]
    if not found:
        yield _failed("Operator", "No Deployment of migprobe is in any namespace.", INSTALL)
        return
    path = leases(found[0]["metadata"]["namespace"])
    lease = await cluster.get(path, LEASE)
    for _ in range(START_UP_S):
        if not is_starting(found[0], lease, time.time()):
            break
        await asyncio.sleep(1)
        lease = await cluster.get(path, LEASE)
    operator = operator_check(found[0], lease, time.time())
    if operator.verdict is Verdict.PASSED:
        groups = (await cluster.get("", "apis") or {}).get("groups", [])
        scheduler = _settings(found[0])["burner"].get("schedulerName")
        operator = with_other_schedulers(operator, {each["name"] for each in groups}, scheduler)
    yield operator
    is_active = operator.verdict is not Verdict.FAILED
    for check in telemetry_checks(_survey(found[0], lease) if is_active else None):
        yield check


async def _the_resources(cluster: Cluster) -> AsyncIterator[Check]:
    nodes = [Node.of(body) async for body in cluster.each(NODES)]
    through_dra: list[dra.Slice] = []
    if await _is_served(cluster, slices := f"/apis/{dra.API}/resourceslices"):
        through_dra = [dra.Slice.of(body) async for body in cluster.each(slices)]
    yield resources_check(nodes, through_dra)


async def _is_served(cluster: Cluster, path: str) -> bool:
    group, _, plural = path.rpartition("/")
    return await cluster.get(group, f"{plural}?limit=1") is not None


def _settings(deployment: Json) -> Json:
    """The operator's settings as raw JSON, since it may be of another release."""
    variables = deployment["spec"]["template"]["spec"]["containers"][0]["env"]
    (settings,) = (each["value"] for each in variables if each["name"] == SETTINGS_VARIABLE)
    return dict(json.loads(settings))


def _survey(deployment: Json, lease: Json | None) -> Survey | None:
    """The current install's survey. A Lease outlasts an uninstall, and may hold an old one."""
    stored = lease["metadata"].get("annotations", {}).get(ANNOTATION) if lease else None
    survey = Survey.model_validate_json(stored) if stored else None
    digest = _settings(deployment).get("prometheusDigest")
    return survey if survey and survey.digest == digest else None


def is_starting(deployment: Json, lease: Json | None, now: float) -> bool:
    """`helm --wait` returns before the operator has its Lease and has looked at Prometheus."""
    is_new = any(
        (each["type"], each["status"]) == ("Available", "True")
        and now - unix(each["lastTransitionTime"]) < START_UP_S
        for each in deployment["status"].get("conditions", [])
    )
    is_held = lease and lease["spec"].get("holderIdentity")
    return is_new and not (is_held and _survey(deployment, lease))


def operator_check(deployment: Json, lease: Json | None, now: float) -> Check:
    namespace, spec = deployment["metadata"]["namespace"], lease["spec"] if lease else {}
    renewed = unix(spec["renewTime"]) if "renewTime" in spec else 0
    if not (spec.get("holderIdentity") and deployment["status"].get("readyReplicas")) or (
        now - renewed > LEASE_AGE_S + spec["leaseDurationSeconds"]
    ):
        return _failed(
            "Operator",
            f"No operator in the namespace {namespace} is ready and renews the Lease.",
            f"See `kubectl --namespace {namespace} describe pods`, and their logs.",
        )
    if _settings(deployment).get("paused"):
        message, fix = "The chart's pause switch is on.", "Upgrade the chart with paused=false."
        return Check(name="Operator", verdict=Verdict.SKIPPED, message=message, fix=fix)
    return _passed("Operator", f"{namespace}/{spec['holderIdentity']} is active.")


def with_other_schedulers(operator: Check, api_groups: set[str], scheduler: str | None) -> Check:
    others = sorted({OTHER_SCHEDULERS[group] for group in api_groups & OTHER_SCHEDULERS.keys()})
    if scheduler or not others:
        return operator
    return Check(
        name=operator.name,
        verdict=operator.verdict,
        message=f"{operator.message} Pods of {' and '.join(others)} cannot preempt a burner of the "
        "default scheduler, so they wait for the end of its load.",
        fix="Set the chart's burner.schedulerName, and name its queue as "
        "docs/guides/clusters.md shows.",
    )


def telemetry_checks(survey: Survey | None) -> list[Check]:
    """Checks the operator's survey: a user may have no route or credentials to Prometheus."""
    if survey is None:
        message = "Not checked: only the operator reads Prometheus, and it has not reported."
        return [Check(name="Prometheus", verdict=Verdict.INCONCLUSIVE, message=message)]
    if survey.error:
        fix = "Check the chart's prometheus values, and that the operator's pod may reach it."
        return [_failed("Prometheus", survey.error, fix)]
    return [_passed("Prometheus", f"The operator reads {survey.url}."), _exporter_check(survey)]


def _exporter_check(survey: Survey) -> Check:
    if not survey.devices:
        return _failed(
            "Exporter",
            "Prometheus has no recent DCGM series of activity or power.",
            "Check that the DCGM exporter is scraped, and the chart's prometheus.matchers.",
        )
    if survey.with_activity < survey.devices / 2:
        return Check(
            name="Exporter",
            verdict=Verdict.INCONCLUSIVE,
            message=f"Only {survey.with_activity} of {survey.devices} devices have engine or SM "
            "activity. Without it a MIG slice fails, and a whole GPU is judged on GPU_UTIL.",
            fix="Run a probe for the cause, or give the exporter's log to `migprobe explain`.",
        )
    message = f"{survey.with_activity} of {survey.devices} devices have engine or SM activity."
    if (cadence := survey.cadence) and cadence.measured:
        message += (
            f" It is collected every {cadence.collect_seconds:g} s, and scraped every "
            f"{cadence.scrape_seconds:g} s."
        )
    return _passed("Exporter", message)


def resources_check(nodes: Sequence[Node], slices: Sequence[dra.Slice]) -> Check:
    through_dra = sum((each.devices for each in slices), Counter[str]())
    offered = sum((Counter(node.offered) for node in nodes), through_dra)
    listed = ", ".join(f"{count} {name}" for name, count in offered.most_common())
    words = [f"Offered: {listed}." if offered else f"No node offers a GPU ({len(nodes)} checked)."]
    left_out = {
        "Nodes out of service": sum(bool(node.offered and node.maintenance) for node in nodes),
        "Not probed, for MPS": sum(any(map(node.shares_by_mps, node.offered)) for node in nodes),
        "Not probed, for dynamic MIG": len({each.node for each in slices if each.dynamic_mig}),
    }
    words += (f"{what}: {count}." for what, count in left_out.items() if count)
    if broken := [node for node in nodes if node.unhealthy and not node.maintenance]:
        unhealthy = sum(sum(node.unhealthy.values()) for node in broken)
        devices = sum(sum(node.installed.values()) for node in broken)
        where = broken[0].name + (f" and {len(broken) - 1} more" if len(broken) > 1 else "")
        words.append(
            f"Unhealthy, or the device plugin is down: {unhealthy} of {devices} devices on {where}."
        )
    message = " ".join(words)
    if not offered:
        return _failed("Resources", message, "Check the NVIDIA device plugin, or the DRA driver.")
    if broken:
        fix = "Read the device plugin's log there, and look for Xid errors in the kernel's."
        return Check(name="Resources", verdict=Verdict.INCONCLUSIVE, message=message, fix=fix)
    is_usable = through_dra or any(
        not (node.maintenance or node.is_off_limits(offer))
        for node in nodes
        for offer in node.offered
    )
    verdict = Verdict.PASSED if is_usable else Verdict.INCONCLUSIVE
    return Check(name="Resources", verdict=verdict, message=message)


def _passed(name: str, message: str) -> Check:
    return Check(name=name, verdict=Verdict.PASSED, message=message)


def _failed(name: str, message: str, fix: str) -> Check:
    return Check(name=name, verdict=Verdict.FAILED, message=message, fix=fix)
