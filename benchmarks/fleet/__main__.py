"""Prints a table, then one JSON line. docs/design/measurements.md explains its keys."""

import argparse
import asyncio
import json
import os
from statistics import median

from aiohttp import ClientSession

from benchmarks.fleet import jobs
from benchmarks.fleet.bench import PAUSE_S, PROBES, SLOW_POD_S, Bench, Round, size
from benchmarks.fleet.nodes import Nodes, Witness, for_all
from migprobe.controller.settings import Settings
from migprobe.kube.client import connect
from migprobe.kube.cluster import Cluster, pods
from migprobe.kube.login import load_configuration
from migsandbox.nodes import Node
from migsandbox.programs import find_programs
from migsandbox.sandbox import NAMESPACE, Sandbox, running_sandbox

BUDGET, KILLS, TENANTS_PER_NODE = 50, 10, 10
FLEET = {"nodeSelector": {"fleet": "true"}}
RECURRING = {"schedule": "0 0 29 2 *"}


def row(what: str, targets: int, done: Round) -> None:
    cpu_ms, writes = 1000 * done.cpu_seconds / targets, done.writes / targets
    verdict = done.probe["status"]["message"].partition(". ")[0]
    print(f"{what:28}{done.seconds:8.1f}{cpu_ms:12.1f}{writes:12.2f}  {verdict}", flush=True)


async def add_tenants(cluster: Cluster, nodes: list[str]) -> None:
    def tenant(number: int) -> dict[str, object]:
        containers = [{"name": "tenant", "image": "tenant"}]
        spec = {"nodeName": nodes[number % len(nodes)], "containers": containers}
        return {"metadata": {"generateName": "tenant-"}, "spec": spec}

    numbers = range(TENANTS_PER_NODE * len(nodes))
    await for_all(numbers, lambda n: cluster.create(pods("default"), tenant(n)), at_once=8)


async def measure(bench: Bench, settings: Settings, count: int, pairs: int) -> dict[str, float]:
    names, few = [f"gpu-{number:04}" for number in range(count)], count // 10

    async def grow_by(new: list[str]) -> None:
        await bench.nodes.register(new)
        await add_tenants(bench.cluster, new)

    print(f"{'':28}{'Seconds':>8}{'CPU ms/run':>12}{'Writes/run':>12}")
    small, large, ratios = [], [], []
    await grow_by(names[:few])
    for number in range(1, pairs + 1):
        small.append(await bench.round("few", number, **FLEET, **RECURRING))
        row(f"Round {number}, {few} nodes", few, small[-1])
    await bench.cluster.delete(PROBES, "few")
    await grow_by(names[few:])
    await asyncio.sleep(PAUSE_S)
    apply_to_pod_ms = await bench.apply_to_pod_ms(times=min(21, count))

    for number in range(1, pairs + 1):
        await asyncio.sleep(PAUSE_S)
        yardstick = await jobs.round_of_jobs(bench.cluster, names, settings)
        print(f"{f'{count} Jobs':28}{yardstick:8.1f}", flush=True)
        large.append(await bench.round("all", number, **FLEET, **RECURRING))
        row(f"Round {number}, {count} nodes", count, large[-1])
        ratios.append(large[-1].seconds / yardstick)
    # A pod that is seen running costs one more write, as a real one does.
    bench.nodes.pod_seconds = SLOW_POD_S
    slow = await bench.round("all", pairs + 1)
    row(f"Burners that take {SLOW_POD_S} s", count, slow)
    if any(each.probe["status"]["coverage"]["passed"] != count for each in large):
        raise RuntimeError("a healthy node did not pass")

    idle = await bench.at_rest()
    after_kills = await bench.round_with_kills("all", pairs + 2, KILLS)
    if after_kills["most_pods_at_once"] < BUDGET:
        raise RuntimeError("the budget was never used up, so no overrun could have shown")

    bench.nodes.faulty = True
    failing = await bench.round("failing", 1, **FLEET)
    row("Every target failing", count, failing)
    if failing.probe["status"]["coverage"]["failed"] != count:
        raise RuntimeError("a faulty node did not fail")

    def cpu_per_run(rounds: list[Round], targets: int) -> float:
        return median(each.cpu_seconds for each in rounds) / targets

    return {
        "nodes": count,
        **after_kills,
        "round_vs_jobs": median(ratios),
        "api_writes_per_run": max(each.writes for each in [*large, slow, failing]) / count,
        **idle,
        "apply_to_pod_ms": apply_to_pod_ms,
        "operator_rss_mb": bench.peak_rss / 1e6,
        "probe_bytes": size(failing.probe),
        "run_bytes": max(map(size, await bench.runs_of("failing") + await bench.runs_of("all"))),
        "growth": cpu_per_run(large, count) / cpu_per_run(small, few),
    }


async def on(sandbox: Sandbox, count: int, pairs: int) -> dict[str, float]:
    os.environ["KUBECONFIG"] = str(sandbox.kubeconfig)
    sandbox.kubectl("create", "namespace", jobs.NAMESPACE)
    template = sandbox.get("deployment", "migprobe", f"--namespace={NAMESPACE}")["spec"]["template"]
    settings = Settings.model_validate_json(template["spec"]["containers"][0]["env"][0]["value"])
    async with (
        connect(await load_configuration()) as cluster,
        ClientSession(sandbox.prometheus.url) as prometheus,
        asyncio.TaskGroup() as tasks,
    ):
        nodes = Nodes(cluster, prometheus, [], Witness(BUDGET))
        kubelets = [tasks.create_task(nodes.serve(each)) for each in (NAMESPACE, jobs.NAMESPACE)]
        results = await measure(Bench(sandbox, cluster, nodes), settings, count, pairs)
        for kubelet in kubelets:
            kubelet.cancel()
    return results


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--pairs", type=int, default=3, help="rounds of Jobs and of the operator")
    args = parser.parse_args()
    print(f"{args.nodes} stand-in nodes with instant burners, and a budget of {BUDGET} runs")
    with running_sandbox(find_programs(), [Node("control")]) as sandbox:
        sandbox.install_chart(f"budget.runs={BUDGET}", "burner.startTimeout=5m")
        results = asyncio.run(on(sandbox, args.nodes, args.pairs))
    print(json.dumps({key: round(value, 2) for key, value in results.items()}))


if __name__ == "__main__":
    main()
