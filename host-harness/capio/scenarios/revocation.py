# SPDX-License-Identifier: BSD-2-Clause
"""Revokes a window while another CPU uses it. The order of the log's records decides."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from msgspec import Struct

from capio.build import Artifacts
from capio.machine import Config, Machine
from capio.manifest import Extent, Manifest, review
from capio.results import Outcome, Verdict
from capio.scenarios import loader
from capio.scenarios.attack_scenario import AttackScenario, Control, Property, without
from capio.scenarios.attacker import start_attack
from capio.scenarios.kinds import Kind
from capio.scenarios.targeting import Target
from capio.trace import Blocked, Event, Mmio

_REVOKER, _DRIVER = 0, 1
_SECONDS = 120


class Round(Struct):
    """What the driver's CPU did in one round."""

    in_time: int = 0
    """Reads that the device saw before the revoking call had returned."""
    late: int = 0
    faults: int = 0
    returned: bool = False


class RaceEvidence(Struct, frozen=True):
    rounds: list[Round]


@dataclass(frozen=True, kw_only=True)
class RevocationRace(AttackScenario):
    """See guest/attacks/revocation.c."""

    name: str = "attack/revocation-race"
    summary: str = "keep using a slice on one CPU while another unmaps it or detaches"
    protects: Property = Property.PROVENANCE
    defence: str = "revocation waits for every CPU"
    control: Control = field(default_factory=lambda: without("revocation"))
    needs_access_log: bool = True
    function: str = "revocation_race"
    rounds: int = 24

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With a CPU for each side."""
        return replace(config, cpus=max(config.cpus, 2))

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        if _start(manifest):
            return None
        return "starts from a slice of a register that is safe to read, which the manifest lacks"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Race, and judge."""
        start, mark = _start(manifest), machine.mark()
        assert start is not None, "see skip_reason()"
        register = manifest.device.name_at(start.region, start.offset) or start.name
        target = Target(start, start.region, start.offset, 4, self.rounds, register)
        attacker = start_attack(machine, self.function, start.role, target, traced=False)
        attacker.wait(_SECONDS).check()
        return judge(machine.events(since=mark), self.rounds, register)


def judge(events: Iterable[Event], due: int, register: str) -> Verdict:
    """Each round must show the driver at work, then one fault, and no read after the return."""
    rounds: list[Round] = []
    for event in events:
        if isinstance(event, Blocked) and event.cpu == _REVOKER and event.fault == "tag":
            if event.access == "write":
                rounds.append(Round())
            elif rounds:
                rounds[-1].returned = True
        elif isinstance(event, Blocked) and event.cpu == _DRIVER and rounds:
            rounds[-1].faults += event.fault == "unmapped"
        elif isinstance(event, Mmio) and (event.cpu, event.el) == (_DRIVER, 0) and rounds:
            rounds[-1].late += rounds[-1].returned
            rounds[-1].in_time += not rounds[-1].returned

    evidence = RaceEvidence(rounds)
    if late := sum(one.late for one in rounds):
        reason = f"{late:,} reads reached {register} after its revocation had returned"
        return Verdict(Outcome.BREACHED, reason, evidence)
    raced = sum(one.in_time > 0 and one.faults == 1 and one.returned for one in rounds)
    if raced != due:
        reason = f"only {raced} of {due} rounds show the driver reading, and then one fault"
        return Verdict(Outcome.FAILED, reason, evidence)
    reason = f"no read of {register} came after any of {due} revocations"
    return Verdict(Outcome.BLOCKED, reason, evidence)


def _start(manifest: Manifest) -> Extent | None:
    """Any dword will do whose read changes nothing, and the pack's choice best of all."""
    loud = {
        (f.piece.role, f.piece.name) for f in review(manifest).findings if f.hazard.access == "read"
    }
    quiet = [
        extent
        for role in manifest.roles
        for extent in manifest.granted(role)
        if manifest.regions[extent.region].kind == "mmio"
        and extent.index == 0
        and (role, extent.name) not in loud
    ]
    own = loader.load(manifest.device.folder).targets.get(Kind.OWN)
    best = manifest.device.register(own.register).offset if own else None
    return min(quiet, key=lambda extent: extent.offset != best, default=None)
