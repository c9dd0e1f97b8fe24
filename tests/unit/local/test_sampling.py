from types import SimpleNamespace

import pytest

from migprobe.local.checking import SamplingClock


@pytest.mark.parametrize(
    ("start", "seconds", "times"),
    [(10.1, 0, [10.5]), (10.1, 1.2, [10.5, 11, 11.5]), (10.45, 0.5, [10.45 + 0.5 / 3, 11])],
)
def test_samples_keep_to_the_period_and_never_come_close_together(start, seconds, times):
    slept, sampled = [start], []
    clock = SimpleNamespace(time=lambda: sum(slept), sleep=slept.append)
    sampler = SimpleNamespace(period=0.5, sample=lambda: sampled.append(clock.time()))
    SamplingClock(sampler, clock).sleep(seconds)
    assert sampled == pytest.approx(times)
