"""`migprobe demo`"""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from enum import StrEnum
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

import typer

from migprobe.api.choices import Load
from migprobe.cli.exit_codes import BY_VERDICT, give_up
from migprobe.cli.load_options import LoadKind
from migprobe.cli.output import Output, Verbose, progress, show
from migsandbox.errors import SandboxError

if TYPE_CHECKING:
    from migsandbox.nodes import Node
    from migsandbox.sandbox import Sandbox

POLL_S = 0.5
GIVE_UP_AFTER_S = 180
Say = Callable[[str], None]
Running = AbstractContextManager["Sandbox"]


class GpuChoice(StrEnum):
    AUTO = "auto"
    REAL = "real"
    SIMULATED = "simulated"


class NodeChoice(StrEnum):
    STAND_IN = "stand-in"
    REAL = "real"


def demo(
    fault: Annotated[
        str | None,
        typer.Option(
            metavar="REASON",
            help="Inject a fault that should give this reason, on the simulated GPU. "
            "`--fault list` names them.",
        ),
    ] = None,
    load: LoadKind = Load.TENSOR,
    keep: Annotated[
        bool, typer.Option("--keep", help="Stay up until Ctrl-C, and print the kubeconfig.")
    ] = False,
    output: Annotated[
        Output, typer.Option("--output", "-o", help="json prints the finished UtilizationProbe.")
    ] = Output.TEXT,
    verbose: Verbose = False,
    gpu: Annotated[
        GpuChoice, typer.Option(help="auto takes this machine's GPU if it is usable.")
    ] = GpuChoice.AUTO,
    kubelet: Annotated[
        NodeChoice,
        typer.Option(
            "--node",
            help="real builds the images, and runs them under a real kubelet. It needs root.",
        ),
    ] = NodeChoice.STAND_IN,
    tools: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Ready programs to use, in place of a download. Also $MIGPROBE_TOOLS.",
        ),
    ] = None,
) -> None:
    """Start a local cluster, install the chart, and run one probe.

    Example: migprobe demo --fault ScaledToSmallestSlice

    Exit code: 0 Passed, 1 Failed, 3 Inconclusive or Skipped, 2 usage or set-up error.
    """
    from migsandbox.programs import check_platform

    # SIGINT too, since a shell starts a background job with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    say = progress()
    try:
        fault = None if fault is None else _known_fault(fault)
        check_platform(tools)
        is_real = kubelet is NodeChoice.REAL
        if is_real and gpu is GpuChoice.REAL:
            give_up("--node real has only the simulated GPU, so it cannot go with --gpu real")
        node = _node(fault, GpuChoice.SIMULATED if is_real else gpu, say)
        with (_with_a_real_node if is_real else _with_a_stand_in)(node, tools, say) as sandbox:
            say("Installing the chart with Helm")
            sandbox.install_chart()
            probe = _follow(sandbox, _apply_example(sandbox, node, load, say), say)
            show(probe, output, verbose)
            if keep:
                _stay_up(sandbox, output, is_real)
    except SandboxError as error:
        give_up(str(error))
    raise typer.Exit(BY_VERDICT[probe["status"]["verdict"]])


def _known_fault(name: str) -> str:
    from migprobe.api.findings import Reason
    from migsandbox.faults import FAULTS

    reasons = [reason for reason in Reason if reason in FAULTS]
    if name == "list":
        typer.echo("\n".join(f"{reason:25}{FAULTS[reason].description}" for reason in reasons))
        raise typer.Exit
    for reason in reasons:
        if reason.lower() == name.lower():
            return reason.value
    give_up(f"--fault {name!r} is not one of: {', '.join(reasons)}")


