"""Other platforms are played by their names, and by hiding the modules that Windows lacks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from migsandbox.errors import SandboxError
from migsandbox.programs import FOLDER_VARIABLE, check_platform

PROBE = Path(__file__).parents[2] / "fixtures/h100/tensor.json"
AS_WINDOWS = """
import platform, sys
platform.system, platform.machine = lambda: "Windows", lambda: "AMD64"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
from migprobe.cli import main
main()
"""


def on_windows(*arguments):
    command = [sys.executable, "-c", AS_WINDOWS, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_demo_says_at_once_what_else_to_try():
    refused = on_windows("demo")
    assert refused.returncode == 2
    assert refused.stderr.startswith("Error: the sandbox needs Linux, and this is Windows.")
    assert all(each in refused.stderr for each in ("--tools", "migprobe explain", "migprobe judge"))


def test_what_it_recommends_works_there():
    assert "Passed" in on_windows("judge", PROBE).stdout
    explained = on_windows("explain", PROBE.parents[3] / "examples/explain/dmon.txt")
    assert (bool(explained.stdout), explained.stderr) == (True, "")


def test_linux_on_arm_needs_programs_of_its_own(monkeypatch, tmp_path):
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    with pytest.raises(SandboxError, match=r"(?s)this is aarch64.*--tools.*migprobe explain"):
        check_platform(None)
    check_platform(tmp_path)
    monkeypatch.setenv(FOLDER_VARIABLE, os.fspath(tmp_path))
    check_platform(None)
