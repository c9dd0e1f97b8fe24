"""What a node's DCGM measures, and what its exporter makes of it at each scrape."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.trust import tenants
from benchmarks.trust.fleet import PAGED, WHOLE, Device, Node, Span, cards_of
from benchmarks.trust.incidents import Fault, Kind
from benchmarks.trust.tenants import Floats, Usage

COLLECT_S, SCRAPE_S, STEP_S = 30, 15, 5
STEPS = COLLECT_S // STEP_S
PROFILING = ("engine", "sm", "tensor", "dram")
BLANK, IDLE_DRAM = 140737488355328.0, 0.000004
NOBODY = -1
Flags = NDArray[np.bool_]


@dataclass
class Readings:
    """A device's, at each scrape. NaN is a series that is left out."""

    fields: dict[str, Floats]
    named: NDArray[np.intp]
    """The index of the job that its labels name."""
    load: Floats
    """What the engine's field should read."""


@dataclass
class Scrapes:
    times: Floats
    tried: Flags
    answered: Flags
    timed_out: Flags
    devices: dict[Device, Readings]


def scrapes(node: Node, span: Span, random: np.random.Generator) -> Scrapes:
    """With the defects of its software, and no fault yet."""
    first = span[0] - random.uniform(3, 4) * COLLECT_S
    steps = first + STEP_S * np.arange(int((span[1] - first) // COLLECT_S + 1) * STEPS, dtype=float)
    times = np.arange(span[0] + random.uniform(0, SCRAPE_S), span[1], SCRAPE_S)
    software = [node.start_at(time) for time in times]
    is_paged = np.array([each.exporter == PAGED for each in software])
    # Exporter 3.x renders its page, with the pods' labels, on a timer of its own.
    rendered = times - is_paged * ((times - random.uniform(0, COLLECT_S)) % COLLECT_S)
    collection = ((rendered - first) // COLLECT_S).astype(int) - 1
    is_blank = times - np.array([each.at for each in software]) < COLLECT_S * (1 + is_paged)

    used = {each: tenants.usage(each.jobs, steps) for each in node.devices}
    devices = {}
    for card in cards_of(node.devices):
        shared = _of_the_card(node, {each: used[each] for each in card}, random)
        for each in card:
            fields = _of_the_device(each, used[each], random) | shared
            fields = {name: values[collection] for name, values in fields.items()}
            load = fields["engine"].copy()
            gains = {start: each.gain(start.at) for start in node.starts}
            gain = np.array([gains[start] for start in software])
            for name in fields.keys() & PROFILING:
                fields[name] = np.where(is_blank, np.nan, fields[name] * gain).round(6)
            for values in fields.values():
                values[(times < each.born) | (times >= each.gone)] = np.nan
            devices[each] = Readings(fields, _named(each, rendered, random), load)

    # A few exporters often miss their scrape's timeout.
    answered = random.random(len(times)) >= random.choice([0.002, 0.02, 0.1], p=[0.7, 0.25, 0.05])
    tried, timed_out = np.ones(len(times), dtype=bool), ~answered
    for before, start in zip(node.starts, node.starts[1:], strict=False):
        is_down = (start.at - start.down <= times) & (times < start.at)
        answered &= ~is_down
        timed_out &= ~is_down
        tried &= ~is_down | (start.pod == before.pod)
    return Scrapes(times, tried, answered, timed_out, devices)


def _of_the_device(device: Device, used: Usage, random: np.random.Generator) -> dict[str, Floats]:
    def mean(values: Floats) -> Floats:
        means: Floats = values.reshape(-1, STEPS).mean(axis=1)
        return means

    def noisy(values: Floats) -> Floats:
        return mean(values) * random.uniform(0.995, 1, len(values) // STEPS)

    pool = device.node.pool
    is_hollow = used.sm < 0.01 * used.engine
    fields = {
        "engine": mean(used.engine),
        "tensor": noisy(used.tensor),
        "dram": noisy(0.5 * used.sm * ~is_hollow) + IDLE_DRAM * (device.size == WHOLE),
        "memory": (used.memory[STEPS - 1 :: STEPS] * 1000 * pool.model.gigabytes[device.size])
        .round()
        .clip(6 * device.size),
    }
    if pool.has_sm_activity:
        fields["sm"] = noisy(used.sm)
    if device.size == WHOLE:
        spot = used.engine[STEPS - 1 :: STEPS]
        swing = 0.4 * spot * (1 - spot) * random.uniform(-1, 1, len(spot))
        fields["util"] = (100 * (spot + swing)).round()
    return fields


def _of_the_card(
    node: Node, used: dict[Device, Usage], random: np.random.Generator
) -> dict[str, Floats]:
    """Spot readings. Cards of one model differ, and their idle power wanders as they cool."""
    model, spot = node.pool.model, slice(STEPS - 1, None, STEPS)
    bare, held, cap = model.watts
    work = np.sum(
        [
            (0.02 * each.engine + 0.45 * each.sm + 0.6 * each.tensor)[spot]
            * (model.sms[device.size] / model.sms[WHOLE])
            for device, each in used.items()
        ],
        axis=0,
    )
    has_context = np.any([each.memory[spot] > 0 for each in used.values()], axis=0)
    heat = np.convolve(work, np.full(6, 1 / 6))[: len(work)]
    floor = np.where(has_context, held, bare) * random.uniform(0.92, 1.08) * (1 + 0.08 * heat)
    noise = random.standard_normal((2, len(work)))
    power = floor + 0.2 * noise[0] + (cap - held) * work * (1 + 0.03 * noise[1])
    return {
        "power": np.minimum(power, cap - np.abs(noise[0])).round(3),
        "temperature": (random.uniform(28, 38) + 40 * heat).round(),
        "clock": np.where(has_context, model.megahertz[1], model.megahertz[0]).astype(float),
    }


def _named(device: Device, times: Floats, random: np.random.Generator) -> NDArray[np.intp]:
    named = np.full(len(times), NOBODY)
    for index, job in enumerate(device.jobs):
        late = random.uniform(0, 90 if random.random() < 0.1 else 10, 2)
        named[(job.start + late[0] <= times) & (times < job.end + late[1])] = index
    return named


def inject(fault: Fault, scraped: Scrapes, random: np.random.Generator) -> None:
    during = (fault.start <= scraped.times) & (scraped.times < fault.end)
    scraped.answered &= ~(during & (fault.kind in (Kind.EXPORTER_DOWN, Kind.NOT_SCRAPED)))
    scraped.tried &= ~(during & (fault.kind is Kind.NOT_SCRAPED))
    for device in fault.devices:
        read = scraped.devices[device]
        if fault.kind is Kind.NO_POD_LABELS:
            read.named[during] = NOBODY
        elif fault.kind is Kind.WRONG_POD:
            read.named[during] = sum(job.start <= fault.start for job in device.jobs) - 1
        ghost = random.uniform(0.97, 1, len(during) // 2 + 1).repeat(2)[: during.sum()]
        for name, values in read.fields.items():
            if name in PROFILING or fault.kind is Kind.ABSENT:
                values[during] = np.round(_misread(fault, values[during], ghost), 6)


def _misread(fault: Fault, values: Floats, ghost: Floats) -> Floats:
    match fault.kind:
        case Kind.STUCK_AT_ZERO | Kind.SLICE_AT_ZERO:
            return 0 * values
        case Kind.FROZEN | Kind.SLICE_FROZEN:
            return np.full_like(values, values[0])
        case Kind.PROFILING_ABSENT | Kind.ABSENT:
            return np.nan * values
        case Kind.ACTIVE_WITH_NO_POD:
            return (0.15 + 0.8 * fault.variant) * ghost
        case Kind.OUT_OF_RANGE:
            shapes = 100 * values, np.where(values > 0, 1.15 + values, 0), BLANK + 0 * values
            return shapes[int(3 * fault.variant)]
        case Kind.DRIFT:
            return values * np.linspace(1, 0.2 + 0.5 * fault.variant, len(values))
    return values
