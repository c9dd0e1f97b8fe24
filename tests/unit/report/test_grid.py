from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from migprobe.api.findings import Reason
from migprobe.api.status import STATES, CauseCount
from migprobe.report import fleet_view, render
from migprobe.report.facts import report_of
from tests.support.fleet_world import BUSY, HOUR, LOW, PASS, World, node, only
from tests.support.report_fleets import large, listed

HOURLY = {"schedule": "@hourly"}


def grid(world):
    return [(cell.node, cell.state) for cell in report_of(listed(world)).fleet.targets]


@settings(max_examples=40)
@given(
    st.sampled_from(["EveryNode", "EverySlice"]),
    st.integers(0, 5),
    st.lists(st.sampled_from([PASS, BUSY, BUSY, LOW, Reason.BURNER_FAILED]), min_size=1),
    st.sampled_from([0, 9 * HOUR]),
)
def test_the_grid_counts_what_the_status_counts(coverage, rounds, reasons, wait):
    world = World([node("a", 3), node("b", 2), node("c")], coverage=coverage, **HOURLY)
    turns = iter(reasons * 200)
    world.play(lambda *_: next(turns))
    for _ in range(rounds):
        world.next_round(lambda *_: next(turns))
    world.edit(suspend=True)
    world.now += wait
    world.reconcile()
    counts = Counter({state: getattr(world.status.coverage, state) for state in STATES})
    assert Counter(state for _, state in grid(world)) == counts


def test_the_oldest_pass_is_the_stale_one():
    world = World([node("a"), node("b")], **HOURLY)
    world.play()
    for _ in range(4):
        world.next_round(only("b", BUSY))
    assert grid(world) == [("a", "passed"), ("b", "stale")]


def test_a_failure_does_not_show_until_it_has_been_repeated():
    world = World([node("a"), node("b")], **HOURLY)
    world.play()
    world.now = world.status.next_round_at.timestamp()
    (name,) = world.start(world.reconcile()[0])
    world.finish(name, LOW)
    world.reconcile()
    assert grid(world) == [("a", "passed"), ("b", "passed")]


def test_nodes_that_have_left_are_not_drawn():
    world = World([node(name) for name in "abcd"], **HOURLY)
    world.play(only("a"))
    del world.nodes["a"]
    world.reconcile()
    assert [name for name, _ in grid(world)] == ["b", "c", "d"]
    del world.nodes["b"]
    world.next_round()
    assert {"a", "b"} <= {run.node for run in world.runs.values()}
    assert [name for name, _ in grid(world)] == ["c", "d"]


def test_runs_of_another_probe_or_an_earlier_spec_do_not_count():
    world = World([node("a"), node("b")])
    world.play(only("a"))
    probe, *runs = listed(world)
    other = probe | {"metadata": probe["metadata"] | {"uid": "2"}}
    assert report_of([other, *runs]).fleet.targets == []
    world.edit(tolerance=0.2)
    world.reconcile()
    assert (len(world.runs), grid(world)) == (2, [])


def test_the_page_says_where_runs_are_missing():
    probe, *runs = listed(large(3))
    assert "than its runs show" not in render.html(report_of([probe, *runs]))
    assert "1 more passed than its runs show" in render.html(report_of([probe, *runs[1:]]))
    alone = render.html(report_of([probe]))
    assert all(words in alone for words in ("the input has none", "ReadsLow", "Slow devices"))


def test_a_skip_that_left_an_earlier_verdict_standing_is_told_from_the_skipped_targets():
    fleet = report_of(listed(large(3))).fleet
    busy = CauseCount(reason="NoFreeDevice", verdict="Skipped", targets=2)

    def rows(skipped):
        coverage = fleet.coverage.model_copy(update={"skipped": skipped})
        changed = fleet.model_copy(update={"causes": [busy], "coverage": coverage})
        return dict(fleet_view.rounds(changed))

    assert rows(skipped=1)["Skipped last time"].startswith("2, with 1 ")
    assert "Skipped last time" not in rows(skipped=2)
