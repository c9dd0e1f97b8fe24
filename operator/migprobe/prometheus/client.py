"""Queries against a Prometheus-compatible API."""

from time import monotonic, sleep
from time import time as now

from prometheus_api_client.prometheus_connect import PrometheusConnect

from migprobe.prometheus.access import Credentials, PrometheusSettings, read_credentials
from migprobe.prometheus.answers import (
    ExactNamesOnly,
    Rejected,
    Unavailable,
    UnknownParameter,
    Unreachable,
    read_rows,
)
from migprobe.prometheus.session import QuerySession
from migprobe.promql.parsing import has_name_pattern
from migprobe.promql.rows import Row

__all__ = ["Prometheus", "PrometheusSettings", "Rejected", "Row", "Unreachable"]

# Answers are a few kilobytes, and compressing each costs Prometheus more than the query.
HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "migprobe"}
# Most stores ignore the others' parameters.
PARAMETERS = {
    # Thanos would answer from the stores that are up, and an outage would read as no data.
    "partial_response": "false",
    "max_source_resolution": "0",
    # VictoriaMetrics would move recent queries back in time, and realign the steps.
    "nocache": "1",
    # It would also overwrite a range's last 30 s with one value. Old versions do so regardless.
    "latency_offset": "0.001",
}
STORE_SHARE = 0.8
"""Of the timeout. The store gives up first, so that a slow query is told from a dead store."""
FIRST_PAUSE_S = 0.25


class Prometheus:
    """Threads may share it: each request has its own connection, and reads the files anew."""

    def __init__(self, settings: PrometheusSettings) -> None:
        self._settings = settings
        self._parameters = PARAMETERS
        self._pattern_refusal = ""
        self.matchers = dict(settings.matchers)

    def clock_offset(self) -> float | None:
        asked_at = now()
        try:
            rows = self.query("vector(1)", None)
        except (Unreachable, Rejected):
            return None
        theirs = next((time for row in rows for time, _ in row.values), None)
        # It answered at some time in between, so this is the least offset that is certain.
        return None if theirs is None else round(min(max(theirs - now(), 0), theirs - asked_at), 2)

    def query(self, promql: str, time: float | None) -> list[Row]:
        """Without a time, the store takes its own."""
        if self._pattern_refusal and has_name_pattern(promql):
            raise ExactNamesOnly(self._pattern_refusal)
        settings = self._settings
        deadline = monotonic() + settings.timeout
        pauses = [FIRST_PAUSE_S * 2**n for n in range(settings.retries)]
        while True:
            credentials, transient = Credentials(), False
            try:
                credentials = read_credentials(settings)
                return self._ask(promql, time, credentials, deadline)
            except ExactNamesOnly as error:
                self._pattern_refusal = credentials.scrub(str(error))
                raise ExactNamesOnly(self._pattern_refusal) from None
            except Rejected as error:
                raise Rejected(credentials.scrub(str(error))) from None
            except TimeoutError:
                cause = f"no complete answer within {settings.timeout} s"
            except (Unreachable, ConnectionError, ValueError) as error:
                cause = credentials.scrub(str(error))
                transient = isinstance(error, Unavailable | ConnectionError)
            if not (transient and pauses and monotonic() + pauses[0] < deadline):
                raise Unreachable(f"{settings.url}: {cause}")
            sleep(pauses.pop(0))

    def _ask(
        self, promql: str, time: float | None, credentials: Credentials, deadline: float
    ) -> list[Row]:
        settings, extra = self._settings, self._parameters
        headers = HEADERS | settings.headers | credentials.headers
        # The stores keep milliseconds.
        times = {} if time is None else {"time": f"{time:.3f}"}
        times["timeout"] = f"{settings.timeout * STORE_SHARE:.3f}"
        try:
            with QuerySession(settings, deadline) as session:
                client = PrometheusConnect(settings.url, headers, session=session)
                return read_rows(client.custom_query(promql, times | extra))
        except UnknownParameter:
            if not extra:
                raise
        self._parameters = {}
        return self._ask(promql, time, credentials, deadline)
