# SPDX-License-Identifier: BSD-2-Clause
"""No frame is lost between the harness and the card, whatever the harness does meanwhile."""

import signal
import time

import pytest

from capio.network import packets
from capio.network.host import GUEST, HOST

MORE_THAN_QEMU_QUEUES = 12_000


def test_a_guest_waits_while_nothing_reads_its_frames(new_machine):
    with new_machine(log_level="none") as guest:
        sender = guest.start("sh", "-c", f"sleep 0.2; subject flood {MORE_THAN_QEMU_QUEUES}")
        capture, size = guest.directory / "wire.pcap", 0
        while size != (size := capture.stat().st_size) or size < 10_000:
            time.sleep(0.3)
        sender.wait().check()
        assert {len(guest.receive()) for _ in range(MORE_THAN_QEMU_QUEUES)} == {1500}


def test_a_burst_has_arrived_when_its_senders_end_is_heard(new_machine):
    with new_machine(log_level="none") as guest:
        for _ in range(30):
            guest.run("subject", "flood", "20").check()
            assert len(guest.received()) == 20


@pytest.mark.access_log
def test_frames_that_wait_for_the_driver_outlast_a_pause(new_machine):
    payloads = [b"%d" % number for number in range(200)]
    with new_machine() as guest:
        server = guest.start("echo-raw")
        server.expect("ready")
        server.kill(signal.SIGSTOP)
        server.wait_stopped()
        guest.send(*(packets.udp(HOST, GUEST, payload) for payload in payloads))
        guest.run("true")
        guest.read("bar0", 8, 4)
        server.resume()
        for payload in payloads:
            assert packets.udp_mismatch(guest.receive(), GUEST, HOST, payload) is None
