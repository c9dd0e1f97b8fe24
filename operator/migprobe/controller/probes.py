"""Reconciles a UtilizationProbe: plans its runs, prunes their history, and sums them up."""

from collections.abc import Callable
from dataclasses import dataclass, field

from migprobe.api.evidence import Evidence
from migprobe.api.model import TEXT_BYTES, one_line, seconds
from migprobe.api.resources import UtilizationProbe
from migprobe.api.status import ProbeStatus, RunStatus, Situation, Stage
from migprobe.controller.dispatcher import Dispatcher
from migprobe.controller.inventory import Inventory
from migprobe.controller.rollback import read_run
from migprobe.controller.settings import Settings
from migprobe.controller.status import write_status
from migprobe.judge import judge
from migprobe.kube.clock import Clock
from migprobe.kube.cluster import ApiError, Cluster
from migprobe.planner.conditions import stage_of
from migprobe.planner.offers import offers_of
from migprobe.planner.plan import Plan, plan
from migprobe.planner.records import Record
from migprobe.planner.schedule import InvalidSpec
from migprobe.planner.summary import Summary
from migprobe.planner.tally import NodeVerdicts, tally

REQUEUE_S = 60
PROGRESS_EVERY_S = 10
"""A fleet's counts are written no more often. A new verdict, cause or round is written at once."""
DELETED_AT_ONCE = 100


@dataclass
class Memory:
    """Only spares requests. Nothing depends on it."""

    written_at: float = 0
    shown: dict[Record, RunStatus] = field(default_factory=dict)


@dataclass(frozen=True)
class ProbeReconciler:
    cluster: Cluster
    inventory: Inventory
    dispatcher: Dispatcher
    settings: Settings
    clock: Clock
    publish: Callable[[str, NodeVerdicts], None]
    """Takes a probe's name, and its verdicts of each node."""
    memories: dict[str, Memory] = field(default_factory=dict)

    async def __call__(self, name: str) -> float | None:
        """Returns the seconds until it must run again."""
        inventory, policy, now = self.inventory, self.settings.policy, self.clock()
        probe = inventory.probes.values.get(name)
        if probe is None or probe.metadata.deletion_timestamp:
            self._forget(name)
            return None
        try:
            planned = plan(
                probe,
                inventory.records_of(probe.metadata.uid).values(),
                inventory.nodes,
                policy,
                now,
            )
        except InvalidSpec as error:
            self._forget(name)
            await self._write(probe, _stalled(probe, error), error.obstacle)
            return None

        summary = Summary(probe, planned, tally(planned, inventory.nodes), policy)
        self.publish(name, summary.tally.node_verdicts)
        if _is_over(probe, planned):
            await self._write(probe, probe.status, Stage.PROBING)
            return await self._prune(planned)
        held_back = await self._report(probe, summary)
        # Only now, with the round's number stored, can a crash not repeat a run under another name.
        self.dispatcher.set_due(probe, planned.due_attempts)
        delays = (held_back, await self._prune(planned), self._requeue_after(probe, planned))
        return min((delay for delay in delays if delay is not None), default=None)

    async def _report(self, probe: UtilizationProbe, summary: Summary) -> float | None:
        """Returns the seconds for which it held back mere progress."""
        name = probe.metadata.name
        memory = self.memories.setdefault(name, Memory())
        memory.shown = {run: await self._status_of(run, memory) for run in summary.shown}
        status, situation = summary.outcome(
            {run.name: status for run, status in memory.shown.items()},
            None if summary.plan.histories else self._nothing_offered(probe),
        )
        if status.verdict is None and (problem := self.dispatcher.problems.get(name)):
            status = status.model_copy(update={"message": problem})
        wait = memory.written_at + PROGRESS_EVERY_S - self.clock()
        if wait > 0 and _is_only_progress(probe, status, situation):
            return wait
        if await self._write(probe, status, situation):
            memory.written_at = self.clock()
        return None

    async def _status_of(self, record: Record, memory: Memory) -> RunStatus:
        in_progress = self.inventory.unfinished.get(record.name)
        if in_progress and in_progress.whole:
            return in_progress.whole.status
        if record.verdict and record in memory.shown:
            return memory.shown[record]
        body = await self.cluster.get(self.inventory.runs.path, record.name)
        run = read_run(body) if body else None
        if run is None or (record.verdict and not run.status.findings):
            await self.inventory.runs.refresh(self.cluster, record.name)
            raise ApiError(404, f"{record.name} is gone")
        return run.status

    def _nothing_offered(self, probe: UtilizationProbe) -> RunStatus:
        spec = probe.spec
        nodes = [node for node in self.inventory.nodes.values() if node.has(spec.node_selector)]
        evidence = Evidence(
            resource=spec.offer,
            tolerance=spec.tolerance,
            cadence=self.settings.cadence,
            started_at=probe.metadata.creation_timestamp.timestamp(),
            offers=offers_of(nodes, spec.offer),
        )
        return judge(evidence).as_status()

    async def _write(
        self, probe: UtilizationProbe, status: ProbeStatus, situation: Situation
    ) -> bool:
        probes = self.inventory.probes
        return await write_status(self.cluster, probes, probe, status, situation, self.clock())

    async def _prune(self, planned: Plan) -> float | None:
        for name in planned.outdated[:DELETED_AT_ONCE]:
            await self.cluster.delete(self.inventory.runs.path, name)
            self.inventory.runs.drop(name)
        return 0 if len(planned.outdated) > DELETED_AT_ONCE else None

    def _requeue_after(self, probe: UtilizationProbe, planned: Plan) -> float | None:
        """Verdicts grow stale, nodes settle and rounds come due without any event."""
        spec, due = probe.spec, planned.round_state.next_round_at
        if not (spec.recurs or planned.round_state.is_open):
            return None
        delays: list[float] = [REQUEUE_S]
        if due:
            delays.append(max(due.timestamp() - self.clock(), 0.01))
        if spec.stale_after:
            delays.append(seconds(spec.stale_after) / 10)
        if spec.on_node_change or planned.remaining:
            delays.append(self.settings.policy.settle_seconds / 4)
        return min(delays)

    def _forget(self, name: str) -> None:
        self.dispatcher.withdraw(name)
        self.memories.pop(name, None)
        self.publish(name, {})


def _is_over(probe: UtilizationProbe, planned: Plan) -> bool:
    """A one-shot probe's result stays as it is, whatever becomes of its runs and nodes."""
    same_round = planned.round_state.round == probe.status.round and not planned.round_state.is_open
    return same_round and not probe.spec.recurs and probe.status.verdict is not None


def _stalled(probe: UtilizationProbe, error: InvalidSpec) -> ProbeStatus:
    return ProbeStatus(
        message=one_line(str(error), TEXT_BYTES),
        round=probe.status.round,
        last_handled_run_now=probe.status.last_handled_run_now,
    )


def _is_only_progress(probe: UtilizationProbe, status: ProbeStatus, situation: Situation) -> bool:
    def outline(each: ProbeStatus) -> object:
        causes = {(cause.verdict, cause.reason) for cause in each.causes or []}
        return each.verdict, each.reason, causes, each.round, each.next_round_at

    before, covered = probe.status, status.coverage
    return bool(
        covered
        and covered.targets > 1
        and covered.remaining
        and before.observed_generation == probe.metadata.generation
        and outline(before) == outline(status)
        and (status.verdict or situation is stage_of(before))
    )