def _node(fault: str | None, gpu: GpuChoice, say: Say) -> "Node":
    from migsandbox.nodes import Node
    from migsandbox.real_gpu import find_real_gpu

    if fault and gpu is GpuChoice.REAL:
        give_up("--fault needs the simulated GPU, so it cannot go with --gpu real")
    why = ""
    if not fault and gpu is not GpuChoice.SIMULATED:
        try:
            node = Node("gpu-node", real_gpu=find_real_gpu())
        except SandboxError as error:
            if gpu is GpuChoice.REAL:
                raise
            why = f" ({error})"
        else:
            say(f"Using the real GPU: {node.gpu.model}")
            return node
    node = Node("a100-node", fault) if fault else Node("a100-node")
    say(f"Using a simulated A100, cut into {' + '.join(d.profile for d in node.devices)}{why}")
    if fault:
        say(f"Fault: {node.fault.description}")
    return node


def _with_a_stand_in(node: "Node", tools: Path | None, say: Say) -> Running:
    from migsandbox.programs import find_programs
    from migsandbox.sandbox import running_sandbox

    programs = find_programs(tools, say)
    say("Starting a real control plane and Prometheus, with a stand-in kubelet and exporter")
    return running_sandbox(programs, [node])


def _with_a_real_node(node: "Node", tools: Path | None, say: Say) -> Running:
    from migsandbox.real import cgroups
    from migsandbox.real.sandbox import prepare, running_real_node

    programs, images = prepare(tools, say)
    say(
        "Starting a real control plane, Prometheus, kubelet and containerd under cgroup "
        f"v{cgroups.version(cgroups.own_hierarchies())}, with a stand-in device plugin and exporter"
    )
    return running_real_node(programs, node, images)


def _apply_example(sandbox: "Sandbox", node: "Node", load: Load, say: Say) -> str:
    import yaml

    from migsandbox.bundled import EXAMPLE_PROBE

    probe = yaml.safe_load(EXAMPLE_PROBE.read_text())
    probe["spec"] |= {"load": load.value} | node.fault.spec
    if node.real_gpu:
        probe["spec"]["resource"] = node.devices[0].resource
    say(f"Applying examples/probe.yaml, for the {load} load on {probe['spec']['resource']}")
    sandbox.apply(probe)
    return str(probe["metadata"]["name"])


def _follow(sandbox: "Sandbox", name: str, say: Say) -> Any:
    from migprobe.api.resources import API_VERSION

    path = f"/apis/{API_VERSION}/utilizationprobes/{name}"
    deadline, shown = time.monotonic() + GIVE_UP_AFTER_S, None
    while time.monotonic() < deadline:
        sandbox.processes.check()
        # Cheaper to poll than kubectl, which then gives the probe as a user would see it.
        status = (sandbox.control_plane.read(path) or {}).get("status", {})
        if "verdict" in status:
            return sandbox.get("utilizationprobe", name)
        if (message := status.get("message", shown)) != shown:
            shown = message
            say(f"{status['conditions'][0]['reason']}: {message}")
        time.sleep(POLL_S)
    log = sandbox.operator_log()
    raise SandboxError(f"no verdict after {GIVE_UP_AFTER_S} s. The operator's log:\n{log[-2000:]}")


def _stay_up(sandbox: "Sandbox", output: Output, has_own_network: bool) -> None:
    enter = f"  nsenter --net=/proc/{os.getpid()}/ns/net    # as root\n" if has_own_network else ""
    typer.echo(
        f"The sandbox stays up until Ctrl-C. In another terminal:\n{enter}"
        f"  export KUBECONFIG={quote(str(sandbox.kubeconfig))}\n"
        f"  export PATH={quote(f'{sandbox.programs}:{Path(sys.executable).parent}')}:$PATH\n"
        "  kubectl get migprobe\n"
        f"An image for tenants, with the command `sleep`: {sandbox.registry}/tenant:1\n"
        f"Prometheus: {sandbox.prometheus.url}",
        err=output is Output.JSON,
    )
    with suppress(KeyboardInterrupt):
        while True:
            sandbox.processes.check()
            time.sleep(POLL_S)
