# SPDX-License-Identifier: BSD-2-Clause
"""Inline code does what the helpers do. A block of one instruction has only the helpers."""

from collections import Counter
from dataclasses import replace
from itertools import islice, product

import pytest

from capio.isa import executor
from capio.isa.capability import ROOT, WORD, Capability, Perm
from capio.isa.case import CODE_PAGE, DATA, DATA_PAGE, ENTRY, LANDING, Case, Cctlr, Controls, State
from capio.isa.encodings import A64, ACCESSES, MORELLO, describe
from capio.isa.generate import Generator

DERIVING = [
    name
    for name in MORELLO
    if name.startswith(("ADD", "SUB", "ADR", "ALIGN", "SCBNDS", "SCVALUE", "CPY", "CSEL", "GC"))
]
TRANSFERS = [name for name in sorted(ACCESSES) if "_C_" in name or "_CC_" in name]
STORES = [name for name in sorted(ACCESSES) if name.startswith(("ST", "AST"))]
C64 = Controls(c64=True)
HALF = 1 << 55


@pytest.fixture(scope="module")
def compare(our_qemu, cpu):
    """Returns how many of the cases ended in each way."""
    with executor.start(our_qemu, tcg="one-insn-per-tb=on") as helpers:

        def compare(cases):
            results = cpu.run(cases)
            for case, inline, expected in zip(cases, results, helpers.run(cases), strict=True):
                if inline != expected:
                    code = "; ".join(map(describe, case.code))
                    assert inline.contents() == expected.contents(), f"{code}: {case.state}"
            return Counter(result.exception for result in results)

        yield compare


def with_the_page_in_the_tlb(case):
    """A case starts with an empty TLB, and inline code takes only a page that it has."""
    c64 = case.state.controls.c64
    store = A64["STR_UI"](size=3, Rn=27, Rt=31) if c64 else MORELLO["ASTR_R_RUI_64"](Rn=27, Rt=31)
    registers = {**case.state.registers, "c27": ROOT.at(DATA_PAGE)}
    return Case([store, *case.code], replace(case.state, registers=registers))


@pytest.mark.parametrize(
    "names",
    [DERIVING, TRANSFERS, STORES, [*DERIVING, *TRANSFERS, "LDR_WB", "STR_WB", "ADD_IMM"]],
    ids=["deriving", "capabilities", "stores", "mixed"],
)
def test_random_code(compare, names):
    cases = islice(Generator(seed=17).cases(names, longest=6), 5000)
    assert compare(list(map(with_the_page_in_the_tlb, cases)))["end"] > 250


@pytest.mark.parametrize("offset", range(17))
def test_a_store_of_the_same_bytes_clears_each_tag_that_it_touches(compare, offset):
    """The copy that is kept beside a tag would hide a store that forgot to."""
    memory = {"c1": ROOT.at(DATA + offset), **dict.fromkeys(("m0", "m1", "m2"), ROOT)}
    copies = [
        *([A64[op](size=n, Rn=1, Rt=2) for op in ("LDR_UI", "STR_UI")] for n in range(4)),
        [A64[op](x=1, Rn=1, Rt=2, Rt2=3) for op in ("LDP", "STP")],
        [A64[op](Rn=1) for op in ("LDR_Q_UI", "STR_Q_UI")],
    ]
    cases = [with_the_page_in_the_tlb(Case(code, State(memory, C64))) for code in copies]
    assert compare(cases) == {"end": len(cases)}


def around(*numbers):
    return [(number + step) % WORD for number in numbers for step in (-1, 0, 1)]


@pytest.mark.parametrize("length", [1, 16, 2**14 - 1, 2**14, 2**30, 2**52, 2**53, HALF])
@pytest.mark.parametrize("base", [0, DATA, HALF - 8, WORD - HALF, WORD - 2**14])
def test_a_derivation_at_the_edge_of_the_bounds(compare, base, length):
    """The load that follows shows the bounds and rights that the register has decoded."""
    whole = Capability.over(base, min(length, WORD - base))
    low, high = whole.bounds
    starts = [low, low - 1, high - 1, high, low ^ 1 << 56]
    cases = [
        Case(
            [MORELLO[name](Cd=3, Cn=1, Rm=2, **fields), A64["LDR_UI"](Rn=3, Rt=4)],
            State({"c1": whole.at(start), "c2": Capability(operand)}, C64),
        )
        for start in starts
        for name, fields, operands in [
            ("ADD_C_CRI_C", {"option": 3}, around(low - start, high - start, 1 << 56)),
            ("SCVALUE_C_CR_C", {}, around(low, high, low + HALF)),
            ("SCBNDS_C_CR_C", {}, around(1, high - start, 2**14)),
        ]
        for operand in operands
    ]
    assert len(compare(cases)) > 1


@pytest.mark.parametrize("name", ["BR_C_C", "BLR_C_C", "RET_C_C", "BLRS_C_C", "RETS_C_C", "BL"])
def test_a_branch_within_pcc(compare, name):
    def targets(pcc):
        for address in LANDING, LANDING + 1, LANDING + 3, LANDING + 0x1001, LANDING + 1 + 2**56:
            target = pcc.at(address)
            yield from (target.sealed(otype) for otype in (0, 1, 2, 3))
            yield from (target.untagged(), target.without(Perm.EXECUTE), target.without(Perm.LOAD))

    pccs = [Capability.over(CODE_PAGE, 0x2000), Capability.over(0, 2**47), ROOT]
    branch = A64[name](imm26=0x200) if name in A64 else MORELLO[name](Cn=30)
    cases = [
        Case([branch], State({"pcc": pcc.at(ENTRY), "c30": target}, Controls(c64=c64, cctlr=cctlr)))
        for pcc, c64, cctlr in product(pccs, (False, True), (0, Cctlr.SBL))
        for target in targets(pcc)
    ]
    assert compare(cases)["end"] > 30
