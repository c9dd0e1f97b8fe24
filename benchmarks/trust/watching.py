"""The real watch on a real Prometheus, with a pass each minute, feeding the product's trust."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from random import Random

import numpy as np

from benchmarks.cli.store import Backfilled
from benchmarks.trust import incidents
from benchmarks.trust.fleet import Fleet, Node, Span, cards_of, is_idle
from benchmarks.trust.history import History
from benchmarks.trust.incidents import Fault, Kind
from benchmarks.trust.ledger import GRACE_S, Ledger, Said, claim_of
from benchmarks.trust.planning import listed
from benchmarks.trust.simulation import CADENCE, ORIGIN, Simulation
from benchmarks.trust.tenants import HOUR, MINUTE
from migprobe.api.trust import TrustState
from migprobe.audit.watch import Watch
from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.answers import Unreachable
from migprobe.prometheus.client import Prometheus
from migsandbox.processes import Processes
from migsandbox.programs import find_programs

BEFORE_S, WRITTEN_AT_ONCE_S, OUTAGE_S = 30 * MINUTE, 45 * MINUTE, 12 * MINUTE
CHANGES = ("upgrade", "exporter upgrade", "exporter upgrade", "repartition", "restart", "restart")


def world(
    random: Random, nodes: int, hours: float, dense: bool = False
) -> tuple[Fleet, list[Fault]]:
    """Jobs are shorter than in a week's planning, so that many devices change hands."""
    fleet = Fleet.draw(random, nodes, (-BEFORE_S, hours * HOUR), longest_job=12 * HOUR)
    return fleet, (_faults_on_every_card if dense else _faults_and_changes)(random, fleet)


def _faults_on_every_card(random: Random, fleet: Fleet) -> list[Fault]:
    faults = []
    for node in fleet.nodes:
        at = random.uniform(10, 25) * MINUTE
        while at < fleet.span[1] - 30 * MINUTE:
            until = at + random.uniform(40, 90) * MINUTE
            faults += incidents.fail_every_card(random, node, at, until)
            at = until + 20 * MINUTE
    return faults


def _faults_and_changes(random: Random, fleet: Fleet) -> list[Fault]:
    end, faults = fleet.span[1], []
    kinds, changes = cycle(random.sample(list(Kind), len(Kind))), cycle(CHANGES)
    for node in fleet.nodes:
        at = random.uniform(10 * MINUTE, max(end / 2, 10 * MINUTE))
        while at < end - 20 * MINUTE:
            if random.random() < 0.4:
                _change(random, fleet, node, next(changes), at)
                at += incidents.DRAINED_S
            elif incidents.can_have(node, kind := next(kinds), at):
                until = at + random.uniform(30, 90) * MINUTE
                faults.append(incidents.fail(random, node, kind, at, until))
                at = until
            at += 20 * MINUTE + random.expovariate(1 / (2 * HOUR))
    return faults


def _change(random: Random, fleet: Fleet, node: Node, change: str, at: float) -> None:
    if change == "upgrade":
        incidents.upgrade(random, node, at)
    elif change == "exporter upgrade":
        incidents.upgrade_exporter(random, node, at)
    elif change == "repartition" and node.devices[0].size:
        incidents.repartition(random, fleet, node, at)
    else:
        incidents.restart(random, node, at)


def play(
    seed: str, nodes: int, hours: float, dense: bool = False
) -> tuple[dict[str, float], Ledger]:
    random = Random(f"watching/{seed}")
    fleet, faults = world(random, nodes, hours, dense)
    end = int(fleet.span[1])
    lost, restarted = random.uniform(0.5, 0.8) * end, random.randrange(end // 4, end // 2, MINUTE)
    history = History(fleet.span, ORIGIN, outage=(lost, lost + OUTAGE_S))
    for node in fleet.nodes:
        own = [each for each in faults if each.devices and each.devices[0].node is node]
        history.add(node, own, np.random.default_rng(random.getrandbits(64)))
    product, ledger = Simulation(fleet, faults, random), Ledger(fleet, history.misreadings)
    doubts, counted = Counter[str](), 0

    with closing(Processes()) as processes:
        store = Backfilled(processes, find_programs())
        prometheus = Prometheus(
            PrometheusSettings.model_validate({"url": store.url, "timeout": "2m"})
        )
        watch, written = Watch(prometheus, CADENCE), fleet.span[0]
        for now in range(0, end, MINUTE):
            if written <= now:
                store.write(history.between(written, written := written + WRITTEN_AT_ONCE_S))
            if now >= restarted:  # with the operator, it loses all that it remembers
                watch, restarted = Watch(prometheus, CADENCE), end
            try:
                is_out = history.outage[0] <= now < history.outage[1]
                observation = None if is_out else watch.observe(ORIGIN + now)
            except Unreachable:
                observation = None
            trust = product.observe(observation, now)
            if now == 0:
                # The watch can only take trust away, so begin with all that can be lost.
                trust = product.calibrated(now)
            product.plan(trust, now)
            product.schedule(now)
            ledger.see(now, trust.nodes)
            if now % (5 * MINUTE) == 0 and not _is_near(history.outage, now):
                reasons = list(_doubts(fleet, faults, trust.nodes, now, lost))
                doubts, counted = doubts + Counter(filter(None, reasons)), counted + len(reasons)
    ledger.close(end)

    devices = len(fleet.devices_at(0))
    print(f"Watching: {nodes} nodes, {devices} devices, {hours:g} hours, {len(faults)} faults")
    print(f"  Runs: {listed(product.outcomes)}")
    print(f"  Doubts in {counted} looks at sound devices: {listed(doubts)}")
    return {"watched_devices": devices, "doubted_share": doubts.total() / counted}, ledger


def _is_near(span: Span, now: float) -> bool:
    return span[0] <= now < span[1] + GRACE_S


def _is_still_measured(node: Node, now: float) -> bool:
    """What a change costs is for the planning part to count, at a realistic rate of changes."""
    first, last = node.starts[0], node.start_at(now)
    is_the_same = last.exporter == first.exporter if node.has_kube_state else last is first
    return is_the_same and not any(start <= now for start, _ in node.cordons)


def _doubts(
    fleet: Fleet, faults: list[Fault], said: Said, now: float, lost: float
) -> Iterator[str]:
    """For each working card's devices, on nodes with no fault: what it is suspected of, if any.

    Until something happens to a node, or Prometheus is `lost`, any Unknown counts.
    """
    recent = (each for each in faults if _is_near((each.start, each.end), now))
    faulty = {device.node for each in recent for device in each.devices}
    for node in fleet.nodes:
        if node not in faulty and _is_still_measured(node, now):
            # Each fault ends with a restart.
            is_untouched = now < min([lost, *(each.at - each.down for each in node.starts[1:])])
            cards = (card for card in cards_of(node.devices_at(now)) if not is_idle(card, now))
            for claim in (claim_of(each, said) for card in cards for each in card):
                if claim is None:
                    yield "unlisted"
                else:
                    is_unknown = claim.state is TrustState.UNKNOWN
                    yield claim.reason * (is_unknown if is_untouched else claim.is_in_doubt)
