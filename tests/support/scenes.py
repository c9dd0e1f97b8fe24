"""Evidence from a simulated exporter and Prometheus. Shares no logic with the judge."""

import random
from dataclasses import dataclass, field

from migprobe.api.evidence import Evidence

T0 = 1_800_000_000
UUID = "GPU-00000000-0000-4000-8000-000000000000"
ENGINE = "DCGM_FI_PROF_GR_ENGINE_ACTIVE"
MIXED = ("4g.40gb", "2g.20gb", "1g.20gb")


def phase(level, start, end, **changes):
    work = 170 * level * (end - start)
    return {
        "level": level,
        "start": T0 + start,
        "end": T0 + end,
        "busy": level,
        "paused": 0,
        "teraOps": 0.98 * work,
        "dueTeraOps": work,
        "clockMhz": 1410,
        "checked": 10**8,
        "checkedSms": 10_000,
        "wrong": 0,
    } | changes


def report(hold=60, slices=4, **changes):
    instance = {
        "id": 1,
        "slices": slices,
        "computeSlices": slices,
        "parentSlices": 7,
        "memoryMib": 40_192,
    }
    return {
        "version": 1,
        "load": "tensor",
        "kernel": "mma.sync",
        "pipe": "tensor",
        "expectation": "tight",
        "device": {
            "uuid": UUID,
            "name": "NVIDIA A100-SXM4-80GB",
            "computeCapability": "8.0",
            "sms": 14 * slices if slices else 108,
            "driver": "580.1",
            "visibleDevices": 1,
            "maxClockMhz": 1410,
            "instance": instance if slices else None,
        },
        "phases": [phase(1, 0, hold), phase(0.5, hold, 2 * hold)],
    } | changes


@dataclass
class Scene:
    """`collect` and `scrape` are the truth; `told` is what the chart's values say."""

    seed: int = 0
    collect: float = 30
    scrape: float = 15
    told: tuple | None = None
    hold: float = 60
    distort: object = lambda value: value
    half: float = 0.5
    """What the counter makes of half load, before any averaging."""
    next_tenant: float = 0
    skew: float = 0
    tenants: bool = False
    spot: bool = False
    drop: float = 0
    slices: int = 4
    layout: tuple = MIXED
    tolerance: float = 0.1
    burner: dict = field(default_factory=dict)

    @property
    def cadence(self):
        return self.told or (self.collect, self.scrape)

    def samples(self, distort=None):
        rng = random.Random(self.seed)
        spans = [(0, self.hold, 1), (self.hold, 2 * self.hold, self.half)]
        spans.append((2 * self.hold + 3, 1e4, self.next_tenant))
        if self.tenants:
            spans.append((-1e4, -rng.uniform(2, 20), rng.choice([0, 1, rng.random()])))
            spans.append((2 * self.hold + rng.uniform(2, 20), 1e4, rng.choice([1, rng.random()])))
        window = min(0.5, self.collect) if self.spot else self.collect
        offset, page_delay = rng.uniform(0, self.collect), rng.uniform(0, self.collect)
        page_delay *= rng.choice([0, 1])  # exporter 4.x, or 3.x

        def stored(time):
            tick = (time - self.skew - page_delay - offset) // self.collect
            end = offset + tick * self.collect
            busy = sum(v * max(min(end, b) - max(end - window, a), 0) for a, b, v in spans) / window
            noise = random.Random(f"{self.seed} {tick}").uniform(0.98, 1)
            return round((distort or self.distort)(busy) * noise, 4)

        collect, scrape = self.cadence
        margin = max(10, 2 * scrape)
        time, samples = -margin + rng.uniform(0, self.scrape), []
        while time < 2 * self.hold + 2 * collect + 5 + scrape + margin:
            if rng.random() >= self.drop:
                samples.append([round(time, 2), stored(time)])
            time += self.scrape
        return samples

    def series(self, signal="engine", metric=ENGINE, distort=None):
        return {"signal": signal, "metric": metric, "samples": self.samples(distort)}

    def evidence(self, telemetry=None, **changes):
        resource = f"nvidia.com/mig-{self.slices}g.40gb" if self.slices else "nvidia.com/gpu"
        layout = self.layout if self.slices else ()
        return Evidence.model_validate(
            {
                "resource": resource,
                "tolerance": self.tolerance,
                "cadence": {
                    "collectSeconds": self.cadence[0],
                    "scrapeSeconds": self.cadence[1],
                    "measured": not self.told,
                },
                "startedAt": T0 - 5,
                "reportedAt": T0 + 2 * self.hold + 1,
                "burner": report(self.hold, self.slices, **self.burner),
                "telemetry": {
                    "queries": [],
                    "time": T0,
                    "deviceSeries": 20,
                    "layout": [{"id": str(i + 1), "profile": p} for i, p in enumerate(layout)],
                    "series": [self.series()],
                }
                | (telemetry or {}),
            }
            | changes
        )
