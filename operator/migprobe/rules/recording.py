"""Recording rules for the utilization of each slice and each card."""

import json
from collections.abc import Sequence
from typing import Any

from migprobe.api.evidence import Signal
from migprobe.dcgm.cards import IN_QUARTERS, QUARTERS, SEVENTHS
from migprobe.dcgm.dialects import (
    BESIDE_A_RATIO,
    BLANK,
    EXPORTER,
    GPU_UTIL_RATIO,
    LEAST_PERCENT,
    RESTLESS,
    known_scales,
    metrics_for,
    one_of,
)
from migprobe.dcgm.fields import POWER
from migprobe.dcgm.queries import CARD, GPU, PLACE, SLICE, WHOLE, either, over_smallest
from migprobe.dcgm.queries import sizes as sizes_from

REPORTED = "migprobe:device_activity:ratio"
SIZE = "migprobe:slice_size:slices"
SLICE_USE = "migprobe:slice_utilization:ratio"
CARD_USE = "migprobe:card_utilization:ratio"
CARD_POWER = "migprobe:card_power:watts"
UNIT_LOOKBACK_S = 3600


def groups(corrected_models: str | None) -> dict[str, Any]:
    """Slices are scaled back on the models that the regular expression matches."""
    slices = either(f"{REPORTED}{{{matcher}}}" for matcher in SLICE)
    if corrected_models:
        factor = over_smallest(_of_models(SIZE, corrected_models))
        slices = f"clamp_max({REPORTED} * {factor}, 1) or {slices}"
    share = f"({_of_models(SIZE, IN_QUARTERS)} / {QUARTERS} or {SIZE} / {SEVENTHS})"
    from_slices = f"sum by ({CARD}) ({SLICE_USE} * {share})"
    rules = {
        REPORTED: _reported(),
        SIZE: sizes_from(lambda matcher: f"{REPORTED}{{{matcher}}}"),
        SLICE_USE: slices,
        CARD_USE: f"{from_slices} or on ({GPU}) {REPORTED}{{{WHOLE}}}",
        CARD_POWER: _highest([POWER, RESTLESS[1]], by=CARD),
    }
    listed = [{"record": name, "expr": expr} for name, expr in rules.items()]
    return {"groups": [{"name": "migprobe-utilization", "rules": listed}]}


def as_resource(rules: dict[str, Any]) -> dict[str, Any]:
    kind = {"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule"}
    return kind | {"metadata": {"name": "migprobe-utilization"}, "spec": rules}


def _reported() -> str:
    """Engine activity, or else SM activity, or else for a whole GPU its GPU_UTIL."""
    percent = [name for name in metrics_for(Signal.GPU_UTIL) if name != GPU_UTIL_RATIO]
    return " or ".join(
        [
            *(_highest(metrics_for(signal)) for signal in (Signal.ENGINE, Signal.SM)),
            *(f"{_highest(percent, WHOLE)} / 100", _gpu_util_ratio()),
        ]
    )


def _gpu_util_ratio() -> str:
    """Each value but 1 tells its own unit, also just after an upgrade."""
    series = _select([GPU_UTIL_RATIO], WHOLE)
    scales = known_scales(series, UNIT_LOOKBACK_S, _select(BESIDE_A_RATIO))
    parts = (
        f"({LEAST_PERCENT} <= {series} < {BLANK}) / 100",
        f"1 != {series} < {LEAST_PERCENT}",
        f"({series} == 1) / on ({EXPORTER}) group_left () {scales}",
    )
    return f"max by ({PLACE}) {either(parts)}"


def _select(metrics: Sequence[str], *matchers: str) -> str:
    return f"{{{', '.join([one_of('__name__', metrics), *matchers])}}}"


def _highest(metrics: Sequence[str], *matchers: str, by: str = PLACE) -> str:
    """`max` makes one series of replicas and of each pod's copy. Blank markers are left out."""
    return f"max by ({by}) ({_select(metrics, *matchers)} < {BLANK})"


def _of_models(metric: str, pattern: str) -> str:
    quoted = json.dumps(pattern, ensure_ascii=False)
    return either(f"{metric}{{{name}=~{quoted}}}" for name in ("modelName", "modelname"))
