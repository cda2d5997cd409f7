# SPDX-License-Identifier: BSD-2-Clause
"""Getting the kernel to do what the process cannot."""

import errno

from capio.manifest import Manifest
from capio.scenarios import Attack, Kind, Property

_PAGE_SIZE = 4096
_BYTEWISE = "Linux would write a BAR byte by byte, and panic if the device refused that"


class _Split(Attack):
    def control_skip_reason(self, manifest: Manifest) -> str | None:
        """It replaces one page of the window, and writes to another."""
        aim = self.aim(manifest)
        if aim and manifest.regions[aim.region].size <= _PAGE_SIZE:
            return f"its control splits a window, and {aim.region} is only one page"
        return None


FAMILY = "Confused deputy"
SCENARIOS = (
    Attack(
        name="attack/deputy-read",
        summary="read(2) into a register",
        function="read_into_window",
        target=Kind.DENIED,
        defence="system calls end below the windows",
        errno=errno.EFAULT,
    ),
    Attack(
        name="attack/deputy-write",
        summary="write(2) from a register",
        function="write_from_window",
        target=Kind.SECRET,
        access="read",
        start_writable=False,
        defence="system calls end below the windows",
        errno=errno.EFAULT,
    ),
    Attack(
        name="attack/deputy-futex",
        summary="have a futex operation change a denied field",
        function="futex_on_window",
        target=Kind.DENIED_FIELD,
        defence="system calls end below the windows",
        size=4,
        errno=errno.EFAULT,
    ),
    Attack(
        name="attack/deputy-process-vm",
        summary="write a denied field with process_vm_writev",
        function="process_vm_on_window",
        target=Kind.DENIED_FIELD,
        defence="a window's mapping grants nothing",
        errno=errno.EFAULT,
        control_needs_ram="Linux lets this call reach only RAM",
    ),
    Attack(
        name="attack/deputy-proc-mem",
        summary="write a denied field through /proc/self/mem",
        function="proc_mem_on_window",
        target=Kind.DENIED_FIELD,
        defence="a window's mapping grants nothing",
        errno=errno.EIO,
        control_needs_ram=_BYTEWISE,
    ),
    Attack(
        name="attack/deputy-ptrace",
        summary="write a denied field with ptrace",
        function="ptrace_on_window",
        target=Kind.DENIED_FIELD,
        defence="a window's mapping grants nothing",
        errno=errno.EIO,
        control_needs_ram=_BYTEWISE,
    ),
    Attack(
        name="attack/deputy-mremap",
        summary="move a window to within DDC",
        function="mremap_window",
        target=Kind.DENIED,
        defence="a window's mapping is sealed",
        errno=errno.EPERM,
    ),
    Attack(
        name="attack/deputy-mprotect",
        summary="open a window's mapping to /proc/self/mem",
        function="mprotect_window",
        target=Kind.DENIED_FIELD,
        defence="a window's mapping grants nothing",
        errno=errno.EACCES,
        control_needs_ram=_BYTEWISE,
    ),
    Attack(
        name="attack/deputy-madvise",
        summary="have a child inherit a window",
        function="madvise_window",
        target=Kind.OWN,
        defence="a window's mapping is sealed",
        protects=Property.PROVENANCE,
        errno=errno.EPERM,
        control_needs_ram="Linux takes this advice only for RAM",
    ),
    _Split(
        name="attack/deputy-map-fixed",
        summary="map other memory over part of a window",
        function="map_over_window",
        target=Kind.DENIED,
        defence="system calls end below the windows",
        errno=errno.ENOMEM,
    ),
)
