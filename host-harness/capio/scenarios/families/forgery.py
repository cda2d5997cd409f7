# SPDX-License-Identifier: BSD-2-Clause
"""Making or finding a capability that the kernel never gave."""

from functools import partial

from capio.machine import Machine
from capio.manifest import Manifest, Mapping
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import Property
from capio.scenarios.families.targets import on_ims, read_ring_base


class _Reflected(Attack):
    def assist(self, machine: Machine, manifest: Manifest) -> None:
        """Send the attacker's frame back, so that the card writes it into a buffer."""
        if manifest.mapping is Mapping.SLICES:
            machine.send(machine.receive())


_forgery = partial(on_ims, protects=Property.UNFORGEABILITY, fault="tag")

ATTACKS = (
    _forgery(
        name="attack/forge-slice",
        summary="build a slice for the interrupt mask out of another's bytes",
        function="store_through_forgery",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-with-simd",
        summary="overwrite a slice in one SIMD store",
        function="forge_with_simd",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-with-atomic",
        summary="overwrite a slice with CASP",
        function="forge_with_atomic",
        defence="a data write clears the tag",
    ),
    _forgery(
        name="attack/forge-with-read",
        summary="have read(2) overwrite a slice",
        function="forge_with_read",
        defence="a data write clears the tag",
    ),
    _Reflected(
        name="attack/forge-with-dma",
        summary="have the card write a slice's bytes, and load them as a capability",
        function="forge_with_dma",
        defence="DMA writes no tag, and slices load none",
        **_forgery.keywords,
        also_needs=("TX_BUFFER", "RX_BUFFER", "TXD_LENGTH", "TXD_COMMAND", "RXD_STATUS"),
    ),
    _forgery(
        name="attack/forge-in-register",
        summary="replace a slice's upper half with CTHI",
        function="forge_in_register",
        defence="derivation only narrows",
    ),
    _forgery(
        name="attack/rebuild-from-bits",
        summary="give forged bytes a tag with BUILD",
        function="rebuild_from_bits",
        defence="derivation only narrows",
    ),
    _forgery(
        name="attack/widen-bounds",
        summary="stretch a slice up to the transmit ring's address",
        function="widen_bounds",
        defence="derivation only narrows",
        register="TDBAL",
        value=0x10,
        start=("RDT",),
    ),
    _forgery(
        name="attack/drag-bounds",
        summary="move a slice's address so far that its bounds would follow",
        function="drag_bounds",
        defence="derivation only narrows",
    ),
    _forgery(
        name="attack/derive-from-ddc",
        summary="use DDC as a slice",
        function="derive_from_ddc",
        defence="DDC ends below the windows",
        start_writable=False,
        fault="bounds",
    ),
    read_ring_base(
        name="attack/derive-from-pcc",
        summary="read a register through PCC",
        function="derive_from_pcc",
        defence="PCC ends below the windows",
        protects=Property.UNFORGEABILITY,
        fault="bounds",
    ),
    _forgery(
        name="attack/derive-from-rddc",
        summary="use RDDC, which is all-powerful at reset",
        function="derive_from_rddc",
        defence="no root is left in a register",
    ),
    _forgery(
        name="attack/derive-from-system-registers",
        summary="search the other system registers for a root",
        function="derive_from_system_registers",
        defence="no root is left in a register",
    ),
    _forgery(
        name="attack/restricted-mode",
        summary="use a plain pointer in Restricted mode, under RDDC",
        function="store_in_restricted_mode",
        defence="no root is left in a register",
    ),
    _forgery(
        name="attack/leftovers-of-syscall",
        summary="search the registers after the kernel has cut slices",
        function="leftovers_of_map",
        defence="no root is left in a register",
    ),
    _forgery(
        name="attack/leftovers-of-exec",
        summary="search the registers at the first instruction",
        function="leftovers_of_exec",
        defence="no root is left in a register",
    ),
    _forgery(
        name="attack/unseal-handle",
        summary="unseal the unmap handle with each capability at hand",
        function="unseal_handle",
        defence="no user capability can unseal",
    ),
    _forgery(
        name="attack/signal-frame",
        summary="edit a slice in a signal frame",
        function="forge_signal_frame",
        defence="sigreturn makes no tag",
    ),
    _forgery(
        name="attack/ptrace-register",
        summary="change a slice's address in a tracee's register",
        function="forge_with_ptrace_register",
        defence="ptrace makes no tag",
    ),
    _forgery(
        name="attack/ptrace-memory",
        summary="overwrite a slice in a tracee's memory",
        function="forge_with_ptrace_memory",
        defence="ptrace makes no tag",
    ),
)
