# SPDX-License-Identifier: BSD-2-Clause
"""Turns the stock logs of an unmodified QEMU-CHERI into trace events.

Faults come from `-d int`, which has only the syndrome and the virtual address, so the guest's
windows place them. Device accesses come from QEMU's trace events.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from capio.manifest import DEFAULT
from capio.trace import live
from capio.trace.events import Access, Blocked, Dma, Event, Fault, Hex, Mmio
from capio.trace.file import TraceError, opened
from capio.trace.layout import FIRST_WINDOW, Layout

# Of all devices, only the default one's model has trace events that place its DMA.
_TX_EVENT, _RX_EVENT = f"{DEFAULT}_tx_descr", f"{DEFAULT}_rx_desc_buff_write"
TRACE_EVENTS = "memory_region_ops_read", "memory_region_ops_write", _TX_EVENT, _RX_EVENT
UNAVAILABLE = (
    "blocked.size",
    "blocked.capability",
    "blocked instruction fetches",
    "mmio.size: the width that the device saw, not the instruction's",
    "mmio outside the regions of the device's map",
    f"dma other than the {DEFAULT}'s packet buffers",
    "proof that no record was lost",
)

# Data fault status codes, and the write-not-read bit, of ESR_ELx.
_FAULTS: dict[int, Fault] = {
    0x28: "tag",
    0x29: "seal",
    0x2A: "bounds",
    0x2B: "permission",
    0x2C: "page-permission",
}
_TRANSLATION_FAULTS = range(0x04, 0x08)
_DFSC_MASK = 0x3F
_WNR = 1 << 6
_TXD_LENGTH_MASK = 0xFFFF

_HEX = r"0x[0-9a-f]+"
_EXCEPTION = re.compile(r"Taking exception \d+ \[(?P<kind>[^]]*)\](?: on CPU (?P<cpu>\d+))?")
_DETAIL = re.compile(
    rf"\.\.\.(?:from EL(?P<el>\d)|with ESR {_HEX}/(?P<esr>{_HEX})"
    rf"|with FAR (?P<far>{_HEX})|with ELR (?P<elr>{_HEX}))"
)
# With `-msg timestamp=on`, or in older versions, a trace line starts with "pid@time:".
_TRACE_LINE = re.compile(rf"(?:\d+@[\d.]+:)?(?P<event>{'|'.join(TRACE_EVENTS)}) (?P<fields>.*)")
_MMIO = re.compile(rf"cpu -?\d+ mr \S+ addr ({_HEX}) value ({_HEX}) size (\d+)")
_TX = re.compile(rf"({_HEX}|\(nil\)) : ([0-9a-f]+) [0-9a-f]+")
_RX = re.compile(rf"buffer #\d+, addr: ({_HEX}), offset: (\d+), from: \S+ length: (\d+)")
_RAM_BASE = 0x4000_0000


class StockLog:
    """Hands out each event of a growing log once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._bytes = 0
        self._seq = 0
        self._abort: dict[str, str] | None = None

    def unread(self) -> int:
        """The bytes that `read_new` has yet to parse."""
        return live.bytes_after(self._path, self._bytes)

    def last_events(self, layout: Layout) -> list[Event]:
        """The events near the end, whether or not they have been handed out, numbered from 1."""
        fresh = StockLog(self._path)
        events = (fresh._take(line, layout) for line in live.last_lines(self._path))
        return [event for event in events if event is not None]

    def read_new(self, layout: Layout) -> Iterator[Event]:
        """Yield the events of the lines that have been completed since the last call."""
        with opened(self._path) as stream:
            # A guest can write faster than this reads, so the end is fixed now.
            end = stream.seek(0, 2)
            if end < self._bytes:
                raise TraceError(f"{self._path} was cut while the emulator ran")
            stream.seek(self._bytes)
            for line in stream:
                if self._bytes >= end or not line.endswith(b"\n"):
                    break
                if (event := self._take(line, layout)) is not None:
                    yield event

    def _take(self, line: bytes, layout: Layout) -> Event | None:
        event = self._parse(line.decode("ascii", "replace").rstrip(), layout)
        self._bytes += len(line)
        if event is not None:
            self._seq = event.seq
        return event

    def _parse(self, line: str, layout: Layout) -> Event | None:
        if match := _TRACE_LINE.match(line):
            return self._device_event(match["event"], match["fields"], layout)
        if match := _EXCEPTION.match(line):
            if self._abort is not None:
                raise TraceError(f"{self._path}: a data abort's record is incomplete")
            # Interrupts repeat the last syndrome, so only the kind tells a real abort.
            if match["kind"] == "Data Abort":
                self._abort = {"cpu": match["cpu"] or "0"}
        elif self._abort is not None and (match := _DETAIL.match(line)):
            self._abort |= {key: value for key, value in match.groupdict().items() if value}
            if "elr" in self._abort:
                abort, self._abort = self._abort, None
                return self._blocked(abort, layout)
        return None

    def _blocked(self, abort: dict[str, str], layout: Layout) -> Blocked | None:
        if missing := {"el", "esr", "far"} - abort.keys():
            raise TraceError(f"{self._path}: a data abort's record lacks {min(missing).upper()}")
        esr, vaddr = int(abort["esr"], 16), Hex(abort["far"], 16)
        fault = _FAULTS.get(esr & _DFSC_MASK)
        if esr & _DFSC_MASK in _TRANSLATION_FAULTS and abort["el"] == "0" and vaddr & FIRST_WINDOW:
            fault = "unmapped"
        if fault is None:
            return None
        paddr = layout.translate(vaddr)
        return Blocked(
            seq=self._seq + 1,
            device=None,
            region=None,
            offset=None,
            size=None,
            access="write" if esr & _WNR else "read",
            fault=fault,
            cpu=int(abort["cpu"]),
            el=int(abort["el"]),
            pc=Hex(abort["elr"], 16),
            vaddr=vaddr,
            paddr=None if paddr is None else Hex(paddr),
        )

    def _device_event(self, event: str, fields: str, layout: Layout) -> Event | None:
        if event == _TX_EVENT:
            address, lower = self._fields(_TX, event, fields)
            paddr = 0 if address == "(nil)" else int(address, 16)
            return self._dma("read", paddr, int(lower, 16) & _TXD_LENGTH_MASK)
        if event == _RX_EVENT:
            address, offset, length = self._fields(_RX, event, fields)
            return self._dma("write", int(address, 16) + int(offset), int(length))

        address, value, size = self._fields(_MMIO, event, fields)
        region = layout.region_at(int(address, 16))
        if region is None:
            return None
        return Mmio(
            seq=self._seq + 1,
            device=region.device,
            region=region.name,
            offset=int(address, 16) - region.paddr,
            size=int(size),
            access="write" if event == "memory_region_ops_write" else "read",
            value=Hex(value, 16),
        )

    def _fields(self, pattern: re.Pattern[str], event: str, fields: str) -> tuple[str, ...]:
        match = pattern.match(fields)
        if match is None:
            raise TraceError(f"{self._path}: cannot read the trace line {event} {fields!r}")
        return match.groups()

    def _dma(self, access: Access, paddr: int, size: int) -> Dma | None:
        if size == 0:
            return None
        in_ram = paddr >= _RAM_BASE
        return Dma(
            seq=self._seq + 1,
            device=DEFAULT,
            region="ram" if in_ram else None,
            offset=paddr - _RAM_BASE if in_ram else None,
            size=size,
            access=access,
            paddr=Hex(paddr),
        )
