# SPDX-License-Identifier: BSD-2-Clause
"""Finds a few plain registers of an unknown device, by trying its BARs from the host.

It drives a board with no guest through qtest. A model may abort at an access that it does not
expect, so each emulator here is disposable.
"""

import math
import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from capio.errors import TestbedError
from capio.machine import command, hardware
from capio.machine.hardware import CONFIG_SPACE, PciDevice
from capio.manifest.device import MMIO_WORD
from capio.tether import tethered

SCANNED_BYTES = 0x400
"""Of each BAR, from its start."""

_WANTED = 2
_MOST_CONFIRMED = 12
_PATTERNS = (0x5555_5555, 0xAAAA_AAAA)
_ONES = 0xFFFF_FFFF
_SETTLE_SECONDS = 0.02
_ANSWER_SECONDS = 10

_WINDOW = 0x1000_0000  # of the board, for BARs
# From the PCI specifications.
_COMMAND, _DECODES_AND_MASTERS, _INTERRUPT_PENDING = 0x04, 0x6, 0x8 << 16
_FIRST_BAR = 0x10
_MSI_X, _VECTOR_BYTES = 0x11, 16


class Place(NamedTuple):
    """A dword of a BAR."""

    bar: int
    offset: int


@dataclass(frozen=True)
class Findings:
    """They say nothing of what a register is for."""

    constant: dict[Place, int]
    """At most one, with its value. It ignores writes, and reading it changes nothing."""
    keeping: dict[Place, int]
    """At most two, with the bits that each keeps. Writing them made no DMA and no interrupt."""


class _GoneError(Exception):
    """The emulator ended or hung."""


class _Board:
    def __init__(self, qtest: IO[str], device: PciDevice) -> None:
        self._qtest = qtest
        self._bases: dict[int, int] = {}
        address = _WINDOW
        memory = (bar for bar in device.bars if bar.kind == "memory")
        for bar in sorted(memory, key=lambda bar: -bar.size):  # which keeps each aligned
            self._bases[bar.number] = address
            self._ask(f"writel {CONFIG_SPACE + _FIRST_BAR + 4 * bar.number} {address}")
            address += bar.size
        self._ask(f"writew {CONFIG_SPACE + _COMMAND} {_DECODES_AND_MASTERS}")

    def _ask(self, line: str) -> str:
        try:
            print(line, file=self._qtest, flush=True)
            status, _, answer = self._qtest.readline().partition(" ")
        except OSError as error:
            raise _GoneError from error
        if status.strip() != "OK":
            raise _GoneError
        return answer

    def config(self, offset: int) -> int:
        return int(self._ask(f"readl {CONFIG_SPACE + offset}"), 16)

    def read(self, place: Place) -> int:
        return int(self._ask(f"readl {self._bases[place.bar] + place.offset}"), 16)

    def after_writing(self, place: Place, value: int) -> int:
        self._ask(f"writel {self._bases[place.bar] + place.offset} {value}")
        return self.read(place)

    def kept_bits(self, place: Place) -> int:
        """Zero unless it reads as just some bits of whatever was written."""
        seen = [self.after_writing(place, pattern) for pattern in _PATTERNS]
        mask = seen[0] | seen[1]
        is_plain = seen == [pattern & mask for pattern in _PATTERNS]
        return mask if is_plain and self.after_writing(place, 0) == 0 else 0

    def is_interrupting(self) -> bool:
        return bool(self.config(_COMMAND) & _INTERRUPT_PENDING)

    def vector_table(self) -> set[Place]:
        """MSI-X's table keeps what is written, and is where the device would write."""
        config = b"".join(self.config(at).to_bytes(4, "little") for at in range(0, 256, 4))
        if (start := hardware.capabilities(config).get(_MSI_X)) is None:
            return set()
        vectors, table = (self.config(start) >> 16 & 0x7FF) + 1, self.config(start + 4)
        offsets = range(0, vectors * _VECTOR_BYTES, MMIO_WORD)
        return {Place(table & 7, (table & ~7) + offset) for offset in offsets}


