# SPDX-License-Identifier: BSD-2-Clause
"""Each capability branch. A bad target loses its tag, and the fetch from it faults."""

import pytest

from capio.isa.capability import LOAD_BRANCH, LOAD_PAIR_BRANCH, ROOT, SENTRY, Capability, Perm
from capio.isa.case import CODE_PAGE, DATA, ENTRY, LANDING, Cctlr
from capio.isa.encodings import A64, BRANCHES, MORELLO

CODE = Capability.over(LANDING, 0x10)
PCC = Capability.over(CODE_PAGE, 0x2000).at(ENTRY)
RESTRICTED = CODE.without(Perm.EXECUTIVE)
OBJECT = Capability.over(DATA, 32).without(Perm.EXECUTE)

PLAIN = ["BR_C_C", "BLR_C_C", "RET_C_C"]
TO_SENTRY = ["BRS_C_C", "BLRS_C_C", "RETS_C_C"]
TO_RESTRICTED = ["BRR_C_C", "BLRR_C_C", "RETR_C_C"]
TO_PAIR = ["BRS_C_C_C", "BLRS_C_C_C", "RETS_C_C_C"]
VIA_MEMORY = ["BR_CI_C", "BLR_CI_C"]
VIA_PAIR = ["LDPBR_C_C_C", "LDPBLR_C_C_C"]
BY_REGISTER = PLAIN + TO_SENTRY + TO_RESTRICTED


def each(names):
    return pytest.mark.parametrize("name", names)


def link(name, c64=False, otype=0):
    return {"c30": PCC.at(ENTRY + 4 + c64).sealed(otype)} if "BLR" in name else {}


@pytest.fixture
def branch(check):
    """Branch to `target`, wherever this instruction takes that from, and arrive at `pcc`."""

    def branch(name, target, pcc, ends="end", **controls):
        fields, given, changes = {"Cn": 1}, {"c1": target}, {}
        if name in VIA_MEMORY:
            fields["imm7"], given = 1, {"c1": OBJECT, "m1": target}
        if name in VIA_PAIR:
            fields["Ct"], given, changes = 2, {"c1": OBJECT, "m0": ROOT, "m1": target}, {"c2": ROOT}
        sealed = SENTRY if controls.get("cctlr") else 0
        changes |= link(name, controls.get("c64", False), sealed) | {"pcc": pcc}
        return check(MORELLO[name](**fields), given | {"pcc": PCC}, changes, ends, **controls)

    return branch


def test_every_encoding_is_here():
    assert {*BY_REGISTER, *TO_PAIR, *VIA_MEMORY, *VIA_PAIR} == BRANCHES & MORELLO.keys()


@each(BY_REGISTER + VIA_MEMORY + VIA_PAIR)
def test_installs_the_target(branch, name):
    assert not branch(name, CODE, CODE, c64=True).c64
    assert branch(name, CODE.at(LANDING + 1), CODE).c64
    branch(name, CODE.sealed(SENTRY), CODE)
    branch(name, CODE.sealed(SENTRY), CODE, cctlr=Cctlr.SBL)
    branch(name, CODE.at(LANDING | 0x5A << 56), CODE, top_byte_ignored=True)


@each(BY_REGISTER + VIA_MEMORY + VIA_PAIR)
def test_bad_targets(branch, name):
    branch(name, CODE.untagged(), CODE.untagged(), "fetch tag")
    branch(name, CODE.sealed(7), CODE.sealed(7).untagged(), "fetch tag")
    branch(name, OBJECT, OBJECT, "fetch permission")
    branch(name, CODE.at(LANDING + 0x10), CODE.at(LANDING + 0x10), "fetch bounds")
    branch(name, CODE.at(LANDING + 2), CODE.at(LANDING + 2), "pc alignment")
    # Nothing is mapped there, but PCC is asked first.
    branch(name, Capability.over(0x30000, 2), Capability.over(0x30000, 2), "fetch bounds")


@each(BY_REGISTER + VIA_MEMORY + VIA_PAIR)
def test_only_some_branches_enter_restricted_mode(branch, name):
    if name in TO_RESTRICTED:
        branch(name, RESTRICTED, RESTRICTED)
    else:
        branch(name, RESTRICTED, RESTRICTED.untagged(), "fetch tag")


@each(BY_REGISTER)
def test_sbl_demands_a_sentry(branch, name):
    if name in PLAIN:
        branch(name, CODE, CODE, cctlr=Cctlr.SBL)
    else:
        branch(name, CODE, CODE.untagged(), "fetch tag", cctlr=Cctlr.SBL)


