"""Ports and requests on this machine."""

import socket
import ssl
from http.client import HTTPException
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

LOOPBACK = "127.0.0.1"


def reserve_port() -> socket.socket:
    """While this socket is open, the kernel gives its port to no one, yet a server can bind it.

    A port that is only found free may be handed out again before its server has started.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind((LOOPBACK, 0))
    return reservation


def get(url: str, tls: ssl.SSLContext | None = None) -> bytes | None:
    """The body of a successful answer. It never goes through the user's proxy."""
    opener = build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
    try:
        with opener.open(url, timeout=5) as response:
            return bytes(response.read())
    except (OSError, HTTPException):
        return None
