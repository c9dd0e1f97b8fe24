"""Plays scenarios: side by side on stand-in nodes, or in turn on the one real node."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.node.scenarios import Outcome, Scenario
from benchmarks.node.trial import Trial, Wrong
from migsandbox.nodes import Node
from migsandbox.real.sandbox import RealSandbox
from migsandbox.sandbox import Sandbox, running_sandbox

REAL_NODE = Node("a100-node")
VALUES = (
    "budget.runs=6",
    "burner.runtimeClassName=nvidia",
    "burner.resources.requests.memory=128Mi",
    "burner.resources.limits.memory=256Mi",
    "burner.startTimeout=5m",
)


@dataclass(frozen=True)
class Result:
    outcome: Outcome | None = None
    problem: str | None = None
    seconds: dict[str, float] = field(default_factory=dict)


def install(sandbox: Sandbox, *values: str) -> None:
    head = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
    sandbox.apply(head | {"metadata": {"name": "nvidia"}, "handler": "nvidia"})
    sandbox.install_chart(*VALUES, *values)


def on_stand_ins(programs: Path, scenarios: Sequence[Scenario]) -> dict[str, Result]:
    # The longest first, since they wait for the budget.
    scenarios = sorted(scenarios, key=lambda each: each.fault == "TelemetryAgrees")
    nodes = [Node(each.name, each.fault) for each in scenarios]
    with running_sandbox(programs, nodes) as sandbox, ThreadPoolExecutor(6) as pool:
        install(sandbox)
        results = pool.map(_play, [sandbox] * len(nodes), nodes, scenarios)
        return {each.name: result for each, result in zip(scenarios, results, strict=True)}


def on_the_real_node(sandbox: RealSandbox, scenario: Scenario) -> Result:
    sandbox.replace_node(node := replace(REAL_NODE, fault_name=scenario.fault))
    return _play(sandbox, node, scenario)


def _play(sandbox: Sandbox, node: Node, scenario: Scenario) -> Result:
    trial = Trial(sandbox, node, scenario.name)
    try:
        trial.start(scenario.hold)
        scenario.act(trial)
        status = trial.await_verdict()
        trial.await_a_free_slice()
        outcome = Outcome(status["verdict"], status["reason"], trial.has_a_log())
    except Wrong as error:
        return Result(problem=str(error))
    finally:
        trial.clean_up()
    is_right = outcome == scenario.expected and scenario.has_the_cause(status)
    problem = f"expected {scenario}, and got {outcome}: {status}"
    return Result(outcome, None if is_right else problem, trial.seconds)
