# SPDX-License-Identifier: BSD-2-Clause
"""An emulator's process and its connections, which may serve one machine after another."""

import asyncio
import fcntl
import logging
import os
import socket
import sys
import termios
from collections.abc import Awaitable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from qemu.qmp import Message, QMPClient

from capio.errors import TestbedError
from capio.machine import command
from capio.machine.config import Config
from capio.machine.reactor import Reactor
from capio.tether import tethered

EMULATOR_FILE = "emulator.log"

_DISCONNECT_SECONDS = 2
_IDLE_COMMAND_SECONDS = 10
_CHUNK = 256 * 1024

# Without a handler, the library's complaints about an emulator that has gone would reach stderr.
logging.getLogger("qemu.qmp").addHandler(logging.NullHandler())


class _Monitor(QMPClient):
    """Without the hooks that format each message for a log, which takes longer than sending it."""

    def _cb_outbound(self, msg: Message) -> Message:
        return msg

    def _cb_inbound(self, msg: Message) -> Message:
        return msg


class Instance:
    """Starts the emulator paused, in `directory`. It also inherits the descriptors `extra`."""

    def __init__(
        self,
        program: Sequence[str],
        kernel: Path,
        initramfs: Sequence[bytes],
        config: Config,
        directory: Path,
        extra: Sequence[int] = (),
    ) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            self.dump = ours.enter_context(_memory_file("dump"))
            """A file through which the emulator hands over memory."""
            pairs = [_socket_pair(ours, theirs) for _ in range(4)]
            self._monitor, self.console, self.results, self.wire = (pair[0] for pair in pairs)
            self._their_wire = ours.enter_context(pairs[-1][1].dup())
            image = theirs.enter_context(_memory_file("initramfs"))
            # Only a buffered file tells of a write that was cut short.
            with open(image.fileno(), "wb", closefd=False) as buffered:
                buffered.writelines(initramfs)
            numbers = [pair[1].fileno() for pair in pairs]
            numbers += image.fileno(), self.dump.fileno()
            fds = command.Descriptors(*numbers)

            self.reactor = Reactor()
            ours.callback(self.reactor.close)
            self.qmp = _Monitor()
            ours.callback(self._disconnect)
            self.child = ours.enter_context(
                tethered(
                    [*program, *command.arguments(config, kernel, fds)],
                    output=theirs.enter_context((directory / EMULATOR_FILE).open("wb")),
                    cwd=directory,
                    pass_fds=[*fds.all(), *extra],
                )
            )
            self._stack = ours.pop_all()

    async def connect(self) -> None:
        """Greet the monitor, once."""
        await self.qmp.connect(self._monitor)
        # QEMU has made its end non-blocking. It would queue 10,000 frames while nothing reads the
        # wire, and drop the rest in silence. This way the guest waits instead.
        with self._their_wire:
            os.set_blocking(self._their_wire.fileno(), True)

    @property
    def has_unread_input(self) -> bool:
        """Whether the emulator has yet to take something that was sent to the guest."""
        return any(map(unread, self._channels))

    def detach(self) -> None:
        """Forget a machine's handlers, and what they have not read. The guest must be stopped."""
        self.qmp.events.clear()
        self.dump.truncate(0)
        for channel in self._channels:
            self.reactor.on_readable(channel, None)
            self.reactor.on_writable(channel, None)
            with suppress(BlockingIOError, ConnectionError):
                while channel.recv(_CHUNK, socket.MSG_DONTWAIT):
                    pass

    def ask(self, name: str, arguments: dict[str, Any]) -> Any:
        """Run a QMP command while no machine has the emulator. None if it fails."""
        return self._finish(self.qmp.execute(name, arguments), _IDLE_COMMAND_SECONDS)

    def close(self) -> None:
        """End the emulator."""
        self._stack.close()

    @property
    def _channels(self) -> tuple[socket.socket, ...]:
        return self.console, self.results, self.wire

    def _disconnect(self) -> None:
        self._finish(self.qmp.disconnect(), _DISCONNECT_SECONDS)

    def _finish(self, work: Awaitable[Any], seconds: float) -> Any:
        task = self.reactor.spawn(asyncio.wait_for(work, seconds))
        while not task.done():
            with suppress(TestbedError):
                self.reactor.turn(seconds)
        return None if task.cancelled() or task.exception() else task.result()


def unread(connection: socket.socket) -> int:
    """The memory that holds what has been sent, and the other side has not read."""
    return int.from_bytes(fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)), sys.byteorder)


def _socket_pair(ours: ExitStack, theirs: ExitStack) -> tuple[socket.socket, socket.socket]:
    near, far = socket.socketpair()
    return ours.enter_context(near), theirs.enter_context(far)


def _memory_file(name: str) -> IO[bytes]:
    return os.fdopen(os.memfd_create(name), "r+b", buffering=0)
