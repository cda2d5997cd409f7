# SPDX-License-Identifier: BSD-2-Clause
"""The emulator's short cuts give what the long ways give."""

from collections import Counter
from dataclasses import replace
from itertools import islice

import pytest

from capio.isa.capability import ROOT, Capability
from capio.isa.case import DATA, DATA_PAGE, ENTRY, Case, Controls, State
from capio.isa.encodings import A64, ACCESSES, MORELLO, describe
from capio.isa.generate import Generator

NOP = 0xD503201F
# A literal load could read the instruction before it.
NAMES = sorted(ACCESSES - {"LDR_C_I_C"})


def after(first, case):
    """The case, with C28 pointing at the data page, and one instruction before it."""
    registers = {**case.state.registers, "c28": ROOT.at(DATA)}
    return Case([first, *case.code], replace(case.state, registers=registers))


def read_through_c28(case):
    if case.state.controls.c64:
        return A64["LDR_UI"](size=3, Rn=28, Rt=31)
    return MORELLO["ALDR_R_RUI_64"](Rn=28, Rt=31)


@pytest.mark.parametrize(
    "names",
    [
        [name for name in NAMES if "_C_" in name or "_CC_" in name],
        [name for name in NAMES if name.startswith(("ST", "AST"))],
    ],
    ids=["capabilities", "stores"],
)
def test_an_access_does_the_same_once_the_tlb_has_its_page(cpu, names):
    """A case starts with an empty TLB, so its first access always goes the long way."""
    cases = list(islice(Generator(seed=8).cases(names, longest=1), 6000))
    cold = cpu.run([after(NOP, case) for case in cases])
    warm = cpu.run([after(read_through_c28(case), case) for case in cases])
    endings = Counter()
    for case, long_way, short_cut in zip(cases, cold, warm, strict=True):
        if short_cut["pcc"].value % 4096 != ENTRY % 4096:  # else the read itself was refused
            endings[long_way.exception] += 1
            if short_cut != long_way:
                assert short_cut.contents() == long_way.contents(), describe(case.code[0])
    assert min(endings[ending] for ending in ("end", "bounds", "permission", "tag")) >= 50


@pytest.mark.parametrize("top_byte_ignored", [False, True])
@pytest.mark.parametrize("bits", [7, 17, 47, 55, 56])
@pytest.mark.parametrize("size", range(4))
def test_a_ddc_whose_length_is_a_power_of_two_ends_there(cpu, bits, size, top_byte_ignored):
    last = 2**bits - 2**size
    flagged = 0x5A << 56
    outside = {
        last + 1: not (top_byte_ignored and last + 1 == 2**56),  # which is 0, with a flag
        2**64 - 1: True,
        2**55: bits <= 55,  # bit 55 selects TBI1, which is off
        last: False,
        flagged | 64: not top_byte_ignored,
    }
    ddc, controls = Capability.over(0, 2**bits), Controls(top_byte_ignored=top_byte_ignored)
    cases = [
        Case(
            [A64["LDR_UI"](size=size, Rn=1)],
            State({"c1": Capability(address), "ddc_el0": ddc}, controls),
        )
        for address in outside
    ]
    assert [result.exception == "bounds" for result in cpu.run(cases)] == list(outside.values())


def test_sp_alignment_is_checked_in_a_block_that_has_passed_before(cpu):
    """The first three turns of the loop chain its two blocks. The fourth moves SP by 8."""
    loop = [
        0xD344FC21,  # lsr x1, x1, 4
        0x927D0022,  # and x2, x1, 8
        0xCB2263FF,  # sub sp, sp, x2
        0x14000001,  # b . + 4
        0xF94003FF,  # ldr xzr, [sp]
        0xB5FFFF61,  # cbnz x1, . - 20
    ]
    registers = {"c1": Capability(0x10_80000), "csp_el0": Capability(DATA_PAGE + 2048)}
    [result] = cpu.run([Case(loop, State(registers, Controls(check_sp=True)))])
    assert (result.exception, result["c1"].value) == ("sp alignment", 0x108)


@pytest.mark.parametrize(
    "making",
    [MORELLO["LDR_C_RUIB_C"](Rn=1, Ct=2), MORELLO["CVTD_C_R_C"](Rn=1, Cd=2)],
    ids=["loaded", "derived"],
)
@pytest.mark.parametrize("between", [[], [0x14000001]], ids=["same block", "next block"])
def test_a_program_that_began_with_integers_loses_a_tag_by_a_write(check, making, between):
    """Code that runs while no register has a capability is translated without tag clearing."""
    given = {"c1": DATA, "m0": ROOT.at(DATA)}
    check([making, *between], given, {"c2": ROOT.at(DATA)})
    check([making, *between, 0xAA0203E2], given, {"c2": DATA})  # mov x2, x2


def test_a_check_vouches_for_no_later_access_beyond_ddc(board):
    assert board.run("ddc-edge", "-m", "2G") == 0


def test_code_in_a_large_page_is_forgotten_with_any_address_of_that_page(board):
    assert board.run("remap") == 0
