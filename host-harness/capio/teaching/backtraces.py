# SPDX-License-Identifier: BSD-2-Clause
"""Names the functions and the source lines of each fault in the shell's pure-capability programs.

A program that is typed at the prompt has no supervisor. So the emulator stops at the fault, and its
stack is read from outside.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from capio.build.executable import identity
from capio.machine import Machine
from capio.testing.explanation import describe_stack
from capio.trace import Blocked, Event
from capio.trace.symbols import MOST_CALLERS, locate

# Each takes a tenth of a second, and a program may catch faults by the thousand.
_MOST_STOPS = 100
_BYTE = re.compile(r"\s0x([0-9a-f]{2})\b")
_CAPABILITY = 16


@dataclass(frozen=True)
class _Stop:
    mark: int
    pc: int
    lines: list[str]


class Backtraces:
    """While this exists, the guest stops at each fault until `collect` is called."""

    def __init__(self, guest: Machine, programs: Mapping[Path, bytes]) -> None:
        self._guest = guest
        self._identities = {path: identity(data) for path, data in programs.items()}
        self._stops: list[_Stop] = []
        guest.stop_at_faults()

    def collect(self) -> list[str]:
        """If the guest is at a fault, note where, and let it go on.

        An alignment fault is no event of the log, so the lines that tell of one are returned.
        """
        if not self._guest.is_at_fault:
            return []
        [cpu] = self._guest.qmp("query-morello-cpus")
        registers = {register["name"]: register["low"] for register in cpu["registers"]}
        pc, lines = registers["pcc"] & ~1, []
        if not cpu["el"] and (program := self._running()):
            callers = list(self._callers(registers["c29"]))
            lines = describe_stack(locate(program, pc, registers["c30"], callers))
        self._stops.append(_Stop(self._guest.mark(), pc, lines))
        cause, address = self._guest.fault()
        self._guest.stop_at_faults(len(self._stops) < _MOST_STOPS)
        self._guest.qmp("cont")
        if cause != "alignment":
            return []
        return [f"misaligned access of address {address:#x}: alignment fault", *lines]

    def lines(self, event: Event) -> list[str]:
        """The stack of an event that was logged before the last `collect`, if it has one."""
        stop = next((stop for stop in self._stops if stop.mark >= event.seq), None)
        return stop.lines if stop and isinstance(event, Blocked) and event.pc == stop.pc else []

    def _running(self) -> Path | None:
        """All programs have the same addresses, and two may have the same code too."""
        for path, known in self._identities.items():
            if known and self._read(known.address, len(known.contents)) == known.contents:
                return path
        return None

    def _callers(self, frame: int) -> Iterator[int]:
        """A frame record is two capabilities: the caller's record, and the return address."""
        for _ in range(MOST_CALLERS + 1):
            if len(record := self._read(frame, 2 * _CAPABILITY)) < 2 * _CAPABILITY:
                return
            frame, link = (int.from_bytes(record[at : at + 8], "little") for at in (0, _CAPABILITY))
            if not link:
                return
            yield link

    def _read(self, address: int, size: int) -> bytes:
        """Fewer bytes, if the process has not mapped them all."""
        line = f"x /{size}bx {address:#x}"
        answer = self._guest.qmp("human-monitor-command", **{"command-line": line})
        return bytes.fromhex("".join(_BYTE.findall(answer)))
