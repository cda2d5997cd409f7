# SPDX-License-Identifier: BSD-2-Clause
"""System registers, Restricted mode, exceptions and page tables, from EL0 to EL3."""

import pytest

from capio.isa.capability import ROOT, Capability, Perm
from capio.isa.case import CODE_PAGE, DATA, ENTRY, LANDING, Cctlr, Page
from capio.isa.encodings import A64, MORELLO, system_register

CAP = Capability.over(0x12340, 0x100)
PCC = Capability.over(CODE_PAGE, 0x3000).at(ENTRY)
RESTRICTED = {"pcc": PCC.without(Perm.EXECUTIVE)}
NO_SYSTEM = {"pcc": PCC.without(Perm.SYSTEM)}
CODE = Capability.over(LANDING, 16)
LOAD_CAP, STORE_CAP = MORELLO["LDR_C_RUIB_C"](Rn=1), MORELLO["STR_C_RUIB_C"](Rn=1, Ct=2)
ERET = A64["ERET"]()


def read(name, wide=True):
    return (MORELLO["MRS_C_I_C"] if wide else A64["MRS"])(**system_register(name))


def write(name, wide=True):
    fields = system_register(name)
    return MORELLO["MSR_C_I_C"](Ct=1, **fields) if wide else A64["MSR"](Rt=1, **fields)


@pytest.mark.parametrize(
    ("name", "lowest_el", "has_integer_form"),
    [
        ("cid_el0", 0, True),
        ("ctpidr_el0", 0, True),
        ("rcsp_el0", 0, True),
        ("rctpidr_el0", 0, True),
        ("rddc_el0", 0, False),
        ("ctpidrro_el0", 1, True),
        ("ctpidr_el1", 1, True),
        ("csp_el0", 1, True),
        ("ddc_el0", 1, False),
        ("csp_el1", 2, True),
        ("ddc_el1", 2, False),
    ],
)
def test_capability_registers(check, name, lowest_el, has_integer_form):
    check([write(name), read(name)], {"c1": CAP}, {name: CAP, "c0": CAP}, el=lowest_el)
    if lowest_el:
        check(write(name), {"c1": CAP}, ends="undefined", el=lowest_el - 1)
    given = {name: ROOT.at(5), "c0": CAP, "c1": ROOT.at(5)}
    if has_integer_form:
        check(read(name, wide=False), given, {"c0": 5}, el=lowest_el)
        check(write(name, wide=False), given, {name: 5}, el=lowest_el)
    else:
        check(write(name, wide=False), given, ends="undefined", el=lowest_el)


@pytest.mark.parametrize(
    ("given", "controls", "bank"),
    [
        ({}, {"el": 0}, "{}_el0"),
        ({}, {"el": 1}, "{}_el1"),
        ({}, {"el": 2}, "{}_el2"),
        ({}, {"el": 1, "spsel": False}, "{}_el0"),
        ({}, {"el": 3}, "{}_el0"),
        (RESTRICTED, {"el": 0}, "r{}_el0"),
        (RESTRICTED, {"el": 1}, "r{}_el0"),
    ],
)
def test_mode_selects_ddc_and_csp(check, given, controls, bank):
    ddc, csp = bank.format("ddc"), bank.format("csp")
    code = [write("ddc"), MORELLO["CPY_C_C_C"](Cd=31, Cn=1), A64["LDR_UI"](Rn=2)]
    given = given | {"c1": CAP, "c2": DATA, ddc: ROOT}
    check(code, given, {ddc: CAP, csp: CAP}, "bounds", **controls)


def test_spsel_switches_ddc_at_once(check):
    load = A64["LDR_UI"](Rn=2)
    for select_el0 in (0xD50040BF, write("spsel", wide=False)):  # msr spsel, #0 and msr spsel, x1
        given = {"c2": DATA, "ddc_el0": CAP, "rddc_el0": ROOT}
        check([load, select_el0, load], given, {"pcc": ROOT.at(ENTRY + 8)}, "bounds", el=1)
        result = check([select_el0, read("spsel", wide=False)], given | RESTRICTED, el=1)
        assert result.word("spsr") & 1


