# SPDX-License-Identifier: BSD-2-Clause
"""Drives one PCI device through qtest, as firmware and a driver would."""

import json
import socket
import struct
import time

ARENA, ARENA_BYTES = 0x4100_0000, 0x4000
"""As in programs/arena.c, which tags all of it."""

BRIDGES = {
    "pci-bridge": "pci-bridge,chassis_nr=1,shpc=off",
    "pcie-root-port": "pcie-root-port,chassis=1",
    "pcie-pci-bridge": "pcie-pci-bridge",
}
COMMAND, DECODE, MASTER = 4, 3, 4

_ECAM, _MEMORY, _PORTS, _SMMU = 0x40_1000_0000, 0x1000_0000, 0x3EFF_0000, 0x0905_0000
_TABLES = 0x4200_0000
_WIDTHS = {1: "b", 2: "w", 4: "l", 8: "q"}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the device never got that far"
        time.sleep(0.002)
    return result


class PciHost:
    """The device is called `card`. It has a network called `net` and a disk of zeros, `disk`."""

    def __init__(self, board, device, *arguments, bridge=None, smmu=False):
        qtest, their_qtest = map(board.stack.enter_context, socket.socketpair())
        self.wire, their_wire = map(board.stack.enter_context, socket.socketpair())
        place = {None: "addr=1", "pcie-root-port": "bus=up"}.get(bridge, "bus=up,addr=1")
        self.qmp = board.monitor(
            "arena",
            *("-chardev", f"socket,id=qtest,fd={their_qtest.fileno()}"),
            *("-object", "qtest,id=qtest,chardev=qtest,log=none"),
            *("-object", "access-log,id=log,file=log"),
            *("-netdev", f"socket,id=net,fd={their_wire.fileno()}"),
            *("-blockdev", "null-co,node-name=disk,read-zeroes=on"),
            *(("-M", "iommu=smmuv3") if smmu else ()),
            *(("-device", f"{BRIDGES[bridge]},id=up,addr=1") if bridge else ()),
            *("-device", f"{device},id=card,romfile=,{place}"),
            *arguments,
            pass_fds=[their_qtest.fileno(), their_wire.fileno()],
        )
        their_qtest.close()
        qtest.settimeout(60)
        self._qtest = board.stack.enter_context(qtest.makefile("rw"))
        self._log = board.folder / "log"
        self.iova_offset = 0
        wait_for(lambda: self.read(ARENA + ARENA_BYTES))

        self._requester = {None: 0x008, "pcie-root-port": 0x100}.get(bridge, 0x108)
        self.config = _ECAM + (self._requester << 12)
        self.bridge_config = _ECAM + (1 << 15)
        if bridge:
            self._open_bridge(self.bridge_config)
        self.bars = {}
        self._place_bars()
        self.write(self.config + COMMAND, DECODE | MASTER, 2)

    def _open_bridge(self, config):
        self.write(config + 0x18, 0x01_01_00)  # bus 1 is behind it
        self.write(config + 0x1C, 0x10_10, 2)
        self.write(config + 0x20, 0x1FF0_1000)
        self.write(config + COMMAND, DECODE | MASTER, 2)

    def _place_bars(self):
        for number in range(6):
            register = self.config + 0x10 + 4 * number
            if number - 1 in self.bars and self.read(register - 4) & 7 == 4:
                continue  # the upper half of the one before
            is_io = self.read(register) & 1
            address = 0x1000 + (number << 8) if is_io else _MEMORY + (number << 24)
            self.write(register, address)
            if self.read(register):
                self.bars[number] = address + _PORTS * is_io

    def translate(self):
        """Turn the SMMU on. It maps the third GiB of IOVAs to the start of RAM, and no other."""
        context, table = _TABLES + 0x10000, _TABLES + 0x11000
        self.write(table + 2 * 8, 0x4000_0000 | 0x441, 8)
        self.store(context, "IIQ", 0xC000_0000 | 25, 0x6202, table)
        # Behind a bridge that is not PCI Express, the stream may be the bridge's.
        for stream in {self._requester, 0x008, 0x100}:
            self.write(_TABLES + 64 * stream, context | 0b1011, 8)
        self.write(_SMMU + 0x80, _TABLES, 8)
        self.write(_SMMU + 0x88, 9)
        self.write(_SMMU + 0x20, 1)
        self.iova_offset = 0x4000_0000

    def iova(self, address):
        return address + self.iova_offset

    def _ask(self, command):
        print(command, file=self._qtest, flush=True)
        status, _, answer = self._qtest.readline().strip().partition(" ")
        assert status == "OK", f"{command}: {status} {answer}"
        return answer

    def read(self, address, size=4):
        return int(self._ask(f"read{_WIDTHS[size]} {address:#x}"), 16)

    def write(self, address, value, size=4):
        self._ask(f"write{_WIDTHS[size]} {address:#x} {value:#x}")

    def set(self, bar, registers):
        """Write 32-bit registers, in order."""
        for offset, value in registers.items():
            self.write(self.bars[bar] + offset, value)

    def load(self, address, size):
        return bytes.fromhex(self._ask(f"read {address:#x} {size}")[2:])

    def store(self, address, layout, *values):
        data = struct.pack(f"<{layout}", *values)
        self._ask(f"write {address:#x} {len(data)} 0x{data.hex()}")

    def receive(self, frame):
        self.wire.sendall(struct.pack(">I", len(frame)) + frame)

    def tags(self):
        return {each["paddr"] for each in self.qmp("query-tagged-memory")}

    def events(self, kind):
        end = self.qmp("access-log-sync")["bytes"]
        lines = map(json.loads, self._log.read_bytes()[:end].splitlines()[1:])
        return [line for line in lines if line["event"] == kind]

    def transfers(self):
        """The card's accesses to RAM, as (access, address, size)."""
        return [
            (event["access"], int(event["paddr"], 16), event["size"])
            for event in self.events("dma")
            if (event["device"], event["region"]) == ("card", "ram")
        ]


def check_is_seen(host, job):
    """The log has what the job expects, explains every changed byte, and agrees with the tags."""
    steps = job(host)
    expected = set(next(steps))
    memory, tags = host.load(ARENA, ARENA_BYTES), host.tags()
    next(steps, None)
    wait_for(lambda: expected <= set(host.transfers()))
    host.qmp("stop")  # which waits for the disk

    writes = [(start, size) for access, start, size in host.transfers() if access == "write"]
    written = {address for start, size in writes for address in range(start, start + size)}
    pairs = enumerate(zip(memory, host.load(ARENA, ARENA_BYTES), strict=True), ARENA)
    changed = {address for address, (before, after) in pairs if before != after}
    assert changed
    assert changed <= written
    assert host.tags() == tags - {address & ~15 for address in written}
    assert not host.events("blocked")
