# SPDX-License-Identifier: BSD-2-Clause
"""The e1000e's stub and driver, judged from the wire and from the host's view of memory."""

import signal

import pytest

from capio.trace import Dma

BUFFER = 2048
BUS_MASTER = 0x4


def frame(machine, byte, size=100):
    return bytes.fromhex(machine.mac.replace(":", "")) + bytes([byte]) * (size - 6)


def is_bus_master(machine):
    script = "od -An -tu1 -j4 -N1 /sys/bus/pci/drivers/capio-e1000e/0*/config"
    return bool(int(machine.run("sh", "-c", script).check().stdout) & BUS_MASTER)


def stopped(machine, *step):
    process = machine.start("slicer-test", *step)
    process.wait_stopped()
    return process


def test_the_card_is_bus_master_only_while_it_has_an_owner(guest):
    machine = guest()
    assert not is_bus_master(machine)
    owner = stopped(machine, "hold", "driver")
    assert is_bus_master(machine)
    owner.kill(signal.SIGKILL)
    owner.wait()
    assert not is_bus_master(machine)


def test_detach_scrubs_rings_and_buffers(guest):
    machine = guest()
    regions = "tx-ring", "rx-ring", "tx-buffers", "rx-buffers"
    owner = machine.start("slicer-test", "dirty_then_detach")
    owner.expect("ready")
    machine.send(frame(machine, 0x33))
    owner.wait_stopped()
    assert all(any(machine.read(region, 0, 1024)) for region in regions)
    owner.resume()
    owner.wait_stopped()
    assert not any(any(machine.read(region, 0, 1024)) for region in regions)


def test_the_next_owner_sees_none_of_the_last_ones_traffic(guest):
    machine = guest()
    first = stopped(machine, "hold", "driver")
    machine.send(*[frame(machine, 0x11)] * 150)  # far more than its ring takes
    first.kill(signal.SIGKILL)
    first.wait()
    machine.send(*[frame(machine, 0x22)] * 20)

    second = stopped(machine, "first_frame")
    machine.send(frame(machine, 0x33))
    second.resume()
    assert bytes.fromhex(second.wait().check().stdout) == frame(machine, 0x33)


def test_an_unfinished_frame_dies_with_its_owner(guest):
    machine = guest()
    machine.run("slicer-test", "leave_unfinished_frame").check()
    machine.run("slicer-test", "redirect_tx").check()
    assert machine.receive() == b"\x99" * 100


def test_attach_waits_for_the_link_and_says_when_it_gives_up(guest):
    machine = guest()
    machine.qmp("set_link", name="net", up=False)
    assert "the link did not come up in time" in machine.run("echo-raw").stderr
    assert not is_bus_master(machine)

    server = machine.start("echo-raw")
    machine.qmp("set_link", name="net", up=True)
    server.expect("ready")


@pytest.mark.parametrize("policy", ["e1000e", "e1000e-page"])
def test_the_buffer_call_redirects_a_transmit(guest, policy):
    machine = guest(policy)
    machine.run("slicer-test", "redirect_tx").check()
    assert machine.receive() == b"\x99" * 100


def test_the_buffer_call_redirects_a_receive(guest):
    machine = guest()
    owner = machine.start("slicer-test", "redirect_rx")
    owner.expect("ready")
    machine.send(*(frame(machine, number) for number in range(64)))
    assert bytes.fromhex(owner.wait().check().stdout.split()[-1]) == frame(machine, 63)


def test_padding_absorbs_an_overread(guest):
    machine = guest()
    stopped(machine, "overread", "9000")
    assert machine.receive() == b"\x99" * BUFFER + bytes(9000 - BUFFER)

    arena = machine.layout.region("tx-buffers")
    assert arena.size + arena.padding >= arena.size - BUFFER + 0xFFFF
    assert not any(machine.read("tx-buffers", arena.size, arena.padding))


def test_without_padding_an_overread_leaves_the_arena(guest):
    machine = guest("e1000e-paper")
    stopped(machine, "overread", "2100")
    arena = machine.layout.region("tx-buffers")
    assert arena.padding == 0
    beyond = machine.read_physical(arena.paddr + arena.size, 2100 - BUFFER)
    assert machine.receive() == b"\x99" * BUFFER + beyond


@pytest.mark.access_log
def test_no_dma_follows_the_owners_death(guest):
    machine = guest()

    def regions_reached_by_a_frame():
        mark = machine.mark()
        machine.send(frame(machine, 0x11))
        machine.run("true").check()  # by its end the emulator has read the wire too
        return {event.region for event in machine.trace(since=mark) if isinstance(event, Dma)}

    owner = stopped(machine, "hold", "driver")
    assert regions_reached_by_a_frame() == {"rx-ring", "rx-buffers"}
    owner.kill(signal.SIGKILL)
    owner.wait()
    assert regions_reached_by_a_frame() == set()


def test_short_frames_are_padded_with_zeros(guest, abi):
    machine = guest(abi=abi)
    machine.run("slicer-test", "short_after_long").check()
    frames = [machine.receive() for _ in range(65)]
    assert frames == [b"\xee" * 100] * 64 + [b"\x55" * 20 + bytes(40)]


def test_a_full_ring_is_reported_and_loses_nothing(guest, abi):
    machine = guest("e1000e-page", abi=abi)
    machine.run("slicer-test", "fill_halted_ring").check()
    assert [machine.receive() for _ in range(100)] == [bytes([n]) * 60 for n in range(100)]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('name = "RDT"', 'name = "RDT1"', "does not grant slice RDT to role driver"),
        ('"TDT"\naccess = "rw"', '"TDT"\naccess = "ro"', "TDT must be writable"),
        ('"RXD_LENGTH"', '"RXD_LENGTH"\nsize = 1', "RXD_LENGTH must cover 2 bytes at rx-ring+0x8"),
        ('"RXD_LENGTH"', '"RXD_LENGTH"\ncount = 32', "RXD_LENGTH needs count 64 and stride 16"),
    ],
)
def test_the_driver_says_which_slice_it_lacks(boot, edited, old, new, complaint, abi):
    result = boot(edited({old: new}), abi=abi).run("echo-raw")
    assert result.status == 1
    assert complaint in result.stderr
