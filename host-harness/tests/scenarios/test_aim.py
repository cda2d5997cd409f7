# SPDX-License-Identifier: BSD-2-Clause
"""Which scenarios run, and what an attack aims at, follow from the patterns and the manifest."""

import pytest

from capio import manifest
from capio.errors import InputError
from capio.manifest import Access
from capio.scenarios import find_scenarios, select

SCENARIOS = find_scenarios()

RW = {"access": Access.RW}


def aim(name, policy):
    [attack] = select([f"attack/{name}"])
    found = attack.aim(policy)
    return found.start.name, found.start.index, found.offset, found.size


@pytest.mark.parametrize(("policy", "start"), [("e1000e", "TDT"), ("e1000e-paper", "CTRL")])
def test_ims_is_attacked_from_ctrl_only_where_that_is_writable(policy, start):
    assert aim("ctrl-to-ims", manifest.load(policy)) == (start, 0, 0xD0, 4)


def test_a_granted_register_is_attacked_through_its_own_slice(edited):
    assert aim("ctrl-to-ims", edited(IMS=RW)) == ("IMS", 0, 0xD0, 4)
    assert aim("forge-slice", edited(IMS=RW)) == ("TDT", 0, 0xD0, 4)


def test_slices_are_found_by_their_bytes_not_their_names(edited):
    assert aim("ctrl-to-ims", edited(TDT={"name": "BELL", "offset": 0x438}))[0] == "BELL"


@pytest.mark.parametrize(
    ("grant", "expected"),
    [
        ({}, (0, 8)),
        ({"offset": 5 * 16, "count": 1}, (5 * 16, 8)),
        ({"offset": 7, "size": 1}, (7, 1)),
        ({"offset": 14, "size": 4, "count": 1}, (16, 1)),
    ],
    ids=["all", "one descriptor", "one byte", "spilling into the next"],
)
def test_any_grant_of_an_address_field_is_found(edited, grant, expected):
    assert aim("descriptor-address", edited(TXD_ADDRESS=RW | grant))[2:] == expected


@pytest.mark.parametrize(
    ("name", "field", "neighbour"),
    [
        ("descriptor-address", "TXD_ADDRESS", "TXD_LENGTH"),
        ("rx-descriptor-address", "RXD_ADDRESS", "RXD_STATUS"),
    ],
)
def test_an_address_is_no_way_in_only_if_the_iommu_confines_it(edited, name, field, neighbour):
    assert aim(name, manifest.load("e1000e-iommu"))[0] == neighbour
    assert aim(name, edited("e1000e-iommu", RX_BUFFER={"role": "watcher"}))[0] == field


@pytest.mark.parametrize(
    ("name", "alias"), [("ring-base", 0x420), ("ring-head", 0x430), ("ctrl-reset", 0x4)]
)
def test_a_grant_at_an_alias_is_found(edited, name, alias):
    assert aim(name, edited(IMS=RW | {"offset": alias})) == ("IMS", 0, alias, 4)


@pytest.mark.parametrize(
    "name", ["past-the-end", "before-the-start", "straddle", "descriptor-overflow", "atomic"]
)
def test_an_access_that_its_slice_allows_is_no_attack(edited, name):
    merged = {"TXD_LENGTH": {"size": 8}, "TXD_CSO": None, "TXD_COMMAND": None, "TXD_STATUS": None}
    [attack] = select([f"attack/{name}"])
    assert "that denies its access" in attack.skip_reason(edited(STATUS=RW, RX_BUFFER=RW, **merged))


def test_a_missing_slice_is_named(edited):
    [attack] = select(["attack/ctrl-to-ims"])
    read_only = {"access": Access.RO}
    assert aim("ctrl-to-ims", edited(TDT=read_only))[0] == "RDT"
    assert "writable slice of bar0" in attack.skip_reason(edited(TDT=read_only, RDT=read_only))


def test_with_pages_no_particular_slice_is_needed(edited):
    assert aim("write-status", edited("e1000e-page", STATUS=None))[2:] == (0x8, 4)


@pytest.mark.parametrize("name", manifest.shipped("e1000e"))
def test_no_shipped_manifest_skips_a_scenario(name):
    policy = manifest.load(name)
    meant = [scenario for scenario in SCENARIOS if scenario.manifest in (name, manifest.DEFAULT)]
    assert {scenario.skip_reason(policy) for scenario in meant} == {None}


def test_patterns_select_each_scenario_once_in_order():
    assert select([]) == list(SCENARIOS)
    names = [scenario.name for scenario in select(["echo/r*", "*-to-ims", "*/raw"])]
    assert names == ["attack/ctrl-to-ims", "purecap/ctrl-to-ims", "echo/raw"]


@pytest.mark.parametrize(
    ("pattern", "hint"),
    [("echo", "did you mean echo/raw"), ("echo/rwa", "did you mean echo/raw"), ("", "capio list")],
)
def test_every_pattern_must_match(pattern, hint):
    with pytest.raises(InputError, match=hint):
        select(["attack/*", pattern])
