"""What a DCGM field means, by its name in any generation. Other tools' columns take these names."""

import math
import re
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

from migprobe.api.evidence import Signal
from migprobe.dcgm.dialects import GPU_UTIL_RATIO, SIGNALS, full_scale

GPU_UTIL = "DCGM_FI_DEV_GPU_UTIL"
FB_USED, POWER = "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_POWER_USAGE"
XID, CLOCK_EVENTS = "DCGM_FI_DEV_XID_ERRORS", "DCGM_FI_DEV_CLOCKS_EVENT_REASONS"

SLOWDOWNS = {0x8: "hw_slowdown", 0x20: "sw_thermal", 0x40: "hw_thermal", 0x80: "hw_power_brake"}
"""NVML's bits. The software power cap is ordinary, and is left out."""
BLANKS = frozenset(float(b + n) for b in (2**31 - 16, 2**47, 2**63 - 16) for n in range(4))
"""DCGM's markers for no value, not found, not supported and no permission."""
CARD_WIDE = re.compile(r"POWER_(USAGE|WATTS)|ENERGY|_TEMP|_(SM|MEM|MEMORY|VIDEO)_CLOCK")
SIGNED = re.compile(r"TLIMIT|MARGIN|OFFSET")


class Role(IntEnum):  # an int hashes faster, and a large dump asks a million times
    UTIL = auto()
    ENGINE = auto()
    SM = auto()
    PIPE = auto()
    MEMORY_USED = auto()
    XID = auto()
    CLOCK_EVENTS = auto()
    THERMAL_TIME = auto()
    OTHER = auto()


ACTIVITY = {Signal.GPU_UTIL: Role.UTIL, Signal.ENGINE: Role.ENGINE, Signal.SM: Role.SM}
LEVELS = (Role.UTIL, Role.ENGINE, Role.SM)
ROLES = {
    r"_PROF_.*(ACTIVE|OCCUPANCY|RATIO)$": Role.PIPE,
    r"_FB_USED(_BYTES)?$": Role.MEMORY_USED,
    r"_XID_ERROR": Role.XID,
    r"CLOCKS?_(THROTTLE|EVENT)_REASONS$|_CLOCK_EVENTS_": Role.CLOCK_EVENTS,
    r"THERMAL_VIOLATION": Role.THERMAL_TIME,
}


class Field(NamedTuple):
    role: Role
    unit: float
    """A value over this is a ratio, or MiB."""
    lowest: float
    highest: float
    profiling: bool
    card_wide: bool


@cache
def field_of(metric: str) -> Field:
    name = metric.upper()
    role = next((role for pattern, role in ROLES.items() if re.search(pattern, name)), Role.OTHER)
    if name in SIGNALS:
        role = ACTIVITY.get(SIGNALS[name], role)
    highest = math.inf
    if role in (Role.ENGINE, Role.SM, Role.PIPE) or name == GPU_UTIL_RATIO:
        highest = 1
    elif re.search(r"_UTIL(IZATION|_RATIO)?$", name):
        highest = 100  # DCGM 4.6.0 has percentages that are called ratios
    unit = 2**20 if name.endswith("_BYTES") else full_scale(name, ())
    lowest = -math.inf if SIGNED.search(name) else 0
    return Field(role, unit, lowest, highest, "_PROF_" in name, bool(CARD_WIDE.search(name)))


def slowdowns_in(mask: int) -> set[str]:
    return {name for bit, name in SLOWDOWNS.items() if mask & bit}


def slowdowns_named(texts: Iterable[str]) -> set[str]:
    """From `HW Thermal Slowdown`, `clocks_event_reasons.hw_thermal_slowdown` or `hw_thermal`."""
    words = [text.lower().replace(" ", "_") for text in texts]
    return {name for name in SLOWDOWNS.values() if any(name in each for each in words)}


def number_in(cell: str) -> float | None:
    """The number that a cell begins with. `N/A` and its like have none."""
    found = re.match(r"\s*(0x[0-9a-f]{1,16}|-?\d+([.,]\d+)?(e[-+]?\d+)?)", cell, re.IGNORECASE)
    if not found:
        return None
    text = found[1].lower()
    return int(text, 16) if text.startswith("0x") else float(text.replace(",", "."))


def size_of(profile: str) -> int | None:
    """Only the leading g of a profile's name is dependable."""
    found = re.search(r"([1-9])g\.", profile)
    return int(found[1]) if found else None
