# SPDX-License-Identifier: BSD-2-Clause
"""The machine attaches a device from its map, or says what the emulator has instead."""

import shutil
from pathlib import Path

import pytest

from capio import manifest
from capio.errors import InputError
from capio.machine import Config, Machine, Snapshots
from capio.machine.saved import SavedSnapshots
from capio.manifest import ManifestError

from .real_devices import CARDS, Card, values, write_project


def edited(folder, name, old, new):
    policy, path = write_project(folder, name), folder / "devices" / name / "device.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return policy


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("igb", 'pci = "8086:10c9"', "", ":2: 'pci' is missing.* add pci = \"8086:10c9\""),
        ("igb", "10c9", "10d3", ":3: pci: the emulator's igb is 8086:10c9, not 8086:10d3"),
        ("igb", "0x20000", "0x10000", ":8: region bar0: .* has 0x20000 bytes, not 0x10000"),
        ("igb", "region.bar0", "region.regs", ":6: region regs: .* BARs are bar0 of 0x20000 bytes"),
        ("rtl8139", "bar1", "bar0", ":6: region bar0: .* an I/O BAR.* are bar1 of 0x100 bytes"),
        ("igb", '"network"', '"disk"', ':4: backend: .* of the kind "network"'),
        ("toy", '"edu"', '"igbb"', ":4: qemu-device: .* no device 'igbb'. The nearest .* igb"),
        ("toy", 'qemu-device = "edu"', "", ":2: name: with no qemu-device .* no device 'toy'"),
        ("igb", 'backend = "network"', "qemu-properties.tint = 1", ":4: qemu-properties: .*tint"),
        ("igb", 'backend = "network"', 'reset = "stub"', ":4: reset: the pack has no stub"),
        ("ahci", "count = 2", "block-size = 4096", ":5: disks: .* logical_block_size"),
        ("virtio-blk", '"disk"', '"disk"\ndisks.count = 2', ":6: disks: .* is one disk itself"),
    ],
)
def test_a_map_that_does_not_fit_is_refused_before_any_boot(
    artifacts, tmp_path, name, old, new, words
):
    config = Config(manifest=manifest.load(edited(tmp_path, name, old, new)))
    with (
        pytest.raises(InputError, match=f"devices/{name}/device.toml{words}"),
        Machine(artifacts, tmp_path / "logs", config),
    ):
        pass


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('qemu-device = "igb,romfile=x"', "cannot be given to QEMU"),
        ('qemu-properties = { serial = "a,romfile=b" }', "cannot be given to QEMU"),
        ('qemu-properties = { "a=b,c" = 1 }', "cannot be given to QEMU"),
        ('qemu-properties = { evdev = "/dev/zero" }', "cannot be given to QEMU"),
        ('qemu-properties = { evdev = ".." }', "cannot be given to QEMU"),
        ('qemu-properties = { romfile = "x" }', "'romfile' is for capio to set"),
        ("qemu-properties = { iommu_platform = false }", "is for capio to set"),
        ('disks.qemu-device = "usb-storage,pcap=x"', "cannot be given to QEMU"),
        ("disks.count = 2", 'add backend = "disk"'),
        ('backend = "disk"\ndisks.count = 5', "count must be from 1 to 4"),
        ('backend = "disk"\ndisks.block-size = 1000', "must be a power of two"),
        ('backend = "net"', "is not one of network, disk"),
    ],
)
def test_bad_keys(tmp_path, line, words):
    with pytest.raises(ManifestError, match=f"device.toml:[45]: .*{words}"):
        manifest.load(edited(tmp_path, "igb", 'backend = "network"', line))


def test_ids_as_people_write_them(tmp_path):
    spelt = edited(tmp_path, "igb", "8086:10c9", " 0x8086 : 0x10C9")
    assert manifest.load(spelt).device.pci == "8086:10c9"
    with pytest.raises(ManifestError, match=":3: pci: '8086' is not a vendor and a device id"):
        manifest.load(edited(tmp_path, "igb", "8086:10c9", "8086"))


def test_a_property_reaches_the_device(boot, tmp_path):
    guest = boot(edited(tmp_path, "toy", '"edu"', '"edu"\nqemu-properties.dma_mask = 0xfff'))
    assert guest.qmp("qom-get", path="toy", property="dma_mask") == 0xFFF


def test_a_network_card_has_the_wire_and_our_address(boot, tmp_path):
    guest = boot(write_project(tmp_path, "rtl8139"))
    assert guest.read("bar1", 0, 4) == bytes.fromhex(guest.mac.replace(":", ""))[:4]
    assert (guest.directory / "wire.pcap").exists()
    assert guest.poll() is None


