"""Finds the control plane's programs, and installs them from conda-forge on first use."""

import asyncio
import os
import platform
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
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
OWN_PROGRAMS = f"pass --tools or set {FOLDER_VARIABLE} to a folder with {', '.join(PROGRAMS)}"
NO_SANDBOX = (
    "These need no sandbox: `migprobe explain` diagnoses pasted nvidia-smi output or metrics, "
    "and `migprobe judge` judges a saved probe."
)


def check_platform(folder: Path | None) -> None:
    system, machine = platform.system(), platform.machine()
    # Pods get loopback addresses of their own, which only Linux has without set-up.
    if system != "Linux":
        raise SandboxError(
            f"the sandbox needs Linux, and this is {system}. Use a Linux machine, virtual or not: "
            f"on x86-64 it downloads its programs, and elsewhere --tools names them.\n{NO_SANDBOX}"
        )
    if machine != "x86_64" and _named(folder) is None:
        raise SandboxError(
            f"conda-forge has all of the sandbox's programs for x86-64 only, and this is {machine}."
            f"\nTo use your own, {OWN_PROGRAMS}.\n{NO_SANDBOX}"
        )


def find_programs(folder: Path | None = None, say: Callable[[str], None] = print) -> Path:
    """The folder with all of PROGRAMS: the one given, or else the cache's."""
    check_platform(folder)
    folder = _named(folder) or _downloaded(say)
    folder = folder.expanduser().absolute()
    if not folder.is_dir():
        raise SandboxError(f"{folder} is not a folder")
    if (folder / "bin").is_dir():
        folder /= "bin"
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=folder)]:
        raise SandboxError(f"{folder} lacks these executable programs: {', '.join(missing)}")
    return folder


def conda_environment(name: str, packages: Sequence[str], announce: Callable[[Path], None]) -> Path:
    """The environment's folder in the user's cache. First use installs and announces it."""
    cache = user_cache_path("migprobe")
    prefix = cache / f"{name}-{sha256(' '.join(packages).encode()).hexdigest()[:8]}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    with locked(cache):
        if not complete.exists():
            announce(prefix)
            shutil.rmtree(prefix, ignore_errors=True)
            conda_install(packages, prefix, cache / "downloads")
            complete.touch()
    return prefix


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    import fcntl  # which Windows lacks

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def conda_install(
    packages: Sequence[str], prefix: Path, downloads: Path, seen_as: str | None = None
) -> None:
    """`seen_as` is the path that `prefix` will have when its programs run."""
    from rattler import Gateway, VirtualPackage, install, solve

    async def solve_and_install() -> None:
        gateway = Gateway(cache_dir=downloads / "index", show_progress=True)
        records = await solve(
            ["conda-forge"], packages, gateway=gateway, virtual_packages=VirtualPackage.detect()
        )
        await install(records, prefix, downloads / "packages", alternative_target_prefix=seen_as)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise SandboxError(f"cannot install from conda-forge: {error}") from error
    shutil.rmtree(downloads, ignore_errors=True)


def _named(folder: Path | None) -> Path | None:
    named = folder or os.environ.get(FOLDER_VARIABLE)
    return Path(named) if named else None


def _downloaded(say: Callable[[str], None]) -> Path:
    def announce(prefix: Path) -> None:
        say(f"Installing Kubernetes, Helm and Prometheus into {prefix} (205 MB, once)")

    try:
        return conda_environment("tools", PACKAGES, announce)
    except (SandboxError, OSError) as error:
        raise SandboxError(f"{error}\nWithout a network, {OWN_PROGRAMS}.") from error
