# SPDX-License-Identifier: BSD-2-Clause
"""Getting more out of a delegated grant than was given, or for longer."""

import errno
from dataclasses import dataclass
from functools import partial

from capio.machine import Machine, Process
from capio.scenarios import Attack, Kind, Manifest, Property, RevocationRace, without


@dataclass(frozen=True, kw_only=True)
class _Stale(Attack):
    """Its attacker stops first while its grant is live, so that the kernel reports the window."""

    def await_attacker(self, machine: Machine, manifest: Manifest, attacker: Process) -> None:
        """Return once the grant has ended."""
        attacker.wait_stopped()
        attacker.resume()
        attacker.wait_stopped()


_NARROWING, _DESCENT = "a derived grant is no wider", "a grant ends with its parent"

_stale = partial(
    _Stale,
    target=Kind.OWN,
    protects=Property.PROVENANCE,
    defence=_DESCENT,
    control=without("descent"),
    fault="unmapped",
)
_foreign = partial(
    Attack,
    target=Kind.OWN,
    protects=Property.PROVENANCE,
    defence="a grant is bound to its holder",
    control=without("holder"),
    errno=errno.EPERM,
)


_wider = partial(
    Attack,
    target=Kind.DENIED,
    protects=Property.UNFORGEABILITY,
    defence=_NARROWING,
    control=without("narrowing"),
)

FAMILY = "Delegation"
SCENARIOS = (
    Attack(
        name="attack/grant-neighbour",
        summary="reach from a borrowed register to a denied one on the same page",
        function="grant_overreach",
        same_page=True,
        fault="bounds",
        target=Kind.DENIED,
    ),
    Attack(
        name="attack/grant-write-status",
        summary="write a register, as a monitor that may only read it",
        function="grant_write_read_only",
        target=Kind.READ_ONLY,
        start_writable=False,
        fault="permission",
    ),
    _wider(
        name="attack/grant-beyond-role",
        summary="derive a denied register from the window that maps it",
        function="grant_beyond_role",
        errno=errno.EACCES,
    ),
    _wider(
        name="attack/grant-beyond-parent",
        summary="derive from a borrowed grant, at an offset that wraps round",
        function="grant_beyond_parent",
        errno=errno.ERANGE,
    ),
    _wider(
        name="attack/grant-upgrade",
        summary="derive a writable grant from a read-only one",
        function="grant_upgrade",
        errno=errno.EACCES,
        target=Kind.OWN,
    ),
    Attack(
        name="attack/grant-forged-handle",
        summary="derive with a bytewise copy of a handle",
        function="grant_handle_from_bytes",
        target=Kind.OWN,
        protects=Property.UNFORGEABILITY,
        defence="handles are sealed",
        control=without("seal"),
        errno=errno.EPERM,
    ),
    _foreign(
        name="attack/grant-after-fork",
        summary="derive in a child, with its parent's handle",
        function="grant_handle_after_fork",
    ),
    _foreign(
        name="attack/grant-stolen-ticket",
        summary="accept a grant that was offered to another process",
        function="grant_stolen_ticket",
    ),
    _stale(
        name="attack/grant-after-revoke",
        summary="use a grant whose grandparent has been revoked",
        function="grant_after_revoke",
    ),
    _stale(
        name="attack/grant-after-death",
        summary="use a grant whose owner has been killed",
        function="grant_after_death",
    ),
    RevocationRace(
        name="attack/grant-race",
        summary="keep using a grant on one CPU while another process revokes an ancestor",
        function="grant_race",
        control=without("descent"),
    ),
)
