from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.api.spec import ProbeSpec
from migprobe.planner.invalid import InvalidSpec
from migprobe.planner.schedule import schedule_of


def unix(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


NOW = unix("2027-01-01")


def schedule(cron, zone=None, uid="1", **spec):
    return schedule_of(ProbeSpec(schedule=cron, time_zone=zone, **spec), uid, NOW)


def slots(of, start, count):
    return [start := of.after(start) for _ in range(count)]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        # 02:30 does not exist on the 28th, so the round starts when the clocks jump to 03:00.
        ("2027-03-27", ["2027-03-27 01:30", "2027-03-28 01:00", "2027-03-29 00:30"]),
        # It comes twice on the 31st.
        ("2027-10-30", ["2027-10-30 00:30", "2027-10-31 00:30", "2027-11-01 01:30"]),
        # A round that began at the first 02:30 ends just before the second.
        ("2027-10-31 01:10", ["2027-11-01 01:30"]),
    ],
)
def test_a_nightly_round_comes_once_when_the_clocks_change(start, expected):
    nightly = schedule("30 2 * * *", "Europe/Berlin")
    assert slots(nightly, unix(start), len(expected)) == list(map(unix, expected))


@pytest.mark.parametrize("start", ["2027-03-27 22:00", "2027-10-30 22:00"])
def test_an_hourly_round_keeps_its_hour_when_the_clocks_change(start):
    times = slots(schedule("@hourly", "Europe/Berlin"), unix(start), 8)
    assert {later - earlier for earlier, later in pairwise(times)} == {3600}


@given(
    st.sampled_from(["* * * * *", "*/20 * * * *", "30 2 * * *", "0 9-17 * * 1-5"]),
    st.sampled_from(["2027-03-28", "2027-10-31"]),
    st.floats(0, 10_000),
)
def test_no_round_lies_between_the_last_and_the_next(cron, day, seconds):
    of, now = schedule(cron, "Europe/Berlin", jitter="10m"), unix(day) + round(seconds) + 0.5
    assert of.before(now) < now < of.after(now)
    assert of.after(of.before(now)) == of.after(now)


def test_jitter_is_fixed_for_a_probe_and_differs_between_probes():
    delays = [schedule("@daily", uid=str(n), jitter="1h").after(NOW - 1) - NOW for n in range(50)]
    assert 0 <= min(delays) < 600 < 3000 < max(delays) <= 3600
    times = slots(schedule("@daily", jitter="1h"), NOW, 3)
    assert {later - earlier for earlier, later in pairwise(times)} == {86_400}


@pytest.mark.parametrize("cron", [" 0  0 * * *\n", "0\t0 ? * *", "@DAILY", "0\xa00 * * sun-sat"])
def test_a_schedule_as_people_paste_it(cron):
    assert schedule(cron, " UTC ").after(NOW) == NOW + 86_400


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("", "five fields"),
        ("* * * * * *", "five fields"),
        ("@every 5m", "five fields"),
        ("61 * * * *", "Bad minute"),
        ("*/0 * * * *", "Bad minute"),
        ("0 0 30 2 *", "Bad day-of-month"),
        ("CRON_TZ=UTC 0 3 * * *", "spec.timeZone"),
    ],
)
def test_a_bad_schedule_names_the_cause(cron, words):
    with pytest.raises(InvalidSpec, match=words) as error:
        schedule(cron)
    assert error.value.reason == "InvalidSchedule"


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../etc/passwd", "/etc/localtime", " "])
def test_a_bad_time_zone_is_named(zone):
    with pytest.raises(InvalidSpec, match=r"spec\.timeZone") as error:
        schedule("@daily", zone)
    assert error.value.reason == "InvalidTimeZone"


@given(st.lists(st.text("0123456789*/,-?#LW²aMON", min_size=1, max_size=4), min_size=5, max_size=5))
def test_any_text_is_a_schedule_or_a_named_fault(fields):
    with suppress(InvalidSpec):
        assert schedule(" ".join(fields)).after(NOW) > NOW
