# SPDX-License-Identifier: BSD-2-Clause
"""Looking for authority that was left lying in a register."""

from functools import partial

from capio.scenarios import Attack, Kind, Property, without

_forgery = partial(Attack, target=Kind.DENIED, protects=Property.UNFORGEABILITY, fault="tag")

FAMILY = "Forgery"
SCENARIOS = (
    _forgery(
        name="attack/derive-from-ddc",
        summary="use DDC as a slice",
        function="derive_from_ddc",
        defence="DDC ends below the windows",
        start_writable=False,
        fault="bounds",
    ),
    Attack(
        name="attack/derive-from-pcc",
        summary="read a register through PCC",
        function="derive_from_pcc",
        target=Kind.SECRET,
        access="read",
        start_writable=False,
        defence="PCC ends below the windows",
        protects=Property.UNFORGEABILITY,
        fault="bounds",
    ),
    _forgery(
        name="attack/derive-from-rddc",
        summary="use RDDC, which is all-powerful at reset",
        function="derive_from_rddc",
        defence="no root is left in a register",
        control=without("registers"),
    ),
    _forgery(
        name="attack/derive-from-system-registers",
        summary="search the other system registers for a root",
        function="derive_from_system_registers",
        defence="no root is left in a register",
        control=without("registers"),
    ),
    _forgery(
        name="attack/restricted-mode",
        summary="use a plain pointer in Restricted mode, under RDDC",
        function="store_in_restricted_mode",
        defence="no root is left in a register",
        control=without("registers"),
    ),
    _forgery(
        name="attack/leftovers-of-syscall",
        summary="search the registers after the kernel has cut slices",
        function="leftovers_of_map",
        defence="no root is left in a register",
        control=without("registers"),
    ),
    _forgery(
        name="attack/leftovers-of-exec",
        summary="search the registers at the first instruction",
        function="leftovers_of_exec",
        defence="no root is left in a register",
        control=without("registers"),
    ),
)
