"""Properties of the planner over long random histories. They are too slow for the unit tests."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.api.choices import Coverage
from migprobe.api.spec import ProbeSpec
from migprobe.planner.schedule import schedule_of
from tests.support.fleet_world import BUSY, LOW, PASS, SLICE, SMALL, World, labels, node
from tests.support.scenes import T0

ZONES = ["UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]


@given(st.sampled_from(ZONES), st.integers(0, 23), st.integers(0, 59))
def test_a_daily_round_comes_on_each_day_of_a_year(zone, hour, minute):
    spec = ProbeSpec(resource=SLICE, schedule=f"{minute} {hour} * * *", time_zone=zone)
    schedule, now = schedule_of(spec, "uid", T0), T0
    times = [now := schedule.after(now) for _ in range(365)]
    days = [datetime.fromtimestamp(each, ZoneInfo(zone)).toordinal() for each in times]
    assert days == list(range(days[0], days[0] + 365))


@given(
    st.lists(st.tuples(st.sampled_from([PASS, LOW]), st.integers(0, 2)), min_size=20), st.booleans()
)
def test_only_a_pass_on_the_same_device_clears_a_failure(results, keeps_failures):
    world = World([node("a", 3)], schedule="@hourly", history={"failed": 9 * keeps_failures})
    last, rest = {}, iter(results)

    def outcome(*_):
        reason, device = next(rest)
        last[device] = reason
        return reason, device

    world.play(outcome)
    for _ in range(9):
        assert world.status.verdict == ("Failed" if LOW in last.values() else "Passed")
        world.next_round(outcome)


@given(
    st.data(),
    st.sampled_from(["EveryNode", "EverySlice"]),
    st.integers(0, 2),
    st.integers(0, 2),
)
def test_ready_follows_each_devices_last_verdict_whatever_is_pruned(data, coverage, passed, failed):
    slices = 2 if coverage == "EverySlice" else 1
    world = World(
        [node(name, slices) for name in "ab"],
        coverage=coverage,
        schedule="@hourly",
        staleAfter="999h",
        history={"passed": passed, "failed": failed},
    )
    last = {}

    def outcome(node, index):
        reason = data.draw(st.sampled_from([PASS, PASS, LOW, BUSY]))
        if reason is not BUSY:
            last[node, index] = reason
        return reason

    world.play(outcome)
    for _ in range(6):
        covered = world.status.coverage
        assert covered.failed == list(last.values()).count(LOW)
        assert covered.passed == list(last.values()).count(PASS)
        assert covered.skipped == covered.targets - len(last)
        assert (world.conditions["Ready"] == "True") == (set(last.values()) == {PASS})
        assert len(world.runs) <= covered.targets * (2 + passed + failed)
        changes = len(world.readiness)
        assert len(world.next_round(outcome)) <= 2 * covered.targets
        assert len(world.readiness) <= changes + 2


@pytest.mark.parametrize("seed", range(150))
def test_no_edit_gives_a_pass_without_a_new_run(seed):
    """The planner keeps nothing between its passes, so each is as after a restart."""
    rng, failing = random.Random(seed), set()
    nodes = [node(name, devices={SLICE: 1, SMALL: 1}, labels={"name": name}) for name in "abc"]
    choices = {
        "resource": ["nvidia.com/mig-*", "nvidia.com/mig-*", SLICE, SMALL],
        "coverage": list(Coverage),
        "nodeSelector": [{}, {}, {"name": "a"}],
        "schedule": [None, "@hourly"],
        "tolerance": [0.05, 0.1, 0.2],
        "history": [{"passed": p, "failed": f} for p in (0, 1) for f in (0, 3)],
    }
    world = World(nodes, **{field: rng.choice(values) for field, values in choices.items()})

    for step in range(120):
        due_attempts, spec = world.reconcile(), world.probe.spec
        matched = {
            (name, offer)
            for name, offer in failing
            if spec.resource in (offer, "nvidia.com/mig-*")
            and spec.node_selector.get("name", name) == name
        }
        assert not (matched and world.status.verdict == "Passed")
        assert all(labels(world).get(name) != "Passed" for name, _ in matched)
        assert matched or not world.alerts
        if world.status.round.finished_at:
            assert bool(matched) == (world.status.verdict == "Failed")
        assert len(world.runs) <= 6 * 8

        if due_attempts and rng.random() < 0.85:
            picked = spec.node_selector.get("name") or rng.choice("abc")
            (name,) = world.start(rng.choice(due_attempts), picked)
            world.now += 1
            if rng.random() < 0.05:
                world.edit(hold=f"{step + 5}s")
                continue
            world.finish(name, reason := rng.choice([PASS, PASS, BUSY, BUSY, LOW]))
            key = {(world.runs[name].node, world.runs[name].offer)}
            failing = {LOW: failing | key, PASS: failing - key}.get(reason, failing)
            # A first failure does not count before its repeat, but a pass from before it does.
            if world.runs[name].attempt.provisional and reason is LOW:
                (repeat,) = (o for o in world.reconcile() if o.attempt.repeats)
                world.finish(*world.start(repeat), rng.choice([LOW, BUSY]))
        elif rng.random() < 0.3:
            world.run_now(str(step))
        else:
            field = rng.choice(list(choices))
            world.edit(**{field: rng.choice(choices[field])})
