# SPDX-License-Identifier: BSD-2-Clause
"""The stopped machine, as the emulator's gdb stub and its monitor show it."""

from collections.abc import Sequence
from functools import cache

from capio.debugger.packets import Link
from capio.debugger.program import Program
from capio.isa.capability import Capability
from capio.machine import Machine

GRANULE = 16

_PAGE = 4096
# The stub's numbers for these registers.
_PC, _CPSR = 32, 33
_LEVEL = 0b1100
_COMPARED_CODE = 64


class Target:
    """It has one CPU, and addresses are those of the process that is on it."""

    def __init__(self, guest: Machine, stub: Link) -> None:
        self.stub = stub
        self._guest = guest
        self._tagged: set[int] | None = None

    def resume(self, packet: str) -> None:
        self._tagged = None
        self.stub.send(packet)

    def register(self, number: int) -> int:
        return int.from_bytes(bytes.fromhex(self.stub.ask(f"p{number:x}")), "little")

    @property
    def pc(self) -> int:
        return self.register(_PC)

    @property
    def in_kernel(self) -> bool:
        return bool(self.register(_CPSR) & _LEVEL)

    @property
    def fault(self) -> str:
        """The cause of the fault that it has stopped before, if any."""
        return self._guest.fault()[0]

    def system_registers(self) -> dict[str, int]:
        [cpu] = self._guest.qmp("query-morello-cpus")
        return {register["name"]: register["low"] for register in cpu["registers"]}

    def read(self, address: int, size: int) -> bytes | None:
        """None unless all of it is in the page tables."""
        answer = self.stub.ask(f"m{address:x},{size:x}")
        return None if len(answer) % 2 else bytes.fromhex(answer)

    def write(self, packet: str) -> str:
        """A write clears tags."""
        self._tagged = None
        return self.stub.ask(packet)

    def read_as(self, program: Program, address: int, size: int) -> bytes:
        """Up to the end of a page, as `program` would find it. Nothing, if that is not known.

        Linux maps a page only when it is first used, and till then it has what the file has.
        """
        size = min(size, _PAGE - address % _PAGE)
        segment = program.segment_at(address)
        if segment and not self.is_running(program):
            return b"" if segment.writable else program.read(address, size)
        return self.read(address, size) or program.read(address, size)

    def capability(self, address: int) -> Capability | None:
        """The stub knows nothing of the tags in memory, so they come from the monitor."""
        line = f"gva2gpa {address:#x}"
        answer = self._guest.qmp("human-monitor-command", **{"command-line": line})
        if not answer.startswith("gpa:") or not (bits := self.read(address, GRANULE)):
            return None
        if self._tagged is None:
            self._tagged = {one["paddr"] for one in self._guest.qmp("query-tagged-memory")}
        value, meta = (int.from_bytes(half, "little") for half in (bits[:8], bits[8:]))
        return Capability(value, meta, int(answer.split()[1], 16) in self._tagged)

    def is_running(self, program: Program) -> bool:
        return self.find([program]) is not None

    def find(self, programs: Sequence[Program]) -> Program | None:
        """The one whose process is on the CPU. All have the same addresses."""
        read = cache(self.read)
        unsure = []
        for program in programs:
            address, contents = program.identity
            if (found := read(address, len(contents))) == contents:
                return program
            if found is None:
                unsure.append(program)
        # A hybrid process has no headers in its page tables after fork(). Its code must do.
        start = self.pc // _COMPARED_CODE * _COMPARED_CODE if unsure else 0
        same = [
            one for one in unsure if one.read(start, _COMPARED_CODE) == read(start, _COMPARED_CODE)
        ]
        return same[0] if len(same) == 1 else None
