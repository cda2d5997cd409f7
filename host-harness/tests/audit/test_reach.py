# SPDX-License-Identifier: BSD-2-Clause
"""Which capabilities can be reached, in made-up states."""

from dataclasses import replace

import pytest

from capio.audit.paging import Page
from capio.audit.reach import reachable
from capio.isa.capability import LOAD_BRANCH, LOAD_PAIR_BRANCH, SENTRY, Capability, Perm

LOADS = Perm.LOAD | Perm.LOAD_CAP | Perm.MUTABLE_LOAD
PAIRS = Perm.BRANCH_SEALED_PAIR
PAGE = Page(vaddr=0x1000, paddr=0x7000, loads_tags=True)
PRIZE = Capability.over(0x8000_0000, 4, Perm.LOAD | Perm.STORE | PAIRS)


def slot(offset, perms=LOADS, size=16):
    return Capability.over(PAGE.vaddr + offset, size, perms)


def routes(*registers, memory=None, pages=(PAGE,)):
    granules = {PAGE.paddr + offset: value for offset, value in (memory or {}).items()}
    named = {f"c{number}": value for number, value in enumerate(registers)}
    return {held.capability: held.route for held in reachable(named, granules, pages)}


def test_loads_are_followed_through_a_cycle():
    memory = {0: slot(0x20, size=32), 0x20: slot(0), 0x30: slot(0x80), 0x80: PRIZE}
    assert routes(slot(0), memory=memory)[PRIZE] == "c0 > load 0x1000 > load 0x1030 > load 0x1080"


@pytest.mark.parametrize(
    "register",
    [
        slot(0x10).untagged(),
        slot(0x10).sealed(9),
        slot(0x10, LOADS & ~Perm.LOAD),
        slot(0x10, LOADS & ~Perm.LOAD_CAP),
        slot(0x10, size=15),
        slot(0x11, size=32),
        slot(0),
    ],
)
def test_a_load_needs_a_capability_that_allows_it(register):
    assert PRIZE in routes(slot(0x10), memory={0x10: PRIZE})
    assert set(routes(register, memory={0x10: PRIZE})) <= {register}


@pytest.mark.parametrize("change", [{"loads_tags": False}, {"paddr": 0x6000}, {"vaddr": 0x2000}])
def test_a_load_needs_a_page_that_allows_it(change):
    assert PRIZE not in routes(slot(0), memory={0: PRIZE}, pages=[replace(PAGE, **change)])


def test_any_mapping_of_a_page_will_do():
    pages = [replace(PAGE, vaddr=0), PAGE]
    assert PRIZE in routes(slot(0), memory={0: PRIZE}, pages=pages)


def test_without_mutable_load_all_that_follows_is_read_only():
    memory = {0: slot(0x10), 0x10: PRIZE}
    weak = slot(0, LOADS & ~Perm.MUTABLE_LOAD)
    assert PRIZE not in routes(weak, memory=memory)
    assert PRIZE.without(Perm.STORE) in routes(weak, memory=memory)
    assert PRIZE in routes(weak, slot(0), memory=memory)


def test_a_sealed_capability_keeps_its_permissions_through_such_a_load():
    assert PRIZE in routes(slot(0, LOADS & ~Perm.MUTABLE_LOAD), memory={0: PRIZE.sealed(SENTRY)})


@pytest.mark.parametrize("otype", [SENTRY, LOAD_PAIR_BRANCH, LOAD_BRANCH])
def test_a_branch_unseals(otype):
    assert routes(slot(0).sealed(otype), memory={0: PRIZE})[PRIZE] == "c0 > unseal > load 0x1000"


CODE = Capability.over(0x4000, 64, Perm.EXECUTE | PAIRS)


@pytest.mark.parametrize(
    ("key", "opens"),
    [
        (Capability.over(4, 1, Perm.UNSEAL), True),
        (Capability.over(4, 1, Perm.UNSEAL).sealed(SENTRY), True),
        (Capability.over(4, 1, Perm.UNSEAL).sealed(4), False),
        (Capability.over(4, 1, Perm.LOAD), False),
        (Capability.over(0, 4, Perm.UNSEAL), False),
        (Capability.over(5, 9, Perm.UNSEAL), False),
        (CODE.sealed(4), True),
        (CODE.sealed(5), False),
        (CODE.without(PAIRS).sealed(4), False),
        (CODE.without(Perm.EXECUTE).sealed(4), False),
        (Capability.over(4, 1, Perm.SEAL), True),
        (Capability.over(5, 1, Perm.SEAL), False),
    ],
)
def test_other_types_need_an_unsealer_or_the_other_half_of_a_pair(key, opens):
    assert (PRIZE in routes(PRIZE.sealed(4), slot(0), memory={0: key})) == opens


def test_half_a_pair_needs_the_permission_itself():
    lone = PRIZE.without(PAIRS)
    assert lone not in routes(lone.sealed(4), CODE.sealed(4))
