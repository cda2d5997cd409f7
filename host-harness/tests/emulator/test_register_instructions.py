# SPDX-License-Identifier: BSD-2-Clause
"""Each Morello instruction that touches no memory, with the cases in which it must refuse."""

from collections import Counter

import pytest

from capio.isa.capability import ALL_PERMS, NULL, ROOT, SENTRY, WORD, Capability, Perm
from capio.isa.case import CODE_PAGE, ENTRY, Cctlr
from capio.isa.encodings import ACCESSES, BRANCHES, MORELLO, system_register

N, Z, C, V = 8, 4, 2, 1
BASE = 0x12340
CAP = Capability.over(BASE, 0x100).at(BASE + 0x18)
SEALED = CAP.sealed(7)
KEY = Capability.over(4, 8).at(7)
FAR = 1 << 20  # from CAP, beyond where its bounds can be represented
FLAGGED = CAP.at(CAP.value | 0x0F << 56)
PCC = Capability.over(CODE_PAGE, 0x2000).at(ENTRY)

EXAMPLES = []


def example(name, c1, c2=0, c0=None, flags=None, ends="end", given=(), controls=(), **fields):
    """The instruction reads C1 and C2, and must leave `c0` in C0, or leave C0 alone."""
    operands = {"Cn": 1, "Rn": 1, "Cm": 2, "Rm": 2}
    fields = {key: n for key, n in operands.items() if key in MORELLO[name].fields} | fields
    changes = {} if c0 is None else {"c0": c0}
    before = {"c0": ROOT, "c1": c1, "c2": c2, **dict(given)}
    test = (MORELLO[name](**fields), before, changes, ends, flags)
    EXAMPLES.append(pytest.param(name, test, dict(controls), id=name))


def derives(name, source, c2, result, **more):
    """It gives `result`, and the same without a tag from an untagged or a sealed source."""
    example(name, source, c2, result, **more)
    example(name, source.untagged(), c2, result.untagged(), **more)
    example(name, source.sealed(7), c2, result.sealed(7).untagged(), **more)


def bounded(base, length):
    return Capability.over(base, length)


for getter, of_cap, of_null in [
    ("GCBASE", BASE, 0),
    ("GCLEN", 0x100, WORD - 1),
    ("GCLIM", BASE + 0x100, WORD - 1),
    ("GCOFF", 0x18, 0),
    ("GCVALUE", BASE + 0x18, 0),
    ("GCPERM", ALL_PERMS, 0),
    ("GCTYPE", 7, 0),
    ("GCSEAL", 1, 0),
    ("GCTAG", 1, 0),
    ("CFHI", SEALED.meta, 0),
]:
    example(f"{getter}_R_C_C", SEALED, c0=of_cap)
    example(f"{getter}_R_C_C", NULL, c0=of_null)
example("GCFLGS_R_C_C", FLAGGED, c0=0x0F << 56)
example("GCFLGS_R_C_C", CAP, c0=0)
example("GCBASE_R_C_C", FLAGGED, c0=BASE)

for length, rounded, mask in [
    (0x3FFF, 0x3FFF, -1),
    (0x4001, 0x4008, -8),
    (0x7FF9, 0x8000, -16),
    (2**40 + 1, 2**40 + 2**29, -(2**29)),
]:
    example("RRLEN_R_R_C", length, c0=rounded)
    example("RRMASK_R_R_C", length, c0=mask)

