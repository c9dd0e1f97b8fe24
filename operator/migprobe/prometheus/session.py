"""The session that prometheus-api-client is given, with the limits that it has none of."""

from io import BytesIO
from typing import Any
from urllib.parse import urlencode

from requests import PreparedRequest, Request, Response, Session

from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.answers import check_reply
from migprobe.prometheus.transport import exchange

MAX_GET_BYTES = 4000


class QuerySession(Session):
    """For one query, which must be answered by the monotonic `deadline`."""

    def __init__(self, settings: PrometheusSettings, deadline: float) -> None:
        super().__init__()
        self.trust_env = False  # no ~/.netrc, and no proxy variables
        self._settings, self._deadline = settings, deadline

    def prepare_request(self, request: Request) -> PreparedRequest:
        """Some gateways allow only GET, and many refuse a long URL."""
        request.params = form = urlencode(request.params, errors="replace")
        if len(form) > MAX_GET_BYTES:
            # The library's own POST leaves the query in the URL.
            headers = {**request.headers, "Content-Type": "application/x-www-form-urlencoded"}
            request = Request("POST", request.url, headers, data=form)
        return super().prepare_request(request)

    def send(self, request: PreparedRequest, **_: Any) -> Response:
        """The inherited method would read a redirect's whole body, even if told not to follow."""
        reply = exchange(request, self._settings, self._deadline)
        # The library returns data.result alone, in which a partial answer looks complete.
        check_reply(reply)
        response = Response()
        response.status_code, response.raw = reply.status, BytesIO(reply.body)
        return response
