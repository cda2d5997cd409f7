# SPDX-License-Identifier: BSD-2-Clause
"""The command that gives a prompt in a guest."""

import os
import re
import signal
import sys
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from capio import machine, manifest, outputs
from capio.build.executable import Abi
from capio.cli import streams
from capio.cli.options import ManifestOption, QemuOption, artifacts_for, checked, sdk_for
from capio.debugger.session import Debugger, Orders, require_gdb
from capio.errors import InputError, TestbedError
from capio.machine import folder
from capio.teaching import guests
from capio.teaching.backtraces import Backtraces
from capio.teaching.keyboards import Keyboard, Script
from capio.teaching.programs import Programs
from capio.teaching.screen import Screen
from capio.teaching.shell import Shell
from capio.text import PlainConsole


def shell(
    policy: ManifestOption = manifest.DEFAULT,
    commands: Annotated[
        list[str] | None,
        typer.Option("--command", "-c", metavar="LINE", help="Type this line, and then leave."),
    ] = None,
    files: Annotated[
        list[Path] | None,
        typer.Option("--file", metavar="FILE", help="Put this in /bin. A C file is compiled."),
    ] = None,
    abi: Annotated[Abi, typer.Option(help="What those C files are compiled for.")] = "hybrid",
    level: Annotated[
        Literal["0", "1", "2", "3", "s"] | None,
        typer.Option("-O", help="Their optimisation.", show_default="2, or with --break 0"),
    ] = None,
    allowed: Annotated[
        bool, typer.Option("--allowed", help="Show the accesses that reach the device too.")
    ] = False,
    gdb: Annotated[
        bool, typer.Option("--gdb", help="Stop in gdb-multiarch at each capability fault.")
    ] = False,
    gdb_commands: Annotated[
        list[str] | None,
        typer.Option("--ex", metavar="COMMAND", help="Have gdb run this at each stop."),
    ] = None,
    breakpoints: Annotated[
        list[str] | None,
        typer.Option("--break", "-b", metavar="LOCATION", help="Stop in gdb there too."),
    ] = None,
    program: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The program of --break, if not an added one."),
    ] = None,
    qemu: QemuOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the guest's logs here.")
    ] = None,
) -> None:
    """Give a prompt in the guest, and show blocked accesses as they happen.

    There, `slice` lists, inspects, narrows, reads and writes a driver's capabilities. Lines from
    -c or a pipe are typed one at each prompt; the exit status is then 1 if the last one failed.
    """
    loaded = manifest.admit(manifest.load(policy))
    added = Programs(files or [])
    qemu = checked(qemu)
    gdb = gdb or bool(gdb_commands or breakpoints or program)
    if gdb:
        require_gdb()
    if (gdb or allowed) and qemu and not machine.probe(qemu).has_access_log:
        raise InputError(f"--gdb and --allowed need capio's own emulator, not {qemu}")
    source = _source(commands)

    for number in (signal.SIGTERM, signal.SIGHUP):  # so that the terminal gets its modes back
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as cleanup:
        if out:
            cleanup.enter_context(outputs.lock(out))
            folder.check(out)
        artifacts = artifacts_for(qemu)
        options = [f"-O{level or 0}"] if level or breakpoints else []
        find_sdk = cache(partial(sdk_for, qemu, loaded.device, abi))
        cleanup.enter_context(added.compiled(find_sdk, options))
        guest = cleanup.enter_context(guests.started(artifacts, loaded, out, added.contents))
        debugger = backtraces = None
        if gdb:
            at_keyboard = isinstance(source, Keyboard)
            orders = Orders(gdb_commands or [], breakpoints or [], program, at_keyboard)
            debugger = Debugger(guest, list(added.paths.values()), orders, cleanup)
        elif added.purecap and guest.emulator.has_access_log:
            backtraces = Backtraces(guest, added.purecap)
        if isinstance(source, Keyboard):
            _greet(loaded, debugger)
        try:
            status = Shell(
                guest, source, _screen(), debugger, show_allowed=allowed, backtraces=backtraces
            ).run()
        except _OutputLostError as lost:
            raise typer.Exit(lost.status) from None
    if isinstance(source, Script):
        if untyped := source.untyped:
            more = f", and {len(untyped) - 1} more" * (len(untyped) > 1)
            warning = f"capio: warning: the shell ended before `{untyped[0]}` was typed{more}"
            PlainConsole(stderr=True).say(warning, "yellow")
        if status:
            raise typer.Exit(1)


class _OutputLostError(Exception):
    """Nobody sees the guest any more, so it must not run on."""

    def __init__(self, sink: streams.Sink) -> None:
        self.status = TestbedError.exit_status if sink.failure else 128 + signal.SIGPIPE


def _source(commands: list[str] | None) -> Keyboard | Script:
    if commands:
        return Script("\n".join(commands).split("\n"))
    if sys.stdin.isatty():
        return Keyboard(sys.stdin.fileno())
    text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
    return Script(re.split(r"\r\n?|\n", text.rstrip("\r\n")))


def _screen() -> Screen:
    def write(text: str) -> None:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        if sink := streams.failed_output():
            raise _OutputLostError(sink)

    terminal = sys.stdout.isatty()
    return Screen(write, terminal=terminal, colour=terminal and not os.environ.get("NO_COLOR"))


def _greet(policy: manifest.Manifest, debugger: Debugger | None) -> None:
    console = PlainConsole()
    console.say(f"A Morello guest, with its {policy.device.name} under {policy.name}.", "bold")
    role = "" if manifest.DEFAULT_ROLE in policy.roles or not policy.roles else policy.roles[0]
    tool = f"slice -r {role}" if role else "slice"
    if (name := role or manifest.DEFAULT_ROLE) in policy.users:
        tool = f"su {name} -c '{tool}'"
    console.say(f"Type `{tool}` to hold a driver's capabilities. Leave with `exit` or Ctrl-].")
    if debugger:
        console.say(
            "gdb opens here at each capability fault or --break, unless another terminal runs:"
        )
        console.say(f"  {debugger.command}")