@each(TO_RESTRICTED)
def test_restricted_mode_lacks_its_entry_branches(check, name):
    given = {"c1": CODE, "pcc": PCC.without(Perm.EXECUTIVE)}
    check(MORELLO[name](Cn=1), given, ends="undefined")


@each(TO_PAIR)
def test_sealed_pair(check, name):
    def call(code, data, pcc, c29, ends):
        given = {"c1": code, "c2": data, "pcc": PCC}
        check(MORELLO[name](Cn=1, Cm=2), given, link(name) | {"pcc": pcc, "c29": c29}, ends)

    code, data = CODE.sealed(7), OBJECT.sealed(7)
    call(code, data, CODE, OBJECT, "end")
    for bad_code, bad_data in [
        (code.untagged(), data),
        (code, data.untagged()),
        (code, data.sealed(8)),
        (CODE, OBJECT),
        (CODE.sealed(LOAD_BRANCH), OBJECT.sealed(LOAD_BRANCH)),
        (code.without(Perm.BRANCH_SEALED_PAIR), data),
        (code, data.without(Perm.BRANCH_SEALED_PAIR)),
        (code.without(Perm.EXECUTE), data),
        (code.without(Perm.EXECUTIVE), data),
        (code, ROOT.sealed(7)),
    ]:
        call(bad_code, bad_data, bad_code.untagged(), bad_data, "fetch tag")


@each(VIA_MEMORY)
def test_load_and_branch_unseals_only_c29(check, name):
    given = {"c1": OBJECT.sealed(LOAD_BRANCH), "m0": CODE, "pcc": PCC}
    given["c29"] = given["c1"]
    check(MORELLO[name](Cn=29), given, link(name) | {"c29": OBJECT, "pcc": CODE})
    check(MORELLO[name](Cn=1), given, ends="seal")
    check(MORELLO[name](Cn=29), given | {"c29": OBJECT.sealed(LOAD_PAIR_BRANCH)}, ends="seal")
    check(MORELLO[name](Cn=29, imm7=2), given, ends="bounds")


@each(VIA_PAIR)
def test_load_pair_and_branch_unseals_only_into_c29(check, name):
    given = {"c1": OBJECT.sealed(LOAD_PAIR_BRANCH), "m0": ROOT, "m1": CODE, "pcc": PCC}
    check(MORELLO[name](Cn=1, Ct=29), given, link(name) | {"c29": ROOT, "pcc": CODE})
    check(MORELLO[name](Cn=1, Ct=2), given, ends="seal")
    check(MORELLO[name](Cn=1, Ct=29), given | {"c1": OBJECT.sealed(LOAD_BRANCH)}, ends="seal")
    check(MORELLO[name](Cn=1, Ct=29), given | {"c1": OBJECT.at(DATA + 16)}, ends="bounds")


@pytest.mark.parametrize("c64", [False, True])
def test_bx_switches_the_instruction_set(check, c64):
    assert check(MORELLO["BX___C"](), {}, {"pcc": ROOT.at(ENTRY + 4)}, c64=c64).c64 != c64


def test_links_of_the_base_branches(check):
    for call in (A64["BL"](imm26=(LANDING - ENTRY) // 4), A64["BLR"](Rn=30)):
        given, arrived = {"pcc": PCC, "c30": ROOT.at(LANDING)}, {"pcc": PCC.at(LANDING)}
        check(call, given, arrived | {"c30": ENTRY + 4})
        check(call, given, arrived | link("BLR", True), c64=True)
        check(call, given, arrived | link("BLR", True, SENTRY), c64=True, cctlr=Cctlr.SBL)
        check(call, given | {"c30": 0x1000}, arrived | {"c30": 0x804}, cctlr=Cctlr.PCCBO)


def test_base_branches_are_bounded_by_pcc(check):
    for distance, ends in ((0x1800, "fetch bounds"), (1 << 20, "fetch tag")):
        pcc = PCC.at(ENTRY + distance)
        arrived = {"pcc": pcc if ends == "fetch bounds" else pcc.untagged()}
        check(A64["B"](imm26=distance // 4), {"pcc": PCC}, arrived, ends)
        check(A64["RET"](Rn=1), {"pcc": PCC, "c1": pcc.value}, arrived, ends)


def test_execution_stops_at_the_last_whole_instruction(check):
    count = A64["ADD_IMM"](x=1, imm12=1)
    pcc = Capability.over(ENTRY, 11)
    check([count] * 4, {"pcc": pcc}, {"c0": 2, "pcc": pcc.at(ENTRY + 8)}, "fetch bounds")
