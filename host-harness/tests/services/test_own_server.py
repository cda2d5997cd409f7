# SPDX-License-Identifier: BSD-2-Clause
"""A user's program on the socket layer."""

import socket
from pathlib import Path

from capio import services
from capio.build import compiler
from capio.machine import Machine


def test_one_flag_puts_a_program_on_the_layer(artifacts, tmp_path, abi):
    program, words = tmp_path / "greeter", ["-lcapio-sockets", "greeter.c"]
    sdk = artifacts.sdk(abi=abi)
    assert not compiler.compile_program(sdk, words, Path(__file__).parent, program)
    config = services.configure(
        artifacts, services.Stack.LWIP, "echo", offered=True, files={"/bin/greeter": program}
    )
    with Machine(artifacts, tmp_path / "logs", config) as machine:
        server = machine.start("greeter")
        server.expect("ready")
        with (
            services.offer(machine, "echo") as port,
            socket.create_connection(("127.0.0.1", port), 60) as client,
            client.makefile("rb") as stream,
        ):
            assert stream.read() == b"hello"
        server.wait().check()
