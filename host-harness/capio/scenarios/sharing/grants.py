# SPDX-License-Identifier: BSD-2-Clause
"""Delegation: its scenarios, and the attacks of guest/attacks/grants.c."""

import errno
from dataclasses import dataclass
from functools import partial

from capio.machine import Machine, Process
from capio.manifest import Manifest
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import AttackScenario, Property, without
from capio.scenarios.families.targets import on_ims, on_status, on_tail
from capio.scenarios.model import Scenario
from capio.scenarios.revocation import RevocationRace
from capio.scenarios.sharing.key_value import KeyValue
from capio.scenarios.sharing.monitors import Monitor, RevokeTree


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
    **on_tail.keywords,
    protects=Property.PROVENANCE,
    defence=_DESCENT,
    control=without("descent"),
    fault="unmapped",
)
_foreign = partial(
    on_tail,
    protects=Property.PROVENANCE,
    defence="a grant is bound to its holder",
    control=without("holder"),
    errno=errno.EPERM,
)


def _wider(target: partial[Attack]) -> partial[Attack]:
    return partial(
        target, protects=Property.UNFORGEABILITY, defence=_NARROWING, control=without("narrowing")
    )


SCENARIOS: tuple[Scenario, ...] = (Monitor(), RevokeTree(), KeyValue())
ATTACKS: tuple[AttackScenario, ...] = (
    Attack(
        name="attack/grant-neighbour",
        summary="reach from a borrowed doorbell to the ring's base, on the same page",
        function="grant_overreach",
        register="TDBAL",
        value=0x10,
        start=("TDT",),
        same_page=True,
        fault="bounds",
    ),
    on_status(
        name="attack/grant-write-status",
        summary="write STATUS, as a monitor that may only read it",
        function="grant_write_read_only",
        fault="permission",
    ),
    _wider(on_ims)(
        name="attack/grant-beyond-role",
        summary="derive a denied register from the window that maps it",
        function="grant_beyond_role",
        errno=errno.EACCES,
    ),
    _wider(on_ims)(
        name="attack/grant-beyond-parent",
        summary="derive from a borrowed grant, at an offset that wraps round",
        function="grant_beyond_parent",
        errno=errno.ERANGE,
    ),
    _wider(on_tail)(
        name="attack/grant-upgrade",
        summary="derive a writable grant from a read-only one",
        function="grant_upgrade",
        errno=errno.EACCES,
    ),
    on_tail(
        name="attack/grant-forged-handle",
        summary="derive with a bytewise copy of a handle",
        function="grant_handle_from_bytes",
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
