"""One HTTP exchange, bounded in time and in size."""

import logging
import socket
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from migprobe.prometheus.access import PrometheusSettings

MAX_BYTES = 32_000_000
MAX_ERROR_BYTES = 1_000_000
CHUNK_BYTES = 65_536

# It logs malformed response headers in full, and those may echo a credential.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Reply:
    status: int
    location: str = field(repr=False)
    body: bytearray = field(repr=False)
    cut_short: bool
    """The body was past the limit, and the rest was not read."""


def exchange(request: PreparedRequest, settings: PrometheusSettings, deadline: float) -> Reply:
    """Raises TimeoutError at the monotonic `deadline`, and ConnectionError for other failures."""
    seconds = max(deadline - time.monotonic(), 0.001)
    try:
        with closing(_Adapter(seconds)) as adapter:
            reply = _send(adapter, request, settings, seconds)
    except (OSError, HTTPError, ValueError) as error:
        if time.monotonic() < deadline:
            raise ConnectionError(_root_cause(error)) from None
    else:
        # A body that ends with its connection looks complete when it was cut off.
        if time.monotonic() < deadline:
            return reply
    raise TimeoutError


def _send(
    adapter: HTTPAdapter, request: PreparedRequest, settings: PrometheusSettings, seconds: float
) -> Reply:
    client = settings.client_certificate
    with adapter.send(
        request,
        stream=True,
        timeout=seconds,
        verify=str(settings.ca_file) if settings.ca_file else True,
        cert=(str(client.certificate_file), str(client.key_file)) if client else None,
    ) as response:
        limit = MAX_BYTES if response.status_code == 200 else MAX_ERROR_BYTES
        body = bytearray()
        for chunk in response.iter_content(CHUNK_BYTES):
            body += chunk
            if len(body) > limit:
                break
        location = response.headers.get("Location", "")
        return Reply(response.status_code, location, body, cut_short=len(body) > limit)


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return str(error) or type(error).__name__


class _Adapter(HTTPAdapter):
    """Hangs up after `seconds`. The timeout of requests starts anew with every byte."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(seconds, self._hang_up)
        self._timer.daemon = True
        self._expired = False
        self._timer.start()

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        watch = self._watch

        class Watched(pool.ConnectionCls):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                watch(self.sock)

        pool.ConnectionCls = Watched
        return pool

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        for each in self._sockets:
            each.close()
        super().close()

    def _watch(self, connected: socket.socket) -> None:
        # A copy, since the connection may close its own while the timer fires.
        self._sockets.append(socket.fromfd(connected.fileno(), connected.family, connected.type))
        if self._expired:
            self._hang_up()

    def _hang_up(self) -> None:
        self._expired = True
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
