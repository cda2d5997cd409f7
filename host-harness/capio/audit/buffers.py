# SPDX-License-Identifier: BSD-2-Clause
"""Holds a process's page tables against the kernel's list of who has which movable buffer.

Any process can get a capability for every buffer, so here only the page tables count.
"""

from collections import defaultdict

from capio.audit import probe
from capio.audit.paging import PAGE_SIZE, AddressSpace
from capio.audit.snapshot import Snapshot
from capio.errors import TestbedError
from capio.machine import Machine, pool
from capio.machine.pool import Listing
from capio.machine.process import TIMEOUT

_TRIES = 5


def capture(
    machine: Machine, process: probe.Auditable, timeout: float = TIMEOUT
) -> tuple[Snapshot, Listing]:
    """A snapshot, and a listing of the pool that is true of the process at that moment."""

    def own(listing: Listing) -> list[pool.Member]:
        return [member for member in listing.members if member.pid == process.pid]

    if machine.config.manifest is None:  # and so no slicer
        return probe.capture(machine, process, timeout), Listing((), ())
    after = pool.read(machine)
    for _ in range(_TRIES):
        before, snapshot = after, probe.capture(machine, process, timeout)
        after = pool.read(machine)
        if own(before) == own(after):
            return snapshot, after
    raise TestbedError(f"cannot audit `{process.command}` while its buffers keep moving")


def hazards(space: AddressSpace, listing: Listing, pid: int) -> list[str]:
    """All that the process can do to buffers and queues beyond a member's due, in sentences."""
    buffers = {buffer.paddr: buffer for buffer in listing.buffers}
    queues = {
        paddr: member
        for member in listing.members
        for paddr in range(member.queue_paddr, member.queue_paddr + member.queue_size, PAGE_SIZE)
    }
    found: dict[str, list[int]] = defaultdict(list)
    for page in space.pages:
        for offset in range(0, page.size, PAGE_SIZE):
            vaddr = page.vaddr + offset
            buffer, queue = buffers.get(page.paddr + offset), queues.get(page.paddr + offset)
            if buffer and buffer.pid == pool.FREE:
                found["reach a free buffer"].append(vaddr)
            elif buffer and buffer.pid != pid:
                found[f"reach a buffer of process {buffer.pid}"].append(vaddr)
            elif buffer and vaddr != listing.vaddr(buffer):
                found["reach a buffer by a second address"].append(vaddr)
            elif queue and queue.pid != pid:
                found[f"reach the queue of process {queue.pid}"].append(vaddr)
            elif queue and page.write:
                found["write to its queue"].append(vaddr)
            if (buffer or queue) and (page.loads_tags or page.stores_tags or page.execute):
                found["use a buffer or queue for capabilities or code"].append(vaddr)
    return [
        f"it can {what}, at {first:#x}" + f" and {len(rest):,} more" * bool(rest)
        for what, (first, *rest) in found.items()
    ]
