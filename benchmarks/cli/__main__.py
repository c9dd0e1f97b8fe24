"""Prints one JSON line. The manual's page of measurements explains its keys."""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.cli import fleet
from benchmarks.cli.store import Backfilled
from migsandbox.processes import Processes
from migsandbox.programs import find_programs

MIGPROBE = Path(sys.executable).with_name("migprobe")
ROUNDS = 7


class Run(NamedTuple):
    seconds: float
    rss_mb: float
    output: bytes


def run(*arguments: str) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([MIGPROBE, *arguments], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    return Run(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, output)


def diagnose(nodes: int, *arguments: str) -> Run:
    """A fast answer counts only if it is right."""
    result = run(*arguments, "-o", "json")
    answer = json.loads(result.output)
    faults = [each for each in answer["findings"] if each["severity"] != "note"]
    capped = f"{fleet.host_of(nodes - 1)} GPU {fleet.GPUS - 1} slice 7 ({fleet.LARGE})"
    planted = {"ScaledToSmallestSlice": capped, "AllocatedButIdle": fleet.IDLE_POD}
    right = [each["reason"] for each in faults] == list(planted) and all(
        planted[each["reason"]] in each["message"] and each["facts"]["subjects"]["total"] == 1
        for each in faults
    )
    counts = nodes * fleet.GPUS, nodes * fleet.GPUS * fleet.SLICES
    if (answer["gpus"], answer["slices"]) != counts or not right:
        sys.exit(f"A wrong answer from {arguments[0]}: {answer}")
    return result


def explaining(folder: Path, nodes: int) -> dict[str, float]:
    tiny, small, large = (folder / f"{name}.prom" for name in ("tiny", "small", "large"))
    tiny.write_text('DCGM_FI_DEV_GPU_UTIL{gpu="0"} 0\n')
    few, many = fleet.write_dump(small, nodes // 10), fleet.write_dump(large, nodes)
    # In turn, so that a slow spell of the machine falls on all sizes alike.
    rounds = [
        (
            run("explain", str(tiny), "-o", "json"),
            diagnose(nodes // 10, "explain", str(small)),
            diagnose(nodes, "explain", str(large)),
        )
        for _ in range(ROUNDS)
    ]
    start_up, tenth, whole = (sorted(runs)[ROUNDS // 2] for runs in zip(*rounds, strict=True))

    def per_line(explained: Run, lines: int) -> float:
        # Start-up would weigh ten times more on the small dump, and hide any growth.
        # On a tiny fleet, noise could make it negative, which would pass any limit.
        return max(explained.seconds - start_up.seconds, 0.001) / lines

    return {
        "explain_s": whole.seconds,
        "explain_rss_mb": whole.rss_mb,
        "explain_growth": per_line(whole, many) / per_line(tenth, few),
        "explain_input_mb": large.stat().st_size / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--nodes", type=int, default=500)
    nodes = parser.parse_args().nodes
    summary = {"help_ms": 1000 * median(run("--help").seconds for _ in range(11))}
    with closing(Processes()) as processes:
        summary |= explaining(processes.folder, nodes)
        print("Writing an hour of history to Prometheus.", file=sys.stderr)
        store = Backfilled(processes, find_programs())
        # It ends in the future, so that its last samples are still current once it is written.
        store.write(fleet.history(nodes, int(time.time()) + nodes // 5))
        summary["audit_s"] = diagnose(nodes, "audit", "--prometheus", store.url).seconds
    print(json.dumps({key: round(value, 2) for key, value in summary.items()}))


if __name__ == "__main__":
    main()
