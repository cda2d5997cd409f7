# SPDX-License-Identifier: BSD-2-Clause
"""Holds a process's page tables against the kernel's list of who has which movable buffer.

Any process can get a capability for every buffer, so here only the page tables count.
"""

from collections import defaultdict

from capio.audit import probe
from capio.audit.paging import PAGE_SIZE, AddressSpace
from capio.audit.snapshot import Snapshot
from capio.errors import TestbedError
from capio.machine import Machine, Process, ledger
from capio.machine.ledger import Ledger

_TRIES = 5


def capture(machine: Machine, process: Process) -> tuple[Snapshot, Ledger]:
    """A snapshot, and a ledger that is true of the process at that moment."""

    def own(book: Ledger) -> list[ledger.Member]:
        return [member for member in book.members if member.pid == process.pid]

    if machine.config.manifest is None:  # and so no slicer
        return probe.capture(machine, process), Ledger((), ())
    after = ledger.read(machine)
    for _ in range(_TRIES):
        before, snapshot, after = after, probe.capture(machine, process), ledger.read(machine)
        if own(before) == own(after):
            return snapshot, after
    raise TestbedError(f"cannot audit `{process.command}` while its buffers keep moving")


def hazards(space: AddressSpace, book: Ledger, pid: int) -> list[str]:
    """All that the process can do to buffers and queues beyond a member's due, in sentences."""
    buffers = {buffer.paddr: buffer for buffer in book.buffers}
    queues = {
        paddr: member
        for member in book.members
        for paddr in range(member.queue_paddr, member.queue_paddr + member.queue_size, PAGE_SIZE)
    }
    found: dict[str, list[int]] = defaultdict(list)
    for page in space.pages:
        for offset in range(0, page.size, PAGE_SIZE):
            vaddr = page.vaddr + offset
            buffer, queue = buffers.get(page.paddr + offset), queues.get(page.paddr + offset)
            if buffer and buffer.pid == ledger.FREE:
                found["reach a free buffer"].append(vaddr)
            elif buffer and buffer.pid != pid:
                found[f"reach a buffer of process {buffer.pid}"].append(vaddr)
            elif buffer and vaddr != book.vaddr(buffer):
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
