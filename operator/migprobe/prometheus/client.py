"""Queries against a Prometheus-compatible API."""

from time import time as now
from typing import Any

from prometheus_api_client.prometheus_connect import PrometheusConnect

from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.answers import (
    ExactNamesOnly,
    Rejected,
    UnknownParameter,
    Unreachable,
    read_rows,
)
from migprobe.prometheus.session import QuerySession
from migprobe.promql.parsing import has_name_pattern
from migprobe.promql.rows import Row

# Answers are a few kilobytes, and compressing each costs Prometheus more than the query.
HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "migprobe"}
# Most stores ignore the others' parameters.
STORE_PARAMETERS = {
    # Thanos would answer from the stores that are up, and an outage would read as no data.
    "partial_response": "false",
    "max_source_resolution": "0",
    # VictoriaMetrics would move recent queries back in time, and realign the steps.
    "nocache": "1",
    # It would also overwrite a range's last 30 s with one value. Old versions do so regardless.
    "latency_offset": "0.001",
}
STORE_SHARE = 0.8
"""The store's share of the timeout. It gives up first, so a slow query is not a dead store."""


class Prometheus:
    """A Store on prometheus-api-client. Threads may share it."""

    def __init__(self, settings: PrometheusSettings) -> None:
        self._settings = settings
        self._sends_store_parameters = True
        self._name_pattern_error = ""
        self._client = PrometheusConnect(
            settings.url, HEADERS | settings.headers, session=QuerySession(settings)
        )
        self.matchers = dict(settings.matchers)

    def clock_offset(self) -> float | None:
        asked_at = now()
        try:
            rows = self.query("vector(1)", None)
        except (Unreachable, Rejected):
            return None
        store_time = next((time for row in rows for time, _ in row.values), None)
        if store_time is None:
            return None
        # It answered at some time in between, so this is the least offset that is certain.
        return round(min(max(store_time - now(), 0), store_time - asked_at), 2)

    def query(self, promql: str, time: float | None) -> list[Row]:
        """An instant query at `time`, or at the store's own time."""
        if self._name_pattern_error and has_name_pattern(promql):
            raise ExactNamesOnly(self._name_pattern_error)
        try:
            return read_rows(self._result(promql, time))
        except ExactNamesOnly as error:
            self._name_pattern_error = str(error)
            raise
        except (Unreachable, ValueError) as error:
            raise Unreachable(f"{self._settings.url}: {error}") from None

    def _result(self, promql: str, time: float | None) -> Any:
        # The stores keep milliseconds.
        times = {} if time is None else {"time": f"{time:.3f}"}
        times["timeout"] = f"{self._settings.timeout * STORE_SHARE:.3f}"
        if self._sends_store_parameters:
            try:
                return self._client.custom_query(promql, times | STORE_PARAMETERS)
            except UnknownParameter:
                self._sends_store_parameters = False
        return self._client.custom_query(promql, times)
