import os
import signal

from migprobe.api.evidence import PAUSED
from tests.e2e.fleet.conftest import VALUES

RECURRING = {"schedule": "@yearly", "history": {"passed": 1, "failed": 1}}


def test_a_deleted_run_is_made_again_and_a_deleted_pod_is_repeated(fleet):
    fleet.apply_to("vanishing", ["a"], **RECURRING)
    first = fleet.loading("vanishing")
    fleet.kubectl("delete", "proberun", first["metadata"]["name"])
    second = fleet.loading("vanishing")
    assert second["status"]["pod"] != first["status"]["pod"]
    fleet.kubectl("delete", "pod", "-n=migprobe", second["status"]["pod"])
    status = fleet.after_round("vanishing")
    assert (status["verdict"], status["coverage"]["flaky"]) == ("Passed", 1)


def test_a_round_outlasts_restarts_of_the_api_server_and_prometheus(fleet):
    fleet.apply_to("restarts", ["a", "b"], **RECURRING)
    fleet.loading("restarts")
    fleet.sandbox.control_plane.restart_api_server()
    fleet.sandbox.prometheus.restart()
    assert fleet.after_round("restarts")["coverage"]["passed"] == 2
    assert all(run["status"]["evidence"]["burner"]["phases"] for run in fleet.runs("restarts"))
    fleet.until(lambda: "migprobe_active_runs 0.0" in fleet.metrics(*fleet.operators()))


def test_the_pause_switch_stops_burners_and_holds_back_new_runs(fleet):
    fleet.apply("stopped", node="a", hold="10m")
    fleet.loading("stopped")
    fleet.sandbox.install_chart(*VALUES, "paused=true")
    stopped = fleet.status("stopped")
    assert (stopped["verdict"], stopped["evidence"]["maintenance"]) == ("Skipped", PAUSED)
    fleet.until(lambda: not fleet.names("pods", "stopped"))
    fleet.apply("held", node="a", hold="10m")
    fleet.apply("held", node="b", kind="ProbeRun", hold="10m")
    fleet.in_stage("held", "Paused")
    fleet.in_stage("held", "Queued", kind="proberun")
    assert fleet.names("pods", "held") == []
    fleet.sandbox.install_chart(*VALUES)
    fleet.until(lambda: len(fleet.names("pods", "held")) == 2)
    fleet.kubectl("delete", "uprobe/held", "proberun/held")


def test_a_standby_takes_over_from_a_frozen_operator_with_the_same_metrics(fleet):
    def of_the_probe(pod):
        return [line for line in fleet.metrics(pod) if 'probe="frozen"' in line]

    fleet.apply("frozen", resource="nvidia.com/mig-7g.80gb")
    fleet.status("frozen")
    (leader,) = fleet.operators()
    before, name = of_the_probe(leader), leader["metadata"]["name"]
    fleet.kubectl("scale", "-n=migprobe", "deployment/migprobe", "--replicas=2")
    (standby,) = fleet.until(
        lambda: [pod for pod in fleet.operators() if "migprobe_leader 0.0" in fleet.metrics(pod)]
    )
    frozen = fleet.sandbox.pid_of(name)
    os.kill(frozen, signal.SIGSTOP)
    try:
        assert fleet.until(lambda: of_the_probe(standby)) == before
    finally:
        os.kill(frozen, signal.SIGCONT)
    fleet.until(
        lambda: fleet.get("pod", "-n=migprobe", name)["status"]["containerStatuses"][0][
            "restartCount"
        ]
    )
    fleet.until(lambda: "migprobe_leader 0.0" in fleet.metrics(leader))
    fleet.kubectl("scale", "-n=migprobe", "deployment/migprobe", "--replicas=1")
    fleet.until(lambda: len(fleet.operators()) == 1)


def test_nothing_hangs_on_deleting_or_uninstalling_in_the_middle_of_a_run(fleet):
    for name, node in (("before", "a"), ("after", "b")):
        fleet.apply_to(name, [node], hold="10m")
        fleet.loading(name)
    fleet.kubectl("delete", "uprobe", "before", "--cascade=foreground", "--timeout=60s")
    fleet.sandbox.helm("uninstall", "migprobe", "-n=migprobe", "--wait", "--timeout=60s")
    fleet.until(lambda: not fleet.operators())
    fleet.kubectl("delete", "uprobe", "after", "--timeout=60s")
    fleet.until(lambda: not fleet.names("pods", "before") + fleet.names("pods", "after"))
    fleet.kubectl("delete", "namespace", "migprobe", "--timeout=60s")
