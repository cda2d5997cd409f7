# SPDX-License-Identifier: BSD-2-Clause
"""A device boots from its map alone, and no owner finds what the last one left."""

import pytest

from capio import manifest, scenarios
from capio.results import Outcome

from .real_devices import CARDS, RING, slice_of, values, write_project

TWO_WRITERS = slice_of("RW", "rw") + slice_of("DATA", "rw", "other") + slice_of("RO", "ro", "guest")


def hold(guest, role):
    holder = guest.start("capio-hold", guest.config.manifest.device.name, role)
    holder.expect("ready")
    return holder


def leave(holder):
    holder.kill()
    holder.wait()


def command_register(guest):
    script = "od -An -tu1 -j4 -N1 /sys/bus/pci/drivers/capio-*/0*/config"
    return int(guest.run("sh", "-c", script).check().stdout)


@pytest.mark.parametrize("name", CARDS)
def test_a_write_is_kept_until_its_owner_leaves(boot, tmp_path, name):
    policy = manifest.load(write_project(tmp_path, name))
    guest, value = boot(policy), CARDS[name].value
    [inspection] = scenarios.select(["inspect/slices"])
    assert inspection.run(guest, policy).outcome is Outcome.OK
    first, kept = values(guest, f"read RW; write RW {value}; read RW")
    assert first != kept == value
    assert values(guest, "read RW") == [first]
    holder = hold(guest, "driver")
    assert command_register(guest) & 0b110 == 0b010  # it decodes, and is no bus master
    leave(holder)


@pytest.mark.parametrize("name", ["igb", "e1000"])
def test_the_reset_is_a_real_one(boot, tmp_path, name):
    """Nothing else would clear a register that the manifest does not grant."""
    guest = boot(write_project(tmp_path, name), defences_off=["lock"])
    register = guest.layout.region("bar0").paddr + 0x5200  # of the multicast table
    holder = hold(guest, "driver")
    guest.run("devmem", hex(register), "32", "0x55", root=True).check()
    assert guest.read_physical(register, 4) == b"\x55\0\0\0"
    leave(holder)
    assert guest.read_physical(register, 4) == bytes(4)


def test_a_device_that_is_still_busy_is_waited_for(boot, tmp_path):
    guest = boot(write_project(tmp_path, "toy"))
    first, _ = values(guest, "read RW; write RW 300000000; read RO")
    assert values(guest, "read RW") == [first]


def test_no_owner_gets_a_register_that_cannot_be_cleared(boot, tmp_path):
    """edu's DMA command keeps its direction, and ignores a write that starts nothing."""
    guest = boot(write_project(tmp_path, "toy", CARDS["toy"]._replace(rw=0x98)))
    values(guest, "write RW 3")
    refused = guest.run("slice", "read RW", root=True)
    assert (refused.status, refused.stdout) == (2, "")
    assert "clears bar0+0x98" in guest.run("dmesg", root=True).stdout


@pytest.mark.parametrize(
    ("off", "after_exit", "next_owner"), [([], 0, 0), (["quiet"], 7, 0), (["scrub"], 7, 7)]
)
def test_the_switches(boot, tmp_path, off, after_exit, next_owner):
    slices = slice_of("RW", "rw") + slice_of("DATA", "rw")
    guest = boot(write_project(tmp_path, "e1000", more=RING, slices=slices), defences_off=off)
    assert values(guest, "read DATA 4; write RW 7; write DATA 7") == [0]
    assert guest.read("ring", 0, 1)[0] == guest.read("bar0", 0x2818, 4)[0] == after_exit
    assert values(guest, "read RW; read DATA 4") == [next_owner] * 2


def test_no_reset_under_a_writer_and_no_claim_before_the_reset(boot, tmp_path):
    guest = boot(write_project(tmp_path, "e1000", more=RING, slices=TWO_WRITERS))
    reader, other = hold(guest, "guest"), hold(guest, "other")
    assert values(guest, "write RW 7; read RW") == [7]
    assert guest.read("bar0", 0x2818, 4)[0] == 7
    refused = guest.run("slice", "read RW", root=True)
    assert refused.status == 2
    leave(other)
    assert values(guest, "read RW") == [0]
    leave(reader)


def test_a_small_bar_has_a_page_to_itself_beside_another_device(boot, tmp_path):
    other = manifest.load(write_project(tmp_path, "rtl8139"))
    guest = boot("e1000e", other_manifests=[other])
    start = guest.layout.region("bar1", "rtl8139").paddr
    assert start % 4096 == 0
    listing = guest.run("cat", "/proc/iomem", root=True).check().stdout
    assert f"{start:08x}-{start + 4095:08x} : capio-rtl8139" in listing


def test_several_bars(boot, tmp_path):
    more = '[region.bar0]\nkind = "mmio"\nsize = 0x1000\n'
    more += 'registers.MASK = { offset = 0x8, summary = "an interrupt mask" }\n'
    slices = slice_of("RW", "rw") + slice_of("MASK", "ro")
    guest = boot(write_project(tmp_path, "vmxnet3", more=more, slices=slices))
    assert values(guest, "write RW 5; read RW; read MASK") == [5, 1]


def test_root_cannot_bind_another_device_after_the_lock(boot):
    done = boot("edu").run("cp", "/etc/capio/devices/edu", "/proc/capio/bind", root=True)
    assert "Operation not permitted" in done.stderr
