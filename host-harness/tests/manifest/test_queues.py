# SPDX-License-Identifier: BSD-2-Clause
"""Roles that reach into each other's queues, by the CPU or by DMA."""

import dataclasses

import pytest

from capio import manifest
from capio.manifest import ManifestError, UnsafeManifestError, difference

TWO_OWNERS, NVME = manifest.load("e1000e-two-owners"), manifest.load("nvme")
WRITES, READS = "shared-queue", "shared-memory"

TOY = """format = 1
name = "toy"
iommu = true
[region.bar0]
kind = "mmio"
size = 0x1000
registers.BELL = { offset = 0, summary = "" }
[region.ring]
kind = "dma"
entry-size = 16
entries = 8
[region.ring.registers]
ADDRESS = { offset = 0, size = 8, summary = "", hazards = "dma-address" }
KIND = { offset = 8, summary = "", hazards = "dma-format" }
PORT = { offset = 12, size = 2, summary = "", hazards = "configuration" }
DONE = { offset = 14, size = 1, summary = "" }
SEEN = { offset = 15, size = 1, summary = "" }
"""


def grant(name, role, access="rw", **more):
    keys = {"name": name, "role": role, "access": access, **more}
    return "\n[[slice]]\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


def unaccepted(policy):
    return {(f.piece.role, f.hazard, f.register) for f in manifest.review(policy).unaccepted}


def moved(policy, name, old, new):
    slices = (
        dataclasses.replace(piece, role=new) if (piece.name, piece.role) == (name, old) else piece
        for piece in policy.slices
    )
    return dataclasses.replace(policy, slices=tuple(slices))


@pytest.fixture
def toy(load, tmp_path, monkeypatch):
    """Loads a manifest for a device whose map names no queue."""
    (tmp_path / "devices/toy").mkdir(parents=True)
    (tmp_path / "devices/toy/device.toml").write_text(TOY)
    monkeypatch.setenv("CAPIO_DEVICES", str(tmp_path / "devices"))
    return lambda body: load(f'format = 1\ndevice = "toy"\n{body}')


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (grant("RX_BUFFER", "sender", "ro"), {("sender", READS, "RX_BUFFER")}),
        (grant("RXD_LENGTH", "spy", "ro"), {("spy", READS, "RXD_LENGTH")}),
        (grant("TXD1_VLAN", "spy", "ro", count=1), {("spy", READS, "TXD1_VLAN")}),
        (
            grant("RXD_VLAN", "sender"),
            {("sender", WRITES, "RXD_VLAN"), ("sender", READS, "RXD_VLAN")},
        ),
        (grant("TDH", "monitor", "ro") + grant("RDH", "sender", "ro"), set()),
    ],
)
def test_no_part_of_anothers_rings_or_buffers_is_safe(load, extra, expected):
    found = unaccepted(load(TWO_OWNERS.text + extra))
    assert {one for one in found if one[1] in (WRITES, READS)} == expected
    assert bool(found) == bool(expected)


@pytest.mark.parametrize(
    ("policy", "doorbell"),
    [
        pytest.param(policy, doorbell, id=doorbell)
        for policy in (TWO_OWNERS, NVME)
        for queue in policy.device.queues
        for doorbell in queue.doorbells
    ],
)
def test_every_doorbell_belongs_with_its_queue(policy, doorbell):
    [owner] = (role for role in policy.roles if policy.find(doorbell, role))
    [other] = set(policy.roles) - {owner}
    assert unaccepted(moved(policy, doorbell, owner, other)) == {(other, WRITES, doorbell)}


def test_a_doorbell_is_found_at_an_alias_and_in_a_handler(load):
    without = TWO_OWNERS.text.replace('name = "TDT"\naccess = "rw"', 'name = "TDH"\naccess = "ro"')
    alias = grant("BELL", "sender", region="bar0", offset=0x438, size=4)
    assert unaccepted(load(without + alias)) == {("sender", WRITES, "TDT")}
    assert unaccepted(load(without + grant("TDT", "sender", "kernel", handler="rw"))) == {
        ("sender/handler", WRITES, "TDT")
    }
    assert not unaccepted(load(without + grant("TDT", "driver", "kernel", handler="rw")))


@pytest.mark.parametrize(("entry", "expected"), [(255, set()), (256, {"CQE_SQHD"})])
def test_queues_that_share_a_region_have_equal_parts(load, entry, expected):
    extra = grant("CQE_SQHD", "first", "ro", offset=16 * entry + 8)
    assert unaccepted(load(NVME.text + extra)) == {("first", READS, name) for name in expected}


