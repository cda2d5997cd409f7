# SPDX-License-Identifier: BSD-2-Clause
"""Each Morello load, store and atomic: what it moves, and each way in which it must fault."""

import re
from dataclasses import dataclass

import pytest

from capio.isa.capability import ROOT, Capability, Perm
from capio.isa.case import CODE_PAGE, DATA, END, ENTRY, Page
from capio.isa.encodings import A64, ACCESSES, MORELLO

TARGET = DATA + 64  # granule 4
OLD = [Capability(0x8788898A8B8C8D8E, 0xFFFFC00000010005, True), ROOT.at(0x22)]
NEW = [Capability(0x1112131415161718, 0xFFFFC00000010005, True).sealed(9), ROOT.at(0x44)]
WRITES = Perm.STORE | Perm.STORE_CAP | Perm.STORE_LOCAL | Perm.MUTABLE_LOAD
SPECIAL = {"LDR_C_I_C", "LDCT_R_R__", "STCT_R_R__"}


@dataclass(frozen=True)
class Form:
    """What Arm's name for an encoding says of it. Data is in C2 and C3, and the base in C1."""

    name: str

    def has(self, pattern):
        return bool(re.search(pattern, self.name))

    @property
    def size(self):
        if self.has("_C$"):
            return 32 if self.has(r"^\w+?P_") and not self.has("^SWP") else 16
        if self.has("_V_"):
            return {"B": 1, "H": 2, "S": 4, "D": 8, "Q": 16}[self.name[-1]]
        by_mnemonic = {"B": 1, "H": 2, "W": 4}.get(self.name.split("_")[0][-1])
        return by_mnemonic or int(self.name[-2:]) // 8

    def instruction(self):
        """The word, the offset that it adds to reach memory, and the one that it writes back."""
        scale = 1 if self.has("UR") else min(self.size, 16)
        values = {"Rn": 1, "Ct": 2, "Rt": 2, "Ct2": 3, "Cs": 3, "Rs": 5}
        values |= {"imm7": -1, "imm9": 3 if self.has("RUI") else -1, "imm12": 3}
        values |= {"Rm": 4, "S": 1, "sign": 1}  # W4, which holds -2, signed and scaled
        fields = {key: values[key] for key in MORELLO[self.name].fields if key in values}
        offset = scale * next((v for k, v in fields.items() if "imm" in k), -2 * ("Rm" in fields))
        word = MORELLO[self.name](**fields)
        return word, 0 if self.has("RIAW") else offset, offset if self.has("RI[AB]W") else None

    def run(self, check, authority, by_ddc, ends="end", new=NEW, loaded=OLD, at=TARGET, **controls):
        word, offset, moved = self.instruction()
        base = Capability(at - offset) if by_ddc else authority.at(at - offset)
        given = {"c1": base, "c2": new[0], "c3": new[1], "c4": 0xFFFFFFFE, "c5": 7}
        given |= {"m4": OLD[0], "m5": OLD[1], "ddc_el0": authority if by_ddc else 0}
        code = [word]
        if self.has("^CAS"):
            given["c3"] = loaded[0]
        if self.has("^SWP"):
            given["c3"] = new[0]
        exclusive = self.has("^STL?X") and ends == "end"
        if exclusive:
            claim = MORELLO["LDXP_C_R_C" if self.size == 32 else "LDXR_C_R_C"]
            code.insert(0, claim(Rn=1, Ct=6, **{"Ct2": 7} if self.size == 32 else {}))

        changes = self.effect(new, loaded) if ends == "end" else {}
        if exclusive:
            changes |= {"c5": 0, "c6": OLD[0], "c7": OLD[1] if self.size == 32 else 0}
        if moved is not None and ends == "end":
            changes["c1"] = base.at(base.value + moved)
        if ends != "end" and self.has("^STN?P") and authority.bounds[1] == TARGET + 31:
            changes["m4"] = new[0]  # the first of a pair is stored before the second is checked
        return check(code, given, changes, ends, c64=self.has("^A") == by_ddc, **controls)

    def effect(self, new, loaded):
        count, bits = self.size // 16, 8 * self.size
        if self.has("^CAS"):
            return {"m4": new[0]}
        if self.has("^SWP"):
            return {"m4": new[0], "c2": loaded[0]}
        if self.has("_C$"):
            names, values = (("c2", "c3"), loaded) if self.has("LD") else (("m4", "m5"), new)
            return dict(zip(names[:count], values, strict=False))
        if self.has("ST"):
            merged = as_bits(OLD[0]) >> bits << bits | as_bits(new[0]) % 2**bits
            return {"m4": Capability(merged % 2**64, merged >> 64)}
        if self.has("_V_"):
            return {}
        value = OLD[0].value % 2**bits
        return {"c2": (value - 2**bits) % 2 ** int(self.name[-2:]) if self.has("RS") else value}


