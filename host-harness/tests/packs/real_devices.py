# SPDX-License-Identifier: BSD-2-Clause
"""Small packs for real devices of the emulator, each with one register to read and one to write."""

from typing import NamedTuple


class Card(NamedTuple):
    pci: str
    bar: int
    size: int
    ro: int
    rw: int
    value: int
    """One that the device keeps, and does not start with."""
    keys: str = ""


NETWORK, DISK = 'backend = "network"', 'backend = "disk"'
CARDS = {
    "e1000": Card("8086:100e", 0, 0x20000, 0x8, 0x2818, 0x10, NETWORK),
    "igb": Card("8086:10c9", 0, 0x20000, 0x8, 0xC018, 0x10, NETWORK),
    "rtl8139": Card("10ec:8139", 1, 0x100, 0x40, 0x8, 0x1234, NETWORK),
    "vmxnet3": Card("15ad:07b0", 1, 0x1000, 0x0, 0x30, 0x1122, NETWORK),
    # Its reset leaves this register, the address of a command list, as it was.
    "ahci": Card("8086:2922", 5, 0x1000, 0x0, 0x100, 0x4400, f"{DISK}\ndisks.count = 2"),
    "xhci": Card("1b36:000d", 0, 0x4000, 0x0, 0x54, 0x2, f'{DISK}\nqemu-device = "qemu-xhci"'),
    "virtio-net": Card("1af4:1041", 4, 0x4000, 0x4, 0x14, 0x1, NETWORK),
    "virtio-blk": Card("1af4:1042", 4, 0x4000, 0x4, 0x14, 0x1, DISK),
    "virtio-rng": Card("1af4:1044", 4, 0x4000, 0x4, 0x0, 0x1),
    # It has no reset at all, and this register reads as the factorial of what was written.
    "toy": Card("1234:11e8", 0, 0x100000, 0x0, 0x8, 0x2, 'qemu-device = "edu"'),
}

MAP = """format = 1
name = "{name}"
pci = "{card.pci}"
{card.keys}

[region.bar{card.bar}]
kind = "mmio"
size = {card.size:#x}
registers.RO = {{ offset = {card.ro:#x}, summary = "to read" }}
registers.RW = {{ offset = {card.rw:#x}, summary = "to write" }}
"""
RING = """
[region.ring]
kind = "dma"
entry-size = 64
entries = 1
registers.DATA = { offset = 0, size = 64, summary = "data" }
"""


def slice_of(name, access, role="driver"):
    return f'[[slice]]\nname = "{name}"\naccess = "{access}"\nrole = "{role}"\n'


def write_project(folder, name, card=None, more="", slices=None):
    """Returns the manifest's path."""
    text = MAP.format(name=name, card=card or CARDS[name]) + more
    if name.startswith("virtio"):
        text = text.replace("\npci =", f'\nqemu-device = "{name}-pci"\npci =')
    (folder / "devices" / name).mkdir(parents=True, exist_ok=True)
    (folder / "devices" / name / "device.toml").write_text(text)
    slices = slices or slice_of("RO", "ro") + slice_of("RW", "rw")
    (folder / "policy.toml").write_text(f'format = 1\ndevice = "{name}"\n{slices}')
    return folder / "policy.toml"


def values(guest, commands, role="driver"):
    """What one owner reads."""
    lines = guest.run("slice", "-r", role, commands).check().stdout.splitlines()
    return [int(line.split()[-1], 16) for line in lines if not line.startswith("wrote")]
