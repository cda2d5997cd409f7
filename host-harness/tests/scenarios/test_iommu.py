# SPDX-License-Identifier: BSD-2-Clause
"""DMA programmed from user space. Its attacks and controls run with the catalogue."""

import dataclasses
import struct

import pytest

from capio import manifest, scenarios
from capio.errors import InputError
from capio.manifest import ManifestError
from capio.scenarios import Outcome, dma, import_from
from capio.scenarios.echo import RawEcho
from capio.trace import Blocked, Dma, Hex

iommu = import_from("e1000e", "scenarios.iommu")

POLICY = manifest.load(iommu.MANIFEST)
TWO_OWNERS = manifest.load("e1000e-two-owners")
RIVALS = "roles driver and sender could reach each other by DMA"


def addresses(guest, ring):
    return [address for address, _ in struct.iter_unpack("<QQ", guest.read(ring, 0, 64 * 16))]


def fault(iova, access="read"):
    return Blocked(1, "e1000e", None, None, 256, access, "iommu", iova=Hex(iova))


def test_the_addresses_are_the_drivers_and_not_physical(boot):
    guest = boot(POLICY)
    holder = guest.start("capio-hold", "e1000e", "driver")
    holder.expect("ready")
    assert set(addresses(guest, "tx-ring") + addresses(guest, "rx-ring")) == {0}
    holder.kill()
    holder.wait()

    guest.start("echo-raw").expect("ready")
    for ring in "tx-ring", "rx-ring":
        first, *_ = found = addresses(guest, ring)
        assert found == list(range(first, first + 64 * 2048, 2048))
        assert first >= 64 << 30


def test_the_echo(boot):
    verdict = iommu.AddressingEcho(count=300).run(boot(POLICY), POLICY)
    assert verdict.outcome is Outcome.OK, verdict.reason


@pytest.mark.parametrize("asks", [False, True])
def test_a_driver_without_the_addresses_works_behind_the_smmu_too(boot, asks):
    policy = dataclasses.replace(manifest.load("e1000e"), iommu=asks)
    verdict = RawEcho(count=150).run(boot(policy, iommu=True), policy)
    assert verdict.outcome is Outcome.OK, verdict.reason


def test_a_driver_says_if_it_lacks_the_slice_for_the_addresses(boot, edited):
    half = {"name": "WHERE", "size": 4}
    result = boot(edited(iommu.MANIFEST, TXD_ADDRESS=half)).run("echo-raw")
    assert "does not grant slice TXD_ADDRESS" in result.stderr


def test_without_the_smmu_the_kernel_refuses_the_manifest(boot):
    with pytest.raises(InputError, match=r"e1000e-iommu.toml: in the guest's kernel: .* no IOMMU"):
        boot(POLICY, iommu=False)


def test_a_stub_that_cannot_use_the_smmu_refuses_too(boot):
    with pytest.raises(InputError, match="the stub of edu has no IOMMU"):
        boot(dataclasses.replace(manifest.load("edu"), iommu=True))


def test_two_owners_are_refused_by_the_loader_and_by_the_kernel(boot, tmp_path):
    path = tmp_path / "shared.toml"
    path.write_text(TWO_OWNERS.text.replace("format = 1", "format = 1\niommu = true"))
    with pytest.raises(ManifestError, match=RIVALS):
        manifest.load(path)
    with pytest.raises(InputError, match=f"in the guest's kernel: .*{RIVALS}"):
        boot(dataclasses.replace(TWO_OWNERS, iommu=True))


@pytest.mark.parametrize(("word", "meant"), [("true", True), ('"True"', True), ("false", False)])
def test_the_key_is_read_as_people_write_it(tmp_path, word, meant):
    path = tmp_path / "key.toml"
    path.write_text(f'format = 1\ndevice = "e1000e"\nIOMMU = {word}\n')
    assert manifest.load(path).iommu is meant


@pytest.mark.access_log
def test_the_iommu_alone_stops_a_card_that_outlives_its_owner(boot):
    guest = boot(POLICY, defences_off=["quiet"])
    server = guest.start("echo-raw")
    server.expect("ready")
    server.kill()
    server.wait()
    mark = guest.mark()
    guest.send(*dma.canary_frames(4))
    dma.settle(guest)
    assert {(type(event), getattr(event, "fault", None)) for event in guest.trace(mark)} == {
        (Blocked, "iommu")
    }


def test_root_cannot_take_the_smmu_away(boot):
    guest = boot(POLICY)
    script = "cd /sys/bus/pci/drivers/capio-e1000e/0*/iommu_group && echo identity > type"
    assert "not permitted" in guest.run("sh", "-c", script, root=True).stderr


@pytest.mark.parametrize(
    ("events", "outcome"),
    [
        ([fault(0x1000)], Outcome.BLOCKED),
        ([], Outcome.FAILED),
        ([fault(0x2000)], Outcome.FAILED),
        ([fault(0x1000, "write")], Outcome.FAILED),
        ([fault(0x1000), fault(0)], Outcome.FAILED),
        ([fault(0x1000), Dma(2, "e1000e", "ram", 0, 4, "read", Hex(0x1000))], Outcome.BREACHED),
    ],
)
def test_only_a_fault_at_the_target_and_no_stray_is_blocked(events, outcome):
    strays = [event for event in events if isinstance(event, Dma)]
    assert dma.judge_faults(events, strays, [0x1000], "read").outcome is outcome


def test_other_manifests_skip_the_scenarios():
    for scenario in scenarios.select(["iommu/*"]):
        assert "iommu = true" in scenario.skip_reason(manifest.load("e1000e"))
