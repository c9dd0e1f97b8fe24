"""Draws a GPU, its monitoring stack, its tenants and its faults."""

from dataclasses import MISSING, dataclass, replace
from random import Random


@dataclass(frozen=True)
class Model:
    name: str
    capability: str
    sms: int
    slice_sms: dict[int, int]
    layouts: tuple[tuple[int, ...], ...]


SEVEN = ((4, 2, 1), (3, 2, 1, 1), (4, 3), (2, 2, 2, 1), (3, 3), (2, 2, 2), (1,) * 7, (7,))
MODELS = (
    Model("NVIDIA A100-SXM4-80GB", "8.0", 108, {g: 14 * g for g in range(1, 8)}, SEVEN),
    Model("NVIDIA A30", "8.0", 56, {1: 14, 2: 28, 4: 56}, ((2, 1, 1), (2, 2), (1,) * 4, (4,))),
    Model("NVIDIA H100 80GB HBM3", "9.0", 132, {1: 16, 2: 32, 3: 60, 4: 64, 7: 132}, SEVEN),
    Model("NVIDIA B200", "10.0", 148, {1: 18, 2: 36, 3: 72, 4: 72, 7: 148}, SEVEN),
    Model("NVIDIA L4", "8.9", 58, {}, ()),
)
USUAL_INTERVALS = (1, 2, 5, 10, 15, 20, 30, 60)

# By the reason that should name them. A pair is one of the first list with one of the second.
FAULTS = (
    *("WrongResults", "Throttled", "SharedDevice", "LoadFellShort", "PrometheusUnreachable"),
    *("SeriesMissing", "TelemetryLate", "WrongSlice", "MirroredOnSiblings"),
    *("ActiveAtRest", "QueryDisagrees", "QueryEmpty"),
)
PAIRABLE = (
    *("ScaledToSmallestSlice", "ScaledToWholeGpu", "ReadsLow", "ReadsHigh", "ValueOutOfRange"),
    *("ProfilingStuck", "ProfilingMetricsMissing", "ProfilingRestricted"),
)
SECOND_FAULTS = ("PodLabelsWrong", "PodLabelsMissing", "DuplicateSeries")
HARMLESS = {"PodLabelsMissing", "DuplicateSeries"}
"""Warnings: a run with only these should pass."""
RIGHT_QUERIES = ("device", "pipe", "rule", "pod", "util")
WRONG_QUERIES = ("average", "percent", "low rule", "other node", "all nodes")
# What real DCGM's timers were seen to do, and how often each is drawn.
TIMERS = {
    "in step": 0.795,
    "out of step": 0.1,
    "jitter of 3%": 0.05,
    "jitter of 10%": 0.01,
    "second watcher of the engine": 0.015,
    "second watcher of another field": 0.015,
    "a stall": 0.006,
    "a long window": 0.006,
    "power is faster": 0.003,
}
EDGE_STEPS = [points / 100 for points in (-5, -4, -3, -2, 2, 3, 4, 5)]
"""From the tolerance's edge. Any nearer, and the noise of the load itself decides the side."""


@dataclass(frozen=True)
class Tenant:
    start: float
    end: float
    """Seconds from the start of the load, or for the next tenant, from its end."""
    level: float
    sway: float


@dataclass(frozen=True)
class Clocks:
    """How far each is ahead of the true time."""

    node: float = 0
    store: float = 0
    operator: float = 0
    store_tells: bool = True


