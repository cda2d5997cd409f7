# SPDX-License-Identifier: BSD-2-Clause
"""An event as one line for people."""

import functools

from capio.trace.events import Blocked, Dma, Event, Mmio, owner
from capio.trace.maps import Maps
from capio.trace.selection import actor, kind, stem

HEADING = (
    f"{'Seq':>7}  {'Event':7} {'By':7} {'Access':6} {'Size':>4}  {'Register':16} {'Place':24} What"
)


def line(event: Event, maps: Maps, stock: bool = False) -> str:
    """The columns of `HEADING`. The text is the trace's own, so escape it for where it goes."""
    whose = owner(event)
    if isinstance(event, Mmio):
        what = _value(maps, whose, event.register, event.offset, event.value)
    elif isinstance(event, Dma):
        what = f"at {event.paddr:#x}" + f" by {event.device}" * (event.device != whose)
    else:
        what = _fault(event)
    columns = _columns(
        kind(event),
        actor(event, stock),
        event.access,
        event.size,
        event.register,
        whose,
        event.region,
        event.offset,
    )
    return f"{event.seq:7}  {columns} {what}"


def place(region: str | None, offset: int | None) -> str | None:
    """For example "bar0+0xd0"."""
    return region if region is None or offset is None else f"{region}+{offset:#x}"


def tried(event: Blocked) -> str:
    """For example "a write of IMS (bar0+0xd0), through an integer pointer"."""
    where = None if is_in_own_memory(event) else place(event.region, event.offset)
    where = where or f"address {event.vaddr or 0:#x}"
    if event.register:
        where = f"{event.register} ({where})"
    means = non_capability(event)
    access = "an instruction fetch at" if is_fetch(event) else f"a {event.access} of"
    return f"{access} {where}" + f", through {means}" * bool(means)


def is_fetch(event: Event) -> bool:
    """Whether a program faulted on its next instruction, as after a call through a bad pointer."""
    if not (isinstance(event, Blocked) and event.capability):
        return False
    return event.capability.register == "pcc" and event.vaddr == event.pc


def is_in_own_memory(event: Event) -> bool:
    """Whether a program faulted on memory of no device, whose physical place tells it nothing."""
    return isinstance(event, Blocked) and event.region == "ram" and event.vaddr is not None


def non_capability(event: Blocked) -> str | None:
    """What an access went through, if that never was a capability."""
    if not (cap := event.capability):
        return None
    if cap.register == "ddc":
        return "an integer pointer"
    return None if cap.tag or cap.permissions or cap.base or cap.otype else "a null capability"


def attempt(event: Blocked) -> str | None:
    """The address that was tried, and the capability that it was checked against."""
    address = event.iova if event.vaddr is None else event.vaddr
    if address is None:
        return None
    if not (cap := event.capability):
        return f"at {address:#x}"
    state = "untagged " * (not cap.tag) + "sealed " * bool(cap.otype)
    rights = ", ".join(p for p in cap.permissions if p in ("load", "store")) or "no access"
    top = cap.base + cap.length
    name = f"{cap.register} ({means})" if (means := non_capability(event)) else state + cap.register
    text = f"at {address:#x}, through {name}: {cap.base:#x} to {top:#x}, {rights}"
    if event.fault == "bounds" and address < cap.base:
        return f"{text} (starts {cap.base - address:,} B below)"
    if event.fault == "bounds" and (beyond := address + (event.size or 1) - top) > 0:
        return f"{text} (ends {beyond:,} B above)"
    return text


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
    where = " ".join(filter(None, [device, place(region, offset)])) or "-"
    return f"{event:7} {by or '?':7} {access:6} {size or '?':>4}  {register or '-':16} {where:24}"


@functools.lru_cache(maxsize=1 << 12)
def _value(maps: Maps, device: str | None, name: str | None, offset: int | None, value: int) -> str:
    """With the names of the bits that are set."""
    found = maps.get(device)
    register = found.registers.get(stem(name)) if found and name else None
    if not (found and register and register.bits and offset is not None):
        return f"{value:#x}"
    within = (found.resolve(register.region, offset) - register.offset) % register.size
    bits = value << 8 * within
    names = [bit for bit, mask in register.bits.items() if mask.bit_count() == 1 and bits & mask]
    return f"{value:#x} {'|'.join(names)}".rstrip()


def _fault(event: Blocked) -> str:
    pc = None if event.pc is None else f"pc {event.pc:#x}"
    return ", ".join(filter(None, [f"{event.fault} fault", pc, attempt(event)]))
