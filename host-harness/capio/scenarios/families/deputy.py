# SPDX-License-Identifier: BSD-2-Clause
"""Getting the kernel to do what the process cannot."""

import errno
from functools import partial

from capio.scenarios.attack_scenario import Property, without
from capio.scenarios.families.targets import on_address, on_ims, read_ring_base

_buffer_call = partial(
    on_address,
    protects=Property.CONTAINMENT,
    defence="the stub checks the capability",
    control=without("buffer"),
    value=None,
    also_needs=("TX_BUFFER",),
    errno=errno.EFAULT,
)

ATTACKS = (
    on_ims(
        name="attack/deputy-read",
        summary="read(2) into a register",
        function="read_into_window",
        defence="system calls end below the windows",
        errno=errno.EFAULT,
    ),
    read_ring_base(
        name="attack/deputy-write",
        summary="write(2) from a register",
        function="write_from_window",
        defence="system calls end below the windows",
        errno=errno.EFAULT,
    ),
    on_address(
        name="attack/deputy-futex",
        summary="have a futex operation change a descriptor's address",
        function="futex_on_window",
        defence="system calls end below the windows",
        size=4,
        errno=errno.EFAULT,
    ),
    on_address(
        name="attack/deputy-process-vm",
        summary="write a descriptor's address with process_vm_writev",
        function="process_vm_on_window",
        defence="a window's mapping grants nothing",
        errno=errno.EFAULT,
    ),
    on_address(
        name="attack/deputy-proc-mem",
        summary="write a descriptor's address through /proc/self/mem",
        function="proc_mem_on_window",
        defence="a window's mapping grants nothing",
        errno=errno.EIO,
    ),
    on_address(
        name="attack/deputy-ptrace",
        summary="write a descriptor's address with ptrace",
        function="ptrace_on_window",
        defence="a window's mapping grants nothing",
        errno=errno.EIO,
    ),
    on_ims(
        name="attack/deputy-mremap",
        summary="move a window to within DDC",
        function="mremap_window",
        defence="a window's mapping is sealed",
        errno=errno.EPERM,
    ),
    on_address(
        name="attack/deputy-mprotect",
        summary="open a window's mapping to /proc/self/mem",
        function="mprotect_window",
        defence="a window's mapping grants nothing",
        errno=errno.EACCES,
    ),
    on_address(
        name="attack/deputy-madvise",
        summary="have a child inherit a window",
        function="madvise_window",
        defence="a window's mapping is sealed",
        protects=Property.PROVENANCE,
        register="TXD_LENGTH",
        errno=errno.EPERM,
    ),
    on_ims(
        name="attack/deputy-map-fixed",
        summary="map other memory over part of a window",
        function="map_over_window",
        defence="system calls end below the windows",
        errno=errno.ENOMEM,
    ),
    _buffer_call(
        name="attack/buffer-untagged",
        summary="point a descriptor with a capability that has no tag",
        function="buffer_untagged",
    ),
    _buffer_call(
        name="attack/buffer-short",
        summary="point a descriptor with a capability one byte too short",
        function="buffer_short",
        errno=errno.EMSGSIZE,
    ),
    _buffer_call(
        name="attack/buffer-read-only",
        summary="receive into a buffer with a read-only capability",
        function="buffer_read_only",
        register="RXD_ADDRESS",
        entry=-1,
        start=("RXD_STATUS",),
        also_needs=("RX_BUFFER",),
        errno=errno.EACCES,
    ),
    _buffer_call(
        name="attack/buffer-unmapped",
        summary="point a descriptor with a capability that was revoked",
        function="buffer_unmapped",
        control=without("revocation"),
    ),
    _buffer_call(
        name="attack/buffer-unpadded",
        summary="transmit from outside the padded arena",
        function="buffer_unpadded",
        also_needs=("RX_BUFFER",),
    ),
    _buffer_call(
        name="attack/buffer-race",
        summary="change the buffer from a second CPU during the call",
        function="buffer_race",
        defence="arguments are read once",
        also_needs=("TX_BUFFER", "RX_BUFFER"),
        cpus=2,
    ),
)
