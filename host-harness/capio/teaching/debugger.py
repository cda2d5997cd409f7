# SPDX-License-Identifier: BSD-2-Clause
"""Stops a guest at each capability or alignment fault, and runs gdb on it."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from capio import outputs, paths
from capio.build.executable import identity
from capio.errors import InputError, TestbedError
from capio.machine import Machine

GDB = "gdb-multiarch"
SCRIPT_FILE = "attach-gdb.py"
SOCKET_FILE = "gdb.socket"

_EXTENSION = Path(__file__).with_name("in_gdb.py")
_CHARDEV = "gdb"


def require_gdb() -> None:
    """Raises InputError unless the debugger is installed."""
    if shutil.which(GDB) is None:
        raise InputError(f"--gdb needs {GDB}: sudo apt-get install {GDB}")


class Debugger:
    """The stub listens on a socket in a private folder, and on no port."""

    def __init__(
        self, guest: Machine, programs: Sequence[Path], commands: Sequence[str], stack: ExitStack
    ) -> None:
        """`programs` have the symbols of what may run. gdb is given `commands` at each stop."""
        self._guest = guest
        self._commands = commands
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="capio-")))
        self._script = folder / SCRIPT_FILE
        settings = {
            "stub": str(folder / SOCKET_FILE),
            "programs": {
                str(path.absolute()): tuple(known)
                for path in programs
                if (known := identity(path.read_bytes()))
            },
            "sources": str(paths.GUEST),
        }
        outputs.write(self._script, f"{_EXTENSION.read_text()}\n\nattach(**{settings!a})\n")

        # The folder's own path may be too long for a socket, or have a comma.
        descriptor = os.open(folder, os.O_PATH)
        stack.callback(os.close, descriptor)
        address = f"/proc/{os.getpid()}/fd/{descriptor}/{SOCKET_FILE}"
        listen = f"gdbserver unix:{address},server=on,wait=off"
        answer = guest.qmp("human-monitor-command", **{"command-line": listen})
        if self._stub() is None:
            raise TestbedError(f"the emulator's gdb stub did not start: {answer.strip()}")
        guest.stop_at_faults()

    @property
    def command(self) -> str:
        """What attaches from another terminal."""
        return shlex.join([GDB, "-q", "-x", str(self._script)])

    def is_wanted(self) -> bool:
        """Whether the guest is at a fault, with no debugger of the user's to take it."""
        return self._guest.is_at_fault and (self._stub() or "").startswith("disconnected:")

    def run(self, *, interactive: bool) -> None:
        """Give gdb the terminal until it leaves. The guest then takes its fault, and goes on."""
        argv = [GDB, "-q", "-x", str(self._script), "-ex", "python leave_on_continue()"]
        argv += [word for command in self._commands for word in ("-ex", command)]
        stopped = self._state()
        # Ctrl-C is for gdb. Unlike SIG_IGN, a handler is not inherited.
        before = signal.signal(signal.SIGINT, lambda number, frame: None)
        try:
            if interactive:
                status = subprocess.run(argv, check=False).returncode
            else:
                argv += ["-batch", "-nx"]
                status = subprocess.run(argv, check=False, stdin=subprocess.DEVNULL).returncode
        finally:
            signal.signal(signal.SIGINT, before)
        if status and not interactive:
            raise InputError(f"{GDB} could not run its commands, and exited with status {status}")
        # Detaching has resumed it, unless gdb died. It may be at the next fault already.
        if not self._guest.qmp("query-status")["running"] and self._state() == stopped:
            self._guest.qmp("cont")

    def _state(self) -> object:
        """What tells one stop from the next. An alignment fault adds nothing to the log."""
        return self._guest.mark(), self._guest.qmp("query-morello-cpus")

    def _stub(self) -> str | None:
        devices = self._guest.qmp("query-chardev")
        return next((one["filename"] for one in devices if one["label"] == _CHARDEV), None)
