# SPDX-License-Identifier: BSD-2-Clause
"""No unprivileged sequence widens bounds, adds a permission or makes a tag from nothing."""

from itertools import islice
from random import Random

import pytest

from capio.isa.capability import ALL_PERMS, ROOT, WORD, Capability, Perm
from capio.isa.case import DATA, ENTRY, REGISTERS, Case, Controls, State
from capio.isa.encodings import ACCESSES, BRANCHES, ENCODINGS, MORELLO, describe, identify
from capio.isa.generate import Generator

# What EL0 cannot read. If a tag of theirs turned up, nothing else might explain it.
PRIVILEGED = {"csp_el1", "csp_el2", "ddc_el1", "ddc_el2", "ctpidr_el1", "cvbar_el1"}
PRIVILEGED |= {"celr_el1", "celr_el2"}
REACHABLE = [name for name in REGISTERS if name not in PRIVILEGED]
UNSEALERS = {"UNSEAL_C_CC_C", "CHKSSU_C_CC_C", "BUILD_C_C_C", *BRANCHES}


def within(inner, outer):
    (base, limit), (outer_base, outer_limit) = inner.bounds, outer.bounds
    return outer_base <= base and limit <= outer_limit and not inner.perms & ~outer.perms


def gains(case, result):
    """The capabilities of the result that none held at the start accounts for."""
    held = [case.state[name] for name in REACHABLE if case.state[name].tag]
    may_unseal = any(identify(word)[0] in UNSEALERS for word in case.code)
    sources = [c for c in held if may_unseal or not c.otype]
    made = {result[name] for name in REACHABLE if result[name].tag} - set(held)
    return [c for c in made if not any(within(c, source) for source in sources)]


def modest(state):
    """Without any capability so wide that it would account for everything."""
    narrow = Capability.over(DATA, 256, ALL_PERMS & ~Perm.EXECUTE)
    registers = {name: state[name] for name in REGISTERS if name not in ("pcc", "cvbar_el1")}
    for name, c in registers.items():
        if c.tag and c.bounds[1] - c.bounds[0] >= 1 << 47 and name not in PRIVILEGED:
            registers[name] = narrow
    pcc = Capability.over(ENTRY - 0x20, 0x60, state["pcc"].perms & ~Perm.STORE).at(ENTRY)
    return State(registers | {"pcc": pcc}, state.controls)


def unprivileged_cases(seed, count):
    names = [name for name in ENCODINGS if name not in ("BR", "BLR", "RET")]  # these could loop
    names += 2 * sorted(MORELLO.keys() - ACCESSES - BRANCHES)
    last = narrowed = None
    for case in islice(Generator(seed, unprivileged=True).cases(names, longest=8), count):
        if case.state is not last:
            last, narrowed = case.state, modest(case.state)
        yield Case(case.code, narrowed)


@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_gains_authority(cpu, seed):
    cases = list(unprivileged_cases(seed, 4000))
    derived = 0
    for case, result in zip(cases, cpu.run(cases), strict=True):
        assert not gains(case, result), [describe(word) for word in case.code]
        derived += any(
            result[f"c{n}"].tag and result[f"c{n}"] != case.state[f"c{n}"] for n in range(31)
        )
    assert derived > 400, "the cases must make capabilities for this to mean anything"


def test_no_word_in_morellos_space_gains_authority(cpu):
    """Random words, so also those that no table lists. Their registers are all in use."""
    random, cases = Random(3), []
    for case in unprivileged_cases(3, 4000):
        top = random.choice((0x02, 0x22, 0x42, 0x62, 0x82, 0xA2, 0xC2, 0xC2, 0xC2, 0xC2, 0xE2))
        word = top << 24 | random.getrandbits(24) & ~0x318 | (top == 0xC2) * 0xC00000
        cases.append(Case([word], case.state))
    for case, result in zip(cases, cpu.run(cases), strict=True):
        assert not gains(case, result), describe(case.code[0])
        if case.code[0] >> 25 & 0xF == 1 and identify(case.code[0])[0] == ".inst":
            assert result.exception == "undefined", describe(case.code[0])


def test_the_check_notices_a_forgery(cpu):
    state = modest(State({"c1": ROOT.untagged(), "c2": Capability(1)}, Controls(el=1)))
    case = Case([MORELLO["SCTAG_C_CR_C"](Cn=1, Rm=2)], state)
    assert gains(case, cpu.run([case])[0]) == [ROOT]


def test_bounds_agree_with_a_second_implementation(cpu):
    random, cases, expected = Random(4), [], []
    code = [
        MORELLO[name](Cn=1, **fields)
        for name, fields in (
            ("SCBNDSE_C_CR_C", {"Cd": 3, "Rm": 2}),
            ("SCBNDS_C_CR_C", {"Cd": 1, "Rm": 2}),
            ("GCBASE_R_C_C", {"Rd": 4}),
            ("GCLIM_R_C_C", {"Rd": 5}),
        )
    ]
    for _ in range(2000):
        base = random.getrandbits(random.randint(1, 55))
        length = min(
            max((1 << random.randrange(64)) - random.getrandbits(random.randrange(1, 20)), 0),
            WORD - 1 - base,
        )
        cases.append(Case(code, State({"c1": ROOT.at(base), "c2": Capability(length)})))
        expected.append((Capability.over(base, length), (base, base + length)))
    for (cap, asked), result in zip(expected, cpu.run(cases), strict=True):
        assert result["c1"] == cap
        assert (result["c4"].value, result["c5"].value) == cap.bounds
        assert result["c3"].tag == (cap.bounds == asked)
        assert asked[1] - asked[0] >= 0x4000 or cap.bounds == asked
