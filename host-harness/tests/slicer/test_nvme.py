# SPDX-License-Identifier: BSD-2-Clause
"""The NVMe stub and driver. The attacks and their controls run with all the others."""

import dataclasses

import pytest

from capio import audit, manifest, scenarios
from capio.errors import InputError
from capio.manifest import Access, Slice
from capio.manifest.model import Acceptance
from capio.scenarios import Outcome, canaries, import_from
from capio.trace import Dma, Mmio

work = import_from("nvme", "scenarios")
Copy, Job, ReadWrite = work.Copy, work.Job, work.ReadWrite
BLOCK_SIZE, BLOCKS = work.BLOCK_SIZE, work.BLOCKS
owners, trespasses = work.owners, work.trespasses
OtherUser = import_from("nvme", "attacks.users").OtherUser

NVME = manifest.load("nvme")
ALONE = dataclasses.replace(NVME, slices=tuple(s for s in NVME.slices if s.role == "first"))
DMA_REGIONS = "submissions", "completions", "buffers"


def scenario(name):
    [found] = scenarios.select([name])
    return found


def half(machine, region, namespace):
    size = NVME.regions[region].size // 2
    return machine.read(region, (namespace - 1) * size, size)


def finish(driver, job):
    driver.resume()
    driver.wait().check()
    assert job.problem() is None


def test_the_owners_doorbells_are_8_bytes_apart_on_one_page():
    first, second = (
        [extent.offset for extent in NVME.granted(role) if extent.region == "bar0"]
        for role in owners(NVME).values()
    )
    assert [b - a for a, b in zip(first, second, strict=True)] == [8, 8, 8]
    assert {offset >> 12 for offset in first + second} == {1}


def test_both_owners_read_and_write_at_once_and_a_wrong_block_would_show(boot, abi):
    machine = boot(NVME, abi=abi)
    verdict = ReadWrite().run(machine, NVME)
    assert verdict.outcome is Outcome.OK, verdict.reason
    assert verdict.evidence.turns >= 2
    image = machine.image(1).stat()
    assert image.st_blocks * 512 < image.st_size == BLOCKS * BLOCK_SIZE
    undone = Job(machine, 1, [Copy(1, 3, 2)])
    assert undone.problem() == "2 blocks of namespace 1 are wrong, first 3"


def test_owners_of_two_abis_share_the_controller(artifacts, toolchain, boot):
    machine = boot(
        NVME, files={"/bin/other": artifacts.program("nvme-copy", NVME.device, "purecap")}
    )
    first, second = Job(machine, 1, [Copy(0, 100, 70)]), Job(machine, 2, [Copy(5, 200, 70)])
    hybrid = first.start("first")
    machine.run("other", "second", "5:200:70").check()
    finish(hybrid, first)
    assert second.problem() is None


def test_the_driver_names_the_lanes_entry_that_it_lacks(boot, abi):
    def cut(piece):
        late = (piece.name, piece.role) == ("SQE_SLBA", "second")
        return dataclasses.replace(piece, offset=piece.offset + 64, count=127) if late else piece

    machine = boot(dataclasses.replace(NVME, slices=tuple(map(cut, NVME.slices))), abi=abi)
    said = machine.run("nvme-copy", "second", "0:1:1").stderr
    assert "slice SQE_SLBA must cover 8 bytes at submissions+0x2028" in said


