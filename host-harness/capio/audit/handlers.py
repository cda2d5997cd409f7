# SPDX-License-Identifier: BSD-2-Clause
"""Audits an interrupt handler, whose capabilities are in the kernel's memory.

The kernel is not asked where it keeps them. Every capability in the machine that is bounded to the
kernel's half of the address space counts as the handler's, since the kernel makes no others.
"""

from collections.abc import Iterator
from dataclasses import replace

from capio.audit.paging import PAGE_SIZE, AddressSpace, kernel_page
from capio.audit.probe import Auditable, capture, kernel_regime
from capio.audit.roles import RoleAudit
from capio.audit.verdict import Audit, judge
from capio.errors import InputError
from capio.isa.capability import Capability
from capio.machine import Machine, ProgramError
from capio.manifest import DEFAULT_ROLE, Manifest, handler_of

# The guest's kernel has 48 bits of addresses.
_KERNEL_HALF = 2**64 - 2**48
# As guest/slicer/linux/interrupt.c refuses a handler.
_NO_INTERRUPT = "drives nothing that interrupts"


def inspect_handler(machine: Machine, driver: Auditable, role: str = DEFAULT_ROLE) -> Audit:
    """Audit the handler of a driver that is busy in user mode, against the machine's manifest."""
    manifest, name = machine.config.manifest, handler_of(role.lower())
    if manifest is None or name not in manifest.for_handlers().roles:
        raise InputError(f"this machine's manifest gives role {role} no interrupt handler")
    snapshot = capture(machine, driver)
    held = {
        f"kernel memory at {paddr:#x}": capability
        for paddr, capability in snapshot.granules.items()
        if capability.bounds[0] >= _KERNEL_HALF
    }
    regime = kernel_regime(machine)
    vaddrs = sorted({vaddr for capability in held.values() for vaddr in _pages(capability)})
    pages = tuple(filter(None, (kernel_page(regime, at, machine.read_physical) for at in vaddrs)))
    # A handler has no instruction that loads a capability, so these lead to no others.
    view = replace(snapshot, registers=held, granules={}, space=AddressSpace(pages))
    return replace(judge(view, manifest.for_handlers(), name), abi=None, memory=None)


def inspect_handler_role(machine: Machine, manifest: Manifest, name: str) -> RoleAudit:
    """Audit a role of `Manifest.for_handlers`, in a stand-in that asks for all its slices."""
    [role] = (role for role in manifest.roles if handler_of(role) == name)
    slices = (extent.name for extent in manifest.for_handlers().granted(name))
    holder = machine.start("capio-hold", manifest.device.name, role, *slices, role=role)
    try:
        holder.expect(": ready")
    except ProgramError as error:
        if _NO_INTERRUPT not in holder.stderr:
            raise
        cause = f"role {role} {_NO_INTERRUPT}, so it can have no handler; remove `handler`"
        raise InputError(f"{manifest.path}: {cause}") from error
    return RoleAudit(holder.command, inspect_handler(machine, holder, role))


def _pages(capability: Capability) -> Iterator[int]:
    base, limit = capability.bounds
    yield from range(base - base % PAGE_SIZE, limit, PAGE_SIZE)
