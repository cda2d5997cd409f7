# SPDX-License-Identifier: BSD-2-Clause
"""Holds the e1000e's map against the emulator's model, which is driven through qtest."""

import re
import socket

import pytest

from capio import build, manifest
from capio.manifest import Hazard
from capio.tether import tethered

DEVICE = manifest.load_device("e1000e")
SIZE = DEVICE.regions["bar0"].size
DWORDS = range(0, SIZE, 4)
BAR, CONFIG_SPACE = 0x10000000, 0x3F008000
TAILS = {"RDT", "RDT1", "TDT", "TDT1"}


def register_at(offset):
    name = DEVICE.name_at("bar0", offset)
    return name and DEVICE.register(name.partition("[")[0])


class Card:
    def __init__(self, stream, log):
        self.stream, self.log = stream, log
        self.ask("writel", CONFIG_SPACE + 0x10, BAR)
        self.ask("writew", CONFIG_SPACE + 4, 2)

    def ask(self, command, *numbers):
        print(command, *map(hex, numbers), file=self.stream, flush=True)
        status, *answer = self.stream.readline().split()
        assert status == "OK"
        return answer

    def read(self, offset):
        return int(self.ask("readl", BAR + offset)[0], 16)

    def write(self, offset, value):
        self.ask("writel", BAR + offset, value)

    def handled(self, *command):
        """Go over the BAR. For each dword that the model knows, the one that it acted on."""
        start = self.log.stat().st_size
        self.ask(*command)
        pattern = r"e1000e_(core_read|core_write|wrn_regs_\w+) .*? register (0x\w+),"
        found = re.findall(pattern, self.log.read_text()[start:])
        return {
            offset: int(target, 16)
            for offset, (event, target) in zip(DWORDS, found, strict=True)
            if not event.endswith("unknown")
        }


@pytest.fixture
def card(tmp_path):
    ours, theirs = socket.socketpair()
    argv = [str(build.ensure_emulator()), "-M", "virt,gic-version=3,highmem=off", "-cpu", "morello"]
    argv += ["-S", "-nodefaults", "-display", "none", "-device", "e1000e,addr=1,romfile="]
    argv += ["-chardev", f"socket,id=test,fd={theirs.fileno()}"]
    argv += ["-object", "qtest,id=qtest,chardev=test,log=none", "-D", "log"]
    for event in "core_read", "core_write", "wrn_regs_*_unknown", "wrn_regs_write_ro":
        argv += ["-trace", f"e1000e_{event}"]
    ours.settimeout(120)
    with (
        ours,
        (tmp_path / "output").open("wb") as output,
        tethered(argv, output=output, cwd=tmp_path, pass_fds=[theirs.fileno()]),
        ours.makefile("rw") as stream,
    ):
        theirs.close()
        yield Card(stream, tmp_path / "log")


def test_the_map_has_the_models_registers_and_aliases_and_no_others(card):
    model = card.handled("b64read", BAR, SIZE) | card.handled("memset", BAR, SIZE, 0)
    # The model gives the second CTRL a handler of its own, so only its effect shows.
    card.write(4, 0x41)
    assert (model.pop(4), card.read(0)) == (4, 0x41)
    mapped = {offset: DEVICE.resolve("bar0", offset) for offset in DWORDS if register_at(offset)}
    assert mapped == model | {4: 0}


def test_what_a_write_or_a_read_changes_has_a_hazard(card):
    registers = [r for r in DEVICE.registers.values() if r.region == "bar0"]
    kept, unstable = set(), set()
    for register in registers:
        readings = []
        for value in 0, 0x00AAAAA8:
            if register.name == "ICR":
                card.write(DEVICE.register("ICS").offset, value)
            else:
                card.write(register.offset, value)
            readings += card.read(register.offset), card.read(register.offset)
        if readings[0] != readings[2]:
            kept.add(register.name)
        if readings[::2] != readings[1::2]:
            unstable.add(register.name)
    assert {name for name in kept if not DEVICE.register(name).hazards} == TAILS
    assert unstable >= {"ICR", "SWSM"}
    assert all(Hazard.READ_EFFECT in DEVICE.register(name).hazards for name in unstable)
