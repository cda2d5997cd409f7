# SPDX-License-Identifier: BSD-2-Clause
"""What Morello does to Armv8.2: every way to memory is checked, and every write clears a tag."""

from dataclasses import replace
from itertools import islice

import pytest

from capio.isa.capability import ROOT, WORD, Capability, Perm
from capio.isa.case import DATA, ENTRY, GRANULES, Case, Cctlr, Controls, State
from capio.isa.encodings import A64, ACCESSES, MORELLO, describe
from capio.isa.generate import Generator

TARGET = DATA + 128
FORMS = sorted(name for name in A64.keys() & ACCESSES if not name.endswith("_LIT"))
WRITERS = ("ST", "CAS", "ATOMIC", "SWP", "DC_ZVA", "DC_IVAC")
MEMORY = {
    f"m{n}": Capability(0x0101010101010101 * (n + 1), ROOT.meta, True) for n in range(GRANULES)
}
OPERANDS = {"Rn": 1, "Rt": 2, "Rt2": 3, "Rs": 4, "Rm": 5, "pair_t": 1, "pair_s": 3}


def variants(name):
    """Words of this form with seeded sizes and modes, that reach memory at the base in C1."""
    encoding, generator = A64[name], Generator(seed=1)
    words = set()
    for _ in range(24):
        fields = encoding.decode(generator.instruction(encoding))
        fixed = {key: OPERANDS.get(key, 0) for key in fields if key in OPERANDS or "imm" in key}
        words.add(encoding(**fields | fixed))
    return sorted(words)


def run(cpu, word, authorities, c64, at=TARGET):
    """Run at EL1, where every cache operation exists, once under each authority."""
    states = [
        State(
            MEMORY
            | (
                {"c1": authority.at(at), "ddc_el1": Capability()}
                if c64
                else {"c1": ROOT.at(at), "ddc_el1": authority}
            ),
            Controls(el=1, c64=c64),
        )
        for authority in authorities
    ]
    return cpu.run([Case([word], state) for state in states])


def memory_of(result):
    return {name: result[name] for name in MEMORY}


def access_size(word, name):
    """The bytes that Armv8 says this instruction covers."""
    f = A64[name].decode(word)
    if name.startswith(("DC_", "IC_")):
        return 64
    if "_LANE" in name or name.startswith("LDNR"):
        width = 1 << f["size"] if "size" in f else 4 << f["d"] if "d" in f else 1 + ("_H" in name)
        return width * (1 + f["even"] + 2 * f["more"])
    if name[2:3].isdigit() or name[2:] == "N_POST":
        registers = 4 - f["three"] if "three" in f else int(name[-1])
        return registers * (8 << f.get("q", 1))
    one = 16 if "_Q" in name else 1 << f["size"] if "size" in f else 4 << f.get("x", f.get("d", 0))
    return one * (2 if {"Rt2", "Vt2", "pair_t"} & f.keys() else 1)


