# SPDX-License-Identifier: BSD-2-Clause
"""Who holds which movable buffer, as the guest's kernel lists it in /proc/capio/buffers."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from capio.errors import TestbedError
from capio.machine.machine import Machine
from capio.machine.process import TIMEOUT

BUFFER_SIZE = 4096
FREE = 0
"""In place of a holder's pid."""


@dataclass(frozen=True)
class Member:
    """A process that can hold buffers."""

    id: int
    pid: int
    vaddr: int
    """Of buffer 0."""
    queue_paddr: int
    queue_size: int
    changes: int
    """Grows whenever it gains or loses a buffer."""


@dataclass(frozen=True)
class Buffer:
    number: int
    paddr: int
    pid: int
    lent: bool
    """Whether its holder's device can reach it."""

    def read(self, machine: Machine) -> bytes:
        """Its page, read from the host."""
        return machine.read_physical(self.paddr, BUFFER_SIZE)


@dataclass(frozen=True)
class Listing:
    """The members, and the buffers that have ever been used. One on the move may be missed."""

    members: tuple[Member, ...]
    buffers: tuple[Buffer, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        members, buffers = [], []
        try:
            for line in text.splitlines():
                match line.split():
                    case ["member", *fields] if len(fields) in (6, 7):
                        members.append(Member(*(int(field, 0) for field in fields[:6])))
                    case ["buffer", number, paddr, pid, "lent" | "-" as loan]:
                        buffers.append(Buffer(int(number), int(paddr, 0), int(pid), loan == "lent"))
                    case _:
                        raise ValueError(repr(line))
        except ValueError as error:
            raise TestbedError(f"the guest's kernel reported bad buffers: {error}") from error
        return cls(tuple(members), tuple(buffers))

    def member(self, pid: int) -> Member:
        for member in self.members:
            if member.pid == pid:
                return member
        raise TestbedError(f"the guest's kernel does not list process {pid} as a member")

    @property
    def any_held(self) -> bool:
        return any(buffer.pid != FREE for buffer in self.buffers)

    def held_by(self, pid: int) -> list[Buffer]:
        return [buffer for buffer in self.buffers if buffer.pid == pid]

    def vaddr(self, buffer: Buffer) -> int:
        """Its address in every member. There must be one."""
        return self.members[0].vaddr + buffer.number * BUFFER_SIZE


def read(machine: Machine) -> Listing:
    return Listing.parse(machine.run("cat", "/proc/capio/buffers", root=True).check().stdout)


def read_until(machine: Machine, done: Callable[[Listing], object]) -> Listing | None:
    """The first listing that satisfies `done`, or None if none does in time."""
    deadline = time.monotonic() + TIMEOUT
    while not done(listed := read(machine)):
        if time.monotonic() > deadline:
            return None
    return listed
