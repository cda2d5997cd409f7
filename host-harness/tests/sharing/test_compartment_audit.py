# SPDX-License-Identifier: BSD-2-Clause
"""Made-up applications, and what the audit says of each."""

import pytest

from capio.audit import Place, Right, Snapshot
from capio.audit.compartment import MEMORY, judge_compartment, own_memory
from capio.audit.paging import AddressSpace, Page
from capio.audit.spans import Spans
from capio.isa.capability import LOAD_BRANCH, SENTRY, Capability, Perm

RAM, DATA, CODE, END, WINDOW = 0x4000_0000, 0x10000, 0x12000, 0x13000, 1 << 47
RW = Perm.LOAD | Perm.STORE
DDC = Capability.over(DATA, CODE - DATA, RW | Perm.GLOBAL | Perm.LOAD_CAP | Perm.MUTABLE_LOAD)
PCC = Capability.over(CODE, END - CODE, Perm.EXECUTE | Perm.LOAD)
DRIVERS_PCC = Capability.over(0, WINDOW, Perm.EXECUTE | Perm.EXECUTIVE | Perm.LOAD).at(0x400000)
FRAME = Capability.over(WINDOW + 4090, 60, Perm.LOAD)


def audit(*kept, lent=()):
    """The application has `kept` in its memory. The window's two pages are one place."""
    pages = [
        Page(vaddr=DATA, paddr=RAM, loads_tags=True),
        Page(vaddr=WINDOW, paddr=RAM + 0x8000),
        Page(vaddr=WINDOW + 4096, paddr=RAM + 0x9000),
    ]
    snapshot = Snapshot(
        registers={"ddc": DDC, "pcc": PCC},
        granules={RAM + 16 * n: capability for n, capability in enumerate(kept)},
        space=AddressSpace(tuple(pages)),
        ram=Spans([(RAM, 2 * RAM)]),
        places=[Place("rx-buffers", RAM + 0x8000, 0x2000)],
    )
    return judge_compartment(snapshot, Spans([(DATA, END)]), lent)


def spans(findings):
    return [(finding.place, finding.start, finding.size) for finding in findings]


def test_its_own_memory_and_a_sealed_entry_pass():
    result = audit(DRIVERS_PCC.sealed(SENTRY))
    assert (result.passed, result.entries, result.capabilities) == (True, [0x400000], 3)


def test_a_loan_passes_only_where_one_is_expected():
    result = audit(FRAME, lent={"rx-buffers"})
    assert (result.passed, spans(result.loans)) == (True, [("rx-buffers", 4090, 60)])
    [finding] = audit(FRAME, lent={MEMORY}).excess
    assert str(finding) == "60 bytes at rx-buffers+0xffa (read), by ddc > load 0x10000"


@pytest.mark.parametrize("extra", [Perm.GLOBAL, Perm.LOAD_CAP, Perm.EXECUTE])
def test_a_loan_with_another_permission_is_excess(extra):
    result = audit(Capability.over(WINDOW, 60, Perm.LOAD | extra), lent={"rx-buffers"})
    assert (spans(result.excess), result.loans) == ([("rx-buffers", 0, 60)], [])


def test_one_byte_past_either_end_is_excess_though_nothing_is_mapped_there():
    result = audit(Capability.over(DATA - 1, END - DATA + 2, Perm.STORE))
    assert spans(result.excess) == [(MEMORY, DATA - 1, 1), (MEMORY, END, 1)]
    assert {finding.rights for finding in result.excess} == {frozenset({Right.WRITE})}


@pytest.mark.parametrize(
    "way",
    [DRIVERS_PCC, DRIVERS_PCC.sealed(LOAD_BRANCH), DRIVERS_PCC.without(Perm.EXECUTIVE).sealed(1)],
    ids=["unsealed", "another type", "no Executive"],
)
def test_no_other_form_of_the_drivers_pcc_counts_as_an_entry(way):
    result = audit(way)
    assert (spans(result.excess), result.entries) == (
        [(MEMORY, 0, DATA), (MEMORY, END, WINDOW - END)],
        [],
    )


@pytest.mark.parametrize(
    ("perm", "name"), [(Perm.STORE_LOCAL, "StoreLocalCap"), (Perm.EXECUTIVE, "Executive")]
)
def test_some_permissions_are_hazards_even_on_its_own_memory(perm, name):
    result = audit(Capability.over(DATA, 16, perm))
    assert (result.passed, result.excess) == (False, [])
    assert f"the {name} permission" in result.hazards[0]


def test_another_compartment_is_not_its_own():
    maps = (
        "1000-3000 rw-p 00000000 00:01 5 /memfd:capio-compartment (deleted)\n"
        "3000-4000 r-xp 00002000 00:01 5 /memfd:capio-compartment (deleted)\n"
        "4000-6000 rw-p 00000000 00:01 6 /memfd:capio-compartment (deleted)\n"
        "6000-7000 rw-p 00000000 00:00 0\n"
    )
    assert list(own_memory(maps, 0x3004)) == [(0x1000, 0x4000)]
    assert list(own_memory(maps, 0x6004)) == []
