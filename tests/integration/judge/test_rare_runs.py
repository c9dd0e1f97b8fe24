"""Runs of the benchmark that once had a wrong verdict, each about one in 100,000."""

from dataclasses import replace

import pytest

from benchmarks.judge.play import judged, play
from benchmarks.judge.world import draw

RUNS = {
    "a page timer skips a late collection": "48611/10861",
    "a second watcher blurs a gain of 0.93": "48611/44277",
    "a second watcher under a page timer": "48611/74089",
    "a rule at a scrape interval that was not measured": "48611/21566",
    "a rule reads a spot reading between two scrapes": "48611/35846",
    "a fault at rest, with our clock ahead and the store's unknown": "48611/26899",
    "an earlier tenant's late values look like the load": "48611/98686",
    "a query of GPU_UTIL under a skew that cannot be measured": "730219/9434",
    "a failed scrape as a series that reads high comes down": "730219/18886",
    "a field is slower than assumed, and still on its way down": "730219/92789",
    "SM activity reads high at a low level": "48611/98689",
}
TIMERS = [
    ("s/1425", "a long window"),
    ("s/13205", "a long window"),
    ("s/2284", "a stall"),
    ("s/15859", "a stall"),
    ("s/12332", "second watcher of another field"),
    ("s/3878", "power is faster"),
    ("s/15218", "power is faster"),
]


@pytest.mark.parametrize("name", RUNS)
def test_the_verdict_is_not_wrong(name):
    outcome = play(RUNS[name])
    assert (outcome.is_false_pass, outcome.is_false_alarm) == (False, False)


@pytest.mark.parametrize(("seed", "timer"), TIMERS)
def test_an_odd_timer_raises_no_alarm(seed, timer):
    assert judged(replace(draw(seed), timer=timer))[0].verdict != "Failed"
