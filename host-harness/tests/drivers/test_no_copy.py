# SPDX-License-Identifier: BSD-2-Clause
"""Frames that are borrowed and written in place, on the e1000e's driver and on the defaults."""

from pathlib import Path

import pytest

from capio.network import packets
from capio.testing import GUEST, HOST

FRAME = packets.udp(HOST, GUEST, b"." * 58 + b"!")
DRIVERS = {"in place": [], "copied": [str(Path(__file__).with_name("minimal.c"))]}


@pytest.fixture(params=DRIVERS)
def kind(request):
    return request.param


@pytest.fixture
def program(testbed, abi, kind):
    return testbed.compile("no_copy.c", *DRIVERS[kind], abi=abi)


def given_a_frame(testbed, program, what, **options):
    driver = testbed.start(program, what, **options)
    driver.send(FRAME)
    return driver


def test_a_packet_has_its_own_bounds(testbed, program, kind):
    driver = given_a_frame(testbed, program, "describe")
    driver.wait()
    assert driver.stdout == f"101 bytes, bounds of 101, {kind}, ending in !\n"


def test_a_read_past_a_packet_faults(testbed, program):
    given_a_frame(testbed, program, "read-past-packet").wait(fault="bounds", access="read")


def test_a_write_past_the_room_faults(testbed, program):
    testbed.run(program, "write-past-room", fault="bounds", access="write")


def test_a_packet_is_read_only_as_its_slice_is(testbed, abi):
    driver = given_a_frame(testbed, "no_copy.c", "write-packet", abi=abi)
    driver.wait(fault="permission", access="write")


def test_a_bad_frame_is_counted_and_not_lent(testbed, abi):
    driver = given_a_frame(testbed, "no_copy.c", "skip-bad", abi=abi, mapping="pages")
    driver.send(FRAME + b"more")
    driver.wait()
    assert driver.stdout == "105 bytes, after 1 bad\n"


def test_only_what_was_committed_leaves_and_the_rest_is_zeros(testbed, program):
    driver = testbed.run(program, "send")
    assert [driver.receive() for _ in range(67)] == [
        *[b"\xee" * 1514] * 64,
        bytes(1000),
        b"\x55" * 20 + bytes(40),
        b"sent" + bytes(56),
    ]


def test_unchecked_code_takes_a_packet_from_the_checked_driver_and_reads_past_it(testbed):
    program = testbed.compile("no_copy.c", "-DCAPIO_UNCHECKED")
    driver = given_a_frame(testbed, program, "read-past-packet", mapping="pages")
    driver.wait()
    assert driver.stdout == "0\n"
