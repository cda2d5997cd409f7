# SPDX-License-Identifier: BSD-2-Clause
"""Which frames reach a driver, that none stops one, and that no older frame leaves again."""

from dataclasses import replace
from pathlib import Path

import pytest

import capio.testing
from capio.network import packets
from capio.testing import GUEST, HOST

STARTER = Path(capio.testing.__file__).with_name("template") / "driver.c"
GROUPS = ["ff:ff:ff:ff:ff:ff", "01:00:5e:7f:ff:fa", "33:33:ff:12:34:56", "01:80:c2:00:00:0e"]
STRANGER = "52:54:00:65:43:21"
QUESTION, ANSWER = packets.udp(HOST, GUEST, b"still there?" * 2), b"still there?" * 2


def to(mac):
    return packets.udp(HOST, replace(GUEST, mac=bytes.fromhex(mac.replace(":", ""))), b"?" * 30)


def around_the_longest():
    arp = packets.arp_request(HOST, GUEST)
    for size in range(1512, 1526):
        yield packets.udp(HOST, GUEST, bytes(size - 42))
        yield packets.udp(HOST, GUEST, b"trailer").ljust(size, b"\xaa")
        yield arp.ljust(size, b"\xaa")


def frames_before_the_answer(wire):
    wire.send(QUESTION)
    frames = []
    while not (frame := wire.receive()).endswith(ANSWER):
        frames.append(frame)
    return frames


def test_a_driver_gets_every_group_and_no_other_stations_frames(testbed):
    driver = testbed.start("reflect.c")
    driver.send(to(STRANGER), *map(to, GROUPS))

    assert frames_before_the_answer(driver) == [to(group) for group in GROUPS]


def test_the_starter_outlives_every_size_and_answers_no_group(testbed):
    driver = testbed.start(STARTER)
    driver.send(*map(to, GROUPS), *around_the_longest())

    assert [len(frame) for frame in frames_before_the_answer(driver)] == [
        size for size in (1512, 1513, 1514) for _ in ("full", "with a trailer")
    ]


def test_the_shipped_servers_outlive_every_size_and_group(boot):
    machine = boot()
    group = replace(GUEST, mac=bytes.fromhex("01005e0000fb"), ip=bytes([224, 0, 0, 251]))
    for commands in (
        ["echo-raw"],
        ["echo-lwip"],
        ["echo-compartment"],
        ["buffers driver", "buffers echo"],
    ):
        servers = []
        for command in commands:
            servers.append(machine.start(*command.split()))
            servers[-1].expect("ready")
        machine.send(packets.arp_request(HOST, GUEST), packets.udp(HOST, group, b"to a group"))
        machine.send(*around_the_longest())

        frames = frames_before_the_answer(machine)
        assert max(map(len, frames)) == 1514, commands
        assert not any(b"to a group" in frame for frame in frames), commands
        for server in reversed(servers):
            server.terminate().check()


@pytest.mark.parametrize("case", ["lent", "never-lent", "lent-long-ago", "written-and-unsent"])
def test_a_buffer_that_nobody_filled_leaves_as_zeros(testbed, case, abi):
    driver = testbed.run("unfilled.c", case, abi=abi)
    while (frame := driver.receive()) == b"\xee" * 1514:
        pass

    assert frame == bytes(1514)