derives("ADD_C_CIS_C", CAP, 0, CAP.at(CAP.value + 0x123), imm12=0x123)
example("ADD_C_CIS_C", CAP, c0=CAP.at(CAP.value + FAR).untagged(), imm12=FAR >> 12, sh=1)
derives("SUB_C_CIS_C", CAP, 0, CAP.at(CAP.value - 0x1000), imm12=1, sh=1)
example("SUB_C_CIS_C", CAP, c0=CAP.at(CAP.value - FAR).untagged(), imm12=FAR >> 12, sh=1)
derives("ADD_C_CRI_C", CAP, 0x1FF, CAP.at(CAP.value - 4), option=4, imm3=2)  # SXTB #2
example("ADD_C_CRI_C", CAP, FAR, CAP.at(CAP.value + FAR).untagged(), option=3)
example("ADD_C_CRI_C", CAP, ends="undefined", imm3=5)
derives("ALIGND_C_CI_C", CAP, 0, CAP.at(BASE + 0x10), imm6=4)
example("ALIGND_C_CI_C", CAP, c0=CAP.at(0).untagged(), imm6=20)
derives("ALIGNU_C_CI_C", CAP, 0, CAP.at(BASE + 0x20), imm6=4)
example("ALIGNU_C_CI_C", CAP, c0=CAP.at(FAR).untagged(), imm6=20)
derives("SCVALUE_C_CR_C", CAP, BASE - 1, CAP.at(BASE - 1))
example("SCVALUE_C_CR_C", CAP, FAR, CAP.at(FAR).untagged())
example("SCVALUE_C_CR_C", bounded(0, 16), -16, bounded(0, 16).at(-16).untagged())
derives("CPYVALUE_C_C_C", CAP, ROOT.at(BASE), CAP.at(BASE))
example("CPYVALUE_C_C_C", CAP, FAR, CAP.at(FAR).untagged())
derives("SCOFF_C_CR_C", CAP, 0x40, CAP.at(BASE + 0x40))
example("SCOFF_C_CR_C", CAP, FAR, CAP.at(BASE + FAR).untagged())
derives("CPYTYPE_C_C_C", KEY.at(4), SEALED, KEY)
example("CPYTYPE_C_C_C", ROOT, CAP, ROOT.at(-1))

for setter in ("SCBNDS_C_CR_C", "SCBNDSE_C_CR_C"):
    derives(setter, CAP, 0xE8, bounded(CAP.value, 0xE8))
    example(setter, CAP, 0xE9, bounded(CAP.value, 0xE9).untagged())
    example(setter, CAP.at(BASE - 1), 1, bounded(BASE - 1, 1).untagged())
    example(setter, ROOT.at(1), 0x3FFF, bounded(1, 0x3FFF))
example("SCBNDS_C_CR_C", ROOT.at(1), 0x4000, bounded(0, 0x4008).at(1))
example("SCBNDSE_C_CR_C", ROOT.at(1), 0x4000, bounded(0, 0x4008).at(1).untagged())
derives("SCBNDS_C_CI_C", CAP, 0, bounded(CAP.value, 63), imm6=63)
derives("SCBNDS_C_CI_S", CAP, 0, bounded(CAP.value, 32), imm6=2)
example("SCBNDS_C_CI_S", CAP, c0=bounded(CAP.value, 0x100).untagged(), imm6=16)

derives("CLRPERM_C_CR_C", CAP, Perm.STORE | Perm.SEAL | 1 << 40, CAP.without(0x10800))
derives("CLRPERM_C_CI_C", CAP, 0, CAP.without(Perm.LOAD | Perm.EXECUTE), perm=5)
example("CLRPERM_C_CI_C", CAP, c0=CAP.without(Perm.STORE), perm=2)

for operation, flags in (("BIC", 0x03), ("ORR", 0x3F), ("EOR", 0x33)):
    derives(f"{operation}FLGS_C_CI_C", FLAGGED, 0, CAP.at(CAP.value | flags << 56), imm8=0x3C)
    derives(f"{operation}FLGS_C_CR_C", FLAGGED, 0x3C << 56 | 0xFF, CAP.at(CAP.value | flags << 56))
derives("SCFLGS_C_CR_C", FLAGGED, 0x3C << 56 | 0xFF, CAP.at(CAP.value | 0x3C << 56))

example("CPY_C_C_C", SEALED, c0=SEALED)
example("CPY_C_C_C", 0, c0=CAP, given={"csp_el0": CAP}, Cn=31)
example("CLRTAG_C_C_C", SEALED, c0=SEALED.untagged())
example("CLRTAG_C_C_C", NULL, c0=NULL)
example("CSEL_C_CI_C", SEALED, CAP, SEALED, controls={"nzcv": Z})
example("CSEL_C_CI_C", SEALED, CAP, CAP)
example("CSEL_C_CI_C", 0, 0, NULL, given={"csp_el0": CAP}, Cm=31)
example("CTHI_C_CR_C", CAP, ROOT.meta, ROOT.at(CAP.value).untagged())
example("CTHI_C_CR_C", CAP, CAP.meta, CAP.untagged())