class _Prober:
    def __init__(self, qemu: Path, device: PciDevice) -> None:
        self._qemu, self._device = qemu, device
        self._transfers = math.inf
        """The DMA that the last board made."""
        with self._board():
            pass
        self._unprovoked = self._transfers

    @contextmanager
    def _board(self) -> Iterator[_Board]:
        """A fresh one. If it goes, the block just ends."""
        with ExitStack() as stack:
            ours, theirs = map(stack.enter_context, socket.socketpair())
            ours.settimeout(_ANSWER_SECONDS)
            log, output = (
                stack.enter_context(os.fdopen(os.memfd_create(name), "r+b"))
                for name in ("log", "output")
            )
            argv = [
                *(str(self._qemu), "-nodefaults", "-no-user-config", "-display", "none"),
                *hardware.bare_board(self._device.argument, self._device.properties),
                *("-global", "arm-cpu.start-powered-off=on"),
                *("-chardev", f"socket,id=qtest,fd={theirs.fileno()}"),
                *("-object", "qtest,id=qtest,chardev=qtest,log=none"),
                *("-object", f"access-log,id=log,level=dma,file={command.inherited(log.fileno())}"),
            ]
            fds = theirs.fileno(), log.fileno()
            child = stack.enter_context(tethered(argv, output=output, pass_fds=fds))
            theirs.close()
            qtest = ours.makefile("rw")
            try:
                board = _Board(qtest, self._device)
            except _GoneError:
                raise TestbedError(f"the emulator {self._qemu} does not answer qtest") from None
            self._transfers = math.inf  # until the log is whole
            with suppress(_GoneError):
                yield board
                child.terminate()  # at which it writes its log out
                child.wait()
                self._transfers = log.read().count(b'"dma"')
            with suppress(OSError):
                qtest.close()

    def steady(self) -> dict[Place, int]:
        """The dwords that read the same twice, a moment apart, with their values."""
        memory = (bar for bar in self._device.bars if bar.kind == "memory")
        places = [
            Place(bar.number, offset)
            for bar in memory
            for offset in range(0, min(bar.size, SCANNED_BYTES), MMIO_WORD)
        ]
        while places:
            place = places[0]
            with self._board() as board:
                table, first, steady = board.vector_table(), {}, {}
                for place in (place for place in places if place not in table):
                    first[place] = board.read(place)
                time.sleep(_SETTLE_SECONDS)
                for place, value in first.items():
                    if board.read(place) == value:
                        steady[place] = value
                return steady
            places.remove(place)  # reading it ended the emulator
        return {}

    def scan(self, places: Sequence[Place]) -> dict[Place, int]:
        """The bits that each seems to keep. Earlier writes may have upset the device."""
        kept, left = {}, list(reversed(places))
        while left:
            with self._board() as board:
                while left:
                    place = left.pop()
                    kept[place] = board.kept_bits(place)
        return kept

    def confirm(self, place: Place, steady: dict[Place, int]) -> tuple[int, set[Place]] | None:
        """What it keeps in a fresh device, and all that then differs. None if it is not quiet."""
        result = None
        with self._board() as board:
            readings = {board.after_writing(place, value) for value in (*_PATTERNS, 1, 0)}
            mask = board.kept_bits(place)
            board.after_writing(place, _ONES)
            time.sleep(_SETTLE_SECONDS)
            changed = {other for other, value in steady.items() if board.read(other) != value}
            changed |= {place} if readings != {steady[place]} else set()
            result = None if board.is_interrupting() else (mask, changed)
        return None if self._transfers > self._unprovoked else result


def probe(qemu: Path, device: PciDevice) -> Findings:
    """`qemu` must have the access log, which is what shows DMA."""
    prober = _Prober(qemu, device)
    steady = prober.steady()
    kept = prober.scan(list(steady))

    constant = {}
    # Zeros and ones are also how a dword reads where there is no register, so those come last.
    fixed = [place for place in steady if kept.get(place) == 0]
    for place in sorted(fixed, key=lambda place: steady[place] in (0, _ONES))[:_MOST_CONFIRMED]:
        if prober.confirm(place, steady) == (0, set()):
            constant[place] = steady[place]
            break

    # A register that keeps every bit and moves no other is the least likely to control anything.
    alone, entangled = {}, {}
    likely = sorted(filter(kept.get, kept), key=lambda place: -kept[place].bit_count())
    for place in likely[:_MOST_CONFIRMED]:
        mask, changed = prober.confirm(place, steady) or (0, set())
        if mask and changed <= {place}:
            alone[place] = mask
        elif mask and not changed & constant.keys():
            entangled[place] = mask
        if len(alone) == _WANTED:
            break
    return Findings(constant, dict([*alone.items(), *entangled.items()][:_WANTED]))
