import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from migsandbox.processes import inherited_environment

RECURRING = {"schedule": "@yearly", "history": {"passed": 1, "failed": 1}}


@contextmanager
def dying_after_each_write(fleet, log):
    settings = fleet.operators()[0]["spec"]["containers"][0]["env"][0]
    environment = inherited_environment() | {settings["name"]: settings["value"]}
    environment |= {"KUBECONFIG": str(fleet.sandbox.kubeconfig), "HOME": os.devnull}
    environment |= {"POD_NAME": "dying", "POD_IP": "127.0.0.1"}
    fleet.kubectl("scale", "-n=migprobe", "deployment/migprobe", "--replicas=0")
    fleet.until(lambda: not fleet.operators())
    command = [sys.executable, Path(__file__).with_name("dying.py")]
    with (
        log.open("w") as writes,
        subprocess.Popen(command, env=environment, stdout=writes, process_group=0) as lives,
    ):
        try:
            yield
        finally:
            os.killpg(lives.pid, signal.SIGKILL)
            fleet.kubectl("delete", "lease", "-n=migprobe", "migprobe")
            fleet.kubectl("scale", "-n=migprobe", "deployment/migprobe", "--replicas=1")


def final_state(fleet, name):
    """Of a round with a pass, a skip, and a failure that is repeated and pruned."""
    nodes = ["good-0", "scaled", "away"]
    fleet.apply_to(name, nodes, hold="8s", **RECURRING)
    status = fleet.after_round(name)
    fleet.until(lambda: len(fleet.runs(name)) == len(nodes) and not fleet.names("pods", name))
    labelled = f"{name},migprobe.dev/verdict"
    fleet.until(lambda: len(fleet.items("nodes", labelled)) == 2)
    events = fleet.until(lambda: fleet.events(name))
    scheduled = fleet.items("events", fields="reason=Scheduled")
    state = {
        "conditions": [(c["type"], c["status"], c["reason"]) for c in status["conditions"]],
        "round": status["round"]["number"],
        "causes": status["causes"],
        "runs": sorted(
            (run["spec"]["node"], run["spec"]["attempt"]["number"], run["status"]["reason"])
            for run in fleet.runs(name)
        ),
        "events": [event["reason"] for event in events],
        "pods": sum(event["involvedObject"]["name"].startswith(name) for event in scheduled),
        "failed": fleet.kubectl("get", "nodes", f"--selector={labelled}=Failed", "-o=name"),
    }
    fleet.kubectl("delete", "uprobe", name)
    fleet.until(lambda: not fleet.items("nodes", labelled))
    return state


def test_a_crash_after_each_write_leads_to_the_same_final_state(fleet, tmp_path):
    expected = final_state(fleet, "steady")
    assert (expected["pods"], expected["events"]) == (3, ["ScaledToSmallestSlice"])
    with dying_after_each_write(fleet, log := tmp_path / "writes"):
        assert final_state(fleet, "crashing") == expected
    assert len(log.read_text().splitlines()) > 20
