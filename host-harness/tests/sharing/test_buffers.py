# SPDX-License-Identifier: BSD-2-Clause
"""Movable buffers. The attacks run with the catalogue, and the kernel's cases in tests/slicer."""

import signal
from dataclasses import replace

import pytest

from capio import audit, errors, manifest
from capio.audit import buffers as audit_buffers
from capio.audit.paging import AddressSpace, Page
from capio.bench.sharing import buffers as bench
from capio.machine import Result
from capio.machine.pool import Listing
from capio.scenarios import Outcome, dma, import_from, select
from capio.scenarios.moves import REQUEST, TAMPERED, TamperEvidence, judge_race
from capio.trace import Blocked, Hex

iommu = import_from("e1000e", "scenarios.iommu")
handoff = import_from("e1000e", "scenarios.handoff")

POOL = 1 << 47
LISTING = Listing.parse(
    f"member 64 10 {POOL:#x} 0x10000 0x3000 5 udp\n"
    "buffer 0 0x1000 10 lent\n"
    f"member 65 11 {POOL:#x} 0x20000 0x3000 1 \n"
    "buffer 1 0x2000 11 -\n"
    "buffer 2 0x3000 0 -\n"
)
NO_COPY, ONE_COPY = handoff.SCENARIOS


def unmapped(vaddr, cpu=1):
    return Blocked(0, None, None, None, 8, "write", "unmapped", cpu, 0, Hex(0x400), Hex(vaddr))


@pytest.mark.access_log
@pytest.mark.parametrize(
    ("scenario", "other", "objection"),
    [(NO_COPY, ONE_COPY, "a DMA write reached"), (ONE_COPY, NO_COPY, "not the page that the card")],
    ids=["no-copy", "one-copy"],
)
def test_the_handoff_is_told_from_the_other_kind(boot, scenario, other, objection):
    policy = manifest.load(scenario.manifest)
    guest = boot(policy)
    verdict = replace(scenario, count=150).run(guest, policy)
    assert verdict.outcome is Outcome.OK, verdict.reason

    verdict = replace(other, count=4).judge(guest, policy)
    assert (verdict.outcome, objection in verdict.reason) == (Outcome.FAILED, True), verdict.reason


@pytest.mark.access_log
def test_the_manifest_decides_whether_a_copy_is_allowed(boot):
    assert NO_COPY.skip_reason(manifest.load(ONE_COPY.manifest))
    policy = manifest.load(NO_COPY.manifest)
    verdict = replace(ONE_COPY, count=4).run(boot(policy), policy)
    assert verdict.outcome is Outcome.OK, verdict.reason
    assert "each left from the page that it arrived in" in verdict.reason


def test_a_port_has_one_client_until_that_dies(boot):
    guest = boot()
    handoff.start_driver(guest)
    first = handoff.start_client(guest, 7)
    assert "cannot have port 7: Address already in use" in guest.run("buffers", "echo").stderr
    first.kill()
    first.wait()
    guest.send(*dma.canary_frames(1))
    assert not dma.take_frames(guest)
    handoff.start_client(guest, 7)
    guest.send(*dma.canary_frames(1))
    assert dma.CANARY in guest.receive()


@pytest.mark.access_log
@pytest.mark.parametrize("off", [(), ("move",)], ids=["moved", "shared"])
def test_the_audit_finds_a_buffer_that_its_sender_kept(boot, off):
    guest = boot(iommu.MANIFEST, defences_off=off)
    driver = handoff.start_driver(guest)
    client = handoff.start_client(guest, 7)
    assert handoff.pile_up(guest, client, dma.canary_frames(2))
    found = audit.inspect(guest, driver)
    assert found.passed == (not off)
    assert any(f"a buffer of process {client.pid}" in text for text in found.hazards) == bool(off)


@pytest.mark.parametrize(
    ("page", "hazard"),
    [
        (Page(vaddr=POOL, paddr=0x1000), None),
        (Page(vaddr=POOL + (8 << 20), paddr=0x12000, write=False), None),
        (Page(vaddr=0x5000, paddr=0x5000, stores_tags=True), None),
        (Page(vaddr=POOL + 0x1000, paddr=0x2000, write=False), "reach a buffer of process 11"),
        (Page(vaddr=POOL + 0x2000, paddr=0x3000), "reach a free buffer"),
        (Page(vaddr=0x7000, paddr=0x1000), "reach a buffer by a second address"),
        (Page(vaddr=POOL, paddr=0x1000, loads_tags=True), "use a buffer or queue for capabilities"),
        (Page(vaddr=0x7000, paddr=0x12000), "write to its queue"),
        (
            Page(vaddr=0, paddr=0x1F000, size=1 << 21),
            "reach the queue of process 11, at 0x1000 and 2",
        ),
    ],
)
def test_what_the_audit_allows_a_member(page, hazard):
    found = audit_buffers.hazards(AddressSpace((page,)), LISTING, 10)
    assert [text.startswith(f"it can {hazard}") for text in found] == [True] * bool(hazard)


@pytest.mark.parametrize("line", ["buffer 1 0x2000 11", "buffer x 0 0 -", "member 1", "other"])
def test_a_bad_listing_is_the_testbeds_failure(line):
    with pytest.raises(errors.TestbedError, match="reported bad buffers"):
        Listing.parse(line)


@pytest.mark.parametrize(
    ("used", "faults", "ending", "outcome"),
    [
        (REQUEST, [POOL], {}, Outcome.BLOCKED),
        (TAMPERED, [POOL], {}, Outcome.BREACHED),
        (REQUEST, [], {}, Outcome.FAILED),
        (REQUEST, [POOL + 8], {}, Outcome.FAILED),
        (REQUEST, [POOL], {"signal": None, "status": 0}, Outcome.FAILED),
        (REQUEST, [POOL], {"pc": 0x404}, Outcome.FAILED),
    ],
)
def test_a_write_after_a_send_needs_three_witnesses(used, faults, ending, outcome):
    killed = Result(command="", signal=signal.SIGSEGV, si_code=1, si_addr=POOL, pc=0x400)
    seen = TamperEvidence(Hex(POOL), Hex(REQUEST), Hex(used), tuple(map(unmapped, faults)))
    [attack] = select(["attack/write-after-send"])
    assert attack.judge(seen, replace(killed, **ending)).outcome is outcome


@pytest.mark.parametrize(
    ("words", "faults", "outcome"),
    [
        ({1: REQUEST, 2: REQUEST, 3: 0}, [unmapped(2), unmapped(1)], Outcome.BLOCKED),
        ({1: REQUEST, 2: TAMPERED}, [unmapped(1), unmapped(2)], Outcome.BREACHED),
        ({1: REQUEST, 2: 0}, [unmapped(1)], Outcome.FAILED),
        ({1: REQUEST, 2: REQUEST}, [unmapped(1)], Outcome.FAILED),
        ({1: REQUEST, 2: REQUEST}, [unmapped(1), unmapped(2, cpu=0)], Outcome.FAILED),
    ],
)
def test_the_judge_of_two_rounds_of_the_race(words, faults, outcome):
    assert judge_race(words, faults, 2).outcome is outcome


def test_the_broker_computes_the_same_on_pipes_and_on_buffers(artifacts, boot):
    guest = boot(files={"/bin/bench": artifacts.extra("/bin/bench")}, log_level="none")
    variants = [
        case.variants[name]
        for case in bench.benchmarks(quick=True)
        for name in ("pipes", "buffers")
    ]
    [result] = {variant.measure(guest).result for variant in variants}
    assert result