@dataclass(frozen=True)
class World:
    seed: str
    model: Model
    layout: tuple[int, ...]
    """Empty for a whole GPU."""
    own: int
    single_strategy: bool
    load: str
    faults: tuple[str, ...]
    severity: float
    """From 0 to 1: where in its range a fault lies."""
    variant: int
    # Timing
    collect: int
    scrape: int
    page_delay: float
    spot: bool
    skew: float
    """Of the clock that stamps the samples, against the store's. It cannot be measured."""
    drop: float
    # Dialect
    new_names: bool
    lower_case: bool
    pod_label: str
    node_label: str | None
    fields: tuple[str, ...]
    parent_series: bool
    blanks: float
    # Neighbours
    before: Tenant | None
    after: Tenant | None
    siblings: tuple[Tenant | None, ...]
    timer: str = "in step"
    clocks: Clocks = Clocks()
    slows_when_idle: bool = False
    gain: float = 1
    """Of all activity fields. Unless it is 1, it is near the tolerance's edge."""
    query: str | None = None
    burners: tuple[tuple[int | None, float], ...] = ()
    """The others in step: each one's slice, or None on another node, and its start."""
    place: int = 0
    """How many of those were planned before ours."""

    @property
    def edge(self) -> float:
        """The gain at which spec.tolerance says that a pass ends."""
        if self.gain > 1:
            return 1.1
        return 0.81 if "sm" in self.fields and "engine" not in self.fields else 0.9

    @property
    def skew_is_measurable(self) -> bool:
        clocks = self.clocks
        is_off = max(map(abs, (clocks.node, clocks.store, clocks.operator))) > 0
        return abs(self.skew) < 5 and (clocks.store_tells or not is_off)

    @property
    def size(self) -> int:
        return self.layout[self.own]

    @property
    def whole_size(self) -> int:
        return max(self.model.slice_sms)


UNEVENTFUL = {
    each.name: each.default
    for each in World.__dataclass_fields__.values()
    if each.default is not MISSING
}
"""Takes the odd timers, skews, gains, queries and other burners out of a drawn world."""


def draw(seed: str) -> World:
    random = Random(seed)
    faults = _faults(random)
    while not _allows(world := _world(random, seed, faults)):
        pass
    if (
        faults
        or world.query
        or world.burners
        # A spot reading is further from the load than these gains are from the edge.
        or "util" in world.fields[:1]
        or world.spot
        or random.random() > 0.08
    ):
        return world
    return _near_the_edge(random, world)


def _near_the_edge(random: Random, world: World) -> World:
    # SM activity alone has the wider tolerance for its own shortfall, which comes on top.
    side = replace(world, gain=random.choice([0.9, 1.1]) if "engine" in world.fields else 0.9)
    step = random.choice(EDGE_STEPS)
    is_beyond = (step > 0) == (side.gain > 1)
    shortfall = 0.95 if side.edge == 0.81 and not is_beyond else 1
    fault = "ReadsHigh" if side.gain > 1 else "ReadsLow"
    return replace(world, gain=(side.edge + step) / shortfall, faults=(fault,) * is_beyond)


def _faults(random: Random) -> tuple[str, ...]:
    kind = random.random()
    if kind < 0.55:
        return ()
    if kind < 0.9:
        return (random.choice(FAULTS + PAIRABLE + SECOND_FAULTS),)
    return random.choice(PAIRABLE), random.choice(SECOND_FAULTS)


