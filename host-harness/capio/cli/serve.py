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

from capio import build, machine, manifest, outputs, report, services
from capio.cli.options import AbiOption, DriverOption, QemuOption, driver_for
from capio.errors import InputError
from capio.machine import folder as logs
from capio.services import drivers
from capio.services.ports import ADDRESS
from capio.testing import Guest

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
    own: DriverOption = None,
    abi: AbiOption = None,
) -> None:
    """Offer a server in the guest on 127.0.0.1, until interrupted."""
    chosen = services.Stack(stack)
    if (policy or own) and chosen is services.Stack.KERNEL:
        option = "--manifest" if policy else "--driver"
        raise InputError(f"{option} is for --stack lwip: Linux's driver has the whole card")
    loaded = manifest.admit(manifest.load(policy or manifest.DEFAULT))
    qemu = machine.probe(qemu).path if qemu else None
    driver = driver_for(own, loaded, qemu, abi)
    if lack := services.lack_of(chosen, loaded, driver):
        raise InputError(f"{loaded.path}: serving {lack}")

    _on_signals(signal.default_int_handler)
    with ExitStack() as cleanup:
        listeners = cleanup.enter_context(services.listen(port))
        if out:
            cleanup.enter_context(outputs.lock(out))
            logs.check(out)
        folder = out or Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        shipped = abi if abi and not driver else "hybrid"
        with build.display() as progress:
            artifacts = build.ensure(qemu=qemu, progress=progress)
            artifacts.images([loaded.device], shipped, progress)
        config = services.configure(
            artifacts, chosen, service, loaded, offered=True, driver=driver, abi=shipped
        )
        guest = cleanup.enter_context(Guest(artifacts, folder, config, executables={}))
        cleanup.enter_context(drivers.judging(guest, driver))
        server = services.start(guest, chosen, service, driver)
        drivers.check_faults(guest)
        check_gateway = cleanup.enter_context(services.relay(guest, service, listeners))

        interrupted: list[int] = []
        _on_signals(lambda number, frame: interrupted.append(number))

        def over() -> bool:
            check_gateway()
            if server.result is not None:
                raise machine.ProgramError(f"the server ended: {server.result}")
            return bool(interrupted)

        where = f"{ADDRESS}:{listeners.port}"
        kind = ", purecap" * ((driver.abi if driver else shipped) == "purecap")
        report.Terminal().say(f"{service} ({chosen}{kind}) is ready on {where}, over TCP and UDP")
        guest.wait_for(over, "clients", math.inf)


def _on_signals(handler: Callable[[int, FrameType | None], object]) -> None:
    for number in _SIGNALS:
        signal.signal(number, handler)
