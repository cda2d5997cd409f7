# SPDX-License-Identifier: BSD-2-Clause
"""The baseline's echo server, which the other tests run as hybrid code."""

import socket

import pytest

from capio import services
from capio.machine import Machine


@pytest.mark.usefixtures("toolchain")
def test_it_echoes_as_pure_capability_code(artifacts, tmp_path):
    stack = services.Stack.KERNEL
    config = services.configure(artifacts, stack, "echo", offered=True, abi="purecap")
    with Machine(artifacts, tmp_path, config) as machine:
        services.start(machine, stack, "echo")
        with services.offer(machine, "echo") as port:
            for kind in socket.SOCK_DGRAM, socket.SOCK_STREAM:
                with socket.socket(type=kind) as client:
                    client.settimeout(30)
                    client.connect(("127.0.0.1", port))
                    client.send(b"hello")
                    assert client.recv(5, socket.MSG_WAITALL) == b"hello"