def test_disks_are_numbered_across_devices(boot, tmp_path):
    guest = boot("nvme", other_manifests=[manifest.load(write_project(tmp_path, "ahci"))])
    names = ["namespace1.img", "namespace2.img", "disk3.img", "disk4.img"]
    assert [guest.image(n).name for n in range(1, 5)] == names
    assert [disk["inserted"]["file"] for disk in guest.qmp("query-block") if disk["qdev"]] == names
    with pytest.raises(InputError, match="no disk or namespace 5"):
        guest.image(5)


LEAVE_RESIDUE = "e1000", "igb", "vmxnet3", "xhci"


@pytest.mark.access_log
@pytest.mark.parametrize("name", CARDS)
def test_a_restored_guest_works_and_has_blank_disks(artifacts, tmp_path, name):
    config, snapshots = Config(manifest=manifest.load(write_project(tmp_path, name))), Snapshots()
    value = CARDS[name].value
    for turn in range(2):
        with Machine(artifacts, tmp_path / "logs", config, snapshots) as guest:
            later = {"rewound", "restored"} if name in LEAVE_RESIDUE else {"rewound"}
            assert guest.origin in (later if turn else {"booted"})
            assert values(guest, f"write RW {value}; read RW") == [value]
            if config.manifest.device.backend == "disk":
                with guest.image().open("r+b") as image:
                    assert image.read(4) == bytes(4)
                    image.write(b"used")


@pytest.mark.access_log
def test_what_a_stock_model_neither_saves_nor_resets_reaches_no_later_guest(artifacts, tmp_path):
    """RW is the end of vmxnet3's address. A driver that is cut off does not put it back."""
    config = Config(manifest=manifest.load(write_project(tmp_path, "vmxnet3")))
    with Snapshots() as snapshots:
        for _ in range(3):
            with Machine(artifacts, tmp_path / "logs", config, snapshots) as guest:
                assert guest.read("bar1", 0x30, 4).hex(":") == f"{guest.mac[-5:]}:00:00"
                guest.start("slice", "-r", "driver", "write RW 0x1122", hold=True).wait()
                assert guest.read("bar1", 0x30, 4) == b"\x22\x11\0\0"


def with_a_model(folder):
    """A guest with a device that its pack models, and the model's source."""
    policy = write_project(folder, "latch", Card("1234:1a7c", 2, 0x10, 0, 4, 7))
    source = folder / "devices/latch/model/latch.c"
    shutil.copytree(Path(__file__).with_name("model"), source.parent)
    return Config(manifest=manifest.load(policy)), source


def counting_in(variable):
    """Edits that make each read of the constant give one more."""
    return {": CONSTANT;": f": CONSTANT + {variable}++;"}


FIELD = counting_in("LATCH(opaque)->reads") | {"uint32_t value;": "uint32_t value, reads;"}
SAVED_FIELD = FIELD | {"VMSTATE_END": "VMSTATE_UINT32(reads, Latch), VMSTATE_END"}
STATIC_VARIABLE = counting_in("reads") | {"struct Latch {": "static int reads; struct Latch {"}
NO_DESCRIPTION = FIELD | {"DEVICE_CLASS(class)->vmsd = &": "(void)"}


@pytest.mark.access_log
@pytest.mark.parametrize(
    ("edits", "origin"),
    [
        (SAVED_FIELD, "rewound"),
        (FIELD, "restored"),
        (STATIC_VARIABLE, "restored"),
        (NO_DESCRIPTION, "booted"),
    ],
)
def test_a_model_carries_nothing_into_the_next_guest(artifacts, tmp_path, edits, origin):
    config, source = with_a_model(tmp_path)
    for old, new in edits.items():
        source.write_text(source.read_text().replace(old, new))
    snapshots = Snapshots()
    for turn in range(3):
        with Machine(artifacts, tmp_path / "logs", config, snapshots) as guest:
            assert guest.origin == (origin if turn else "booted")
            assert values(guest, "read RO; read RO") == [0x1A7C, 0x1A7D]


@pytest.mark.access_log
def test_a_model_of_its_own_is_part_of_a_snapshots_key(artifacts, tmp_path):
    config, source = with_a_model(tmp_path)
    for constant, restored in (0x1A7C, False), (0x1A7C, True), (0x55, False):
        source.write_text(source.read_text().replace("CONSTANT 0x1a7c", f"CONSTANT {constant:#x}"))
        snapshots = SavedSnapshots(tmp_path / "snapshots", warm=0)
        with Machine(artifacts, tmp_path / "logs", config, snapshots) as guest:
            assert (guest.origin == "restored") == restored
            assert values(guest, "read RO; write RW 7; read RW") == [constant, 7]
            assert values(guest, "read RW") == [0]


def test_the_shell(artifacts, capio, tmp_path):
    policy = write_project(tmp_path, "ahci")
    done = capio("shell", "--manifest", policy, "-c", "slice 'read RO; write RO 0'")
    assert "0xc0141f05" in done.stdout
    assert "write of RO (bar5+0x0): permission fault" in done.stdout
