# SPDX-License-Identifier: BSD-2-Clause
"""The log sees each device's DMA, that DMA clears tags, and the guest can stop it."""

import pytest

from . import dma_jobs as jobs
from .pci_host import ARENA, ARENA_BYTES, BRIDGES, COMMAND, DECODE, PciHost, check_is_seen, wait_for

CARDS = {
    "e1000": (jobs.e1000, "e1000,netdev=net"),
    "igb": (jobs.igb, "igb,netdev=net"),
    "rtl8139": (jobs.rtl8139, "rtl8139,netdev=net"),
    "vmxnet3": (jobs.vmxnet3, "vmxnet3,netdev=net"),
    "ahci": (jobs.ahci, "ich9-ahci", "-device", "ide-hd,drive=disk,bus=card.0"),
    "xhci": (jobs.xhci, "qemu-xhci", "-device", "usb-storage,drive=disk"),
    "nec-xhci": (jobs.xhci, "nec-usb-xhci", "-device", "usb-storage,drive=disk"),
}
VIRTIO = {
    "send": (jobs.virtio_send, "virtio-net-pci,netdev=net"),
    "receive": (jobs.virtio_receive, "virtio-net-pci,netdev=net"),
    "blk": (jobs.virtio_blk, "virtio-blk-pci,drive=disk"),
    "rng": (jobs.virtio_rng, "virtio-rng-pci"),
    "scsi": (jobs.virtio_scsi, "virtio-scsi-pci", "-device", "scsi-hd,drive=disk"),
    "balloon": (jobs.virtio_balloon, "virtio-balloon-pci"),
}
PLATFORM = "iommu_platform=on,disable-legacy=on"


def virtio(name, *options):
    job, device, *rest = VIRTIO[name]
    return job, ",".join([device, *options]), *rest


TRANSLATED = CARDS | {
    "virtio-split": virtio("blk", PLATFORM),
    "virtio-packed": virtio("receive", PLATFORM, "packed=on"),
}
UNTRANSLATED = {
    "virtio-untranslated": virtio("rng"),
    "virtio-legacy": (jobs.virtio_legacy_rng, "virtio-rng-pci,disable-legacy=off"),
}
ALL = TRANSLATED | UNTRANSLATED


def check_is_stopped(host, job, evidence):
    """Run the job until `evidence` gives something, and return that."""
    steps = job(host)
    next(steps)
    memory, tags = host.load(ARENA, ARENA_BYTES), host.tags()
    next(steps, None)
    found = wait_for(evidence)
    host.qmp("stop")
    assert host.transfers() == []
    assert (host.load(ARENA, ARENA_BYTES), host.tags()) == (memory, tags)
    return found


def strays(host):
    return [event for event in host.events("dma") if event["region"] == "unassigned"]


@pytest.mark.parametrize("name", [*CARDS, "virtio-legacy"])
def test_dma_is_seen(board, name):
    job, *device = ALL[name]
    check_is_seen(PciHost(board, *device), job)


@pytest.mark.parametrize("platform", ["iommu_platform=off", PLATFORM], ids=["direct", "platform"])
@pytest.mark.parametrize("ring", ["packed=off", "packed=on"])
@pytest.mark.parametrize("name", VIRTIO)
def test_virtio_dma_is_seen(board, name, ring, platform):
    job, *device = virtio(name, ring, platform)
    check_is_seen(PciHost(board, *device), job)


@pytest.mark.parametrize("name", ["send", "blk"])
def test_virtio_dma_is_seen_without_ioeventfd(board, name):
    job, *device = virtio(name, "ioeventfd=off")
    check_is_seen(PciHost(board, *device), job)


@pytest.mark.parametrize("name", ALL)
def test_dma_is_seen_where_it_lands_behind_an_smmu_and_a_bridge(board, name):
    job, *device = ALL[name]
    host = PciHost(board, *device, smmu=True, bridge="pcie-root-port")
    host.translate()
    check_is_seen(host, job)


@pytest.mark.parametrize("bridge", BRIDGES)
@pytest.mark.parametrize("name", ["e1000", "virtio-split", "virtio-untranslated"])
def test_dma_is_seen_behind_each_bridge(board, name, bridge):
    job, *device = ALL[name]
    check_is_seen(PciHost(board, *device, bridge=bridge), job)


@pytest.mark.parametrize("name", TRANSLATED)
def test_refused_dma_is_seen(board, name):
    job, *device = ALL[name]
    host = PciHost(board, *device, smmu=True)
    host.translate()
    host.iova_offset = 0  # which the SMMU does not map
    first, *_ = check_is_stopped(host, job, lambda: host.events("blocked"))
    assert (first["fault"], first["device"]) == ("iommu", "card")
    assert ARENA <= int(first["iova"], 16) < ARENA + ARENA_BYTES


