"""Finds out whether this machine's GPU can be used, by playing a moment of load on it."""

import json
import subprocess
import sys

from migsandbox.errors import SandboxError
from migsandbox.nodes import Gpu
from migsandbox.processes import inherited_environment

TIMEOUT_S = 120


def find_real_gpu() -> Gpu:
    command = [sys.executable, "-m", "migburn", "--hold", "0.01"]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, env=inherited_environment(), timeout=TIMEOUT_S
        )
        report = json.loads(done.stdout.splitlines()[-1])
        problem = report.get("error")
        if not problem and "instance" in report["device"]:
            problem = "the stand-in exporter cannot read a real MIG slice"
    except (subprocess.TimeoutExpired, IndexError, KeyError, ValueError):
        problem = "the burner gave no report: run `migburn` to see why"
    if problem:
        raise SandboxError(f"no usable GPU: {problem}")
    return Gpu(report["device"]["uuid"], report["device"]["name"])
