# SPDX-License-Identifier: BSD-2-Clause
"""A known departure of QEMU-CHERI excuses that departure, and nothing else."""

from dataclasses import replace
from pathlib import Path

import pytest

from capio import machine, paths
from capio.isa import departures
from capio.isa.capability import ROOT
from capio.isa.case import DATA, REGISTERS, Case, FinalState, State
from capio.isa.differential import Difference
from capio.isa.encodings import MORELLO

SEALED = ROOT.at(DATA).sealed(5)


@pytest.fixture
def ours(our_qemu):
    return machine.probe(our_qemu)


@pytest.fixture
def theirs(ours):
    return replace(ours, path=Path("qemu-cheri"), has_access_log=False)


def with_tags(result, *names):
    tags = result.word("tags") | sum(1 << REGISTERS.index(name) for name in names)
    at = len(result.record) - 64
    return FinalState(result.record[:at] + tags.to_bytes(8, "little") + result.record[at + 8 :])


def unseal(cpu, authority, *also_tagged):
    """Our result, beside one in which the unsealing worked."""
    case = Case(
        [MORELLO["UNSEAL_C_CC_C"](Cd=0, Cn=1, Cm=2)], State({"c1": SEALED, "c2": authority})
    )
    [result] = cpu.run([case])
    assert not result["c0"].tag
    return Difference(0, case, result, with_tags(result, "c0", *also_tagged))


def test_a_departure_is_recognised_whichever_emulator_comes_first(cpu, ours, theirs):
    difference = unseal(cpu, ROOT.at(5).sealed(7))
    swapped = replace(difference, first=difference.second, second=difference.first)
    assert departures.explain(difference, ours, theirs).name == "sealed-authority"
    assert departures.explain(swapped, theirs, ours).name == "sealed-authority"


def test_the_same_fault_in_our_emulator_is_not_excused(cpu, ours, theirs):
    difference = unseal(cpu, ROOT.at(5).sealed(7))
    assert departures.explain(difference, theirs, ours) is None
    assert departures.explain(difference, ours, ours) is None


def test_another_cause_is_not_excused(cpu, ours, theirs):
    assert departures.explain(unseal(cpu, ROOT.at(6)), ours, theirs) is None


def test_a_further_change_is_not_excused(cpu, ours, theirs):
    assert departures.explain(unseal(cpu, ROOT.at(5).sealed(7), "c9"), ours, theirs) is None


@pytest.mark.parametrize("departure", departures.DEPARTURES, ids=lambda departure: departure.name)
def test_the_manual_lists_it(departure):
    row = f"| `{departure.name}` | {departure.summary} | `{departure.settled_by}` |"
    assert row in (paths.ROOT / "docs/internals/conformance.md").read_text()