def test_a_branch_between_modes_switches_ddc_and_csp(check):
    code = [MORELLO["BRR_C_C"](Cn=1), read("ddc"), MORELLO["CPY_C_C_C"](Cd=2, Cn=31)]
    given = {"c1": RESTRICTED["pcc"].at(ENTRY + 4), "rddc_el0": CAP, "rcsp_el0": CODE, "csp_el0": 8}
    check(code, given, {"c0": CAP, "c2": CODE})


@pytest.mark.parametrize("name", ["rddc_el0", "rcsp_el0", "rctpidr_el0", "csp_el0", "ddc_el0"])
def test_restricted_mode_cannot_name_the_banks(check, name):
    check(read(name), RESTRICTED, ends="undefined", el=1)
    check(read(name, wide=False), RESTRICTED, ends="undefined", el=1)


def test_restricted_mode_has_its_own_thread_pointer(check):
    given = RESTRICTED | {"c1": CAP, "rctpidr_el0": CODE}
    check(write("ctpidr_el0"), given, {"rctpidr_el0": CAP})
    check(read("ctpidr_el0", wide=False), given, {"c0": LANDING})
    check(write("ctpidr_el1"), given, {"rctpidr_el0": CAP}, el=1)
    check(write("ctpidr_el0"), given, {"ctpidr_el0": CAP}, el=1)


def test_a_host_reaches_el1_registers_by_their_el12_names(check):
    given = {"celr_el1": CAP, "celr_el2": CODE}
    check(read("celr_el1"), given, {"c0": CAP}, el=2)
    check(read("celr_el12"), given, ends="undefined", el=2)
    check(read("celr_el1"), given, {"c0": CODE}, el=2, hosted=True)
    check(read("celr_el12"), given, {"c0": CAP}, el=2, hosted=True)


def test_system_permission(check):
    for name in ("mair_el1", "cvbar_el1", "cctlr_el1", "cntvct_el0"):
        check(read(name, wide=False), NO_SYSTEM, ends="system trap", el=1)
    check(read("cvbar_el1"), NO_SYSTEM, ends="capability system trap", el=1)
    check(0xD508871F, NO_SYSTEM, ends="system trap", el=1)  # tlbi vmalle1
    check(write("cctlr_el0", wide=False), NO_SYSTEM, ends="system trap")
    check([read("nzcv", wide=False), read("celr_el1")], NO_SYSTEM, el=1)
    check(read("cntvct_el0", wide=False) | 31, NO_SYSTEM, el=1, cctlr=Cctlr.PERMVCT)


def test_cctlr_takes_effect_at_once_and_keeps_only_its_bits(check):
    code = [write("cctlr_el0", wide=False), A64["LDR_UI"](Rn=2, Rt=2), read("cctlr_el0", False)]
    given = {"c1": -1, "ddc_el0": Capability.over(DATA, 1), "m0": 7}
    check(code, given, {"c0": 0xDC, "c2": 7})


@pytest.mark.parametrize(
    ("controls", "taken_to"),
    [
        ({"cen": 1}, 1),
        ({"cen": 2}, 1),
        ({"cen": 2, "el": 1}, 1),
        ({"trap_to_el2": True}, 2),
        ({"trap_to_el2": True, "el": 2}, 2),
        ({"trap_to_el2": True, "hosted": True, "el": 1}, 2),
    ],
)
def test_where_disabled_capabilities_trap(check, controls, taken_to):
    assert check(read("ddc"), ends="capability trap", **controls).taken_to == taken_to


@pytest.mark.parametrize(
    ("controls", "taken_to"),
    [({}, 1), ({"el": 2}, 2), ({"el": 3}, 3), ({"cen": 0}, 2), ({"trap_to_el2": True}, 3)],
)
def test_faults_go_to_a_level_that_has_capabilities(check, controls, taken_to):
    given = {"c1": DATA, "ddc_el0": CAP, "ddc_el2": CAP}
    result = check(A64["STR_UI"](Rn=1), given, ends="bounds", **controls)
    same_level = controls.get("el") == taken_to
    assert result.taken_to == taken_to
    assert (result.word("esr"), result.word("far")) == (0x9200006A | same_level << 26, DATA)


