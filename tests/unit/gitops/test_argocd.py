"""The health scripts, in Lua 5.1, the version that Argo CD implements."""

import pytest
from lupa.lua51 import LuaRuntime

from migprobe.api.resources import RUN_NOW
from migprobe.api.status import IdleReason, ProbeStatus, RunStatus, StalledReason
from tests.support.examples import CUSTOMIZATIONS, EXAMPLES, load, states

KINDS = {"UtilizationProbe": ProbeStatus, "ProbeRun": RunStatus}
PROBES = states()


def script(kind):
    return (CUSTOMIZATIONS / kind / "health.lua").read_text()


def health(resource):
    """With fewer libraries than Argo CD opens by default: nothing but ipairs."""
    lua = LuaRuntime()
    built_in = lua.globals()
    chunk = built_in.loadstring(script(resource["kind"]))
    built_in.setfenv(chunk, lua.table(obj=lua.table_from(resource, recursive=True)))
    built_in.getfenv(chunk).ipairs = built_in.ipairs
    lua.execute("debug.setmetatable('', nil)")  # or else the string library stays within reach
    return dict(chunk())


def cases(kind):
    return load(CUSTOMIZATIONS / kind / "health_test.yaml")["tests"]


@pytest.mark.parametrize(
    ("kind", "case"),
    [pytest.param(k, case, id=f"{k}/{case['inputPath']}") for k in KINDS for case in cases(k)],
)
def test_each_state_has_its_health(kind, case):
    assert health(load(CUSTOMIZATIONS / kind / case["inputPath"])) == case["healthStatus"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_sample_has_a_case_and_a_status_that_the_api_knows(kind):
    samples = states(kind)
    assert {case["inputPath"] for case in cases(kind)} == {f"testdata/{s}.yaml" for s in samples}
    for status in filter(None, (sample.get("status") for sample in samples.values())):
        assert status.items() <= KINDS[kind].model_validate(status).to_wire().items()


def test_every_reason_to_rest_has_a_sample():
    statuses = [ProbeStatus.model_validate(each.get("status", {})) for each in PROBES.values()]
    reasons = {condition.reason for status in statuses for condition in status.conditions}
    assert set(IdleReason) <= reasons
    assert set(StalledReason) & reasons


@pytest.mark.parametrize(
    "state", ["failed", "inconclusive", "skipped", "invalid", "recurring_failed"]
)
def test_suspending_hides_no_failure_even_with_run_now(state):
    probe = PROBES[state]
    metadata = probe["metadata"] | {"annotations": {RUN_NOW: "new"}}
    suspended = probe | {"metadata": metadata, "spec": probe["spec"] | {"suspend": True}}
    assert health(suspended)["status"] == "Degraded"


@pytest.mark.parametrize(
    ("spec", "expected"),
    [({}, "Progressing"), ({"schedule": "@daily"}, "Healthy"), ({"onNodeChange": True}, "Healthy")],
)
def test_run_now_takes_away_the_health_of_a_one_shot_only(spec, expected):
    assert health(PROBES["run_now_pending"] | {"spec": spec})["status"] == expected


def test_the_config_map_patch_holds_the_scripts():
    assert load(EXAMPLES / "argocd/argocd-cm.yaml")["data"] == {
        f"resource.customizations.health.migprobe.dev_{kind}": script(kind) for kind in KINDS
    }
