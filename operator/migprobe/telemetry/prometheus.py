"""Instant queries against a Prometheus-compatible API."""

import re

import requests
from prometheus_api_client.exceptions import PrometheusApiClientException
from prometheus_api_client.prometheus_connect import PrometheusConnect
from pydantic import BaseModel, TypeAdapter
from urllib3.util import Retry

TIMEOUT_S = 10


class Unreachable(Exception):
    """No usable answer. The message names the cause, and holds no credentials."""


class Row(BaseModel):
    """One series of an answer: `values` for a range, `value` for an instant."""

    metric: dict[str, str]
    values: list[tuple[float, float]] = []
    value: tuple[float, float] = (0, 0)


ROWS = TypeAdapter(list[Row])


class Prometheus:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")

    def query(self, promql: str, time: float) -> list[Row]:
        # Thanos would otherwise answer from the stores that are up, and an outage read as no data.
        params = {"time": time, "partial_response": "false"}
        session = requests.Session()
        session.hooks["response"].append(_reject_errors)
        try:
            # No retries here: the caller asks again until its deadline.
            with PrometheusConnect(
                self._url, session=session, timeout=TIMEOUT_S, retry=Retry(0)
            ) as client:
                return ROWS.validate_python(client.custom_query(promql, params))
        except (PrometheusApiClientException, OSError, ValueError, KeyError, TypeError) as error:
            address = re.sub(r"(?<=://).*@", "", self._url)
            raise Unreachable(f"{address}: {_cause(error)}") from error


def _reject_errors(response: requests.Response, **_: object) -> None:
    """The client's own error shows the body as a Python literal."""
    if not response.ok:
        raise requests.HTTPError(f"HTTP {response.status_code}: {response.text[:300]}")


def _cause(error: BaseException) -> str:
    if isinstance(error, requests.ConnectionError | requests.Timeout | requests.HTTPError):
        while inner := error.__cause__ or error.__context__:
            error = inner
        return str(error)
    if isinstance(error, requests.exceptions.InvalidURL):
        return "that is not a valid URL"
    return "the answer is not that of a Prometheus API"