def test_the_parts_follow_the_manifests_sizes(load):
    sizes = "".join(f"[region.{name}]\nentries = 512\n" for name in ("submissions", "buffers"))
    assert ("second", WRITES, "BUFFER") in unaccepted(load(NVME.text + sizes))


def test_a_refusal_says_whose_queue_it_is_and_can_be_accepted(load):
    text = TWO_OWNERS.text + grant("RX_BUFFER", "sender", "ro")
    with pytest.raises(UnsafeManifestError, match="part of queue rx, which role driver drives"):
        manifest.admit(load(text))
    assert not unaccepted(load(f"{text}[[accept]]\nhazard = '{READS}'\nreason = 'a tap'"))


def test_where_the_map_has_no_queue_an_entry_has_one_owner(toy):
    def entries(name, role, first, access="rw"):
        offset = 16 * first + (14 if name == "DONE" else 15)
        return grant(name, role, access, offset=offset, count=4, stride=16)

    halves = entries("DONE", "a", 0) + entries("DONE", "b", 4)
    assert not unaccepted(toy(halves))
    assert unaccepted(toy(halves + entries("SEEN", "b", 3, "ro"))) == {("b", READS, "SEEN")}
    assert ("b", WRITES, "DONE") in unaccepted(toy("mapping = 'pages'\n" + halves))


def test_behind_the_iommu_an_address_grants_the_rest_of_the_descriptor(toy):
    policy = toy("iommu = true\n" + grant("ADDRESS", "a"))
    assert unaccepted(policy) == {("a", "configuration", "PORT")}
    assert {f.register for f in manifest.review(policy).confined} == {"ADDRESS", "KIND"}
    with pytest.raises(UnsafeManifestError, match="lets the device write all of ring, and writing"):
        manifest.admit(policy)
    assert not unaccepted(toy("iommu = true\n" + grant("KIND", "a")))


def test_dma_reaches_a_roles_own_queues_behind_the_iommu_and_all_without():
    def reached(policy):
        return {piece.region for piece in manifest.dma_grants(policy)}

    confined = manifest.load("e1000e-iommu")
    assert reached(confined) == {"tx-ring", "tx-buffers", "rx-ring", "rx-buffers"}
    assert reached(dataclasses.replace(confined, iommu=False)) == set(confined.regions) - {"bar0"}
    assert not reached(manifest.load("e1000e"))


def test_diff_counts_what_dma_can_write(load):
    confined = manifest.load("e1000e-iommu")
    lines = [" ".join(line.split()) for line in difference.compare(TWO_OWNERS, confined).lines()]
    assert "+ tx-ring TXD_CSO none -> rw by DMA 64 bytes" in lines
    assert not difference.compare(confined, load(confined.text + grant("TXD_CSO", "driver"))).gains


@pytest.mark.parametrize(
    ("granted", "near", "far", "words"),
    [
        ("TXD_LENGTH", "region.tx-buffers.padding = 0xF001", "", "2,046 bytes too far -> 63,487"),
        ("TXD1_LENGTH", "region.tx1-buffers.padding = 1", "", "63,486 bytes too far -> 63,487"),
        ("RDBAL", "iommu = true", "", "the device's own memory -> all memory"),
        ("RCTL", "region.rx-buffers.padding = 0x4000", "", "less padding after rx-buffers"),
        ("TDT", "role.driver.user = 7", "", "user 7 -> any user"),
        ("TDT", "role.driver.user = 7", "role.driver.user = 8", "user 7 -> user 8"),
    ],
)
def test_diff_sees_a_gain_that_changes_no_slice(load, granted, near, far, words):
    old, new = (
        load(f"format = 1\ndevice = 'e1000e'\n{keys}\n{grant(granted, 'driver')}")
        for keys in (near, far)
    )
    found = difference.compare(old, new)
    assert found.gains
    assert words in "\n".join(found.lines())
    assert difference.compare(new, old).gains == bool(far)


@pytest.mark.parametrize(
    ("queues", "cause"),
    [
        ("q.doorbells = 'BEL'", "queue q: unknown register of a BAR 'BEL'; did you mean 'BELL'?"),
        ("q.doorbells = 'DONE'", "unknown register of a BAR"),
        ("q.rings = 'bar0'", "unknown DMA region 'bar0'"),
        ("a.rings = 'ring'\nb.rings = 'ring'", "make its entries-multiple-of a multiple of 2"),
    ],
)
def test_a_bad_queue_is_refused(tmp_path, queues, cause):
    (tmp_path / "toy.toml").write_text(f"{TOY}[queue]\n{queues}")
    with pytest.raises(ManifestError) as refusal:
        manifest.read_device(tmp_path / "toy.toml")
    assert cause in str(refusal.value)