def as_bits(c):
    return c.meta << 64 | c.value


def forms(pattern=""):
    names = sorted(MORELLO.keys() & ACCESSES - SPECIAL)
    chosen = [Form(name) for name in names if re.search(pattern, name)]
    return pytest.mark.parametrize("form", chosen, ids=lambda form: form.name)


by_either = pytest.mark.parametrize("by_ddc", [False, True], ids=["capability", "ddc"])
LOADS_CAPS, STORES_CAPS = r"^(A?LD|CAS|SWP).*_C$", r"^(A?ST|CAS|SWP).*_C$"


def exact(form):
    return Capability.over(TARGET, form.size)


@forms()
@by_either
def test_moves_exactly_its_bytes(check, form, by_ddc):
    result = form.run(check, exact(form), by_ddc)
    if form.has("LD.*_V_"):
        assert result.simd(2) == as_bits(OLD[0]) % 2 ** (8 * form.size)


@forms()
@by_either
def test_faults(check, form, by_ddc):
    good = exact(form)
    needs = [Perm.LOAD] * form.has("LD|CAS|SWP") + [Perm.STORE] * form.has("ST|CAS|SWP")
    for authority, fault in [
        (good.untagged().sealed(7).without(Perm.LOAD | Perm.STORE), "tag"),
        (good.sealed(7).without(Perm.LOAD | Perm.STORE), "seal"),
        *((good.without(perm), "permission") for perm in needs),
        (Capability.over(TARGET + 1, 64, 0), "permission"),
        (Capability.over(TARGET + 1, 64), "bounds"),
        (Capability.over(TARGET, form.size - 1), "bounds"),
    ]:
        result = form.run(check, authority, by_ddc, fault)
        assert result["pcc"].value == ENTRY
        assert result.word("far") in (TARGET, TARGET + form.size - 16)
        is_write = bool(result.word("esr") & 0x40)
        assert is_write == (form.has("ST") or authority == good.without(Perm.STORE))


@forms(r"_C$|^A(LDAR|STLR)_R")
def test_needs_alignment(check, form):
    form.run(check, ROOT, False, "alignment", at=TARGET + 2)


@forms(LOADS_CAPS)
@by_either
def test_loaded_capabilities_lose_what_the_way_to_them_lacks(check, form, by_ddc):
    untagged = [c.untagged() for c in OLD]
    form.run(check, ROOT.without(Perm.LOAD_CAP), by_ddc, loaded=untagged)
    form.run(check, ROOT, by_ddc, loaded=untagged, page=Page.STORE_CAPS)
    read_only = [c.without(WRITES) for c in OLD]
    form.run(check, ROOT.without(Perm.MUTABLE_LOAD), by_ddc, loaded=read_only)
    form.run(
        check,
        ROOT,
        by_ddc,
        "page-permission",
        page=Page.STORE_CAPS | Page.LOAD_CAPS | Page.LOAD_TRAP,
    )


@forms(STORES_CAPS)
@by_either
def test_storing_a_tag_needs_more(check, form, by_ddc):
    local, untagged = [c.without(Perm.GLOBAL) for c in NEW], [c.untagged() for c in NEW]
    form.run(check, ROOT.without(Perm.STORE_CAP), by_ddc, "permission")
    form.run(check, ROOT.without(Perm.STORE_CAP), by_ddc, new=untagged)
    form.run(check, ROOT.without(Perm.STORE_LOCAL), by_ddc, "permission", new=local)
    form.run(check, ROOT.without(Perm.STORE_LOCAL), by_ddc)
    form.run(check, ROOT, by_ddc, new=local)
    form.run(check, ROOT, by_ddc, new=untagged, page=Page.LOAD_CAPS)
    if not form.has("^STL?X"):  # which, with no claim on the address, never reach the page
        form.run(check, ROOT, by_ddc, "page-permission", page=Page.LOAD_CAPS)


