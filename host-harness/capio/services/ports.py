# SPDX-License-Identifier: BSD-2-Clause
"""Offers a guest's service on a port of the host's loopback address."""

import errno
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from capio.errors import InputError, TestbedError
from capio.machine import Machine
from capio.network import gateway
from capio.services import endings
from capio.services.servers import PORTS
from capio.tether import tethered

ADDRESS = "127.0.0.1"

_FREE_PORT_ATTEMPTS = 20
_DATAGRAM_BUFFER = 4 << 20
_GATEWAY_SECONDS = 30
_LEAVE_SECONDS = gateway.LAST_DELIVERY_SECONDS + 2


@dataclass(frozen=True)
class Listeners:
    """One port, bound for both protocols."""

    tcp: socket.socket
    udp: socket.socket

    @property
    def port(self) -> int:
        """The port's number."""
        return int(self.tcp.getsockname()[1])


@contextmanager
def listen(port: int = 0) -> Iterator[Listeners]:
    """Take a port, or with 0 any free one. Callers queue up until `relay` serves them."""
    if not 0 <= port <= 0xFFFF:
        raise InputError(f"{port} is not a port")
    for left in reversed(range(1 if port else _FREE_PORT_ATTEMPTS)):
        with ExitStack() as stack:
            try:
                server = socket.create_server((ADDRESS, port), backlog=socket.SOMAXCONN)
                listeners = Listeners(
                    stack.enter_context(server),
                    stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)),
                )
                listeners.udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _DATAGRAM_BUFFER)
                listeners.udp.bind((ADDRESS, listeners.port))
            except OSError as error:
                if left and error.errno == errno.EADDRINUSE:
                    continue
                reason = os.strerror(error.errno or 0)
                raise InputError(f"cannot listen on {ADDRESS}:{port}: {reason}") from error
            yield listeners
            return


@contextmanager
def relay(machine: Machine, service: str, listeners: Listeners) -> Iterator[Callable[[], None]]:
    """Lend the wire to a gateway. Yields a function that raises if the gateway has failed."""
    with ExitStack() as stack:
        wire = stack.enter_context(machine.lend_wire())
        said = stack.enter_context(tempfile.TemporaryFile())
        ours, theirs = map(stack.enter_context, socket.socketpair())
        numbers = [each.fileno() for each in (theirs, wire, listeners.tcp, listeners.udp)]
        argv = [sys.executable, "-P", "-m", gateway.__name__, *map(str, [PORTS[service], *numbers])]
        child = stack.enter_context(tethered(argv, output=said, pass_fds=numbers))
        theirs.close()

        def check() -> None:
            if child.poll():
                said.seek(0)
                words = said.read().decode(errors="replace")
                raise TestbedError(f"the gateway ended with status {child.returncode}\n{words}")

        def finish() -> None:
            ours.close()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_LEAVE_SECONDS)

        def suspect_server() -> None:
            with suppress(OSError):  # `check` tells of a gateway that has ended
                ours.send(b"?")

        stack.callback(finish)
        ours.settimeout(_GATEWAY_SECONDS)
        try:
            if not ours.recv(1):
                finish()
        except TimeoutError:
            raise TestbedError(f"the gateway did not start in {_GATEWAY_SECONDS} s") from None
        check()
        stack.enter_context(endings.watching(machine, suspect_server))
        yield check
        check()


@contextmanager
def offer(machine: Machine, service: str, port: int = 0) -> Iterator[int]:
    """Offer a started service on 127.0.0.1, over TCP and UDP. Yields the port.

    The caller may block meanwhile, or use the machine for anything but frames.
    """
    with listen(port) as listeners, relay(machine, service, listeners):
        yield listeners.port