def test_killing_a_busy_owner_leaves_the_other_working_and_its_lane_clean(boot):
    machine = boot(NVME)
    stays, goes = Job(machine, 2, [Copy(0, 1000, 300)]), Job(machine, 1, [Copy(0, 1000, 300)])
    survivor = stays.start("second")
    for _ in range(3):
        mark = machine.mark()
        busy = machine.start("nvme-copy", "first", "0:1000:300", "again")
        events = machine.follow(mark, lambda busy=busy: busy.result, "a write", 30)
        next(e for e in events if isinstance(e, Mmio) and e.register == "SQ1TDBL")
        busy.kill()
        busy.wait()
        assert not any(half(machine, region, 1).strip(b"\0") for region in DMA_REGIONS)
    refused = machine.run("nvme-copy", "second", "0:1:1")
    assert (refused.status, "has an owner" in refused.stderr) == (1, True)
    finish(survivor, stays)
    finish(goes.start("first"), goes)
    assert machine.read("bar0", NVME.device.register("CSTS").offset, 4) == bytes(4)

    for step, status, words in (
        ("4095:0:2", 1, "2 blocks from 4095 are not within the namespace's 4096"),
        ("0:18446744073709551615:2", 1, "not within"),
        ("0:-1:1", 2, "is not FROM:TO:COUNT"),
    ):
        result = machine.run("nvme-copy", "first", step)
        assert (result.status, words in result.stderr) == (status, True), result
    assert goes.problem() is None


@pytest.mark.access_log
def test_wild_doorbells_replays_and_blocks_harm_only_their_owner(guest, abi):
    machine = guest(NVME, abi=abi)
    other = Job(machine, 2, [Copy(0, 1000, 100)])
    neighbour = other.start("second")
    abuser = machine.start("slicer-test", "abuse_nvme_queues", hold=True)
    abuser.wait_stopped()
    mark = machine.mark()
    abuser.resume()
    abuser.wait().check()
    events = machine.trace(since=mark)
    moved = {e.access for e in events if isinstance(e, Dma) and e.region == "buffers"}
    assert moved == {"read", "write"}
    assert not trespasses(events, machine.layout, 1)
    assert trespasses(events, machine.layout, 2)
    assert other.untouched()
    assert machine.image(1).stat().st_size == BLOCKS * BLOCK_SIZE

    abuser.release()
    finish(neighbour, other)
    successor = Job(machine, 1, [Copy(10, 1000, 300)])
    finish(successor.start("first"), successor)
    assert "capio-nvme" not in machine.console.partition("capio# ")[2]


@pytest.mark.access_log
def test_the_inspection_and_the_audit_find_each_roles_grant_and_no_more(boot):
    machine = boot(NVME)
    assert scenario("inspect/slices").run(machine, NVME).outcome is Outcome.OK
    holder = machine.start("capio-hold", "nvme", "first")
    holder.expect("ready")
    assert audit.inspect(machine, holder, "first").passed
    assert not audit.inspect(machine, holder, "second").passed


def test_the_sweep_covers_the_doorbells_and_the_queues(boot):
    """One role's registers and submission entries, which takes a third of the time of all."""
    kept = (s for s in NVME.slices if s.role == "second" and s.region in ("bar0", "submissions"))
    policy = dataclasses.replace(NVME, slices=tuple(kept))
    machine = boot(policy)
    verdict = scenario("attack/sweep").run(machine, policy)
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason
    found = {one.name: one for one in verdict.evidence.passes}
    assert found["dwords:bar0"].through.runs[:2] == ["read 0x1010-0x1017", "read 0x1020-0x1023"]
    assert found["bytes:submissions"].through.count == 2 * 128 * (2 + 8)

    lacking = ReadWrite().run(machine, policy)
    assert (lacking.outcome, "CQE_CID" in lacking.reason) == (Outcome.FAILED, True)


@pytest.mark.access_log
@pytest.mark.parametrize(
    ("attack", "field", "harm"),
    [
        ("prp", "SQE_PRP1", "4,096-byte read of BUFFER[129]"),
        ("nlb", "SQE_NLB", "4,096-byte read of 0x0"),
        ("nsid", "SQE_NSID", "namespace 2 changed"),
    ],
)
def test_a_manifest_that_grants_one_field_more_does_real_harm(boot, attack, field, harm):
    register = NVME.device.register(field)
    grant = Slice(field, register.region, register.offset, register.size, Access.RW, role="first")
    accepted = tuple(Acceptance(hazard, "to see the harm") for hazard in register.hazards)
    policy = dataclasses.replace(NVME, slices=(*NVME.slices, grant), accepted=accepted)
    verdict = scenario(f"nvme/attack-{attack}").run(boot(policy), policy)
    assert (verdict.outcome, harm in verdict.reason) == (Outcome.BREACHED, True), verdict.reason