FORGED = CAP.untagged()
example("SCTAG_C_CR_C", FORGED, 1, CAP, controls={"el": 1})
example("SCTAG_C_CR_C", CAP, 2, FORGED, controls={"el": 1})
example("SCTAG_C_CR_C", FORGED, 1, ends="undefined")
example("SCTAG_C_CR_C", CAP, 1, FORGED, controls={"el": 1, "chcr": 1})
example("SCTAG_C_CR_C", FORGED, 1, CAP, controls={"el": 2, "chcr": 1})
example("SCTAG_C_CR_C", CAP, 1, FORGED, controls={"el": 2, "cscr": 1})
example("SCTAG_C_CR_C", FORGED, 1, CAP, controls={"el": 3, "cscr": 1})
example("SCTAG_C_CR_C", CAP, 1, FORGED, given={"pcc": PCC.without(Perm.SYSTEM)}, controls={"el": 1})

example("BUILD_C_C_C", SEALED.untagged(), ROOT, CAP)
example("BUILD_C_C_C", CAP, NULL, CAP)
for poor in (ROOT.untagged(), ROOT.sealed(7), ROOT.without(Perm.LOAD), bounded(BASE, 0xFF)):
    example("BUILD_C_C_C", FORGED, poor, FORGED)
    example("BUILD_C_C_C", SEALED, poor, FORGED)

example("SEAL_C_CC_C", CAP, KEY, SEALED)
example("CSEAL_C_C_C", CAP, KEY, SEALED, V)
example("CSEAL_C_C_C", CAP, -1, CAP, V)
example("UNSEAL_C_CC_C", SEALED, KEY, CAP)
example("UNSEAL_C_CC_C", SEALED, KEY.without(Perm.GLOBAL), CAP.without(Perm.GLOBAL))
for poor in (KEY.untagged(), KEY.sealed(5), KEY.without(0xC00), bounded(4, 3).at(7)):
    example("SEAL_C_CC_C", CAP, poor, SEALED.untagged())
    example("CSEAL_C_C_C", CAP, poor, CAP, 0, controls={"nzcv": 15})
    example("UNSEAL_C_CC_C", SEALED, poor, FORGED)
example("SEAL_C_CC_C", CAP, ROOT.at(0x8007), SEALED.untagged())
example("SEAL_C_CC_C", CAP.sealed(5), KEY, SEALED.untagged())
example("UNSEAL_C_CC_C", SEALED, KEY.at(6), FORGED)
example("UNSEAL_C_CC_C", CAP, ROOT, FORGED)
example("SEAL_C_CI_C", CAP, c0=CAP.sealed(SENTRY), form=SENTRY)
example("SEAL_C_CI_C", SEALED, c0=CAP.sealed(3).untagged(), form=3)
example("SEAL_C_CI_C", CAP, ends="undefined", form=0)

example("CHKEQ___CC_C", CAP, CAP, flags=Z)
for other in (FORGED, SEALED, CAP.at(BASE)):
    example("CHKEQ___CC_C", CAP, other, flags=0, controls={"nzcv": 15})
example("CHKSLD_C_C", SEALED, flags=V)
example("CHKSLD_C_C", CAP, flags=0, controls={"nzcv": 15})
example("CHKTGD_C_C", CAP, flags=C)
example("CHKTGD_C_C", FORGED, flags=0, controls={"nzcv": 15})
example("CHKSS___CC_C", SEALED, ROOT, flags=N)
example("CHKSSU_C_CC_C", SEALED, ROOT, CAP, N)
example("CHKSSU_C_CC_C", SEALED, ROOT.sealed(5), SEALED, N)
example("CHKSSU_C_CC_C", SEALED.untagged(), ROOT.untagged(), SEALED.untagged(), N)
for poor in (ROOT.untagged(), ROOT.without(Perm.LOAD), bounded(BASE + 1, 0x100)):
    example("CHKSS___CC_C", SEALED, poor, flags=0)
    example("CHKSSU_C_CC_C", SEALED, poor, SEALED, 0)
example("SUBS_R_CC_C", CAP, CAP.at(BASE), 0x18, C)
example("SUBS_R_CC_C", CAP, CAP, 0, Z | C)
example("SUBS_R_CC_C", CAP, FORGED, 1, C)
example("SUBS_R_CC_C", FORGED, CAP, 3, N)

