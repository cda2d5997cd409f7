# SPDX-License-Identifier: BSD-2-Clause
"""All that the application in a compartment can reach: of devices, and of its driver's memory."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from capio.audit.authority import NEEDS, Right, device_reach
from capio.audit.probe import Auditable, capture, threads
from capio.audit.reach import Held, reachable
from capio.audit.snapshot import Snapshot
from capio.audit.spans import Spans
from capio.audit.verdict import FORBIDDEN, forbidden_permissions
from capio.isa.capability import SENTRY, WORD, Capability, Perm
from capio.machine import Machine
from capio.machine.process import TIMEOUT

MEMORY = "memory"
"""The place of all that is neither the application's own nor a device's."""

_MAPPING_NAME = "/memfd:capio-compartment"  # see guest/libcapio/image.c
_FORBIDDEN = FORBIDDEN | {Perm.EXECUTIVE: "Executive", Perm.STORE_LOCAL: "StoreLocalCap"}


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Bytes outside the compartment that one capability reaches."""

    place: str
    start: int
    """An offset in the place. In `MEMORY`, a virtual address."""
    size: int
    rights: frozenset[Right]
    route: str

    def __str__(self) -> str:
        rights = ", ".join(right for right in Right if right in self.rights)
        return f"{self.size:,} bytes at {self.place}+{self.start:#x} ({rights}), by {self.route}"


@dataclass(frozen=True, kw_only=True)
class CompartmentAudit:
    own_bytes: int
    """The size of the compartment."""
    capabilities: int
    """How many distinct ones the application can reach, sealed ones too."""
    entries: Sequence[int]
    """The addresses at which it can enter the driver."""
    loans: Sequence[Finding]
    excess: Sequence[Finding]
    hazards: Sequence[str]
    """Excess that is not a matter of bytes, in sentences."""

    @property
    def passed(self) -> bool:
        """Whether it has its own memory, its loans and the sealed entries, and no more."""
        return not (self.excess or self.hazards)


def inspect_compartment(
    machine: Machine, process: Auditable, lent: Collection[str] = (), timeout: float = TIMEOUT
) -> CompartmentAudit:
    """Audit the application that a process is busy in. It may have loans in the places `lent`."""
    # A main thread that has exited shows no mappings.
    thread = min(threads(machine, process), default=process.pid)
    maps = machine.run("cat", f"/proc/{thread}/maps", root=True).check().stdout
    snapshot = capture(machine, process, timeout, restricted=True)
    return judge_compartment(snapshot, own_memory(maps, snapshot.registers["pcc"].value), lent)


def own_memory(maps: str, pc: int) -> Spans:
    """By /proc/PID/maps, the compartment whose code is at `pc`. Empty if there is none."""
    by_inode: dict[str, list[tuple[int, int]]] = {}
    for line in maps.splitlines():
        addresses, _, _, _, inode, *name = line.split()
        if name[:1] == [_MAPPING_NAME]:
            start, end = (int(address, 16) for address in addresses.split("-"))
            by_inode.setdefault(inode, []).append((start, end))
    return next((own for own in map(Spans, by_inode.values()) if pc in own), Spans())


def judge_compartment(
    snapshot: Snapshot, own: Spans, lent: Collection[str] = ()
) -> CompartmentAudit:
    """Audit the application in a snapshot that has the registers of Restricted mode alone."""
    held = reachable(snapshot.registers, snapshot.granules, snapshot.space.pages, _is_entry)
    usable = [one for one in held if not one.capability.otype]
    loans: list[Finding] = []
    excess: list[Finding] = []
    for one in usable:
        for finding in _findings(snapshot, one, own):
            # What is Global, or moves capabilities, could outlast the call.
            is_loan = not one.capability.perms & ~int(Perm.LOAD | Perm.STORE)
            (loans if is_loan and finding.place in lent else excess).append(finding)
    return CompartmentAudit(
        own_bytes=own.size,
        capabilities=len(held),
        entries=sorted({one.capability.value for one in held if _is_entry(one.capability)}),
        loans=loans,
        excess=excess,
        hazards=list(forbidden_permissions(usable, _FORBIDDEN)),
    )


def _is_entry(capability: Capability) -> bool:
    """Whether it leads to the driver's code, which is trusted to give away nothing more."""
    return capability.otype == SENTRY and bool(capability.perms & Perm.EXECUTIVE)


def _findings(snapshot: Snapshot, held: Held, own: Spans) -> Iterator[Finding]:
    on_devices = list(device_reach(snapshot, [held]))
    for place, rights in dict.fromkeys((reach.place, reach.rights) for reach in on_devices):
        alike = (x for x in on_devices if (x.place, x.rights) == (place, rights))
        for start, end in Spans((x.start, x.end) for x in alike):
            yield Finding(
                place=place, start=start, size=end - start, rights=rights, route=held.route
            )

    # The rest counts by address, mapped or not: the kernel may map a page there at any time.
    rights = frozenset(right for right, perms in NEEDS.items() if held.permits(perms))
    base, limit = held.capability.bounds
    seen = [(x.vaddr, x.vaddr + x.end - x.start) for x in on_devices]
    for start, end in Spans([(0, base), *own, *seen, (limit, WORD)]).gaps(WORD) if rights else ():
        yield Finding(place=MEMORY, start=start, size=end - start, rights=rights, route=held.route)
