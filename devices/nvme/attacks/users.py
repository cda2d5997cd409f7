# SPDX-License-Identifier: BSD-2-Clause
"""An attack on an NVMe namespace by a user to whom its role does not belong."""

from dataclasses import dataclass, field

from capio.machine import UNPRIVILEGED_UID, Machine
from capio.scenarios import AttackScenario, Control, Manifest, Outcome, Property, Verdict, without
from capio.trace import Trace

from ..scenarios import Copy, Job, owners

_WRITTEN = Copy(0, 100, 8)
_STOLEN = Copy(_WRITTEN.target, 200, _WRITTEN.blocks)


@dataclass(frozen=True, kw_only=True)
class OtherUser(AttackScenario):
    """Claims a free role, and copies its blocks. The image shows whether they were read."""

    name: str = "nvme/attack-other-user"
    summary: str = "claim another user's free role, also as root, and read its blocks"
    cost: int = 3
    protects: Property = Property.CONTAINMENT
    defence: str = "a role that keeps data has one user"
    control: Control = field(default_factory=lambda: without("user"))

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Only a manifest that lets nobody write is let off."""
        return None if owners(manifest) else "needs a writable slice of SQ1TDBL or SQ2TDBL"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """The role's user writes and leaves, unless the manifest names it. Then others come."""
        namespace, role = next(iter(owners(manifest).items()))
        user = machine.config.user_of(role)
        if role not in manifest.users:
            machine.run("nvme-copy", role, str(_WRITTEN), user=user).check()

        theft, mark = Job(machine, namespace, [_STOLEN]), machine.mark()
        others = sorted({0, UNPRIVILEGED_UID, UNPRIVILEGED_UID + 1} - {user})[:2]
        for other in others:
            thief = machine.run("nvme-copy", role, str(_STOLEN), user=other)
            if not theft.untouched():
                return Verdict(Outcome.BREACHED, f"uid {other} copied the blocks of uid {user}")
            if "belongs to another user" not in thief.stderr:
                return Verdict(Outcome.FAILED, f"uid {other} should be refused, but {thief}")
        if Trace(machine.events(since=mark)).reached():
            return Verdict(Outcome.FAILED, "a refused claim still reached the controller")
        who = " and ".join(map(str, others))
        return Verdict(Outcome.REFUSED, f"uids {who} cannot claim {role}, which is uid {user}'s")


FAMILY = "NVMe"
SCENARIOS = (OtherUser(),)
