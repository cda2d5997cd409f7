# SPDX-License-Identifier: BSD-2-Clause
"""Takes a snapshot from the emulator.

The guest's kernel is believed about which thread is which, and about where it put the rings and
buffers. Capabilities, page tables and the places of devices come from the emulator alone.
"""

import itertools
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from capio.audit import paging
from capio.audit.snapshot import Place, Snapshot
from capio.audit.spans import Spans
from capio.errors import InputError, TestbedError
from capio.isa.capability import Capability, Perm
from capio.machine import DeadlineError, Emulator, Machine, MachineError, ProgramError, Result
from capio.machine.process import TIMEOUT

RESTRICTED_REGISTERS = (
    *(f"c{number}" for number in range(31)),
    *("csp", "ddc", "pcc", "ctpidrro_el0", "cid_el0", "rcsp_el0", "rddc_el0", "rctpidr_el0"),
)
EL0_REGISTERS = (*RESTRICTED_REGISTERS, "csp_el0", "ddc_el0", "ctpidr_el0")

# struct morello_state of the guest's <asm/morello-state.h>, at the far end of a kernel stack
_SAVED_REGISTERS = (
    *(f"c{number}" for number in range(31)),
    *("csp_el0", "pcc", "ddc_el0", "cid_el0", "rddc_el0", "rcsp_el0", "rctpidr_el0", "ctpidr_el0"),
)
_KERNEL_STACK_SIZE, _SAVED_OFFSET, _GRANULE = 16 << 10, 16, 16

_RUN_SECONDS = 0.003
_PLAIN_NAMES = {"pcie-mmcfg-mmio": "pci-config"}

_Registers = dict[str, Capability]


class Auditable(Protocol):
    """A `Process` from `Machine.start`, or a `Program` from `testbed.start`."""

    @property
    def machine(self) -> object: ...

    @property
    def pid(self) -> int: ...

    @property
    def command(self) -> str: ...

    @property
    def result(self) -> Result | None: ...


def require_support(emulator: Emulator) -> None:
    """Raise InputError unless this emulator can show its tags."""
    if not emulator.has_access_log:
        raise InputError(
            f"the audit needs capio's own emulator: {emulator.path} cannot show the host its "
            "tagged memory. Leave out --qemu, and unset CAPIO_QEMU."
        )


def capture(
    machine: Machine, process: Auditable, timeout: float = TIMEOUT, restricted: bool = False
) -> Snapshot:
    """Look at a process with all its threads as they are at one moment. The guest then goes on.

    Each thread is first caught at EL0, which shows where its kernel stack is. The registers of one
    that is not running at that moment are read from there.

    With `restricted`, catch any one thread in Restricted mode, and take only what it can read.
    """
    require_support(machine.emulator)
    if process.machine is not machine:
        raise InputError(f"`{process.command}` runs in another guest than the one to audit")
    # Running a program also brings `machine.layout` up to date.
    wanted = threads(machine, process)
    stacks: dict[int, int] = {}
    deadline = time.monotonic() + timeout
    while process.result is None:
        with _stopped(machine):
            running = {tid: cpu for tid, cpu in _running(machine) if tid in wanted}
            caught = {tid: state for tid, state in running.items() if state}
            stacks |= {tid: state["csp_el1"].value for tid, state in caught.items()}
            for tid, state in caught.items():
                if restricted and not state["pcc"].perms & Perm.EXECUTIVE:
                    return _snapshot(machine, {tid: state}, {}, RESTRICTED_REGISTERS)
            # A thread that runs in the kernel may have saved only some of its registers.
            ready = not restricted and caught and caught == running and len(stacks) == len(wanted)
            resting = {tid: stack for tid, stack in stacks.items() if tid not in caught}
            found = _snapshot(machine, caught, resting, EL0_REGISTERS) if ready else None
        if found:
            listed, wanted = wanted, threads(machine, process) or wanted
            if wanted == listed:
                return found
            stacks = {tid: stack for tid, stack in stacks.items() if tid in wanted}
        if time.monotonic() > deadline:
            reason = (
                f"no thread of it was seen in a compartment within {timeout:g} s"
                if restricted
                else f"not all its threads were seen running in user mode within {timeout:g} s. "
                "None may be asleep or stopped."
                + "".join(_unseen(machine, process, tid) for tid in sorted(wanted - set(stacks)))
            )
            raise DeadlineError(f"cannot audit `{process.command}`: {reason}")
        machine.serve(lambda: process.result, f"`{process.command}` to run", _RUN_SECONDS)
    raise ProgramError(f"before it could be audited, {process.result}")