# The conversions, relative to a register, to DDC and to PCC.
for suffix, holder, offsets in (
    ("", "c2", Cctlr.DDCBO),
    ("D", "ddc_el0", Cctlr.DDCBO),
    ("P", "pcc", Cctlr.PCCBO),
):
    name = f"CVT{suffix}_R_C{'' if suffix else 'C'}_C"
    relative = {"given": {holder: PCC}, "controls": {"cctlr": offsets}}
    example(name, CAP, c0=CAP.value, flags=C, given={holder: PCC})
    example(name, CAP, c0=CAP.value - CODE_PAGE, flags=C, **relative)
    example(name, PCC.at(CODE_PAGE), c0=0, flags=Z | C, **relative)
    example(name, FORGED, c0=0, flags=0, **relative)

    for zero in ("", "Z"):
        name = f"CVT{suffix}{zero}_C_{'' if suffix else 'C'}R_C"
        held, index = ({holder: PCC}, {"Rn": 2}) if suffix else ({}, {})
        example(name, PCC, ENTRY + 8, PCC.at(ENTRY + 8), given=held, **index)
        example(name, PCC, FAR, PCC.at(FAR).untagged(), given=held, **index)
        as_offsets = {"given": held, "controls": {"cctlr": offsets}, **index}
        example(name, PCC, 8, PCC.at(CODE_PAGE + 8), **as_offsets)
        example(name, PCC, 0, NULL if zero else PCC.at(CODE_PAGE), **as_offsets)
example("CVTD_C_R_C", BASE, c0=SEALED.at(BASE).untagged(), given={"ddc_el0": SEALED})

IN_C64 = {"given": {"pcc": PCC, "ddc_el0": CAP, "c28": SEALED}, "controls": {"c64": True}}
BY_OFFSET = {"given": {"pcc": PCC}, "controls": {"cctlr": Cctlr.PCCBO}}
example("ADR_C_I_C", 0, c0=ENTRY + 9, immhi=2, immlo=1)
example("ADR_C_I_C", 0, c0=0x809, immhi=2, immlo=1, **BY_OFFSET)
example("ADR_C_I_C", 0, c0=PCC.at(ENTRY - 4), P=1, immhi=-1, **IN_C64)
example("ADR_C_I_C", 0, c0=PCC.at(ENTRY - FAR).untagged(), P=1, **IN_C64)
example("ADRP_C_I_C", 0, c0=CODE_PAGE + 0x1000, immlo=1)
example("ADRP_C_I_C", 0, c0=0x1000, immlo=1, **BY_OFFSET)
example("ADRP_C_IP_C", 0, c0=PCC.at(CODE_PAGE + 0x1000), immlo=1, **IN_C64)
example("ADRP_C_IP_C", 0, c0=PCC.at(CODE_PAGE - FAR).untagged(), immhi=-FAR >> 14, **IN_C64)
example("ADRDP_C_ID_C", 0, c0=CAP.at(0x13000), immlo=1, **IN_C64)
FROM_C28 = IN_C64 | {"controls": {"c64": True, "cctlr": Cctlr.ADRDPB}}
example("ADRDP_C_ID_C", 0, c0=SEALED.at(0x13000).untagged(), immlo=1, **FROM_C28)

example("BX___C", 0)
example("BX___C", 0, controls={"c64": True})
example("MRS_C_I_C", 0, c0=SEALED, given={"cid_el0": SEALED}, **system_register("cid_el0"))
example("MRS_C_I_C", 0, ends="undefined", **system_register("nzcv"))
example("MSR_C_I_C", CAP, given={"cid_el0": CAP}, Ct=1, **system_register("cid_el0"))
example("MSR_C_I_C", CAP, ends="undefined", Ct=1, **system_register("ctpidrro_el0"))


@pytest.mark.parametrize(("name", "test", "controls"), EXAMPLES)
def test_example(check, name, test, controls):
    check(*test, **controls)


def test_every_encoding_has_examples():
    counts = Counter(example.values[0] for example in EXAMPLES)
    assert {name for name, n in counts.items() if n >= 2} == MORELLO.keys() - ACCESSES - BRANCHES


@pytest.mark.parametrize("name", [n for n in MORELLO if not n.startswith(("ADR", "SCTAG", "STCT"))])
def test_traps_while_capabilities_are_off(check, name):
    result = check(
        MORELLO[name](**{"form": 1} if name == "SEAL_C_CI_C" else {}), ends="capability trap", cen=1
    )
    assert result["pcc"].value == ENTRY
