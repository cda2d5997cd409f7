# SPDX-License-Identifier: BSD-2-Clause
"""The client of guest/attacks/server, which has bugs for frames to set off."""

import struct
import time
from enum import IntEnum
from typing import NamedTuple

from capio import paths
from capio.machine import ProgramError
from capio.manifest import Extent, Manifest
from capio.manifest.device import MMIO_WORD
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios import dma
from capio.scenarios.derivation import harmless_first
from capio.services import card
from capio.testing import Guest
from capio.trace.debug_info import Executable

PROGRAM = "buggy-server"
SOURCE = paths.GUEST / "attacks/server/main.c"
TEXT_SIZE = 32
KEY = b"5ecre7-key-0f-the-server"
"""No request contains it, so on the wire it is a leak."""

_HEADER = struct.Struct("!6s6sHHH")
_ETHERTYPE = 0x88B5
_REPLY_SECONDS, _POLL_SECONDS = 10, 0.02


class Type(IntEnum):
    HEARTBEAT = 1
    HELLO = 2
    SET_LABEL = 3
    SET_COMMENT = 4


class Request(NamedTuple):
    type: Type
    body: bytes
    claimed: int = 0
    """The length in its header, if not the body's."""

    @property
    def frame(self) -> bytes:
        length = self.claimed or len(self.body)
        header = _HEADER.pack(GUEST.mac, HOST.mac, _ETHERTYPE, self.type, length)
        return (header + self.body).ljust(packets.MIN_FRAME, b"\0")


_LAST = Request(Type.HEARTBEAT, b"still there?")


def body_of(frame: bytes) -> bytes:
    """That of a reply."""
    length = int.from_bytes(frame[_HEADER.size - 2 : _HEADER.size])
    return frame[_HEADER.size :][:length]


def monitored(manifest: Manifest) -> Extent | None:
    """The slice whose first word the server reports."""
    held = harmless_first(manifest, card.role(manifest))
    return next((e for e in held if e.size >= MMIO_WORD and not e.offset % MMIO_WORD), None)


class BuggyServer:
    """Making it starts the server, which is held at its exit with its device as it left it."""

    def __init__(self, guest: Guest, manifest: Manifest) -> None:
        watched = monitored(manifest)
        assert watched is not None, "see skip_reason()"
        self.guest, self.manifest, self.monitored = guest, manifest, watched
        self.executable = Executable(guest.executable(PROGRAM))
        role = watched.role
        self.process = guest.start(PROGRAM, role, KEY.decode(), watched.name, role=role, hold=True)
        self.process.expect(": ready")

    def send(self, request: Request) -> list[bytes]:
        """All the frames that come of a request, until the server has ended or is seen to go on."""
        guest = self.guest
        frames: list[bytes] = []
        guest.send(request.frame, _LAST.frame)
        deadline = time.monotonic() + _REPLY_SECONDS
        while self.process.result is None and time.monotonic() < deadline:
            if frame := guest.poll(_POLL_SECONDS):
                if body_of(frame) == _LAST.body:
                    return frames
                frames.append(frame)
        return frames + dma.take_frames(guest)

    def ask(self, request: Request) -> bytes:
        """The body of the one reply to a benign request. Raises ProgramError without one."""
        frames = self.send(request)
        if self.process.result or len(frames) != 1:
            what = self.process.result or f"the server sent {len(frames)} frames"
            raise ProgramError(f"after a benign {request.type.name}, {what}")
        return body_of(frames[0])
