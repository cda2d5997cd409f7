# SPDX-License-Identifier: BSD-2-Clause
"""Runs commands of `slice` in a guest, and says from the emulator's log what came of them."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import Enum

from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Machine
from capio.manifest import Manifest
from capio.teaching import guests
from capio.trace import Blocked, Dma, Event, Region

_ECHO = "slice> "
_SIGNAL = re.compile(r"^SIGSEGV: ([a-z]+) fault", re.MULTILINE)
_SUCCESS = re.compile(r".*\n(0x[0-9a-f]+\n|the kernel accepts.*\n)?")
_FRAME_SECONDS = 30
_REFUSAL = "the kernel refuses"


class Effect(Enum):
    """What can come of an experiment, as a student is offered it."""

    WORKS = "it works"
    PAGE = "a page fault"
    BOUNDS = "a bounds fault"
    PERMISSION = "a permission fault"
    TAG = "a tag fault"
    SEAL = "a seal fault"
    REFUSED = "the kernel refuses"
    UNGRANTED = "the process has no such slice"
    LEAK = "the card reads memory that is not the driver's"
    CONTAINED = "the card reads only the driver's own memory"


@dataclass(frozen=True)
class Observation:
    """The outcome of the last command, and what shows it."""

    outcome: Effect
    transcript: str
    events: tuple[Event, ...]
    """The process's accesses that reached the device or were blocked, and any DMA of note."""
    wire: str = ""
    """What the card sent, in words."""


class Bench:
    """Keeps one guest for as long as the experiments want the same manifest."""

    def __init__(self, artifacts: Artifacts, stack: ExitStack) -> None:
        self._artifacts = artifacts
        self._stack = stack.enter_context(ExitStack())
        self._guest: Machine | None = None

    def run(
        self, manifest: Manifest, commands: Sequence[str], *, transmits: bool = False
    ) -> Observation:
        """Run them as an unprivileged process. If it `transmits`, judge the card's reach too."""
        guest = self._under(manifest)
        mark = guest.mark()
        result = guest.run("slice", "-v", "-d", manifest.device.name, "; ".join(commands))
        if result.status not in (0, 1):
            raise TestbedError(str(result))
        events = guest.trace(since=mark)
        shown = [e for e in events if isinstance(e, Blocked) or guests.by_a_process(e)]
        outcome = classify(result.stdout, events)
        if not transmits or outcome is not Effect.WORKS:
            return Observation(outcome, result.stdout, tuple(shown))

        transfers = [event for event in events if isinstance(event, Dma)]
        if not transfers:
            raise TestbedError(f"the card sent nothing after {result}")
        longest = max(transfers, key=lambda transfer: transfer.size or 0)
        while len(frame := guest.receive(_FRAME_SECONDS)) < (longest.size or 0):
            pass
        held = {extent.region for extent in manifest.granted()}
        own = [region for region in guest.layout.regions if region.name in held]
        foreign = sum(foreign_bytes(transfer, own) for transfer in transfers)
        outcome = Effect.LEAK if foreign else Effect.CONTAINED
        return Observation(outcome, result.stdout, (*shown, longest), _on_the_wire(frame, foreign))

    def _under(self, manifest: Manifest) -> Machine:
        if self._guest is None or self._guest.config.manifest != manifest:
            self._stack.close()
            self._guest = None
            self._guest = self._stack.enter_context(guests.started(self._artifacts, manifest))
        return self._guest


def classify(transcript: str, events: Sequence[Event]) -> Effect:
    """What came of the last command. The process and the emulator must agree on every fault."""
    signalled = [name for name in _SIGNAL.findall(transcript) if name != "page"]
    logged = [event.fault for event in events if isinstance(event, Blocked)]
    if signalled != logged:
        both = f"the process saw the faults {signalled}, but the emulator logged {logged}"
        raise TestbedError(f"{both}:\n{transcript}")
    last = transcript.rpartition(_ECHO)[2]
    if fault := _SIGNAL.search(last):
        return Effect[fault[1].upper()]
    if _REFUSAL in last:
        return Effect.REFUSED
    if "does not grant slice" in last:
        return Effect.UNGRANTED
    if not _SUCCESS.fullmatch(last):
        raise TestbedError(f"an experiment went wrong:\n{transcript}")
    return Effect.WORKS


def foreign_bytes(transfer: Dma, own: Sequence[Region]) -> int:
    """How many bytes of a transfer lie in none of these regions, nor in their padding."""
    start, size = transfer.paddr, transfer.size or 0
    return size - sum(
        max(0, min(start + size, r.paddr + r.size + r.padding) - max(start, r.paddr)) for r in own
    )


def _on_the_wire(frame: bytes, foreign: int) -> str:
    text = (
        f"The card sent a frame of {len(frame):,} bytes, {f'{foreign:,}' if foreign else 'none'} "
        "of them from outside the driver's memory. The driver left its buffers zero, "
    )
    if not (filled := len(frame) - frame.count(0)):
        return text + "and so is the whole frame."
    return text + f"but {filled:,} bytes of the frame are not."