@forms("^CAS")
def test_compare_includes_the_tag(check, form):
    given = {"c1": TARGET, "c2": NEW[0], "c3": OLD[0].untagged(), "m4": OLD[0]}
    check(form.instruction()[0], given, {"c3": OLD[0]})


@forms("^STL?X")
def test_store_exclusive_fails_without_its_claim(check, form):
    store = form.instruction()[0]
    given = {"c1": TARGET, "c2": NEW[0], "c3": NEW[1], "m4": OLD[0]}
    check(store, given, {"c5": 1})

    # An integer store of the very same bytes took the tag, and so is a change.
    claim, rewrite = MORELLO["LDXP_C_R_C"](Rn=1, Ct=6, Ct2=7), A64["STR_UI"](size=3, Rn=1, Rt=6)
    check([claim, rewrite, store], given, {"c5": 1, "c6": OLD[0], "m4": OLD[0].untagged()})
    check([claim, store], given, {"c6": OLD[0]}, "page-permission", page=Page.LOAD_CAPS)


def test_literal_is_authorised_by_pcc(check):
    load = MORELLO["LDR_C_I_C"]
    words = END << 32 | END
    check([0xD503201F, load(imm17=-1)], {"ddc_el0": 0}, {"c0": Capability(words, words)})
    check(load(imm17=(TARGET - ENTRY) // 16), {"m4": OLD[0]}, {"c0": OLD[0]})
    check(load(), {"pcc": ROOT.without(Perm.LOAD).at(ENTRY)}, ends="permission")
    check(load(imm17=-1), {"pcc": Capability.over(ENTRY, 8)}, ends="bounds")
    check(
        load(imm17=(TARGET - ENTRY) // 16),
        {"pcc": Capability.over(CODE_PAGE, 0x1000).at(ENTRY)},
        ends="bounds",
    )


def test_load_tags(check):
    load = MORELLO["LDCT_R_R__"](Rn=1)
    given = {"c0": ROOT, "c1": TARGET, "m3": ROOT, "m4": ROOT, "m7": ROOT, "m8": ROOT}
    check(load, given, {"c0": 0b1001})
    check(load, given, {"c0": 0}, page=0)
    check(load, given | {"ddc_el0": ROOT.without(Perm.LOAD_CAP)}, {"c0": 0})
    check(load, given | {"ddc_el0": Capability.over(TARGET, 63)}, ends="bounds")
    check(load, given | {"c1": TARGET + 16}, ends="alignment")


def test_store_tags(check):
    store = MORELLO["STCT_R_R__"](Rn=1)
    given = {"c0": 0b10001, "c1": TARGET, "m4": ROOT.untagged(), "m5": ROOT}
    check(store, given, {"m4": ROOT, "m5": ROOT.untagged()}, el=1)
    check(store, given, {"m5": ROOT.untagged()}, el=1, chcr=1)
    check(store, given, ends="undefined")
    check(store, given | {"ddc_el1": ROOT.without(Perm.STORE_CAP)}, ends="permission", el=1)
    check(store, given | {"c1": TARGET + 16}, ends="alignment", el=1)
    check(store, given, ends="page-permission", el=1, page=0)


def test_sealed_capabilities_keep_their_permissions_through_a_read_only_way(check):
    given = {"c1": TARGET, "m4": NEW[0], "ddc_el0": ROOT.without(Perm.MUTABLE_LOAD)}
    check(MORELLO["LDR_C_RUIB_C"](Rn=1), given, {"c0": NEW[0]})


def test_pair_into_one_register_is_undefined(check):
    check(MORELLO["LDP_C_RIB_C"](Rn=1), {"c1": TARGET}, ends="undefined")
