"""Leads the sandbox's process group. When its input closes, it ends the group and its files.

That happens however the sandbox's owner ends, SIGKILL included. It also removes the cgroups that
FOLDER/cgroups lists. Usage: reaper.py FOLDER
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

TIMEOUT_S = 60


def remove_cgroup(root: Path) -> None:
    """The kernel refuses until its last process has gone."""
    deadline = time.monotonic() + TIMEOUT_S
    while root.exists() and time.monotonic() < deadline:
        for folder, _, _ in os.walk(root, topdown=False):
            with suppress(OSError):
                Path(folder).rmdir()
        time.sleep(0.05)


if __name__ == "__main__":
    sys.stdin.read()
    group = os.getpgrp()
    if os.fork():
        os.wait()
    else:
        os.setsid()  # leaves the group, to outlive it
        os.killpg(group, signal.SIGKILL)
        time.sleep(0.2)  # a dying process may still write
        with suppress(FileNotFoundError):
            for line in Path(sys.argv[1], "cgroups").read_text().splitlines():
                remove_cgroup(Path(line))
        shutil.rmtree(sys.argv[1], ignore_errors=True)
