# SPDX-License-Identifier: BSD-2-Clause
"""Names the functions and the source lines of each fault in the shell's pure-capability programs.

A program that is typed at the prompt has no supervisor. So the emulator stops at the fault, and its
stack is read from outside.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from pathlib import Path

from capio.build.executable import holds
from capio.machine import Machine
from capio.testing.explanation import describe_stack
from capio.trace import Blocked, Event
from capio.trace.symbols import locate

_DEPTH = 16
# Each takes a tenth of a second, and a program may catch faults by the thousand.
_MOST_STOPS = 100
_WORD = re.compile(r"\s0x([0-9a-f]{16})\b")
_CODE_WORDS = 8


class Backtraces:
    """While this exists, the guest stops at each fault until `collect` is called."""

    def __init__(self, guest: Machine, programs: Mapping[Path, bytes]) -> None:
        self._guest = guest
        self._programs = programs
        self._stacks: defaultdict[int, deque[list[str]]] = defaultdict(deque)
        self._stops = 0
        guest.stop_at_faults()

    def collect(self) -> None:
        """If the guest is at a fault, note where, and let it go on."""
        if self._guest.is_at_fault:
            self._note()
            self._stops += 1
            self._guest.stop_at_faults(self._stops < _MOST_STOPS)
            self._guest.qmp("cont")

    def lines(self, event: Event) -> list[str]:
        """The stack of an event that was logged before the last `collect`, if it has one."""
        waiting = self._stacks.get(event.pc or 0) if isinstance(event, Blocked) else None
        return waiting.popleft() if waiting else []

    def _note(self) -> None:
        [cpu] = self._guest.qmp("query-morello-cpus")
        registers = {register["name"]: register["low"] for register in cpu["registers"]}
        pc, lr = registers["pcc"] & ~1, registers["c30"]
        # All programs have the same addresses, so only the code tells which one this is.
        program = self._program_at(pc) or self._program_at(lr & ~1)
        if program and not cpu["el"]:
            frames = locate(program, pc, lr, list(self._callers(registers["c29"])))
            self._stacks[pc].append(describe_stack(frames))

    def _program_at(self, address: int) -> Path | None:
        code = b"".join(word.to_bytes(8, "little") for word in self._read(address, _CODE_WORDS))
        found = (path for path, data in self._programs.items() if holds(data, address, code))
        return next(found, None) if code else None

    def _callers(self, frame: int) -> Iterator[int]:
        """A frame record is two capabilities: the caller's record, and the return address."""
        for _ in range(_DEPTH):
            if len(record := self._read(frame, 4)) < 4:
                return
            frame, _, link, _ = record
            yield link

    def _read(self, address: int, words: int) -> list[int]:
        """Fewer words, if the process has not mapped them all."""
        line = f"x /{words}gx {address:#x}"
        answer = self._guest.qmp("human-monitor-command", **{"command-line": line})
        return [int(word, 16) for word in _WORD.findall(answer)]
