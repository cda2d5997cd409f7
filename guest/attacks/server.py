# SPDX-License-Identifier: BSD-2-Clause
"""The frames that set off the bugs of server/main.c."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from capio.manifest import Access as Granted
from capio.scenarios import (
    Attack,
    Control,
    ExpectedFault,
    Kind,
    Manifest,
    Property,
    Target,
    WireAttack,
)
from capio.scenarios import buggy_server as protocol
from capio.services import card
from capio.trace import Access, Span, Trace

Request: TypeAlias = protocol.Request
Server: TypeAlias = protocol.BuggyServer
Type: TypeAlias = protocol.Type

_WORD = 4
_ADDRESS = 8
# From a block of TEXT_SIZE bytes to the next, in glibc's heap.
_BLOCK = protocol.TEXT_SIZE + 16
_PLAIN_POINTERS = Control(hybrid=True, pages=True)


def _has_key(replies: Sequence[bytes]) -> bool:
    return any(protocol.KEY in frame for frame in replies)


class OverRead(WireAttack):
    """As in Heartbleed: a few bytes, in a heartbeat that claims to have many."""

    def check_benign(self, server: Server) -> bool:
        return server.ask(Request(Type.HEARTBEAT, b"bird")) == b"bird"

    def exploit(self, server: Server) -> Request:
        return Request(Type.HEARTBEAT, b"hat", claimed=500)

    def harm(self, server: Server, replies: Sequence[bytes], trace: Trace) -> str | None:
        return "the answer to a heartbeat has the server's key in it" if _has_key(replies) else None


class ReturnAddress(WireAttack):
    """A name that is one function's address, over and over, up to a saved return address."""

    def check_benign(self, server: Server) -> bool:
        return server.ask(Request(Type.HELLO, b"Ada")) == b"Hello, Ada"

    def exploit(self, server: Server) -> Request:
        address = server.executable.function("hand_over_key").start
        return Request(Type.HELLO, address.to_bytes(_ADDRESS, "little") * 16)

    def harm(self, server: Server, replies: Sequence[bytes], trace: Trace) -> str | None:
        return "it returned to hand_over_key(), and sent its key" if _has_key(replies) else None


@dataclass(frozen=True, kw_only=True)
class SlicePointer(WireAttack):
    """A text that ends on the pointer to the register that the server reports."""

    request: Type
    distance: int
    """From the text to that pointer, in hybrid code."""
    control: Control = _PLAIN_POINTERS

    def target(self, manifest: Manifest) -> Target | None:
        """A register that the server's role may not read."""
        role = card.role(manifest)
        own = replace(manifest, slices=tuple(s for s in manifest.slices if s.role == role))
        aim = _READ_DENIED.aim(own)
        granted = aim and own.access_at(aim.region, aim.offset, _WORD, role) is not Granted.KERNEL
        return None if granted else aim

    def skip_reason(self, manifest: Manifest) -> str | None:
        lack = super().skip_reason(manifest)
        return lack or (None if self.target(manifest) else f"needs {Kind.SECRET.value}")

    def check_benign(self, server: Server) -> bool:
        guest, own = server.guest, server.monitored
        mark, answer = guest.mark(), server.ask(Request(self.request, b"uplink"))
        if server.manifest.regions[own.region].kind != "mmio":
            return len(answer) == _WORD
        return answer in _values_read(Trace(guest.events(mark)), own.region, own.offset)

    def exploit(self, server: Server) -> Request:
        aim = self.target(server.manifest)
        assert aim is not None, "see skip_reason()"
        server.guest.run("true")  # brings the list of windows up to date
        window = server.guest.layout.window(server.process.pid, aim.region)
        assert window is not None, "the role has a slice there"
        address = (window.vaddr + aim.offset).to_bytes(_ADDRESS, "little")
        return Request(self.request, b"A" * self.distance + address)

    def harm(self, server: Server, replies: Sequence[bytes], trace: Trace) -> str | None:
        aim = self.target(server.manifest)
        assert aim is not None
        values = _values_read(trace, aim.region, aim.offset)
        if sent := next((body for body in map(protocol.body_of, replies) if body in values), None):
            return f"it read {aim.register}, and sent its value {int.from_bytes(sent, 'little'):#x}"
        return f"it read {aim.register}" if values else None


def _values_read(trace: Trace, region: str, offset: int) -> list[bytes]:
    reads = trace.reached(Span(region, offset, _WORD), access="read")
    return [(read.value % 2**32).to_bytes(_WORD, "little") for read in reads if read.el != 1]


# It is never run: it finds the target as any attack of its kind would.
_READ_DENIED = Attack(
    name="attack/read-denied",
    summary="",
    function="",
    target=Kind.SECRET,
    access="read",
    size=_WORD,
    start_writable=False,
    overreaches=True,
    fault="bounds",
)


def _out_of_bounds(access: Access, function: str) -> ExpectedFault:
    return ExpectedFault(
        fault="bounds", access=access, function=function, length=protocol.TEXT_SIZE
    )


FAMILY = "Frames from the wire"
SCENARIOS = (
    OverRead(
        name="purecap/heartbleed",
        summary="read a server's key, with a heartbeat that claims to be longer than it is",
        defence="bounds of a heap block",
        expected=_out_of_bounds("read", "heartbeat"),
    ),
    ReturnAddress(
        name="purecap/stack-overflow",
        summary="overflow a server's stack, onto a return address",
        defence="bounds of a local",
        expected=_out_of_bounds("write", "greet"),
    ),
    SlicePointer(
        name="purecap/heap-overflow",
        summary="overflow a block of a server's heap, onto a slice pointer in the next",
        defence="bounds of a heap block",
        expected=_out_of_bounds("write", "set_label"),
        request=Type.SET_LABEL,
        distance=_BLOCK + protocol.TEXT_SIZE,
    ),
    SlicePointer(
        name="purecap/member-overflow",
        summary="overflow a member of a structure, onto a slice pointer within the same bounds",
        defence="a data write clears the tag",
        protects=Property.UNFORGEABILITY,
        expected=ExpectedFault(fault="tag", access="read", function="report"),
        request=Type.SET_COMMENT,
        distance=protocol.TEXT_SIZE,
    ),
)
