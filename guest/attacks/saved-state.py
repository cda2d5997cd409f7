# SPDX-License-Identifier: BSD-2-Clause
"""Editing capabilities where the kernel keeps them: signal frames and tracees."""

from functools import partial

from capio.scenarios import Attack, Kind, Property, without

_forgery = partial(Attack, target=Kind.DENIED, protects=Property.UNFORGEABILITY, fault="tag")

FAMILY = "Forgery"
SCENARIOS = (
    _forgery(
        name="attack/signal-frame",
        summary="edit a slice in a signal frame",
        function="forge_signal_frame",
        defence="sigreturn makes no tag",
        control=without("frame"),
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
