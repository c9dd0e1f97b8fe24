import socket
from contextlib import ExitStack

from migsandbox.loopback import LOOPBACK, reserve_port


def test_reserved_ports_never_repeat_and_a_server_can_take_one():
    # Ports that are only found free repeat within a few hundred.
    with ExitStack() as stack:
        ports = [stack.enter_context(reserve_port()).getsockname()[1] for _ in range(600)]
        assert len(set(ports)) == len(ports)
        with socket.create_server((LOOPBACK, ports[0])) as server:
            socket.create_connection(server.getsockname()).close()
