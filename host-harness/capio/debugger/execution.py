# SPDX-License-Identifier: BSD-2-Clause
"""Steps and runs one program, on a stub that steps and stops the whole machine."""

import re
from collections.abc import Generator
from typing import TypeAlias

from capio.debugger.program import Program
from capio.debugger.target import Target

Run: TypeAlias = Generator[str, str, str]
"""Yields packets that resume the machine, is sent each stop, and returns the one for gdb."""

# Stops, by gdb's numbers for signals.
SIGINT, SIGTRAP, _SIGBUS, _SIGSEGV = "T02", "T05", "T0a", "T0b"
_WATCHED = re.compile(r"watch:(\w+)")
_KERNEL = 1 << 63
_SYSCALL_REGISTER = 8
_EXIT, _EXIT_GROUP, _RT_SIGRETURN = 93, 94, 139


class Execution:
    """Other processes, and the kernel at work for this one, pass unseen."""

    def __init__(self, target: Target) -> None:
        self.program: Program | None = None
        """Whose breakpoints gdb's are. With None they are every process's."""
        self.at_fault = bool(target.fault)
        self._target = target
        self._breakpoints: list[str] = []
        self._watchpoints: list[str] = []

    def change_point(self, packet: str) -> str:
        """Insert (Z) or remove (z) a breakpoint, of type 0 or 1, or a watchpoint."""
        points = self._breakpoints if packet[1] in "01" else self._watchpoints
        if (answer := self._target.stub.ask(packet)) == "OK":
            (points.append if packet[0] == "Z" else points.remove)(packet[1:])
        return answer

    def run(self, *, step: bool) -> Run:
        was_at_fault, self.at_fault = self.at_fault, False
        if not step:
            return self._continue()
        return self._resume("s") if was_at_fault or self._target.in_kernel else self._step()

    def _resume(self, packet: str) -> Run:
        """A fault is told as its signal, or gdb would take it for a step and go on."""
        pc = self._target.pc if packet == "s" else None
        stop = yield packet
        may_be_fault = stop.startswith(SIGTRAP) and pc in (None, self._target.pc)
        if may_be_fault and (cause := self._target.fault):
            self.at_fault = True
            return (_SIGBUS if cause == "alignment" else _SIGSEGV) + stop[3:]
        return stop

    def _step(self) -> Run:
        """One instruction, with its system call or its page faults."""
        target, pc = self._target, self._target.pc
        while True:
            stop = yield from self._resume("s")
            if not stop.startswith(SIGTRAP) or not target.in_kernel:
                return stop
            state = target.system_registers()
            back, thread = state["celr_el1"], state["contextidr_el1"]
            call = target.register(_SYSCALL_REGISTER) if back != pc else None
            if call in (_EXIT, _EXIT_GROUP, _RT_SIGRETURN):
                return stop
            target.stub.ask(f"Z0,{back:x},4")
            stop = yield from self._continue((back, thread))
            target.stub.ask(f"z0,{back:x},4")
            if not stop.startswith(SIGTRAP) or target.pc != pc or not self._is_at(pc, thread):
                return stop

    def _continue(self, goal: tuple[int, int] | None = None) -> Run:
        """To a fault, to a breakpoint or watchpoint of the program, or to a thread's address."""
        while True:
            stop = yield from self._resume("c")
            if not stop.startswith(SIGTRAP) or self._is_wanted(stop):
                return stop
            if goal and self._is_at(*goal):
                return stop
            stop = yield from self._pass()
            if not stop.startswith(SIGTRAP):
                return stop

    def _pass(self) -> Run:
        """Get past what has stopped another process. A step is blind to breakpoints already."""
        for point in self._watchpoints:
            self._target.stub.ask(f"z{point}")
        stop = yield from self._resume("s")
        for point in self._watchpoints:
            self._target.stub.ask(f"Z{point}")
        return stop

    def _is_at(self, pc: int, thread: int) -> bool:
        target = self._target
        return target.pc == pc and target.system_registers()["contextidr_el1"] == thread

    def _is_wanted(self, stop: str) -> bool:
        target = self._target
        if watched := _WATCHED.search(stop):
            address = int(watched[1], 16)
        elif (address := target.pc) not in (
            int(one.split(",")[1], 16) for one in self._breakpoints
        ):
            return False
        if not self.program or address & _KERNEL:
            return True
        return not target.in_kernel and target.is_running(self.program)
