# SPDX-License-Identifier: BSD-2-Clause
"""The command that offers a guest's server on a local port."""

import math
import signal
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from types import FrameType
from typing import Annotated

import typer

from capio import machine, manifest, outputs, report, services
from capio.cli.options import QemuOption, artifacts_for
from capio.errors import InputError, TestbedError
from capio.machine import folder as logs
from capio.services import card
from capio.services.ports import ADDRESS

_SIGNALS = signal.SIGINT, signal.SIGTERM


class _Stack(StrEnum):
    KERNEL = services.Stack.KERNEL
    LWIP = services.Stack.LWIP


def serve(
    service: Annotated[services.Service, typer.Argument(help="The server to run.")],
    port: Annotated[
        int,
        typer.Option(min=0, max=0xFFFF, metavar="N", help="For TCP and UDP. 0 takes a free one."),
    ],
    stack: Annotated[_Stack, typer.Option(help="What lies under the server.")] = _Stack.LWIP,
    policy: Annotated[
        str | None,
        typer.Option("--manifest", metavar="NAME|FILE", help="What lwIP's driver may touch."),
    ] = None,
    qemu: QemuOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the guest's logs here.")
    ] = None,
) -> None:
    """Offer a server in the guest on 127.0.0.1, until interrupted."""
    chosen = services.Stack(stack)
    if policy and chosen is services.Stack.KERNEL:
        raise InputError("--manifest is for --stack lwip: Linux's driver has the whole card")
    loaded = manifest.admit(manifest.load(policy)) if policy else None
    if loaded and (lack := card.lack_of_servers(loaded)):
        raise InputError(f"{loaded.path}: serving {lack}")
    qemu = machine.probe(qemu).path if qemu else None

    _on_signals(signal.default_int_handler)
    with ExitStack() as cleanup:
        listeners = cleanup.enter_context(services.listen(port))
        if out:
            cleanup.enter_context(outputs.lock(out))
            logs.check(out)
        folder = out or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        artifacts = artifacts_for(qemu)
        config = services.configure(artifacts, chosen, service, loaded, offered=True)
        guest = cleanup.enter_context(machine.Machine(artifacts, folder, config))
        server = services.start(guest, chosen, service)
        check_gateway = cleanup.enter_context(services.relay(guest, service, listeners))

        interrupted: list[int] = []
        _on_signals(lambda number, frame: interrupted.append(number))

        def over() -> bool:
            check_gateway()
            if server.result is not None:
                raise TestbedError(f"the server ended: {server.result}")
            return bool(interrupted)

        where = f"{ADDRESS}:{listeners.port}"
        report.Terminal().say(f"{service} ({chosen}) is ready on {where}, over TCP and UDP")
        guest.wait_for(over, "clients", math.inf)


def _on_signals(handler: Callable[[int, FrameType | None], object]) -> None:
    for number in _SIGNALS:
        signal.signal(number, handler)