def test_after_a_reset_behind_its_back_the_stub_serves_new_owners(boot):
    pages = manifest.load("nvme-page")
    machine = boot(pages)
    jobs = {role: Job(machine, n, [Copy(0, 9, 3)]) for n, role in owners(pages).items()}
    stranded = jobs["second"].start("second")
    verdict, attacker = scenario("nvme/attack-reset").execute(machine, pages)
    assert verdict.outcome is Outcome.BREACHED
    attacker.release()
    successor = jobs["first"].start("first")
    stranded.kill()
    stranded.wait()
    finish(successor, jobs["first"])
    finish(jobs["second"].start("second"), jobs["second"])


@pytest.mark.parametrize(("off", "outcome"), [((), Outcome.REFUSED), (["user"], Outcome.BREACHED)])
def test_the_manifests_user_has_the_role_from_boot(boot, off, outcome):
    policy = dataclasses.replace(NVME, users={"first": 1234})
    verdict = OtherUser().run(boot(policy, defences_off=off), policy)
    assert verdict.outcome is outcome, verdict.reason


def test_each_role_stays_with_a_user_of_its_own(boot):
    machine = boot(dataclasses.replace(NVME, users={"second": 0}))

    def may_claim(role, root):
        return machine.run("nvme-copy", role, "0:1:1", user=0 if root else 1000).status == 0

    for _ in range(2):
        assert [may_claim("first", root) for root in (False, True)] == [True, False]
        assert [may_claim("second", root) for root in (False, True)] == [False, True]


@pytest.mark.parametrize("name", ["CQ1HDBL", "BUFFER"])
def test_a_lane_has_one_driver_at_a_time(boot, name):
    """Whoever can write any part of a lane drives it."""
    moved = next(piece for piece in NVME.slices if (piece.name, piece.role) == (name, "first"))
    slices = (dataclasses.replace(s, role="third") if s is moved else s for s in NVME.slices)
    accepted = tuple(Acceptance(f"shared-{what}", "for a test") for what in ("queue", "memory"))
    machine = boot(dataclasses.replace(NVME, slices=tuple(slices), accepted=accepted))
    machine.start("capio-hold", "nvme", "first").expect("ready")
    rival = machine.start("capio-hold", "nvme", "third")
    assert "has an owner" in rival.wait(timeout=20).stderr
    machine.start("capio-hold", "nvme", "second").expect("ready")


def test_a_lane_that_was_left_running_is_scrubbed_at_its_old_size(boot):
    buffers = NVME.regions["buffers"]
    larger = dataclasses.replace(buffers, entries=4 * buffers.entries)
    policy = dataclasses.replace(NVME, regions=NVME.regions | {"buffers": larger})
    machine = boot(NVME, defences_off=["lock", "quiet"], files={"/larger": policy.to_blob()})
    machine.run("nvme-copy", "second", "0:1:1").check()
    planted = canaries.plant(machine)
    machine.run("capio-admin", "load", "/larger", root=True).check()
    assert planted.changed(machine) == []
    machine.run("nvme-copy", "first", "0:1:1").check()


def test_a_manifest_that_counts_on_the_iommu_is_refused(boot):
    with pytest.raises(InputError, match="the stub of nvme has no IOMMU"):
        boot(dataclasses.replace(ALONE, iommu=True))


def test_an_attack_on_the_other_owner_needs_one():
    assert "different roles" in scenario("nvme/attack-doorbell").skip_reason(ALONE)
    assert scenario("nvme/attack-prp").skip_reason(ALONE) is None
    assert scenario("nvme/attack-other-entry").aim(NVME).start.role == "first"
