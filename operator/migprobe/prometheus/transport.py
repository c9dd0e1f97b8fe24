"""HTTP requests with a deadline and a size limit, on connections that are kept open."""

import http.client
import logging
import socket
from dataclasses import dataclass, field
from io import BufferedReader, RawIOBase
from time import monotonic
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import Timeout
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError

from migprobe.prometheus.access import PrometheusSettings

MAX_BYTES = 32_000_000
MAX_ERROR_BYTES = 1_000_000
CHUNK_BYTES = 65_536
MAX_IDLE_CONNECTIONS = 32

# It logs malformed response headers in full, and those may echo a credential.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Reply:
    status: int
    location: str = field(repr=False)
    body: bytearray = field(repr=False)
    truncated: bool
    """The body was over the size limit, and the rest was not read."""


class Transport(HTTPAdapter):
    """A pool of connections that threads may share. Each new one reads the TLS files again."""

    def __init__(self, settings: PrometheusSettings) -> None:
        super().__init__(pool_maxsize=MAX_IDLE_CONNECTIONS)
        client = settings.client_certificate
        self._verify = str(settings.ca_file) if settings.ca_file else True
        self._cert = (str(client.certificate_file), str(client.key_file)) if client else None

    def fetch(self, request: PreparedRequest, deadline: float) -> Reply:
        """Raises TimeoutError at the monotonic `deadline`, and otherwise ConnectionError."""
        timeout: Any = Timeout(total=max(deadline - monotonic(), 0.001))
        try:
            with self.send(
                request, stream=True, timeout=timeout, verify=self._verify, cert=self._cert
            ) as response:
                limit = MAX_BYTES if response.status_code == 200 else MAX_ERROR_BYTES
                body = bytearray()
                for chunk in response.iter_content(CHUNK_BYTES):
                    body += chunk
                    if len(body) > limit:
                        break
        except (OSError, HTTPError, ValueError) as error:
            if monotonic() >= deadline:
                raise TimeoutError from None
            raise ConnectionError(_root_cause(error)) from None
        location = response.headers.get("Location", "")
        return Reply(response.status_code, location, body, truncated=len(body) > limit)

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        pool.ConnectionCls = _HttpsConnection if pool.scheme == "https" else _HttpConnection
        return pool


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    return str(error) or type(error).__name__


class _DeadlineReader(RawIOBase):
    """A socket's timeout starts again with every byte. This applies it to all reads together."""

    def __init__(self, sock: socket.socket, file: Any) -> None:
        self._socket, self._file = sock, file
        self._deadline = monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if (seconds := self._deadline - monotonic()) <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
        return int(self._file.readinto1(buffer))

    def close(self) -> None:
        self._file.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = BufferedReader(_DeadlineReader(sock, self.fp))


class _HttpConnection(HTTPConnection):
    response_class = _Response


class _HttpsConnection(HTTPSConnection):
    response_class = _Response
