"""Ports and requests on this machine."""

import socket
import ssl
from contextlib import ExitStack
from http.client import HTTPException
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

LOOPBACK = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def get(url: str, tls: ssl.SSLContext | None = None) -> bytes | None:
    """The body of a successful answer. It never goes through the user's proxy."""
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
    try:
        with opener.open(url, timeout=5) as response:
            return bytes(response.read())
    except (OSError, HTTPException):
        return None
