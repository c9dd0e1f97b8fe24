"""Scrapes a DCGM exporter directly, and keeps its samples as Prometheus would."""

import time
from collections import defaultdict
from contextlib import suppress
from urllib.parse import urlsplit

from prometheus_client.parser import text_string_to_metric_families
from pydantic import ValidationError
from requests import Request as HttpRequest

from migprobe.api.evidence import Cadence, Source, Telemetry
from migprobe.api.model import TEXT_BYTES, one_line
from migprobe.dcgm.intervals import cadence_of
from migprobe.dcgm.labels import DeviceKey
from migprobe.local.devices import CannotCheck
from migprobe.measure import device as dcgm
from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.transport import Transport
from migprobe.promql.rows import Point, Row

PERIOD_S, WATCHED_SCRAPES = 1, 7
USUAL = Cadence(collect_seconds=30, scrape_seconds=PERIOD_S)


class ExporterPages:
    source, period = Source.EXPORTER, float(PERIOD_S)

    def __init__(self, url: str) -> None:
        url = url if "://" in url else f"http://{url}"
        try:
            self._settings = PrometheusSettings(url=url)
        except ValidationError:
            raise CannotCheck("--exporter: expected http(s)://HOST[:PORT][/PATH]") from None
        self._transport = Transport(self._settings)
        self._url = self._settings.url + ("" if urlsplit(self._settings.url).path else "/metrics")
        self._points: dict[tuple[tuple[str, str], ...], list[Point]] = defaultdict(list)

    def measure_cadence(self) -> Cadence:
        """A few seconds show a fast exporter. Any other is taken to have the default interval."""
        self._scrape()
        if not self._points:
            raise CannotCheck(f"{self._url} has no DCGM series. Is it the DCGM exporter's page?")
        for _ in range(WATCHED_SCRAPES):
            time.sleep(PERIOD_S)
            self.sample()
        rows = self._rows()
        first = [row for row in rows if DeviceKey.of(row.metric) == DeviceKey.of(rows[0].metric)]
        return cadence_of(first, USUAL) or USUAL

    def sample(self) -> None:
        with suppress(CannotCheck):  # it shows as a gap
            self._scrape()

    def telemetry(self, request: dcgm.Request) -> Telemetry:
        return dcgm.of_rows(self._rows(), request).model_copy(update={"source": self.source})

    def _rows(self) -> list[Row]:
        return [Row(metric=dict(labels), values=points) for labels, points in self._points.items()]

    def _scrape(self) -> None:
        now, request = time.time(), HttpRequest("GET", self._url).prepare()
        try:
            reply = self._transport.fetch(request, time.monotonic() + self._settings.timeout)
            if reply.status != 200:
                raise ValueError(f"HTTP {reply.status}")
            lines = reply.body.decode(errors="replace").splitlines()
            ours = "\n".join(line for line in lines if line.upper().startswith("DCGM_"))
            families = list(text_string_to_metric_families(ours))
        except (OSError, ValueError) as error:
            cause = one_line(str(error) or "no answer in time", TEXT_BYTES)
            raise CannotCheck(f"cannot read {self._url}: {cause}") from error
        for each in (sample for family in families for sample in family.samples):
            self._points[("__name__", each.name), *each.labels.items()].append((now, each.value))
