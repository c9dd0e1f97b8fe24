"""Answers of Prometheus's API. Each series is decoded alone, so that an excerpt can be read."""

import json
import re
from typing import Any

from migprobe.explain.observations import Clue, Observations
from migprobe.explain.readers.series import ALWAYS, Metrics, Origin, is_about_a_gpu, metric_named

FORMAT = "Prometheus API"
OPENS = re.compile(r'[\[{]\s*([\[{"]|$)|"\w+" ?:')
CONTINUES = re.compile(r'\s*($|[\[\]}"]|\{\s*("|$)|[\d.e+]+,?\s*$|\.\.\.|\u2026)')
ITEM = re.compile(r'\{\s*"(metric|values?|__name__|DCGM_\w+|GPU_I_ID|Hostname|UUID)"\s*:')
NO_RESULT = re.compile(r'"result"\s*:\s*\[\s*\]')


def read(text: str, series: Metrics, seen: Observations) -> list[int]:
    """Returns the offsets of the series that it could not read."""
    decoder, position, failures = json.JSONDecoder(), 0, []
    origins: dict[int, Origin] = {}
    series.end()
    while found := ITEM.search(text, position):
        try:
            item, position = decoder.raw_decode(text, found.start())
            if not _add(item, series, origins):
                failures.append(found.start())
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            failures.append(found.start())
            position = found.end()
    series.end()
    if NO_RESULT.search(text):
        seen.note(Clue.EMPTY_ANSWER)
    return failures


def _add(item: dict[str, Any], series: Metrics, origins: dict[int, Origin]) -> bool:
    # /api/v1/series gives bare sets of labels.
    labels = {name: str(value) for name, value in item.get("metric", item).items()}
    name = labels.pop("__name__", "")
    points = [item["value"]] if "value" in item else item.get("values") or []
    times = [float(time) for time, _ in points]
    values = [float(value) for _, value in points]
    if not is_about_a_gpu(name, labels):
        return False
    key = hash(frozenset(labels.items()))
    origins[key] = origins.get(key) or series.origin_of(labels)
    span = (min(times), max(times)) if times else ALWAYS
    series.add(metric_named(name), origins[key], values, span)
    return True
