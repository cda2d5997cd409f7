# SPDX-License-Identifier: BSD-2-Clause
"""The numbered frames of ../apps/send-frames, checked at the far end of the wire."""

import struct
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from capio.machine import Machine, Process
from capio.testing import GUEST

_HEADER = struct.Struct("<6s6s2scI")
_ETHER_TYPE = b"\x88\xb5"
_SHORTEST, _LONGEST = 60, 1514
_PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.25


class StreamError(Exception):
    """A frame was lost, changed, repeated or out of order."""


def frame(mark: str, number: int) -> bytes:
    """What the sender with this mark sends as its frame of this number."""
    header = _HEADER.pack(b"\xff" * 6, GUEST.mac, _ETHER_TYPE, mark.encode(), number)
    length = _SHORTEST + number * 97 % (_LONGEST - _SHORTEST + 1)
    return header.ljust(length, bytes([(ord(mark) + number) % 256]))


@dataclass
class Stream:
    """One sender, and how many of its frames have arrived."""

    role: str
    mark: str
    process: Process
    arrived: int = 0

    def take(self, got: bytes) -> None:
        """Check that this is the next frame."""
        if got != frame(self.mark, self.arrived):
            number = _HEADER.unpack_from(got)[-1]
            how = "is corrupt" if number == self.arrived else f"is missing: {number} came instead"
            raise StreamError(f"frame {self.arrived} of {self.role} {how}")
        self.arrived += 1


class Streams:
    """Every frame on the wire, sorted by sender."""

    def __init__(self, machine: Machine) -> None:
        self.others: list[bytes] = []
        """The frames that are of no stream."""
        self.turns = 0
        """How often a frame was of another stream than the one before."""
        self._machine = machine
        self._streams: dict[bytes, Stream] = {}
        self._last: Stream | None = None

    @property
    def arrived(self) -> int:
        """How many frames of all streams."""
        return sum(stream.arrived for stream in self._streams.values())

    def start(self, role: str) -> Stream:
        """Start a sender, with a mark of its own."""
        mark = chr(ord("A") + len(self._streams))
        stream = Stream(role, mark, self._machine.start("send-frames", role, mark, role=role))
        self._streams[_ETHER_TYPE + mark.encode()] = stream
        stream.process.expect("ready")
        return stream

    def flow(self, count: int, *streams: Stream) -> None:
        """Wait until each has sent `count` frames more than have arrived by now."""
        self._sort(self._machine.received())
        for stream, due in [(stream, stream.arrived + count) for stream in streams]:
            self._reach(stream, due)

    def finish(self, stream: Stream) -> None:
        """End a sender, and check that all arrives that it handed to the card."""
        self._reach(stream, int(stream.process.terminate().check().stdout.split()[-1]))

    def wait(self, done: Callable[[], bool], what: str) -> None:
        """Take in frames until `done` holds."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not done():
            if time.monotonic() > deadline:
                self._machine.run("true")  # a hung guest is the testbed's failure
                raise StreamError(f"{what} did not arrive within {_PATIENCE_SECONDS} s")
            if (got := self._machine.poll(_POLL_SECONDS)) is not None:
                self._sort([got, *self._machine.received()])

    def _reach(self, stream: Stream, count: int) -> None:
        while (before := stream.arrived) < count:
            self.wait(lambda: stream.arrived > before, f"frame {before} of {stream.role}")

    def _sort(self, frames: Iterable[bytes]) -> None:
        for got in frames:
            stream = self._streams.get(got[12:15]) if len(got) >= _HEADER.size else None
            if stream is None:
                self.others.append(got)
            else:
                stream.take(got)
                self.turns += self._last is not None and self._last is not stream
                self._last = stream