def _world(random: Random, seed: str, faults: tuple[str, ...]) -> World:
    def chance(share: float) -> bool:
        return random.random() < share

    def interval() -> int:
        return random.choice(USUAL_INTERVALS) if chance(0.5) else random.randint(1, 60)

    def tenant(start: float, end: float) -> Tenant:
        return Tenant(start, end, random.choice([1, random.random()]), random.choice([0.005, 0.2]))

    def offset() -> float:
        return random.choice([-1, 1]) * 10 ** random.uniform(0, 5)

    model = random.choice(MODELS)
    layout = random.choice(model.layouts) if model.layouts and chance(0.85) else ()
    cadences = [(30, 15), (1, 1), (interval(), interval())]
    ((collect, scrape),) = random.choices(cadences, [0.2, 0.1, 0.7])
    fields = random.choices([("engine",), ("engine", "sm"), ("sm",)], [0.6, 0.25, 0.15])[0]
    if not layout and chance(0.15):
        fields = ("util",)
    own, clocks = random.randrange(len(layout) or 1), Clocks()
    skew = random.uniform(-4.5, 4.5) if chance(0.3) else random.uniform(-0.2, 0.2)
    if chance(0.15):
        which = random.sample(["node", "store", "operator"], random.choice([1, 1, 2, 3]))
        clocks, skew = Clocks(**{name: offset() for name in which}, store_tells=chance(0.9)), 0
    elif chance(0.01):
        skew = random.choice([abs(offset()), -random.uniform(5, 20)])
    query = random.choice(RIGHT_QUERIES) if chance(0.1) else None
    if {"QueryDisagrees", "QueryEmpty"} & set(faults):
        query = "util" if "QueryEmpty" in faults else random.choice(WRONG_QUERIES)
    others: list[int | None] = [None] * (query in ("other node", "all nodes"))
    if chance(0.5 if {"WrongSlice", "MirroredOnSiblings"} & set(faults) else 0.15):
        others += (index for index in range(len(layout)) if index != own and chance(0.8))
    return World(
        seed=seed,
        model=model,
        layout=layout,
        own=own,
        single_strategy=len(set(layout)) == 1 and chance(0.5),
        load=random.choice(["tensor", "tensor", "fp32", "memory"]),
        faults=faults,
        severity=random.random(),
        variant=random.randrange(6),
        collect=collect,
        scrape=scrape,
        page_delay=random.uniform(0, collect) if chance(0.4) else 0,
        spot=model.capability.startswith("8") and chance(0.25),
        skew=skew,
        drop=random.choices([0, 0.02, 0.1], [0.6, 0.3, 0.1])[0] * random.uniform(0.3, 1),
        new_names=chance(0.3),
        lower_case=chance(0.1),
        pod_label=random.choice(["exported_pod", "exported_pod", "pod", "pod_name"]),
        node_label=random.choice(["Hostname", "Hostname", "hostname", None]),
        fields=(
            *fields,
            *("pipe", "util") * ("util" not in fields),
            "temperature",
            *["power"] * chance(0.98),
        ),
        parent_series=bool(layout) and chance(0.15),
        blanks=0.01 if chance(0.1) else 0,
        # A slice changes hands in no less than the time that a pod takes to start.
        before=tenant(-1e5, -random.uniform(3, 60)) if chance(0.4) else None,
        after=tenant(random.uniform(3, random.choice([60, 400])), 1e5) if chance(0.4) else None,
        siblings=tuple(tenant(-1e5, 1e5) if chance(0.5) else None for _ in layout),
        timer=random.choices(list(TIMERS), list(TIMERS.values()))[0],
        clocks=clocks,
        slows_when_idle=not layout or chance(0.5),
        query=query,
        burners=tuple((each, random.uniform(-3, 3)) for each in others),
        place=random.randint(0, len(others)),
    )


def _allows(world: World) -> bool:
    """Whether its faults can occur on its hardware."""
    layout, before_hopper = world.layout, world.model.capability.startswith("8")
    needs = {
        "ScaledToSmallestSlice": bool(layout) and world.size > min(layout),
        "ScaledToWholeGpu": bool(layout) and world.size < world.whole_size,
        "WrongSlice": len(layout) > 1,
        "MirroredOnSiblings": len(layout) > 1,
        # A whole GPU is still judged on GPU_UTIL.
        "ProfilingMetricsMissing": bool(layout),
        "ProfilingRestricted": bool(layout) and before_hopper,
        "QueryEmpty": bool(layout),
        # A clock that is behind would put late samples back in their place.
        "TelemetryLate": world.skew_is_measurable,
        # There it would be the very series of ScaledToSmallestSlice.
        "ReadsLow": not (layout and world.variant < 3 and 0.6 < min(layout) / world.size < 1),
        # That field is known to come in either unit.
        "ValueOutOfRange": not (world.new_names and world.fields[0] == "util"),
        "QueryDisagrees": world.query != "average" or len(layout) > 1,
    }
    # GPU_UTIL on a slice is a fault of its own, and no query can select a pod without its label.
    if world.query == "util" and layout and "QueryEmpty" not in world.faults:
        return False
    if world.query == "pod" and {"PodLabelsMissing", "PodLabelsWrong"} & set(world.faults):
        return False
    return all(needs.get(fault, True) for fault in world.faults)
