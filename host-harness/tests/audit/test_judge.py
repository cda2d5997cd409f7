# SPDX-License-Identifier: BSD-2-Clause
"""Made-up processes, held against the default manifest."""

from dataclasses import replace

import pytest

from capio import manifest
from capio.audit import Place, Snapshot, judge
from capio.audit.paging import AddressSpace, Page
from capio.audit.spans import Spans
from capio.isa.capability import Capability, Perm

POLICY = manifest.load("e1000e")
RW = Perm.LOAD | Perm.STORE
RAM, WINDOWS, MIB = 0x4000_0000, 1 << 47, 1 << 20
PLACES = {
    name: Place(name, (RAM if region.kind == "dma" else 0) + i * MIB, region.size + region.padding)
    for i, (name, region) in enumerate(POLICY.regions.items())
} | {"pci-config": Place("pci-config", 9 * MIB, MIB)}
PAGES = [
    Page(vaddr=WINDOWS + place.paddr + offset, paddr=place.paddr + offset)
    for place in sorted(PLACES.values(), key=lambda place: place.paddr)
    for offset in range(0, place.size, 4096)
]


def over(region, offset, size, perms=RW):
    return Capability.over(WINDOWS + PLACES[region].paddr + offset, size, perms)


SLICES = {
    f"{e.name}[{e.index}]": over(e.region, e.offset, e.size, RW if e.access == "rw" else Perm.LOAD)
    for e in POLICY.granted()
}


def audit(*extra, slices=SLICES, pages=PAGES, tables=(), role="driver", policy=POLICY):
    snapshot = Snapshot(
        registers=slices | {f"c{i}": value for i, value in enumerate(extra)},
        granules={},
        space=AddressSpace(tuple(pages), frozenset(tables)),
        ram=Spans([(RAM, RAM + 64 * MIB)]),
        places=list(PLACES.values()),
    )
    return judge(snapshot, policy, role)


def excess(result):
    assert result.passed == (not result.excess)
    return [(r.region, r.register, list(r.spans), set(r.excess)) for r in result.excess]


def test_exactly_the_manifest_passes():
    result = audit()
    assert result.passed
    rows = {row.register: (row.spans.size, set(row.found)) for row in result.rows}
    assert rows["TDT"] == (4, {"read", "write"})
    assert rows["RXD_LENGTH"] == (128, {"read"})
    assert rows["IMS"] == (4, set())


@pytest.mark.parametrize(
    ("capability", "region", "register", "span", "rights"),
    [
        (over("bar0", 0x3818, 5), "bar0", "(unnamed)", (0x381C, 0x381D), {"read", "write"}),
        (over("bar0", 0xD0, 4, Perm.LOAD), "bar0", "IMS", (0xD0, 0xD4), {"read"}),
        (over("bar0", 4, 4, Perm.STORE), "bar0", "CTRL alias", (4, 8), {"write"}),
        (over("bar0", 8, 4), "bar0", "STATUS", (8, 12), {"write"}),
        (over("tx-ring", 23, 3), "tx-ring", "TXD_ADDRESS", (23, 24), {"read", "write"}),
        (
            over("tx-buffers", 0x1FFFF, 2, Perm.STORE),
            *("tx-buffers", "(padding)", (0x20000, 0x20001), {"write"}),
        ),
        (over("pci-config", 4, 2, Perm.STORE), "pci-config", "(unnamed)", (4, 6), {"write"}),
    ],
)
def test_one_byte_or_right_too_many_is_named(capability, region, register, span, rights):
    result = audit(capability)
    assert excess(result) == [(region, register, [span], rights)]
    assert result.excess[0].route == "c0"


def test_an_access_across_registers_names_each():
    rows = audit(over("bar0", 0x3800, 12)).excess
    assert [row.register for row in rows] == ["TDBAL", "TDBAH", "TDLEN"]


def test_a_sealed_capability_gives_nothing():
    assert audit(over("bar0", 0, 256, RW | Perm.SYSTEM).sealed(4)).passed


def test_all_that_is_not_ram_is_a_device():
    def through(paddr):
        pages = [Page(vaddr=0, paddr=paddr, write=False), *PAGES]
        return excess(audit(Capability.over(8, 8, RW), pages=pages))

    assert through(RAM + 32 * MIB) == []
    beyond = RAM + 64 * MIB
    assert through(beyond) == [("unassigned", "(unnamed)", [(beyond + 8, beyond + 16)], {"read"})]


@pytest.mark.parametrize(
    ("perm", "bit", "right"),
    [
        (Perm.EXECUTE, "execute", "execute"),
        (Perm.LOAD_CAP, "loads_tags", "load-cap"),
        (Perm.STORE_CAP, "stores_tags", "store-cap"),
    ],
)
def test_other_rights_are_excess_if_both_capability_and_page_give_them(perm, bit, right):
    strong, pages = over("tx-buffers", 0, 16, RW | perm), [replace(p, **{bit: True}) for p in PAGES]
    assert excess(audit(strong, pages=pages)) == [("tx-buffers", "TX_BUFFER", [(0, 16)], {right})]
    assert audit(strong).passed
    assert audit(pages=pages).passed


@pytest.mark.parametrize("name", ["Seal", "Unseal", "System"])
def test_a_forbidden_permission_fails(name):
    result = audit(Capability.over(0, 16, Perm[name.upper()]))
    assert result.hazards == [f"it holds a capability with the {name} permission, by c0"]
    assert not result.passed


def test_a_mapped_page_table_fails():
    pages = [Page(vaddr=0, paddr=RAM + 32 * MIB, size=2 * MIB), *PAGES]
    assert audit(pages=pages, tables=[RAM + 34 * MIB]).passed
    [hazard] = audit(pages=pages, tables=[RAM + 33 * MIB]).hazards
    assert "page tables" in hazard


def test_what_is_granted_but_lacking_fails():
    result = audit(slices=SLICES | {"TDT[0]": SLICES["TDT[0]"].without(Perm.STORE)})
    assert [(row.register, row.missing) for row in result.missing] == [("TDT", {"write"})]
    assert not result.passed


@pytest.mark.parametrize("nothing", [{"slices": {}}, {"pages": []}])
def test_finding_nothing_fails(nothing):
    result = audit(**nothing)
    assert sum(row.spans.size for row in result.missing) == sum(e.size for e in POLICY.granted())
    assert not result.passed


def test_another_roles_slice_is_excess():
    pieces = [replace(s, role="other") if s.name == "RDT" else s for s in POLICY.slices]
    result = audit(policy=replace(POLICY, slices=tuple(pieces)))
    assert [row.register for row in result.excess] == ["RDT"]
