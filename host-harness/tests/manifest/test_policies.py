# SPDX-License-Identifier: BSD-2-Clause
"""What the shipped manifests grant, and the questions that a manifest answers."""

import dataclasses
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from capio import manifest
from capio.manifest import Access, Mapping, rules
from capio.manifest.headers import header

SAFE, PAPER, PAGE = map(manifest.load, ["e1000e", "e1000e-paper", "e1000e-page"])
DEVICE = SAFE.device
seeded = settings(derandomize=True, database=None, deadline=None)


def registers(policy):
    return {s.name: (s.offset, s.access) for s in policy.slices if s.region == "bar0"}


def descriptor(policy, ring, index):
    letters = {Access.KERNEL: "-", Access.RO: "r", Access.RW: "w"}
    return "".join(letters[policy.access_at(ring, 16 * index + byte)] for byte in range(16))


def test_the_default_grants_only_the_data_plane():
    granted = {e.name: e.access for e in SAFE.granted() if e.region == "bar0"}
    assert granted == {"STATUS": "ro", "RDT": "rw", "TDT": "rw"}
    for index in range(64):
        assert descriptor(SAFE, "tx-ring", index) == "--------ww-ww---"
        assert descriptor(SAFE, "rx-ring", index) == "--------rr--wr--"


def test_the_default_pads_for_the_longest_read():
    arena = SAFE.regions["tx-buffers"]
    assert arena.entry_size + arena.padding >= 0xFFFF


def test_the_paper_manifest_is_table_two_with_addresses_carved_out():
    assert registers(PAPER) == {
        "CTRL": (0x0, "rw"),
        "STATUS": (0x8, "ro"),
        "IMS": (0xD0, "kernel"),
        "RDT": (0x2818, "rw"),
        "TDT": (0x3818, "rw"),
    }
    for ring in "tx-ring", "rx-ring":
        assert descriptor(PAPER, ring, 63) == "--------wwwwwwww"
    assert not any(region.padding for region in PAPER.regions.values())


def test_the_control_differs_from_the_default_in_its_mapping_alone():
    assert dataclasses.replace(SAFE, path=PAGE.path, mapping=Mapping.PAGES) == PAGE


def test_shipped_slices_are_the_registers_that_they_are_named_for():
    for piece in SAFE.slices + PAPER.slices:
        register = DEVICE.register(piece.name)
        assert (piece.region, piece.offset, piece.size) == (
            register.region,
            register.offset,
            register.size,
        )


def test_access_is_the_weakest_over_the_range():
    assert SAFE.access_at("rx-ring", 12, 1) is Access.RW
    assert SAFE.access_at("rx-ring", 12, 2) is Access.RO
    assert SAFE.access_at("rx-ring", 12, 3) is Access.KERNEL
    assert SAFE.access_at("tx-buffers", 64 * 2048) is Access.KERNEL
    assert SAFE.access_at("bar0", 0x3818, 4, role="other") is Access.KERNEL
    assert SAFE.access_at("ram", 0) is Access.KERNEL


def test_an_alias_is_its_register():
    assert SAFE.access_at("bar0", 0x438, 4) is Access.RW
    assert DEVICE.resolve("bar0", 0x43A) == 0x381A
    assert DEVICE.name_at("bar0", 0x438) == "TDT"


def test_bytes_have_names():
    assert DEVICE.name_at("bar0", 0xD3) == "IMS"
    assert DEVICE.name_at("bar0", 0x5208) == "MTA[2]"
    assert DEVICE.name_at("tx-ring", 3 * 16 + 7) == "TXD_ADDRESS[3]"
    assert DEVICE.name_at("bar0", 0x1F000) is None
    assert DEVICE.name_at("ram", 0) is None


@seeded
@given(st.integers(0, 0x900), st.integers(1, 0x300))
def test_a_range_resolves_as_its_bytes_do(start, size):
    ranges = DEVICE.regions["bar0"].resolve(start, start + size)
    assert [byte for low, high in ranges for byte in range(low, high)] == [
        DEVICE.resolve("bar0", byte) for byte in range(start, start + size)
    ]


def test_bounds_alignment_doubles_with_each_power_of_two():
    sizes = [1, 16383, 16384, 32767, 32768, 65535, 65536, 1 << 22]
    assert [rules.bounds_alignment(size) for size in sizes] == [1, 1, 8, 8, 16, 16, 32, 2048]


def test_the_header_compiles_to_the_maps_values(tmp_path):
    (tmp_path / "e1000e.h").write_text(header(manifest.load_device("e1000e")))
    source = """
        #include <e1000e.h>
        _Static_assert(E1000E_IMS == 0xD0 && E1000E_CTRL_RST == 1 << 26, "");
        _Static_assert(E1000E_TXD_LENGTH == 8 && E1000E_TXD_LENGTH_SIZE == 2, "");
        _Static_assert(E1000E_REGION_RX_RING == 2 && E1000E_MTA_COUNT == 128, "");
    """
    command = ["cc", "-Werror", "-fsyntax-only", f"-I{tmp_path}", "-xc", "-"]
    assert subprocess.run(command, input=source, text=True, check=False).returncode == 0
