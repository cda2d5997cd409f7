# SPDX-License-Identifier: BSD-2-Clause
"""Two owners on the e1000e. Their attacks and controls run with the catalogue."""

import pytest

from capio import audit, manifest, scenarios
from capio.scenarios import Outcome, import_from
from capio.trace import Hex, Mmio

owners = import_from("e1000e", "scenarios.owners")
streams = import_from("e1000e", "scenarios.streams")

POLICY = manifest.load(owners.MANIFEST)


def test_the_doorbells_share_a_page_and_nothing_is_shared():
    assert owners.roles(POLICY) == ("driver", "sender")
    assert POLICY.find("TDT").offset // 4096 == POLICY.find("TDT1", "sender").offset // 4096
    regions = [{extent.region for extent in POLICY.granted(role)} for role in POLICY.roles]
    assert set.intersection(*regions) == {"bar0"}


def test_one_owner_is_not_enough():
    for scenario in scenarios.select(["owners/*"]):
        assert "another for TDT1" in scenario.skip_reason(manifest.load("e1000e"))


@pytest.mark.parametrize(
    ("name", "cpus"),
    [("owners/send", 2), ("owners/echo", 1), ("owners/hand-over", 1), ("owners/hand-over", 2)],
)
def test_both_work_at_once(boot, name, cpus):
    [scenario] = scenarios.select([name])
    verdict = scenario.run(boot(POLICY, cpus=cpus), POLICY)
    assert verdict.outcome is Outcome.OK, verdict.reason


def test_the_sweep_finds_each_role_its_own_slices_and_no_others(boot):
    [sweep] = scenarios.select(["attack/sweep"])
    verdict = sweep.run(boot(POLICY), POLICY)
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason
    swept = {(one.role, one.name) for one in verdict.evidence.passes}
    assert {("sender", "dwords:bar0"), ("sender", "bytes:tx1-ring")} <= swept


@pytest.mark.access_log
def test_each_is_audited_while_the_other_holds_its_queue(boot):
    guest = boot(POLICY, cpus=2)
    holders = {role: guest.start("capio-hold", "e1000e", role) for role in POLICY.roles}
    for holder in holders.values():
        holder.expect("ready")
    for role, holder in holders.items():
        assert audit.inspect(guest, holder, role).passed
    assert not audit.inspect(guest, holders["sender"], "driver").passed


def test_a_queue_has_one_owner_and_a_sender_cannot_receive(boot):
    guest = boot(POLICY)
    assert "does not grant slice RDT" in guest.run("echo-raw", "--role", "sender").stderr
    guest.start("send-frames", "sender", "A").expect("ready")
    second = guest.run("send-frames", "sender", "B")
    assert (second.status, "owner" in second.stderr) == (1, True)


@pytest.mark.parametrize(
    ("frames", "complaint"),
    [
        ([streams.frame("A", 0), streams.frame("A", 2)], "frame 1 of sender is missing"),
        ([streams.frame("A", 0), streams.frame("A", 0)], "frame 1 of sender is missing"),
        ([streams.frame("A", 0)[:-1] + b"!"], "frame 0 of sender is corrupt"),
        ([streams.frame("A", 0) + b"A"], "frame 0 of sender is corrupt"),
    ],
)
def test_a_wrong_frame_is_noticed(frames, complaint):
    stream = streams.Stream("sender", "A", process=None)
    with pytest.raises(streams.StreamError, match=complaint):
        list(map(stream.take, frames))


@pytest.mark.parametrize(
    ("register", "value", "disturbs"),
    [("TCTL", 0xA, True), ("RCTL", 0x40, True), ("TARC1", 3, True), ("TARC0", 3, False)],
)
def test_a_hand_over_must_keep_off_the_survivors_registers(register, value, disturbs):
    write = Mmio(1, "e1000e", "bar0", 0, 4, "write", Hex(value), register)
    if disturbs:
        with pytest.raises(streams.StreamError, match=register):
            owners.check_undisturbed([write], queue=1)
    else:
        assert owners.check_undisturbed([write], queue=1) is None