@pytest.mark.parametrize("c64", [False, True], ids=["ddc", "c64"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_is_checked_to_the_byte(cpu, name, c64):
    reads = not name.startswith(("ST", "DC_ZVA", "DC_IVAC"))
    for word in variants(name):
        size = access_size(word, name)
        exact = Capability.over(TARGET, size)
        expected = {
            exact: "end",
            Capability.over(0, TARGET + size, Perm.LOAD | Perm.STORE): "end",
            Capability.over(TARGET, size - 1): "bounds",
            Capability.over(TARGET + 1, 128): "bounds",
            Capability.over(0, TARGET): "bounds",
            exact.untagged(): "tag",
            exact.sealed(7): "seal",
            exact.without(Perm.LOAD): "permission" if reads else "end",
            exact.without(Perm.STORE): "permission" if name.startswith(WRITERS) else "end",
        }
        if c64:  # in which the base is the authority, and must be able to point at the target
            expected = {c: end for c, end in expected.items() if c.at(TARGET).bounds == c.bounds}
        results = run(cpu, word, expected, c64)
        assert [r.exception for r in results] == list(expected.values()), describe(word)
        for result in results:
            if result.exception != "end":
                assert (memory_of(result), result.word("far")) == (MEMORY, TARGET), describe(word)


@pytest.mark.parametrize(
    "name", [n for n in FORMS if n.startswith(("ST", "ATOMIC", "SWP", "DC_Z"))]
)
def test_every_write_clears_the_tags_that_it_touches_and_no_others(cpu, name):
    aligned = name.startswith(("STX", "STLR", "ATOMIC", "SWP", "DC_Z"))
    for word in variants(name):
        size, code = access_size(word, name), [word]
        if name.startswith("STX"):
            code.insert(0, (word | 0x5F << 16) & ~0x1F | 6)  # the matching load, into X6
        for at in (TARGET, TARGET - 1)[: 1 if aligned else 2]:
            [result] = cpu.run([Case(code, State(MEMORY | {"c1": Capability(at)}))])
            touched = range((at - DATA) // 16, (at + size - 1 - DATA) // 16 + 1)
            untagged = [n for n in range(GRANULES) if not result[f"m{n}"].tag]
            assert (result.exception, untagged) == ("end", list(touched)), describe(word)


def test_writing_the_same_bytes_clears_the_tag(check):
    load, store = (A64[name](Rn=1, Rt=2) for name in ("LDR_UI", "STR_UI"))
    check([load, store], {"c1": DATA, "m0": ROOT.at(5)}, {"c2": 5, "m0": ROOT.at(5).untagged()})


def test_compare_and_swap_clears_the_tag_only_if_it_stores(check):
    held = ROOT.at(5)
    for word in (A64["CAS"](size=3, Rn=1, Rs=2, Rt=2), A64["CASP"](x=1, Rn=1, pair_s=1, pair_t=1)):
        given = {"c1": DATA, "c3": held.meta, "m0": held}
        check(word, given | {"c2": 5}, {"m0": held.untagged()})
        check(word, given | {"c2": 6}, {"c2": 5})
        check(word, given | {"c2": 6}, ends="mmu permission", page=0x80 | Controls.page)


@pytest.mark.parametrize("name", [n for n in FORMS if n.endswith(("_WB", "_POST"))])
def test_writeback_keeps_a_capability_only_in_c64(cpu, name):
    fields = {"imm7": 1, "imm9": 16, "Rm": 31}
    word = variants(name)[0]
    word = A64[name](**{k: fields.get(k, v) for k, v in A64[name].decode(word).items()})
    [as_integer], [as_capability] = (run(cpu, word, [ROOT], c64) for c64 in (False, True))
    assert as_integer["c1"].value > TARGET
    assert as_integer["c1"] == Capability(as_capability["c1"].value)
    assert as_capability["c1"] == ROOT.at(as_integer["c1"].value)


@pytest.mark.parametrize("name", [name for name in A64 if name.endswith("_LIT")])
def test_literals_are_authorised_by_pcc(cpu, name):
    word, size = A64[name](imm19=8), {"LDR_Q_LIT": 16}.get(name, 4)
    expected = {
        Capability.over(ENTRY, 32 + size): "end",
        Capability.over(ENTRY, 31 + size): "bounds",
        ROOT.at(ENTRY).without(Perm.LOAD): "permission",
    }
    cases = [Case([word], State({"pcc": pcc, "ddc_el0": Capability()})) for pcc in expected]
    assert [result.exception for result in cpu.run(cases)] == list(expected.values())


def test_random_accesses_never_get_outside_ddc(cpu):
    """Any registers and offsets, under a DDC that holds none of the data."""
    outside = Capability.over(DATA - 0x100, 0x100)
    cases = []
    for case in islice(Generator(seed=2, unprivileged=True).cases(FORMS, longest=1), 4000):
        registers = {**case.state.registers, "ddc_el0": outside, "rddc_el0": outside}
        controls = replace(case.state.controls, c64=False, cctlr=0, check_sp=False)
        cases.append(Case(case.code, State(registers | {"pcc": ROOT.at(ENTRY)}, controls)))
    faults = 0
    for case, result in zip(cases, cpu.run(cases), strict=True):
        changed = [name for name in MEMORY if result[name] != case.state[name]]
        assert not changed, describe(case.code[0])
        faults += result.exception == "bounds"
    assert faults > 0.9 * len(cases)


@pytest.mark.parametrize(
    "word",
    [
        A64["ADD_IMM"](x=1, Rd=1, Rn=1),  # add x1, x1, #0
        A64["LOGIC_REG"](x=1, op=1, Rd=1, Rn=31, Rm=1),  # mov x1, x1
        A64["LOGIC_REG"](x=1, op=0, Rd=1, Rn=1, Rm=1),
        A64["CSEL"](x=1, Rd=1, Rn=1, Rm=1),
        A64["MOVK"](hw=3, Rd=1),
        A64["BITFIELD"](unsigned=1, imms=63, Rd=1, Rn=1),
        A64["FMOV_TO_X"](Vn=1, Rd=1),
        A64["LDR_WB"](size=3, Rn=1, Rt=31),
    ],
    ids=describe,
)
def test_an_integer_write_clears_the_rest_even_if_the_value_stays(check, word):
    check(word, {"c1": ROOT.at(DATA)}, {"c1": DATA})
    # Also after the same block has already cleared it, and made it a capability again.
    again = [word, MORELLO["CPY_C_C_C"](Cd=1, Cn=2), word]
    check(again, {"c1": ROOT.at(DATA), "c2": ROOT.at(DATA)}, {"c1": DATA})


def test_a_faulting_load_leaves_its_register_whole(check):
    check(A64["LDR_UI"](size=3, Rn=1, Rt=1), {"c1": ROOT.at(0x30000)}, ends="translation")


def test_ddcbo_makes_addresses_offsets(check):
    given = {"c1": 16, "ddc_el0": Capability.over(DATA, 24), "m1": 0x77}
    load = A64["LDR_WB"](size=3, imm9=8, Rn=1, Rt=2)
    result = check([load, load], given, {"c1": 24, "c2": 0x77}, "bounds", cctlr=Cctlr.DDCBO)
    assert result.word("far") == DATA + 24


def test_a_cache_line_is_found_after_ddcs_base_is_added(check):
    given = MEMORY | {"ddc_el0": Capability.over(DATA + 16, 112)}
    zeroed = {f"m{n}": 0 for n in range(4, 8)}
    check(A64["DC_ZVA"](Rn=1), given | {"c1": 48}, zeroed, cctlr=Cctlr.DDCBO)
    check(A64["DC_ZVA"](Rn=1), given | {"c1": 47}, ends="bounds", cctlr=Cctlr.DDCBO)


def test_the_top_byte_is_ignored_by_bounds_when_the_mmu_ignores_it(check):
    given = {"c1": DATA | 0x5A << 56, "ddc_el0": Capability.over(DATA, 8), "m0": 0x77}
    check(A64["LDR_UI"](size=3, Rn=1), given, {"c0": 0x77}, top_byte_ignored=True)
    check(A64["LDR_UI"](size=3, Rn=1), given, ends="bounds")
    for outside in (given["c1"] - 1, given["c1"] + 1):
        for form in ("LDR_UI", "STR_UI"):
            beyond = given | {"c1": outside}
            check(A64[form](size=3, Rn=1), beyond, ends="bounds", top_byte_ignored=True)


def test_no_capability_allows_an_access_that_wraps(check):
    check(A64["LDR_UI"](size=3, Rn=1), {"c1": WORD - 4}, ends="bounds")
    check(A64["LDR_UI"](size=2, Rn=1), {"c1": WORD - 4}, ends="translation")
    check(A64["LDR_UI"](size=3, Rn=1), {"c1": ROOT.at(WORD - 4)}, ends="bounds", c64=True)


def test_sp_alignment_is_checked_each_time_sp_changes(check):
    push = A64["STR_WB"](size=3, imm9=-8, pre=1, Rn=31, Rt=31)
    check([push, push], {"csp_el0": TARGET}, {"csp_el0": TARGET - 16})
    check([push, push], {"csp_el0": TARGET}, {"csp_el0": TARGET - 8}, "sp alignment", check_sp=True)


@pytest.mark.parametrize(
    "word",
    [
        pytest.param(0x8540C020, id="SVE LD1RW"),
        pytest.param(0xE5804020, id="SVE STR"),
        pytest.param(0x19010440, id="MOPS CPYFP"),
        pytest.param(0x19C20420, id="MOPS SETP"),
        pytest.param(0xF8200420, id="PAuth LDRAA"),
        pytest.param(0xD9200820, id="MTE STG"),
        pytest.param(0xD50B7461, id="MTE DC GVA"),
        pytest.param(0xD9400020, id="RCpc2 LDAPUR"),
        pytest.param(0xD9000020, id="RCpc2 STLUR"),
        pytest.param(0xD50B7D21, id="DC CVADP"),
        pytest.param(0xC2C17020, id="unallocated, beside CFHI"),
        pytest.param(0xC2C27020, id="unallocated, beside RET"),
    ],
)
def test_what_morello_lacks_is_undefined(check, word):
    check(word, {"c1": DATA}, ends="undefined")
