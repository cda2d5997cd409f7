# SPDX-License-Identifier: BSD-2-Clause
"""Stops a guest at each capability or alignment fault and at breakpoints, and runs gdb on it."""

import os
import select
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import capio
from capio import outputs, paths
from capio.debugger.packets import Link
from capio.debugger.program import read_programs
from capio.debugger.server import Server
from capio.debugger.target import Target
from capio.errors import InputError, TestbedError
from capio.machine import Machine

GDB = "gdb-multiarch"

_SCRIPT_FILE, _SOCKET_FILE, _STUB_FILE = "attach-gdb.py", "gdb.socket", "stub.socket"
_SCRIPT = """\
import sys
sys.path.insert(0, {package!a})
from capio.debugger.in_gdb import attach, terminal
del sys.path[0]
attach.attach(**{settings!a})
"""
_POLL_SECONDS = 0.02
# A step is shorter, so that keys which are typed ahead stay gdb's.
_RUNNING_SECONDS = 0.25
_FAULT_SECONDS = 0.1
_ATTACH_SECONDS = 10


@dataclass(frozen=True)
class Orders:
    """What the user wants of the gdb that shares the shell's terminal."""

    commands: Sequence[str] = ()
    """For each fault, and each stop at one of `breakpoints`."""
    breakpoints: Sequence[str] = ()
    program: str | None = None
    """The name of the one that they are in. By default it is the first added that has them all."""
    interactive: bool = False


def require_gdb() -> None:
    """Raises InputError unless the debugger is installed."""
    if shutil.which(GDB) is None:
        raise InputError(f"--gdb needs {GDB}: sudo apt-get install {GDB}")


class Debugger:
    """It listens on a socket in a private folder, and on no port, for one gdb at a time."""

    def __init__(
        self, guest: Machine, added: Sequence[Path], orders: Orders, stack: ExitStack
    ) -> None:
        """`added` are the user's files. The guest's own programs have their symbols too."""
        self._guest = guest
        self._orders = orders
        self._server: Server | None = None
        self._ours: subprocess.Popen[bytes] | None = None
        self._is_due = bool(orders.breakpoints)
        self._check_due = 0.0
        users = read_programs(added)
        shipped = (path for image in guest.images for path in image.programs.rglob("*"))
        self._programs = users + read_programs(filter(Path.is_file, shipped))
        self._first = self._candidates(len(users))

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        self._script = folder / _SCRIPT_FILE
        settings = {
            "socket": str(folder / _SOCKET_FILE),
            "programs": [(str(program.path), program.abi) for program in self._programs],
            "first": self._first[0] if self._first else None,
            "sources": str(paths.GUEST),
        }
        package = str(Path(capio.__file__).parents[1])
        outputs.write(self._script, _SCRIPT.format(package=package, settings=settings))

        # The folder's own path may be too long for a socket, or have a comma.
        descriptor = os.open(folder, os.O_PATH)
        stack.callback(os.close, descriptor)
        short = f"/proc/{os.getpid()}/fd/{descriptor}"
        self._stub = f"{short}/{_STUB_FILE}"
        listen = f"gdbserver unix:{self._stub},server=on,wait=off"
        answer = guest.qmp("human-monitor-command", **{"command-line": listen})
        if not (folder / _STUB_FILE).exists():
            raise TestbedError(f"the emulator's gdb stub did not start: {answer.strip()}")
        address = f"{short}/{_SOCKET_FILE}"
        self._listener = stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        stack.callback(self._end_gdb)
        guest.stop_at_faults()

    @property
    def command(self) -> str:
        """What attaches from another terminal."""
        return shlex.join([GDB, "-q", "-x", str(self._script)])

    def poll(self) -> bool:
        """Serve gdb for a moment. Returns whether ours now needs the terminal, for `converse`."""
        deadline = time.monotonic() + _POLL_SECONDS
        if select.select([self._listener], [], [], 0)[0]:
            self._end_gdb()
            self._accept()
        while server := self._live_server():
            if server.stop and self._ours:
                return True
            server.report()
            if time.monotonic() > deadline or not server.serve(_POLL_SECONDS):
                return False
        self._end_gdb()
        if not self._is_due and time.monotonic() > self._check_due:
            self._is_due = self._guest.is_at_fault
            self._check_due = time.monotonic() + _FAULT_SECONDS
        return self._is_due

    @property
    def is_attached(self) -> bool:
        """If so, `poll` waits for a moment."""
        return self._live_server() is not None

    def converse(self, has_output: Callable[[], bool]) -> None:
        """Give gdb the terminal until it leaves, or the guest runs on or has something to show."""
        # Ctrl-C is for gdb. Unlike SIG_IGN, a handler is not inherited.
        before = signal.signal(signal.SIGINT, lambda number, frame: None)
        try:
            if self._is_due:
                self._start_gdb()
            if self._serve_ours(has_output):
                return
            assert self._ours is not None
            status = self._ours.wait()
        finally:
            signal.signal(signal.SIGINT, before)
        if status and (self._is_due or not self._orders.interactive):
            raise InputError(f"{GDB} could not run its commands, and exited with status {status}")
        self._is_due = False

    def _serve_ours(self, has_output: Callable[[], bool]) -> bool:
        """Returns whether it is still attached."""
        resumed = time.monotonic()
        while server := self._live_server():
            server.report()
            server.serve(_POLL_SECONDS)
            if server.stop:
                if server.at_fault or self._guest.serve(has_output, "the guest's output", 0):
                    return True
            elif not server.is_running:
                resumed = time.monotonic()
            else:
                self._is_due = False
                if time.monotonic() > resumed + _RUNNING_SECONDS:
                    return True
        return False

    def _candidates(self, added: int) -> list[int]:
        """The programs that the user's breakpoints may be in."""
        names = [program.path.name for program in self._programs]
        if wanted := self._orders.program:
            if wanted not in names:
                raise InputError(f"--program: the guest has no program {wanted} with symbols")
            return [names.index(wanted)]
        if self._orders.breakpoints and not added:
            raise InputError("--break needs a program: add yours with --file, or use --program")
        return list(range(added))

    def _start_gdb(self) -> None:
        orders = self._orders
        breakpoints = [] if self._server else list(orders.breakpoints)
        arguments = list(orders.commands), breakpoints, self._first, orders.interactive
        argv = [GDB, "-q", "-x", str(self._script), "-ex", f"python terminal.share{arguments!a}"]
        if orders.interactive:
            self._ours = subprocess.Popen(argv)
        else:
            self._ours = subprocess.Popen([*argv, "-batch", "-nx"], stdin=subprocess.DEVNULL)
        while not select.select([self._listener], [], [], _POLL_SECONDS)[0]:
            if (status := self._ours.poll()) is not None:
                raise TestbedError(f"{GDB} exited with status {status} before it attached")
        self._accept()
        if not self.is_attached:
            raise TestbedError(f"{GDB} did not attach")

    def _accept(self) -> None:
        """gdb connects twice: first its Python, and then itself."""
        with self._listener.accept()[0] as first:
            if not select.select([self._listener], [], [], _ATTACH_SECONDS)[0]:
                return
            python, gdb = Link(first.dup()), Link(self._listener.accept()[0])
        target = Target(self._guest, Link.connect(self._stub))
        self._server = Server(gdb, python, target, self._programs)

    def _live_server(self) -> Server | None:
        return self._server if self._server and not self._server.has_ended else None

    def _end_gdb(self) -> None:
        if self._ours:
            self._ours.kill()
            self._ours.wait()
            self._ours = None
        if server := self._live_server():
            server.end()
