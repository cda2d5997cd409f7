# SPDX-License-Identifier: BSD-2-Clause
"""Stands between one gdb and the emulator's stub, and makes the machine look like a process.

Our Python in gdb has a link of its own, since gdb forgets its frames when Python sends a packet:

    running              the index of the program that is on the CPU
    program:INDEX        gdb has that program's symbols, or with no index another file's
    capability:ADDRESS   ADDRESS,METADATA,TAG of the 16 bytes there
    data:ADDRESS         "yes" for data among the program's code, such as a jump table
    locate:VALUE         gdb will try to change this value: refuse that, until
    located              which gives its place: P and a register, or M and an address

An answer is "none" where there is no such thing.
"""

import re
import select
from collections.abc import Sequence
from contextlib import suppress

from capio.debugger.execution import SIGINT, SIGTRAP, Execution, Run
from capio.debugger.packets import INTERRUPT, Link
from capio.debugger.program import Program
from capio.debugger.target import Target

_RESUME = re.compile(r"(?:vCont;)?([cCsS])")
_END = re.compile(r"D|k|vKill")
_CONSOLE_OUTPUT = re.compile(r"O(?:[0-9a-f]{2})+")
_NONE, _ERROR = "none", "E01"


class _Search:
    """Finds where a value is from how gdb goes about changing its first byte."""

    def __init__(self, value: int) -> None:
        self.place = _NONE
        self._bytes = value.to_bytes(8, "little").hex()
        self._slot: str | None = None

    def see_read(self, packet: str, answer: str) -> None:
        if answer == self._bytes:
            self._slot = f"M{packet[1:].partition(',')[0]}"

    def see_write(self, packet: str) -> None:
        """gdb reads a saved register from its slot, but may then write to the register itself."""
        written = re.split("[,=]", packet)[0]
        self.place = self._slot if self._slot and written.startswith("P") else written


class Server:
    """Serves until gdb detaches or goes away. The guest then runs on."""

    def __init__(
        self, gdb: Link, python: Link, target: Target, programs: Sequence[Program]
    ) -> None:
        self.has_ended = False
        self.stop: str | None = None
        """A stop that gdb hears of at `report`, so that the guest's output can come first."""
        self._gdb = gdb
        self._python = python
        self._target = target
        self._programs = programs
        self._execution = Execution(target)
        self._run: Run | None = None
        self._is_interrupted = False
        self._search: _Search | None = None

    @property
    def is_running(self) -> bool:
        return self._run is not None

    @property
    def at_fault(self) -> bool:
        return self._execution.at_fault

    def serve(self, timeout: float) -> bool:
        """Deal with what comes in that time from either side. Returns whether anything did."""
        stub = self._target.stub
        sockets = [self._gdb.socket, self._python.socket, *[stub.socket] * self.is_running]
        ready = select.select(sockets, [], [], timeout)[0]
        try:
            if stub.socket in ready:
                stub.fill()
                if stop := stub.take():
                    self._advance(stop)
            if self._python.socket in ready:
                self._python.fill()
                if request := self._python.take():
                    self._python.send(self._answer_python(*request.split(":")))
            if self._gdb.socket in ready:
                self._gdb.fill()
                while not self.has_ended and (packet := self._gdb.take()) is not None:
                    self._handle(packet)
        except ConnectionError:
            self.end()
        return bool(ready)

    def report(self) -> None:
        if stop := self.stop:
            self.stop = None
            with suppress(ConnectionError):  # `serve` will see that
                self._gdb.send(stop)

    def end(self) -> None:
        """Take gdb's breakpoints out, and let the guest go on."""
        stub = self._target.stub
        with self._gdb.socket, self._python.socket, stub.socket, suppress(ConnectionError):
            if self.is_running:
                stub.ask(INTERRUPT)
            stub.ask("D;1")
        self.has_ended, self._run, self.stop = True, None, None

    def _advance(self, stop: str | None = None) -> None:
        """The stub would miss a Ctrl-C that comes while it is stopped, so that one is kept."""
        assert self._run is not None
        try:
            packet = self._run.send(stop) if stop else next(self._run)
        except StopIteration as end:
            self._run = None
            self.stop = end.value.replace(SIGTRAP, SIGINT) if self._is_interrupted else end.value
            self._is_interrupted = False
            return
        self._target.resume(packet)
        if self._is_interrupted and packet == "c":
            self._target.stub.send(INTERRUPT)

    def _handle(self, packet: str) -> None:
        stub = self._target.stub
        if packet == INTERRUPT:
            self._is_interrupted = True
            if self.is_running:
                stub.send(INTERRUPT)
        elif action := _RESUME.match(packet):
            self._run = self._execution.run(step=action[1] in "sS")
            self._advance()
        elif _END.match(packet):  # the stub would take a kill for the end of the machine
            self._gdb.send("OK")
            self.end()
        else:
            answer = self._answer(packet)
            while _CONSOLE_OUTPUT.fullmatch(answer):
                self._gdb.send(answer)
                answer = stub.receive()
            self._gdb.send(answer)

    def _answer(self, packet: str) -> str:
        if packet.startswith(("Z", "z")):
            return self._execution.change_point(packet)
        if packet.startswith(("M", "P")):
            if not self._search:
                return self._target.write(packet)
            self._search.see_write(packet)
            return _ERROR
        if packet.startswith("m") and (program := self._execution.program):
            address, size = (int(number, 16) for number in packet[1:].split(","))
            answer = self._target.read_as(program, address, size).hex() or _ERROR
            if self._search:
                self._search.see_read(packet, answer)
            return answer
        return self._target.stub.ask(packet)

    def _answer_python(self, name: str, argument: str = "") -> str:
        answer = _NONE
        match name:
            case "running" | "capability" if self.is_running:
                pass
            case "running":
                if program := self._target.find(self._programs):
                    answer = str(self._programs.index(program))
            case "program":
                self._execution.program = self._programs[int(argument)] if argument else None
            case "capability":
                if found := self._target.capability(int(argument, 16)):
                    answer = f"{found.value:x},{found.meta:x},{found.tag:d}"
            case "data":
                if (program := self._execution.program) and program.is_data(int(argument, 16)):
                    answer = "yes"
            case "locate":
                self._search = _Search(int(argument, 16))
            case "located" if self._search:
                answer, self._search = self._search.place, None
        return answer