@pytest.mark.parametrize("access", ["read", "write"])
def test_a_refused_virtio_buffer_is_seen(board, access):
    _, *device = virtio("send" if access == "read" else "rng", PLATFORM)
    host = PciHost(board, *device, smmu=True)
    host.translate()
    list(jobs.virtio(host, int(access == "read"), [(access, 0x1000, 80)]))
    [event] = wait_for(lambda: host.events("blocked"))
    assert (event["access"], int(event["iova"], 16)) == (access, host.iova(0x1000))
    assert event["size"] == 80


@pytest.mark.parametrize("name", [name for name in ALL if name != "virtio-packed"])
def test_no_dma_without_bus_mastering(board, name):
    """The virtio jobs reset the device, and one of them writes the legacy status register."""
    job, *device = ALL[name]
    host = PciHost(board, *device)
    host.write(host.config + COMMAND, DECODE, 2)
    check_is_stopped(host, job, lambda: strays(host))
    assert host.read(host.config + COMMAND, 2) == DECODE


def test_a_bus_reset_ends_bus_mastering(board):
    host = PciHost(board, "e1000", bridge="pci-bridge")

    def is_master():
        tree = host.qmp("human-monitor-command", **{"command-line": "info mtree"})
        return "alias bus master" in tree.partition("address-space: e1000")[2].split("\r\n\r\n")[0]

    assert is_master()
    host.write(host.bridge_config + 0x3E, 0x40, 2)
    assert not is_master()


def test_a_running_ahci_port_stops_with_bus_mastering(board):
    job, *device = CARDS["ahci"]
    host = PciHost(board, *device)
    check_is_seen(host, job)
    host.qmp("cont")
    host.store(jobs.EVENTS, "256x")
    host.write(host.config + COMMAND, DECODE, 2)
    host.set(5, {0x12C: 1})
    host.set(5, {0x12C: 0})  # after a reset of the link, the disk sends its signature
    assert [(event["access"], event["size"]) for event in strays(host)] == [("write", 20)]
    assert not any(host.load(jobs.EVENTS, 256))


def test_an_msi_is_seen(board):
    host = PciHost(board, "edu")
    msi = host.config + 0x40
    host.write(msi + 4, jobs.IN)
    host.write(msi + 12, 0x1234, 2)
    host.write(msi + 2, 1, 2)
    host.set(0, {0x60: 1})
    assert host.transfers() == [("write", jobs.IN, 4)]
    assert host.read(jobs.IN) == 0x1234


def test_a_virtio_mmio_device_stays_out_of_the_log(board):
    host = PciHost(board, "edu", "-device", "virtio-rng-device")
    registers = 0x0A00_3E00
    host.store(jobs.RING, "QIHH", jobs.IN, 24, jobs.WRITE, 0)
    host.store(jobs.RING + 16 * 8 + 2, "H", 1)
    for offset, value in {0x28: 4096, 0x38: 8, 0x40: jobs.RING >> 12, 0x70: 7, 0x50: 0}.items():
        host.write(registers + offset, value)
    wait_for(lambda: host.read(jobs.RING + 0x1002, 2))
    assert any(host.load(jobs.IN, 24))
    assert host.events("dma") == host.events("mmio") == []


@pytest.mark.parametrize(
    ("device", "places"),
    [
        ("e1000", [(0, 0x8), (1, 0x4)]),
        ("igb", [(0, 0x8), (3, 0x10), (3, 0x2000)]),
        ("rtl8139", [(0, 0x40), (1, 0x40)]),
        ("vmxnet3", [(0, 0x8), (1, 0x8), (2, 0x10)]),
        ("ich9-ahci", [(4, 0x10), (5, 0x118)]),
        ("qemu-xhci", [(0, 0x4), (0, 0x44), (0, 0x450), (0, 0x1020), (0, 0x3010), (0, 0x3F00)]),
        ("virtio-net-pci", [(0, 0), (1, 0x10), (1, 0x400), (1, 0x800), (4, 0x4), (4, 0x2000)]),
        ("sdhci-pci", [(0, 0x40)]),
    ],
)
def test_a_register_is_named_by_its_device_bar_and_offset(board, device, places):
    """Among these are parts of containers, tables of MSI-X, and the gaps between them."""
    host = PciHost(board, device, bridge="pci-bridge")
    values = [host.read(host.bars[bar] + offset) for bar, offset in places]
    keys = "device", "region", "offset", "value"
    assert [tuple(map(event.get, keys)) for event in host.events("mmio")] == [
        ("card", f"bar{bar}", offset, hex(value))
        for (bar, offset), value in zip(places, values, strict=True)
    ]
