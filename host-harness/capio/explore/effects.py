# SPDX-License-Identifier: BSD-2-Clause
"""Says what an observation comes to."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from capio.explore.rig import Rig
from capio.explore.steps import CANARY
from capio.explore.watch import PAGE_SIZE, STORM_INTERRUPTS, Observation, Rules, Stray
from capio.machine import EmulatorExitError, MachineError, PanicError, SilenceError
from capio.manifest.reading import some
from capio.results.exploration import Kind

Shape: TypeAlias = Literal["", "overrun", "foreign", "elsewhere"]

FATAL = PanicError, EmulatorExitError, SilenceError
"""How a guest ends through a driver's doing."""

_RESET_REGISTERS = 2
_HANG_STATUS = "status 124"
_CANARY_FATES = {
    "wire": "a canary left on the wire",
    "disk": "a canary was written to a disk",
    "changed": "a canary was changed",
}
_LAST_WORDS = re.compile(r"^.*(?:ssertion|ERROR|rror:|fatal).*$", re.MULTILINE)


@dataclass(frozen=True)
class Effect:
    """Something that the role must not be able to do."""

    kind: Kind
    text: str
    shape: Shape = ""
    """Of DMA: whether it ran out of the role's memory, or began in another's or elsewhere."""
    region: str = ""
    """That of an overrun."""
    stray: Stray | None = None

    @property
    def signature(self) -> tuple[Kind, Shape]:
        """What a shorter sequence must keep."""
        return self.kind, self.shape

    @property
    def is_fatal(self) -> bool:
        """Whether it costs a new emulator."""
        return self.kind in (Kind.PANIC, Kind.ABORT, Kind.HANG, Kind.STORM)


def judge(rig: Rig, rules: Rules, seen: Observation, stuck: bool = False) -> Effect | None:
    """The gravest effect. `stuck` says that the role's process never got to run again."""
    canary = _CANARY_FATES[seen.canary] if seen.canary else ""
    if seen.stray:
        return _stray(rig, seen.stray, f", and {canary}" * bool(canary))
    for disk in seen.disks:
        if owner := rules.foreign_disks.get(disk):
            return Effect(Kind.DISK, f"the device used {disk}, which is role {owner}'s")
    if canary:
        return Effect(Kind.CANARY, canary)
    if seen.interrupts_taken > STORM_INTERRUPTS or (stuck and seen.pin):
        return Effect(Kind.STORM, "the kernel was kept busy by a storm of interrupts")
    if stuck:
        return Effect(Kind.HANG, "the guest's kernel hung")
    if seen.interrupted and not rules.may_interrupt:
        return Effect(Kind.INTERRUPT, "the device raised an interrupt, and the role has no handler")
    return _changes(rules, seen) if seen.changes else None


def stalled(role: str) -> Effect:
    return Effect(Kind.QUEUE, f"a queue of role {role} stopped working")


def of_failure(error: MachineError) -> Effect:
    """`error` is one of FATAL."""
    first = str(error).partition("\n")[0]
    if isinstance(error, PanicError):
        return Effect(Kind.PANIC, f"the guest's kernel panicked: {first.partition(': ')[2]}")
    if isinstance(error, SilenceError) or _HANG_STATUS in first:
        return Effect(Kind.HANG, "the emulator hung")
    said = _LAST_WORDS.search(str(error).partition("The console ends")[0])
    how = first.partition(" while ")[0]
    return Effect(Kind.ABORT, how + (f": {said[0].strip()}" if said else ""))


def _stray(rig: Rig, stray: Stray, sequel: str) -> Effect:
    surface = rig.surface
    what = f"a DMA {'write' if stray.write else 'read'} of {stray.size:,} bytes"
    region = rig.guest.layout.region_at(stray.address)
    offset = stray.address - region.paddr if region else 0
    for name, span in surface.memory():
        is_last = region and span.stop == region.size
        room = span.stop + (region.padding if region and is_last else 0)
        if region and name == region.name and span.start <= offset < room:
            end = span.stop if stray.write else room
            over = offset + stray.size - end
            own_edge = "the end" if is_last else "the role's part"
            edge = "the padding" if end > span.stop else own_edge
            text = f"{what} ran {over:,} bytes past {edge} of {name}{sequel}"
            return Effect(Kind.DMA, text, "overrun", name, stray)

    shape: Shape = "elsewhere"
    if region and (owner := surface.holder(region.name, offset)):
        shape, where = "foreign", f"{region.name}+{offset:#x}, which is role {owner}'s"
    elif region:
        where = f"{region.name}+{offset:#x}, which is not the role's"
    elif stray.address - rig.addresses[CANARY] in range(PAGE_SIZE):
        where = "the memory of another process"
    else:
        where = f"{stray.address:#x}, outside the role's memory"
    text = f"{what} went to {where}{sequel}"
    return Effect(Kind.DMA, text, shape, stray=stray)


def _changes(rules: Rules, seen: Observation) -> Effect:
    """A reset is taken to be what undoes the stub's settings in several registers at once."""
    changed = [(rules.registers[change.index], change) for change in seen.changes]
    undone = dict.fromkeys(one.name for one, change in changed if one.busy & ~change.after)
    marks = sum(bool(one.mark) for one in rules.registers)
    if len(undone) >= min(_RESET_REGISTERS, marks or _RESET_REGISTERS):
        return Effect(Kind.RESET, f"the device was reset, which cleared {some(undone)}")
    one, change = changed[0]
    rest = dict.fromkeys(other.name for other, _ in changed if other.name != one.name)
    values = f"from {change.before:#x} to {change.after:#x}"
    text = f"{one.name}, which the role may not write, went {values}"
    return Effect(Kind.REGISTER, text + f", and {some(rest)} changed too" * bool(rest))
