"""Finds the control plane's programs, and installs them from conda-forge on first use."""

import asyncio
import fcntl
import os
import shutil
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from migsandbox.errors import SandboxError

FOLDER_VARIABLE = "MIGPROBE_TOOLS"
PACKAGES = (
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "etcd=3.4.16",
    "prometheus=2.34.0",
    "kubernetes-helm=4.2.0",
)
PROGRAMS = (
    "etcd",
    "kube-apiserver",
    "kube-scheduler",
    "kube-controller-manager",
    "kubectl",
    "helm",
    "prometheus",
)


def find_programs(folder: Path | None = None, say: Callable[[str], None] = print) -> Path:
    """The folder with all seven: the one given, or else the cache's."""
    if folder is None and os.environ.get(FOLDER_VARIABLE):
        folder = Path(os.environ[FOLDER_VARIABLE])
    if folder is None:
        folder = _cached(say)
    folder = folder.expanduser().absolute()
    if not folder.is_dir():
        raise SandboxError(f"{folder} is not a folder")
    if (folder / "bin").is_dir():
        folder /= "bin"
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=folder)]:
        raise SandboxError(f"{folder} lacks these executable programs: {', '.join(missing)}")
    return folder


def _cached(say: Callable[[str], None]) -> Path:
    cache = user_cache_path("migprobe")
    prefix = cache / f"tools-{sha256(' '.join(PACKAGES).encode()).hexdigest()[:8]}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                say(f"Installing Kubernetes, Helm and Prometheus into {prefix} (205 MB, once)")
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(prefix, cache / "downloads"))
                complete.touch()
    except Exception as error:  # rattler's errors share no base class
        raise SandboxError(
            f"cannot install the sandbox's programs from conda-forge: {error}\nWithout a network, "
            f"pass --tools or set {FOLDER_VARIABLE} to a folder with {', '.join(PROGRAMS)}."
        ) from error
    return prefix


async def _install(prefix: Path, downloads: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    gateway = Gateway(cache_dir=downloads / "index", show_progress=True)
    records = await solve(
        ["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
    shutil.rmtree(downloads, ignore_errors=True)
