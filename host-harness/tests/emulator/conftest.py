# SPDX-License-Identifier: BSD-2-Clause
"""These tests are of our emulator itself, so they ignore CAPIO_QEMU."""

import functools
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from qemu.qmp.legacy import QEMUMonitorProtocol

from capio import build
from capio.isa import executor
from capio.isa.capability import Capability
from capio.isa.case import REGISTERS, Case, Controls, State
from capio.tether import tethered

pytest.register_assert_rewrite(f"{__package__}.pci_host")

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(scope="session")
def our_qemu():
    return build.ensure_emulator()


@pytest.fixture(scope="session")
def cpu(our_qemu):
    with executor.start(our_qemu) as running:
        yield running


def capabilities(registers):
    return {
        name: Capability(value % 2**64) if isinstance(value, int) else value
        for name, value in registers.items()
    }


@pytest.fixture
def check(cpu):
    """Run code, and check that it ends as said, with `changes` and no others.

    PCC, and the link register of the level that took the exception, are checked only if listed.
    """

    def check(code, given=(), changes=(), ends="end", flags=None, **controls):
        state = State(capabilities(dict(given)), Controls(**controls))
        [result] = cpu.run([Case([code] if isinstance(code, int) else code, state)])
        assert result.exception == ends

        saved = ("pcc", f"celr_el{result.taken_to}")
        expected = {name: state[name] for name in REGISTERS if name not in saved}
        expected |= capabilities(dict(changes))
        assert {name: result[name] for name in expected} == expected
        assert result.nzcv == (state.controls.nzcv if flags is None else flags)
        assert result.word("stray") == 0
        return result

    return check


class Board:
    """The virt board, running one of programs/ in a test's folder."""

    def __init__(self, qemu, folder, stack, compiled):
        self.qemu, self.folder, self.stack, self.compiled = qemu, folder, stack, compiled

    def start(self, program, *arguments, pass_fds=()):
        shutil.copy(self.compiled(program), self.folder)
        board = ["-M", "virt,gic-version=3", "-cpu", "morello", "-nodefaults", "-display", "none"]
        argv = [str(self.qemu), *board, "-semihosting", "-kernel", program, *arguments]
        output = self.stack.enter_context((self.folder / "output").open("ab"))
        running = tethered(argv, output=output, cwd=self.folder, pass_fds=pass_fds)
        return self.stack.enter_context(running)

    def run(self, program, *arguments, timeout=60):
        """The program's exit status."""
        return self.start(program, *arguments).wait(timeout)

    def connect(self, option, program, *arguments, pass_fds=()):
        """Start with `option`, such as -gdb, on a socket. Returns our end of that."""
        ours, theirs = socket.socketpair()
        with theirs:
            chardev = ["-chardev", f"socket,id=link,fd={theirs.fileno()}", option, "chardev:link"]
            self.start(program, *chardev, *arguments, pass_fds=[theirs.fileno(), *pass_fds])
        ours.settimeout(60)
        return self.stack.enter_context(ours)

    def monitor(self, program, *arguments, pass_fds=()):
        """Start, and return a function that runs a QMP command."""
        qmp = QEMUMonitorProtocol(self.connect("-qmp", program, *arguments, pass_fds=pass_fds))
        qmp.connect()
        self.stack.callback(qmp.close)
        return qmp.cmd

    @property
    def output(self):
        return (self.folder / "output").read_text()


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    @functools.cache
    def compiled(program):
        path = tmp_path_factory.mktemp("program") / program
        sources = [PROGRAMS / "start.S", PROGRAMS / f"{program}.c"]
        executor.compile_program(sources, path, address=0x40200000)
        return path

    return compiled


@pytest.fixture
def board(our_qemu, tmp_path, compiled):
    with ExitStack() as stack:
        yield Board(our_qemu, tmp_path, stack, compiled)
