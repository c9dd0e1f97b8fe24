"""Prints a table, then the JSON line that docs/design/measurements.md explains. A miss exits 1."""

import argparse
import asyncio
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.soak.ledger import RIGHT, UNDECIDED, WRONG, Ledger, misses
from benchmarks.soak.restarts import restarts_by_minute
from benchmarks.soak.soak import HOLD_S, LABEL, Soak
from migprobe.api.findings import Reason
from migprobe.api.resources import ProbeRun
from migprobe.kube.client import connect
from migprobe.kube.login import users_configuration
from migsandbox.nodes import Node
from migsandbox.programs import find_programs
from migsandbox.sandbox import NAMESPACE, Sandbox, running_sandbox

CADENCE_S, FEWEST_MINUTES = 2, 3
TRUTHS = {
    "healthy-1": Reason.TELEMETRY_AGREES,
    "healthy-2": Reason.TELEMETRY_AGREES,
    "scaled": Reason.SCALED_TO_SMALLEST_SLICE,
    # The fault that is nearest to a pass. Its runs also wait longest for their samples.
    "low": Reason.READS_LOW,
    "healthy-3": Reason.TELEMETRY_AGREES,
}
# A round with a repeat outlasts its minute, so one probe alone would leave minutes out.
PROBES = {
    "fleet": ("healthy-1", "scaled", "low"),
    "second": ("healthy-2",),
    "third": ("healthy-3",),
}


async def soak(sandbox: Sandbox, ledger: Ledger, minutes: int, seed: int) -> float:
    (operator,) = sandbox.get("pods", f"--namespace={NAMESPACE}")["items"]
    for probe, nodes in PROBES.items():
        sandbox.kubectl("label", "node", *nodes, f"{LABEL}={probe}")
    # From the start of a round until just after its loads, when their samples are read.
    plan = restarts_by_minute(minutes, seed, round_seconds=2 * HOLD_S + 2 * CADENCE_S)
    async with connect(await users_configuration(str(sandbox.kubeconfig), None)) as cluster:
        return await Soak(sandbox, cluster, ledger, operator["metadata"]["name"], PROBES).run(plan)


def print_table(ledger: Ledger) -> None:
    marks = (RIGHT, UNDECIDED, *WRONG)
    print(f"\n{'Node':11}{'Truth':22}" + "".join(f"{mark:>14}" for mark in marks))
    for node, truth in ledger.truths.items():
        grades = ledger.grades_of(node)
        print(f"{node:11}{truth:22}" + "".join(f"{grades[mark]:14}" for mark in marks))


def keep_what_went_wrong(ledger: Ledger, log: str) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="migprobe-soak-"))
    (folder / "operator.log").write_text(log)
    odd = [(mark, run) for mark, run in ledger.graded() if mark != RIGHT]
    for mark, run in odd + [("stuck", ledger.runs[uid]) for uid in ledger.stuck]:
        body = {"kind": ProbeRun.kind} | run.to_wire()
        (folder / f"{mark}-{run.metadata.name}.json").write_text(json.dumps(body))
    return folder


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1, help="picks the restarts and their times")
    args = parser.parse_args()
    if args.minutes < FEWEST_MINUTES:
        parser.error(f"--minutes must be at least {FEWEST_MINUTES}, for each part to restart")
    nodes, ledger = [Node(name, truth.value) for name, truth in TRUTHS.items()], Ledger(TRUTHS)
    print(f"{len(nodes)} stand-in nodes, probed every minute for {args.minutes} minutes")
    with running_sandbox(find_programs(), nodes, CADENCE_S, CADENCE_S) as sandbox:
        sandbox.install_chart("burner.startTimeout=1m")
        figures = ledger.figures(asyncio.run(soak(sandbox, ledger, args.minutes, args.seed)))
        missed = list(misses(figures, args.minutes))
        print_table(ledger)
        if missed or figures["undecided"]:
            folder = keep_what_went_wrong(ledger, sandbox.operator_log())
            print(f"The runs without the right verdict, and the operator's log, are in {folder}")
    for miss in missed:
        print(f"Miss: {miss}")
    print(json.dumps(figures))
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
