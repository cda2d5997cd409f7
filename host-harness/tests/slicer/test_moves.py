# SPDX-License-Identifier: BSD-2-Clause
"""The host's half of the steps in moves.c and pool.c of guest/tests/slicer."""

from dataclasses import replace

import pytest

from capio import manifest
from capio.machine import pool
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios import import_from, start_attack
from capio.trace import Trace

iommu = import_from("e1000e", "scenarios.iommu")


def stopped(machine, step):
    process = machine.start("slicer-test", step)
    process.wait_stopped()
    return process


@pytest.mark.access_log
def test_a_loan_ends_with_the_role(guest, abi):
    policy = manifest.load(iommu.MANIFEST)
    monitor = replace(policy.find("STATUS"), role="monitor")
    machine = guest(replace(policy, slices=(*policy.slices, monitor)), abi=abi)
    lender = stopped(machine, "lend_and_detach")
    assert [buffer.lent for buffer in pool.read(machine).held_by(lender.pid)] == [True]
    lender.resume()
    lender.wait_stopped()
    assert [buffer.lent for buffer in pool.read(machine).held_by(lender.pid)] == [False]

    address = lender.stdout.strip()
    heir = start_attack(machine, "send_from_address", "driver", int(address, 0))
    heir.wait_stopped()
    mark = machine.mark()
    heir.resume()
    heir.wait().check()
    faults = Trace(machine.events(mark)).blocked()
    assert {(fault.fault, fault.iova) for fault in faults} == {("iommu", int(address, 16))}


@pytest.mark.parametrize("policy", [manifest.DEFAULT, iommu.MANIFEST])
def test_the_mover_pads_a_short_frame_and_frees_all_when_closed(guest, policy, abi):
    machine = guest(policy, abi=abi)
    sender = stopped(machine, "send_through_the_mover")
    assert machine.receive() == b"\xff" * 20 + bytes(40)
    assert not pool.read(machine).held_by(sender.pid)


def test_no_buffer_is_lost_when_a_receiver_dies_on_another_cpu(guest, abi):
    machine = guest(cpus=2, abi=abi)
    stopped(machine, "kill_peers_in_mid_flow")
    buffers = pool.read(machine).buffers
    assert [(b.number, b.pid) for b in buffers] == [(n, pool.FREE) for n in range(len(buffers))]
    assert buffers
    assert "Call trace" not in machine.console


def test_no_debugger_reaches_a_buffer(guest):
    guest().run("slicer-test", "debug_a_buffer").check()


def test_no_user_can_take_the_name_of_anothers_member(guest, abi):
    guest(abi=abi).run("slicer-test", "take_names_as_several_users", root=True).check()


def test_a_driver_works_while_processes_with_no_role_hoard_the_pool(guest, abi):
    machine = guest(abi=abi)
    stopped(machine, "hoard_the_pool")
    machine.run("slicer-test", "draw_on_the_reserve").check()
    machine.start("buffers", "driver").expect("ready")
    machine.send(packets.arp_request(HOST, GUEST))
    assert machine.receive() == packets.arp_reply(GUEST, HOST)
