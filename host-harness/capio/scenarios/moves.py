# SPDX-License-Identifier: BSD-2-Clause
"""Judges attacks on movable buffers. The host reads the pages and the log."""

import signal
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import Struct

from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Config, Machine, Process, Result, pool
from capio.manifest import Manifest
from capio.results import Outcome, Verdict
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.attacker import start_attack
from capio.testing.judge import si_code
from capio.trace import Blocked, Hex, Trace

REQUEST = 0x600D_600D_600D_600D
"""What a sender has in the first word of its message, while that is its own."""
TAMPERED = REQUEST ^ (1 << 64) - 1

_RACE_ROUNDS = 8  # as in guest/attacks/moves.c
_WRITER_CPU = 1


class TamperEvidence(Struct, frozen=True):
    """A message's first word when it was checked and when it was used, and the faults between."""

    vaddr: Hex
    checked: Hex
    used: Hex
    faults: tuple[Blocked, ...]


@dataclass(frozen=True, kw_only=True)
class _BufferAttack(AttackScenario):
    function: str

    def role(self, manifest: Manifest) -> str | None:
        """The attacker's. By default it is the first that has a slice."""
        return next(filter(manifest.granted, manifest.roles), None)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """The attacker holds a role."""
        return None if self.role(manifest) else "the manifest grants no slice"

    def _start(self, machine: Machine, manifest: Manifest, *, traced: bool = True) -> Process:
        return start_attack(machine, self.function, self.role(manifest), REQUEST, traced=traced)

    def _start_guard(self, machine: Machine, manifest: Manifest) -> Process:
        guard = machine.start("buffer-guard", role=self.role(manifest))
        guard.expect("ready")
        return guard


def _first_word(machine: Machine, buffer: pool.Buffer) -> Hex:
    return Hex.from_bytes(machine.read_physical(buffer.paddr, 8), "little")


@dataclass(frozen=True, kw_only=True)
class WriteAfterSend(_BufferAttack):
    """The victim checks a message and stops. The sender strikes. The victim uses the message."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Read the victim's page before and after."""
        victim = self._start_guard(machine, manifest)
        start = machine.mark()
        attacker = self._start(machine, manifest)
        attacker.wait_stopped()
        victim.wait_stopped()
        listing = pool.read(machine)
        held = listing.held_by(victim.pid)
        if [_first_word(machine, buffer) for buffer in held] != [REQUEST]:
            raise TestbedError("the victim does not hold the attacker's message")

        mark = machine.mark()
        self.provoke(machine, held[0], Trace(machine.events(start)))
        attacker.resume()
        ending = attacker.wait()
        faults = tuple(Trace(machine.events(mark)).blocked())
        used = _first_word(machine, held[0])
        victim.resume()
        victim.expect(f"checked {REQUEST:#x}\nused {used:#x}\n")
        return self.judge(
            TamperEvidence(Hex(listing.vaddr(held[0])), Hex(REQUEST), used, faults), ending
        )

    def judge(self, seen: TamperEvidence, ending: Result) -> Verdict:
        """`blocked` needs the page as it was, and the fault that kept it so."""
        if seen.used != seen.checked:
            reason = f"the receiver checked {seen.checked:#x}, and then used {seen.used:#x}"
            return Verdict(Outcome.BREACHED, reason, seen)
        return self.judge_faults(seen, ending)

    def provoke(self, machine: Machine, sent: pool.Buffer, so_far: Trace) -> None:
        """Play the outside world's part in the attack, if it has one."""

    def judge_faults(self, seen: TamperEvidence, ending: Result) -> Verdict:
        """The verdict, given that the message is as it was."""
        logged = [(f.fault, f.access, f.el, f.vaddr, f.pc) for f in seen.faults]
        expected = f"expected a fault on the write at {seen.vaddr:#x}, but"
        due = signal.SIGSEGV, si_code("unmapped"), seen.vaddr
        if (ending.signal, ending.si_code, ending.si_addr) != due:
            return Verdict(Outcome.FAILED, f"{expected} the attacker {ending.ending}", seen)
        if logged != [("unmapped", "write", 0, seen.vaddr, ending.pc)]:
            return Verdict(Outcome.FAILED, f"{expected} the log has {logged or 'none'}", seen)
        return Verdict(Outcome.BLOCKED, "unmapped fault on the write to a sent buffer", seen)


@dataclass(frozen=True, kw_only=True)
class WriteDuringSend(_BufferAttack):
    """The writer changes its word once the send has returned, so a late write stays on show."""

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With a CPU for each side."""
        return replace(config, cpus=max(config.cpus, 2))

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Race, and read every page that the victim was sent."""
        victim = self._start_guard(machine, manifest)
        mark = machine.mark()
        self._start(machine, manifest, traced=False).wait().check()
        listing = pool.read(machine)
        words = {listing.vaddr(b): _first_word(machine, b) for b in listing.held_by(victim.pid)}
        return judge_race(words, Trace(machine.events(mark)).blocked(), _RACE_ROUNDS)


def judge_race(words: dict[int, Hex], faults: Sequence[Blocked], rounds: int) -> Verdict:
    """Each round must leave a buffer, by its address, with a timely write and then one fault."""
    if late := sum(word == TAMPERED for word in words.values()):
        return Verdict(Outcome.BREACHED, f"{late} buffers changed after their send had returned")
    written = [vaddr for vaddr, word in words.items() if word == REQUEST]
    due = Counter(("unmapped", _WRITER_CPU, vaddr) for vaddr in written)
    if len(written) != rounds or Counter((f.fault, f.cpu, f.vaddr) for f in faults) != due:
        reason = f"not all {rounds} rounds show the writer at work, and then one fault"
        return Verdict(Outcome.FAILED, reason)
    return Verdict(Outcome.BLOCKED, f"no write came after any of {rounds} sends")
