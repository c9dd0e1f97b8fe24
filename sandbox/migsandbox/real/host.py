"""Whether this machine can run a real node."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from migsandbox.errors import SandboxError
from migsandbox.real import cgroups

CNI = Path("/usr/lib/cni")
PACKAGES = {
    "buildah": "buildah",
    "catatonit": "catatonit",
    "containerd": "containerd",
    "containernetworking-plugins": str(CNI / "bridge"),
    "iproute2": "ip",
    "make": "make",
    "mmdebstrap": "mmdebstrap",
    "nftables": "nft",
    "runc": "runc",
    "util-linux": "unshare",
}
"""Debian packages, each with a program that shows whether it is installed."""
PROGRAMS = ("kubelet", "kube-proxy")
HIDDEN = (Path("/var/lib"), Path("/var/log"), Path("/run"))
"""The node has folders of its own there."""


def check_host() -> None:
    problems = []
    if platform.machine() != "x86_64":
        problems.append(f"x86-64, and this is {platform.machine()}")
    if os.geteuid():
        problems.append("root")
    if missing := missing_packages():
        problems.append(f"these packages: apt-get install {' '.join(missing)}")
        if "/usr/sbin" not in os.get_exec_path():
            problems.insert(-1, "/usr/sbin on the PATH")
    if problems:
        raise SandboxError(f"a real node needs {', and '.join(problems)}")
    namespaces = "--net", "--mount", "--pid", "--cgroup", "--fork", "--mount-proc"
    trial = subprocess.run(["unshare", *namespaces, "true"], capture_output=True, text=True)
    try:
        if trial.returncode:
            raise SandboxError(f"root may not make namespaces ({trial.stderr.strip()})")
        cgroups.parents(cgroups.own_hierarchies())
        _check_visible(Path(tempfile.gettempdir()), "TMPDIR")
    except SandboxError as error:
        raise SandboxError(f"this machine cannot run a real node: {error}") from error


def check_programs(folder: Path) -> None:
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=folder)]:
        raise SandboxError(f"a real node also needs {' and '.join(missing)} in {folder}")
    _check_visible(folder, "--tools or XDG_CACHE_HOME")


def missing_packages() -> list[str]:
    return [package for package, program in PACKAGES.items() if not shutil.which(program)]


def _check_visible(folder: Path, setting: str) -> None:
    if any(map(folder.resolve().is_relative_to, HIDDEN)):
        raise SandboxError(f"the node cannot see {folder}. Name another folder with {setting}")


if __name__ == "__main__":
    print(*missing_packages())
