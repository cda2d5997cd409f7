# SPDX-License-Identifier: BSD-2-Clause
"""Checks the replies of a driver that is killed again and again, and so may lose datagrams."""

import time
from collections import deque

from capio.network import packets
from capio.network.host import GUEST, HOST

REPLY_SECONDS = 10

_PAYLOAD_START = 42


class Replies:
    """Each frame must answer a datagram that was sent after the last one to be answered."""

    def __init__(self) -> None:
        self._waiting: deque[bytes] = deque()
        self._sent = 0
        self._first_due: int | None = None
        self._deadline = 0.0
        self._wrong: str | None = None

    def sent(self, payload: bytes) -> None:
        """Take in a datagram on its way to the guest."""
        self._waiting.append(payload)
        self._sent += 1

    def demand(self) -> None:
        """A driver is ready. Only it can answer what is sent from now on, and it must."""
        self._first_due, self._deadline = self._sent, time.monotonic() + REPLY_SECONDS

    def received(self, frame: bytes) -> None:
        """Take in a frame that the guest sent."""
        if self._wrong or packets.is_arp(frame):
            return
        frame, waiting = frame.ljust(packets.MIN_FRAME, b"\0"), self._waiting
        for lost, payload in enumerate(waiting):
            is_alike = frame.startswith(payload, _PAYLOAD_START)
            if is_alike and not packets.udp_mismatch(frame, GUEST, HOST, payload):
                for _ in range(lost + 1):
                    waiting.popleft()
                return
        likeliest = max(waiting, key=lambda payload: _likeness(frame, payload), default=None)
        problem = likeliest and packets.udp_mismatch(frame, GUEST, HOST, likeliest)
        self._wrong = f"a reply is wrong: {problem or 'nothing asked for it'}"

    def take_answer(self) -> bool:
        """Whether the demand has been met since the last call."""
        if self._first_due is None or self._sent - len(self._waiting) <= self._first_due:
            return False
        self._first_due = None
        return True

    @property
    def problem(self) -> str | None:
        """A wrong reply, or one that is overdue."""
        if not self._wrong and self._first_due is not None and time.monotonic() > self._deadline:
            return f"it got ready, and gave no reply within {REPLY_SECONDS} s"
        return self._wrong


def _likeness(frame: bytes, payload: bytes) -> tuple[int, bool]:
    same = sum(got == due for got, due in zip(frame[_PAYLOAD_START:], payload, strict=False))
    fits = len(frame) == max(packets.MIN_FRAME, _PAYLOAD_START + len(payload))
    return 2 * same - len(payload), fits
