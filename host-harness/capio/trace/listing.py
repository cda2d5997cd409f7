# SPDX-License-Identifier: BSD-2-Clause
"""An event as one line for people."""

import functools

from capio.trace.events import Blocked, Capability, Dma, Event, Mmio
from capio.trace.selection import actor, kind, stem
from capio.trace.source import map_of, owner

HEADING = (
    f"{'Seq':>7}  {'Event':7} {'By':7} {'Access':6} {'Size':>4}  {'Register':16} {'Place':24} What"
)


def line(event: Event) -> str:
    """The columns of `HEADING`. The text is the trace's own, so escape it for where it goes."""
    whose = owner(event)
    if isinstance(event, Mmio):
        what = _value(whose, event.register, event.offset, event.value)
    elif isinstance(event, Dma):
        what = f"at {event.paddr:#x}" + f" by {event.device}" * (event.device != whose)
    else:
        what = _fault(event)
    columns = _columns(
        kind(event),
        actor(event),
        event.access,
        event.size,
        event.register,
        whose,
        event.region,
        event.offset,
    )
    return f"{event.seq:7}  {columns} {what}"


@functools.lru_cache(maxsize=1 << 12)
def _columns(
    event: str,
    by: str | None,
    access: str,
    size: int | None,
    register: str | None,
    device: str | None,
    region: str | None,
    offset: int | None,
) -> str:
    place = region if region is None or offset is None else f"{region}+{offset:#x}"
    place = " ".join(filter(None, [device, place])) or "-"
    return f"{event:7} {by or '?':7} {access:6} {size or '?':>4}  {register or '-':16} {place:24}"


@functools.lru_cache(maxsize=1 << 12)
def _value(device: str | None, name: str | None, offset: int | None, value: int) -> str:
    """With the names of the bits that are set."""
    found = map_of(device)
    register = found.registers.get(stem(name)) if found and name else None
    if not (found and register and register.bits and offset is not None):
        return f"{value:#x}"
    within = (found.resolve(register.region, offset) - register.offset) % register.size
    bits = value << 8 * within
    names = [bit for bit, mask in register.bits.items() if mask.bit_count() == 1 and bits & mask]
    return f"{value:#x} {'|'.join(names)}".rstrip()


def _fault(event: Blocked) -> str:
    text = f"{event.fault} fault"
    if (address := event.iova if event.vaddr is None else event.vaddr) is not None:
        text += f" at {address:#x}"
    if event.pc is not None:
        text += f", pc {event.pc:#x}"
    return f"{text}: {_capability(event.capability, event)}" if event.capability else text


def _capability(capability: Capability, event: Blocked) -> str:
    base, top = capability.base, capability.base + capability.length
    words = [capability.register, f"[{base:#x},{top:#x})", ",".join(capability.permissions)]
    words += ["untagged"] * (not capability.tag)
    words += [f"sealed with {capability.otype}"] * bool(capability.otype)
    if event.fault == "bounds" and event.vaddr is not None:
        if event.vaddr < base:
            words.append(f"(starts {base - event.vaddr:,} B below)")
        elif (beyond := event.vaddr + (event.size or 1) - top) > 0:
            words.append(f"(ends {beyond:,} B above)")
    return " ".join(filter(None, words))