def test_exception_saves_pcc_whole_only_for_a_level_with_capabilities(check):
    check([], {"pcc": PCC}, {"pcc": PCC})
    check([], {"pcc": PCC}, {"pcc": ENTRY}, cen=0)


def test_restricted_code_enters_by_the_vectors_of_sp_el0(check):
    assert check([], el=1).word("vector") == 0x1200
    assert check([], RESTRICTED, el=1).word("vector") == 0x1000


def test_exception_return(check):
    assert check(ERET, {"celr_el1": CODE}, {"pcc": CODE}, el=1, spsr_el1=1 << 26).c64
    assert not check(ERET, {"celr_el1": CODE}, el=1, spsr_el1=1 << 26, cen=1).c64
    check(ERET, {"celr_el1": CODE} | NO_SYSTEM, {"pcc": CODE.untagged()}, "fetch tag", el=1)
    check(ERET, {"celr_el1": CODE.sealed(1)}, ends="fetch tag", el=1)
    rewritten = [write("celr_el1", wide=False), ERET]
    check(rewritten, {"celr_el1": CODE, "c1": CODE}, {"pcc": LANDING}, "fetch tag", el=1)


def test_there_is_no_aarch32_to_return_to(check):
    check(ERET, {"celr_el1": CODE}, ends="illegal state", el=1, spsr_el1=0x10)


@pytest.mark.parametrize("controls", [{"el": 0}, {"el": 2}, {"el": 2, "hosted": True}])
def test_page_bits_count_only_when_tcr_enables_them(check, controls):
    given = {"c1": DATA, "c2": CAP, "m0": CODE}
    check([LOAD_CAP, STORE_CAP], given, {"c0": CODE, "m0": CAP}, **controls)
    check(
        [LOAD_CAP, STORE_CAP],
        given,
        {"c0": CODE.untagged()},
        "page-permission",
        page_bits_enabled=False,
        **controls,
    )


@pytest.mark.parametrize("tgen", [0, 1])
@pytest.mark.parametrize("generation", [0, 1])
def test_loads_trap_on_a_page_of_the_other_generation(check, tgen, generation):
    controls = {"page": Page.LOAD_TRAP | generation * Page.LOAD_CAPS, "cctlr": tgen}
    check(LOAD_CAP, {"c1": DATA, "m0": 5}, {"c0": 5}, **controls)
    if tgen == generation:
        check(LOAD_CAP, {"c1": DATA, "m0": CAP}, {"c0": CAP}, **controls)
    else:
        check(LOAD_CAP, {"c1": DATA, "m0": CAP}, ends="page-permission", **controls)
        stripping = {"c1": DATA, "m0": CAP, "ddc_el0": ROOT.without(Perm.LOAD_CAP)}
        check(LOAD_CAP, stripping, ends="page-permission", **controls)
        controls["page"] |= Page.DEVICE
        check(LOAD_CAP, {"c1": DATA}, ends="page-permission", **controls)


def test_a_stored_tag_marks_the_page_dirty_under_cdbm(check):
    for value, marked in ((CAP, Page.STORE_CAPS), (CAP.untagged(), 0)):
        given, controls = {"c1": DATA, "c2": value}, {"page": Page.CDBM, "stage2_page": Page.CDBM}
        result = check(STORE_CAP, given, {"m0": value}, **controls)
        assert result.word("page") == result.word("stage2_page") == Page.CDBM | marked


def test_stage_2_has_its_say(check):
    given = {"c1": DATA, "c2": CAP, "m0": CODE}
    check([LOAD_CAP, STORE_CAP], given, {"c0": CODE, "m0": CAP}, stage2_page=3 << 60)
    result = check(
        [LOAD_CAP, STORE_CAP], given, {"c0": CODE.untagged()}, "page-permission", stage2_page=0
    )
    assert result.taken_to == 2
