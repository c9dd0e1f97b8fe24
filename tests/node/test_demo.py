"""`migprobe demo --node real`, and what it leaves on its host."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.e2e.test_demo import are_gone, read_until, until

SETTINGS = ("kernel/panic", "kernel/panic_on_oops", "vm/overcommit_memory", "net/ipv4/ip_forward")
FOLDERS = ("/var/lib/kubelet", "/var/lib/cni", "/var/log/pods", "/run/containerd", "/run/netns")


def host(temporary):
    return {
        "files": sorted(temporary.iterdir()),
        "folders": [sorted(Path(each).glob("*")) for each in FOLDERS],
        "cgroups": sorted(Path("/sys/fs/cgroup").rglob("migprobe-*")),
        "mounts": Path("/proc/self/mounts").read_text(),
        "links": sorted(psutil.net_if_addrs()),
        "rules": subprocess.check_output(["nft", "--stateless", "list", "ruleset"]),
        "settings": [Path("/proc/sys", each).read_text() for each in SETTINGS],
    }


@pytest.fixture
def demo(tmp_path):
    (temporary := tmp_path / "t m p").mkdir()
    before, started = host(temporary), []

    def start(*arguments):
        command = [sys.executable, "-m", "migprobe", "demo", "--node", "real", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = os.environ | {"TMPDIR": str(temporary)}
        started.append(subprocess.Popen(command, env=environment, text=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()
    until(lambda: not list(temporary.iterdir()))
    assert host(temporary) == before


def test_it_fails_under_a_fault(demo):
    running = demo("--fault", "ScaledToSmallestSlice", "-o", "json")
    output, progress = running.communicate()
    assert running.returncode == 1, progress
    assert json.loads(output)["status"]["reason"] == "ScaledToSmallestSlice"
    assert "under cgroup v" in progress


def test_nothing_outlives_a_kill_in_the_middle_of_the_load(demo):
    running = demo()
    read_until(running.stderr, "Loading")
    family = psutil.Process(running.pid).children(recursive=True)
    assert {"kubelet", "containerd", "kube-proxy", "migburn"} < {each.name() for each in family}
    running.kill()
    until(lambda: are_gone(family))
