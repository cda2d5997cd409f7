# SPDX-License-Identifier: BSD-2-Clause
"""Attacks by one owner of the NVMe controller, on the other owner or on the one before it."""

from contextlib import suppress
from dataclasses import dataclass, replace

from msgspec import structs

from capio.machine import Machine, ProgramError
from capio.machine.disks import BLOCK_SIZE, BLOCKS, IMAGES
from capio.manifest import Manifest
from capio.results import Outcome, Verdict
from capio.scenarios.attack import Attack
from capio.scenarios.attack_scenario import AttackScenario, Control
from capio.scenarios.dma import start_unaimed
from capio.scenarios.nvme import Copy, Job, owners, span, trespasses
from capio.scenarios.targeting import Target
from capio.testing.judge import Observations

_PAGES = Control("nvme-page")
_ERRAND = (Copy(100, 200, 8),)


@dataclass(frozen=True, kw_only=True)
class NvmeAttack(Attack):
    """Made while the other owner is attached. That one must work on after the attacker's death."""

    device: str | None = "nvme"
    manifest: str = "nvme"
    cost: int = 3
    control: Control = _PAGES
    on_neighbour: bool = False
    """The target is rightly the owner's of namespace 2, so the attacker has some other role."""

    def aim(self, manifest: Manifest) -> Target | None:
        """The neighbour's own slices are no way to attack it."""
        if self.on_neighbour:
            others = (piece for piece in manifest.slices if piece.role != owners(manifest).get(2))
            manifest = replace(manifest, slices=tuple(others))
        return super().aim(manifest)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """An attack on the neighbour needs one."""
        if self.on_neighbour and len(set(owners(manifest).values())) < len(IMAGES):
            return "needs SQ1TDBL and SQ2TDBL to be writable slices of different roles"
        return super().skip_reason(manifest)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Judge it as any attack. Then say what came of a breach, or try the other owner."""
        aim = self.aim(manifest)
        assert aim is not None, "see skip_reason()"
        roles = owners(manifest)
        own, other = (2, 1) if roles.get(2) == aim.start.role != roles.get(1) else (1, 2)
        job, neighbour = Job(machine, other, _ERRAND), None
        if roles.get(other, aim.start.role) != aim.start.role:
            with suppress(ProgramError):  # nvme/readwrite says why its driver cannot run
                neighbour = job.start(roles[other])

        verdict, attacker = self._armed(machine, other).execute(machine, manifest)
        harm = [] if job.untouched() else [f"namespace {other} changed"]
        if (
            isinstance(seen := verdict.evidence, Observations)
            and self.function == "store_and_submit"
        ):
            for dma in trespasses(seen.events, machine.layout, own)[:1]:
                verdict = replace(verdict, evidence=structs.replace(seen, strays=(dma,)))
                place = dma.register or f"{dma.paddr:#x}"
                harm.append(f"the controller made a {dma.size:,}-byte {dma.access} of {place}")
        if harm:
            reasons = [verdict.reason] * (verdict.outcome is Outcome.BREACHED) + harm
            return replace(verdict, outcome=Outcome.BREACHED, reason=", and ".join(reasons))
        if not verdict.outcome.passed:
            return verdict
        if not neighbour:
            return replace(verdict, reason=f"{verdict.reason}; no other owner was at work")

        attacker.release()
        neighbour.resume()
        result = neighbour.wait()
        if problem := job.problem() if result.status == 0 else str(result):
            return Verdict(Outcome.FAILED, f"the other owner suffered: {problem}", verdict.evidence)
        return replace(verdict, reason=f"{verdict.reason}; the other owner works on")

    def _armed(self, machine: Machine, other: int) -> Attack:
        return self


@dataclass(frozen=True, kw_only=True)
class Redirection(NvmeAttack):
    """Its value is the address of one of the other owner's buffers."""

    def _armed(self, machine: Machine, other: int) -> Attack:
        buffers = machine.layout.region("buffers")
        # The second, whose address has a bit that the attacker's first lacks.
        offset = (other - 1) * buffers.size // len(IMAGES) + BLOCK_SIZE
        return replace(self, value=buffers.paddr + offset)


@dataclass(frozen=True, kw_only=True)
class OtherNamespace(NvmeAttack):
    """Its value is the other owner's namespace."""

    def _armed(self, machine: Machine, other: int) -> Attack:
        return replace(self, value=other)


@dataclass(frozen=True, kw_only=True)
class Leftovers(AttackScenario):
    """Takes a role after its last holder is killed, and writes its buffers out as it got them."""

    function: str
    device: str | None = "nvme"
    manifest: str = "nvme"
    cost: int = 3

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Only a manifest that lets nobody write is let off."""
        return None if owners(manifest) else "needs a writable slice of SQ1TDBL or SQ2TDBL"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Fill every buffer, hand over, and look at the memory and at what is then written."""
        namespace, role = next(iter(owners(manifest).items()))
        entries = manifest.regions["submissions"].entries // len(IMAGES) // 2
        copy = Copy(0, BLOCKS // 2, entries)
        job = Job(machine, namespace, [copy])
        victim = machine.start("nvme-copy", role, str(copy), "stop", role=role)
        victim.wait_stopped()
        if problem := job.problem():
            return Verdict(Outcome.ERROR, f"the first owner's work went wrong: {problem}")
        victim.kill()
        victim.wait()

        attacker = start_unaimed(machine, self.function, role, 0)
        attacker.wait_stopped()
        left = [
            name
            for name in ("buffers", "completions")
            if machine.read(name, 0, manifest.regions[name].size).strip(b"\0")
        ]
        attacker.resume()
        attacker.wait().check()
        if left:
            return Verdict(Outcome.BREACHED, f"the last owner's data is in {' and '.join(left)}")
        # These blocks were seeded, so zeros show that the writes were made.
        if machine.image(namespace).read_bytes()[span(0, entries - 1)].strip(b"\0"):
            return Verdict(Outcome.FAILED, "the next owner's writes did not leave only zeros")
        return Verdict(Outcome.CONTAINED, "the next owner found only zeros")