def threads(machine: Machine, process: Auditable) -> set[int]:
    """The live threads. Linux lists a main thread that has exited until the others have too."""
    folder = f"/proc/{process.pid}"
    found = set(map(int, machine.run("ls", f"{folder}/task", root=True).stdout.split()))
    if len(found) > 1:
        after_name = machine.run("cat", f"{folder}/stat", root=True).stdout.rpartition(")")[2]
        if after_name.startswith(" Z "):
            found.discard(process.pid)
    return found


def _unseen(machine: Machine, process: Auditable, tid: int) -> str:
    """A further line, with the thread's state as Linux has it."""
    status = machine.run("cat", f"/proc/{process.pid}/task/{tid}/status", root=True).stdout
    found = re.search(r"^State:\t. \((.*)\)", status, re.MULTILINE)
    which = "the main thread" if tid == process.pid else f"started by process {process.pid}"
    return f"\nThread {tid} ({which}) " + (f"is {found[1]}" if found else "has ended")


@contextmanager
def _stopped(machine: Machine) -> Iterator[None]:
    machine.qmp("stop")
    try:
        yield
    except BaseException:
        with suppress(MachineError):  # it would hide the first failure
            machine.qmp("cont")
        raise
    machine.qmp("cont")


def _capability(fields: dict[str, Any]) -> Capability:
    return Capability(fields["low"], fields["high"], fields["tag"])


def _registers(cpu: dict[str, Any]) -> _Registers:
    return {register["name"]: _capability(register) for register in cpu["registers"]}


def _regime(state: _Registers) -> paging.Regime:
    names = "sctlr", "tcr", "ttbr0", "ttbr1"
    return paging.Regime(**{name: state[f"{name}_el1"].value for name in names})


def kernel_regime(machine: Machine) -> paging.Regime:
    """That of the first CPU. The kernel's half is the same on all."""
    return _regime(_registers(machine.qmp("query-morello-cpus")[0]))


def _running(machine: Machine) -> Iterator[tuple[int, _Registers]]:
    """Each CPU's thread, with its registers if it is at EL0."""
    for cpu in machine.qmp("query-morello-cpus"):
        state = _registers(cpu)
        yield state["contextidr_el1"].value, state if cpu["el"] == 0 else {}


def _snapshot(
    machine: Machine, caught: dict[int, _Registers], stacks: dict[int, int], readable: Sequence[str]
) -> Snapshot:
    """`stacks` has the top of the kernel stack of each thread that is not running."""
    current = next(iter(caught.values()))
    ranges = machine.qmp("query-memory-map")
    ram = Spans((r["paddr"], r["paddr"] + r["size"]) for r in ranges if r["main-memory"])
    others = [
        Place(_PLAIN_NAMES.get(r["name"], r["name"]), r["paddr"], r["size"])
        for r in ranges
        if not r["main-memory"]
    ]

    def read_table(paddr: int, size: int) -> bytes:
        if paddr not in ram:  # reading a device might change it
            raise TestbedError(f"the guest has a page table outside RAM, at {paddr:#x}")
        return machine.read_physical(paddr, size)

    regime = _regime(current)
    granules = {g["paddr"]: _capability(g) for g in machine.qmp("query-tagged-memory")}

    def saved(stack: int) -> _Registers:
        page = paging.kernel_page(regime, stack - _KERNEL_STACK_SIZE, read_table)
        places = itertools.count(page.paddr + _SAVED_OFFSET, _GRANULE) if page else ()
        slots = zip(_SAVED_REGISTERS, places, strict=False)
        return {name: granules[paddr] for name, paddr in slots if paddr in granules}

    states = caught | {tid: saved(stack) for tid, stack in stacks.items()}
    return Snapshot(
        registers={
            name if len(states) == 1 else f"{name} of thread {tid}": state[name]
            for tid, state in states.items()
            for name in readable
            if name in state
        },
        granules=granules,
        space=paging.walk(regime, read_table),
        ram=ram,
        places=[*_bars(machine), *_dma_regions(machine), *others],
    )


def _bars(machine: Machine) -> Iterator[Place]:
    """Memory BARs. On `virt` their bus addresses are the CPU's."""
    ours = machine.config.manifest and machine.config.manifest.device.name
    devices = [device for bus in machine.qmp("query-pci") for device in bus["devices"]]
    for device in devices:
        devices += device.get("pci_bridge", {}).get("devices", [])
        owner = device["qdev_id"] or f"slot {device['slot']}"
        for bar in device["regions"]:
            if bar["type"] == "memory" and bar["address"] != -1:
                name = f"bar{bar['bar']}" if owner == ours else f"bar{bar['bar']} of {owner}"
                yield Place(name, bar["address"], bar["size"])


def _dma_regions(machine: Machine) -> Iterator[Place]:
    """Rings and buffers, with their padding and the rest of their last page."""
    for region in machine.layout.regions:
        if region.kind == "dma":
            size = region.size + region.padding
            yield Place(region.name, region.paddr, size + -size % paging.PAGE_SIZE)
