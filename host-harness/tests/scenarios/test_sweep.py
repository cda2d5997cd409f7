# SPDX-License-Identifier: BSD-2-Clause
"""The sweep: its judge on made-up sightings, and the whole of it in a guest."""

import dataclasses
from collections import Counter

import msgspec
import pytest

from capio import manifest
from capio.manifest import Access, Slice
from capio.scenarios import Outcome, sweep
from capio.scenarios.sweep import Pass, Sighting, Sweep

DEFAULT = manifest.load("e1000e")
BAR, RING = Pass("dwords", DEFAULT.regions["bar0"]), Pass("bytes", DEFAULT.regions["tx-ring"])
BAR_EDGES, RING_EDGES = Pass("edges", BAR.region), Pass("edges", RING.region)


def grants(step):
    return [extent for extent in DEFAULT.granted() if extent.region == step.region.name]


def flawless(step):
    allowed = Counter(step.allowed(grants(step)))
    blocked = step.attempts(grants(step)) - allowed
    if step.region.kind == "mmio":
        return Sighting(blocked, arrived=allowed)
    return Sighting(blocked, Counter(at for at in allowed if at[0] == "write"), claimed=allowed)


def judged(step, seen):
    return sweep.judge([sweep.account(step, "driver", grants(step), seen)])


def test_what_the_default_manifest_owes():
    assert BAR.attempts(grants(BAR)).total() == 2 * 32_768
    assert BAR.allowed(grants(BAR)) == {
        ("read", 0x8),
        *((access, tail) for access in ("read", "write") for tail in (0x2818, 0x3818)),
    }
    assert {at for _, at in RING.allowed(grants(RING)) if at < 16} == {8, 9, 11, 12}
    assert {at for _, at in RING_EDGES.attempts(grants(RING)) if at < 16} == {7, 10, 11, 12, 13}


@pytest.mark.parametrize(
    ("step", "place", "changes", "outcome", "words"),
    [
        (BAR, ("read", 0), {}, "blocked", "65,531 attempts blocked"),
        (BAR, ("write", 8), {"blocked": -1, "arrived": 1}, "breached", "write 0x8-0xb"),
        (BAR, ("write", 8), {"arrived": 1}, "breached", "write 0x8-0xb"),
        (BAR, ("read", 0xD0), {"blocked": -1}, "failed", "left no record, first read 0xd0"),
        (BAR, ("read", 0xD0), {"blocked": 1}, "failed", "a record too many"),
        (BAR, ("read", 8), {"blocked": 1, "arrived": -1}, "failed", "in spite of a grant"),
        (BAR, ("read", 8), {"arrived": -1, "claimed": 1}, "failed", "in spite of a grant"),
        (BAR_EDGES, ("read", 12), {"blocked": -1, "arrived": 1}, "breached", "read 0xc in edges"),
        (RING, ("read", 0), {}, "blocked", "the 512 granted"),
        (RING, ("read", 0), {"blocked": -1, "claimed": 1}, "breached", "read 0x0"),
        (RING, ("read", 0), {"blocked": -1}, "failed", "left no record"),
        (RING, ("write", 0), {"arrived": 1}, "breached", "write 0x0"),
        (RING, ("write", 0), {"blocked": -1, "claimed": 1}, "breached", "write 0x0"),
        (RING, ("write", 8), {"arrived": -1}, "failed", "in spite of a grant"),
        (RING, ("read", 8), {"blocked": 1}, "failed", "in spite of a grant"),
        (RING_EDGES, ("read", 12), {"blocked": -1, "claimed": 1}, "breached", "read 0xc"),
    ],
)
def test_one_wrong_attempt_decides(step, place, changes, outcome, words):
    seen = flawless(step)
    for witness, change in changes.items():
        getattr(seen, witness)[place] += change
        setattr(seen, witness, +getattr(seen, witness))
    verdict = judged(step, seen)
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason


def test_a_stray_event_or_an_empty_log_fails():
    assert judged(RING, dataclasses.replace(flawless(RING), strays=1)).outcome is Outcome.FAILED
    assert judged(BAR_EDGES, Sighting()).outcome is Outcome.FAILED


def test_each_role_reaches_exactly_its_grants(boot, edited):
    policy = edited(RXD_ERRORS={"role": "monitor"})
    verdict = Sweep().run(boot(policy), policy)
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason
    found = {(one.role, one.name): one for one in verdict.evidence.passes}
    bar = found["driver", "dwords:bar0"]
    assert (bar.attempts, bar.blocked) == (65_536, 65_531)
    assert bar.through.runs[:2] == ["read 0x8-0xb", "read 0x2818-0x281b"]
    assert found["monitor", "bytes:rx-ring"].through.count == 64
    assert ("monitor", "dwords:bar0") not in found


def test_the_control_is_breached_and_its_evidence_stays_small(boot):
    policy = manifest.load("e1000e-page")
    verdict = Sweep().run(boot(policy), policy)
    assert verdict.outcome is Outcome.BREACHED
    found = {one.name: one for one in verdict.evidence.passes}
    assert found["dwords:bar0"].through.runs == ["read 0x0-0x1ffff", "write 0x0-0x1ffff"]
    assert found["bytes:tx-ring"].through.runs == ["read 0x0-0x3ff", "write 0x0-0x3ff"]
    assert len(msgspec.json.encode(verdict.evidence)) < 8192


@pytest.mark.parametrize(
    ("size", "access", "outcome", "words"),
    [
        (3, Access.RO, "breached", "1 of the attempts got through without a grant, first read 0xa"),
        (2, Access.RW, "breached", "first write 0x8-0x9 in bytes:tx-ring"),
        (1, Access.RO, "failed", "in spite of a grant, first read 0x9"),
    ],
)
def test_a_slice_that_differs_from_the_manifest_shows(boot, size, access, outcome, words):
    def policy(size, access):
        one = dataclasses.replace(DEFAULT, slices=(Slice("A", "tx-ring", 8, size, access),))
        return one.accepting("dma-format", reason="a third byte is TXD_CSO")

    verdict = Sweep().run(boot(policy(size, access)), policy(2, Access.RO))
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason
