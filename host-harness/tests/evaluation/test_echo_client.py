# SPDX-License-Identifier: BSD-2-Clause
"""The timing client, against a wire that follows a script."""

from collections import deque

import pytest

from capio.evaluation.echo import Client
from capio.evaluation.model import Block, WrongReplyError
from capio.machine import DeadlineError
from capio.network import packets
from capio.network.host import GUEST, HOST


class Wire:
    """Each step of the script turns the right replies so far into the frames that arrive."""

    def __init__(self, *script):
        self.script, self.replies, self.sent = deque(script), [], []

    def exchange(self, frame, timeout):
        port, _, payload = packets.parse_udp(packets.parse_ip(frame))
        self.replies.append(packets.udp(GUEST, HOST.at(port), payload))
        self.arrived = deque(self.script.popleft()(self.replies))
        return self.receive(timeout), 1234

    def receive(self, timeout):
        if not self.arrived:
            raise DeadlineError("no frame")
        return self.arrived.popleft()

    def send(self, frame):
        self.sent.append(frame)


def time(wire, count=1):
    client, block = Client(wire), Block([], 0)
    for _ in range(count):
        client.time(b"x" * 40, 0, block)
    return block


def right(replies):
    return replies[-1:]


def nothing(replies):
    return []


def test_a_loss_is_counted_and_a_late_reply_is_no_answer():
    block = time(Wire(nothing, lambda replies: replies[:1], right))
    assert block == Block([1234], 2)


def test_the_guests_arp_request_is_answered():
    wire = Wire(lambda replies: [packets.arp_request(GUEST, HOST), *replies])
    assert len(time(wire).nanoseconds) == 1
    assert wire.sent == [packets.arp_reply(HOST, GUEST)]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ([lambda replies: [replies[0][:-1] + b"y"]], "40 bytes is wrong"),
        ([right, lambda replies: replies[:1]], "40 bytes is wrong"),
        ([nothing] * 5, "no reply to 5 datagrams"),
    ],
    ids=["corrupt", "repeated", "silent"],
)
def test_a_bad_server_ends_the_run(script, words):
    with pytest.raises(WrongReplyError, match=words):
        time(Wire(*script), 2)
