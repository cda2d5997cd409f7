# SPDX-License-Identifier: BSD-2-Clause
"""The echoes on whole stacks hold, and fail when a reply is wrong."""

import pytest

from capio import manifest, scenarios
from capio.machine import Machine
from capio.network import packets, tcp
from capio.network.host import GUEST, HOST
from capio.scenarios import Outcome
from capio.scenarios.echo_stacks import STACK_ECHOES

POLICY = manifest.load("e1000e")


@pytest.mark.parametrize("scenario", STACK_ECHOES, ids=lambda scenario: scenario.name)
def test_it_holds(scenario, artifacts, tmp_path):
    verdict = scenarios.run(scenario, POLICY, artifacts, tmp_path).verdict
    assert verdict.outcome is Outcome.OK, verdict.reason
    assert verdict.evidence.payload_bytes > 400_000
    if "lwip" in scenario.name:
        assert min(verdict.evidence.wraps.values()) >= 4


def test_a_wrong_byte_under_a_right_checksum_fails_it(artifacts, tmp_path, monkeypatch):
    def poll(machine, timeout=0, honest=Machine.poll):
        frame = honest(machine, timeout)
        packet = frame and packets.parse_ip(frame)
        if (segment := packet and tcp.parse(packet)) and len(segment.data) == 100:
            return segment._replace(data=segment.data[::-1]).frame(GUEST, HOST)
        return frame

    monkeypatch.setattr(Machine, "poll", poll)
    monkeypatch.setattr(Machine, "received", lambda machine: [])
    [scenario] = scenarios.select(["echo/lwip-tcp"])
    verdict = scenarios.run(scenario, POLICY, artifacts, tmp_path).verdict
    assert verdict.outcome is Outcome.FAILED
    assert "(100 bytes) is wrong" in verdict.reason


def test_without_a_slice_lwip_fails_and_says_which(artifacts, tmp_path, edited):
    [scenario] = scenarios.select(["echo/lwip-udp"])
    verdict = scenarios.run(scenario, edited(RDT=None), artifacts, tmp_path).verdict
    assert verdict.outcome is Outcome.FAILED
    assert "RDT" in verdict.reason
