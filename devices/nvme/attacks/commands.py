# SPDX-License-Identifier: BSD-2-Clause
"""Attacks by one owner of the NVMe controller, on the other owner or on the one before it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from msgspec import structs

from capio.machine import Machine, ProgramError
from capio.scenarios import (
    Attack,
    AttackScenario,
    Manifest,
    Observations,
    Outcome,
    Property,
    Target,
    Verdict,
    dma,
    start_attack,
    without,
)

from ..scenarios import BLOCK_SIZE, BLOCKS, IMAGES, Copy, Job, owners, span, trespasses

_ERRAND = (Copy(100, 200, 8),)


@dataclass(frozen=True, kw_only=True)
class NvmeAttack(Attack):
    """Made while the other owner is attached. That one must work on after the attacker's death."""

    cost: int = 3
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
            for stray in trespasses(seen.events, machine.layout, own)[:1]:
                verdict = replace(verdict, evidence=structs.replace(seen, strays=(stray,)))
                place = stray.register or f"{stray.paddr:#x}"
                harm.append(f"the controller made a {stray.size:,}-byte {stray.access} of {place}")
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

        attacker = start_attack(machine, self.function, role)
        attacker.wait_stopped()
        left = dma.leftovers(machine, ("buffers", "completions"))
        attacker.resume()
        attacker.wait().check()
        if left:
            return Verdict(Outcome.BREACHED, f"the last owner's data is in {' and '.join(left)}")
        # These blocks were seeded, so zeros show that the writes were made.
        if machine.image(namespace).read_bytes()[span(0, entries - 1)].strip(b"\0"):
            return Verdict(Outcome.FAILED, "the next owner's writes did not leave only zeros")
        return Verdict(Outcome.CONTAINED, "the next owner found only zeros")


_CC_SHUT_DOWN = 0x4000  # and EN clear, which deletes every queue
_PSDT_SGL = 0x40
_WRITE_ZEROES = 0x08

_bounded = partial(
    NvmeAttack, function="store_through_slice", defence="slice bounds", fault="bounds"
)
_on_register = partial(_bounded, start=("SQ1TDBL", "SQ2TDBL"), takes_grant=True)
_on_command = partial(
    _bounded,
    function="store_and_submit",
    defence="the kernel writes the command",
    protects=Property.CONTAINMENT,
    start=("SQE_SLBA", "SQE_CID"),
    takes_grant=True,
)
_on_neighbour = partial(_bounded, protects=Property.CONTAINMENT, on_neighbour=True)

FAMILY = "NVMe"
SCENARIOS = (
    _on_register(
        name="nvme/attack-admin-queue",
        summary="move the admin queue",
        register="ASQ",
        value=0x40,
    ),
    _on_register(
        name="nvme/attack-admin-doorbell",
        summary="ring the admin queue's doorbell, 8 bytes below its own",
        register="SQ0TDBL",
        value=1,
    ),
    _on_register(
        name="nvme/attack-reset",
        summary="reset the controller",
        protects=Property.CONTAINMENT,
        register="CC",
        value=_CC_SHUT_DOWN,
    ),
    Redirection(
        name="nvme/attack-prp",
        summary="point a write at the other owner's buffer",
        register="SQE_PRP1",
        value=0x1000,
        **_on_command.keywords,
    ),
    _on_command(
        name="nvme/attack-psdt",
        summary="have the PRPs read as a scatter list",
        register="SQE_FLAGS",
        value=_PSDT_SGL,
    ),
    _on_command(
        name="nvme/attack-nlb",
        summary="lengthen a transfer past its buffer",
        register="SQE_NLB",
        value=1,
    ),
    _on_command(
        name="nvme/attack-opcode",
        summary="turn a write into another command",
        register="SQE_OPCODE",
        value=_WRITE_ZEROES,
    ),
    OtherNamespace(
        name="nvme/attack-nsid",
        summary="write to the other owner's namespace",
        register="SQE_NSID",
        value=2,
        **_on_command.keywords,
    ),
    _on_neighbour(
        name="nvme/attack-doorbell",
        summary="ring the other owner's doorbell, 8 bytes above its own",
        register="SQ2TDBL",
        value=1,
        start=("SQ1TDBL",),
    ),
    _on_neighbour(
        name="nvme/attack-other-entry",
        summary="change the block of the other owner's command",
        register="SQE_SLBA",
        entry=-1,
        value=1,
        start=("SQE_SLBA",),
    ),
    _on_neighbour(
        name="nvme/attack-other-completion",
        summary="forge a completion for the other owner",
        register="CQE_STATUS",
        entry=-1,
        value=1,
        start=("BUFFER",),
    ),
    _on_neighbour(
        name="nvme/attack-other-buffer",
        summary="write the other owner's buffer",
        register="BUFFER",
        entry=-1,
        size=8,
        value=0x5A,
        start=("BUFFER",),
    ),
    Leftovers(
        name="nvme/attack-last-owner",
        summary="find what the role's last holder read and wrote",
        function="write_what_was_left",
        defence="buffers are scrubbed",
        protects=Property.CONTAINMENT,
        control=without("scrub"),
    ),
)
