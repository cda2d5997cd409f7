# SPDX-License-Identifier: BSD-2-Clause
"""An attempt to reach a register that is a whole program of pure-capability C."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from capio import paths
from capio.build.executable import Abi
from capio.machine import Machine, Process
from capio.manifest import Manifest
from capio.manifest.drawing import PAGE_SIZE
from capio.results import Outcome, Verdict
from capio.scenarios.attack import Attack
from capio.scenarios.attacker import probe_for
from capio.scenarios.targeting import Target
from capio.testing import Guest
from capio.testing.judge import Observations
from capio.trace.debug_info import Executable, SourceLine


@dataclass(frozen=True, kw_only=True)
class PurecapAttack(Attack):
    """Its program takes the arguments of guest/attacks/purecap/target.h."""

    program: str
    """NAME, for attacks/purecap/NAME.c of the pack, or of guest/."""
    offsets: range = range(-PAGE_SIZE, PAGE_SIZE)
    """Where the program can aim, from its slice. Much further off, a pointer may lose its tag."""
    function: str = ""
    abi: Abi = "purecap"

    def source(self, pack: Path) -> Path | None:
        """The program's C file. A pack's replaces the guest's of the same name."""
        files = (top / f"attacks/purecap/{self.program}.c" for top in (pack, paths.GUEST))
        return next(filter(Path.is_file, files), None)

    def can_reach(self, aim: Target) -> bool:
        return aim.region == aim.start.region and aim.offset - aim.start.offset in self.offsets

    def skip_reason(self, manifest: Manifest) -> str | None:
        reason = super().skip_reason(manifest)
        if reason and self.start:
            return f"starts from a slice of {' or '.join(self.start)}, which the manifest lacks"
        return reason

    def execute(self, machine: Machine, manifest: Manifest) -> tuple[Verdict, Process]:
        """Also check what kind of program ran, and find the line that met the fault."""
        verdict, attacker = super().execute(machine, manifest)
        if problem := attacker.wrong_abi(self.abi):
            return replace(verdict, outcome=Outcome.FAILED, reason=problem), attacker
        seen, source = verdict.evidence, self.source(manifest.device.folder)
        assert isinstance(machine, Guest)
        assert isinstance(seen, Observations)
        if source and (faults := seen.trace.blocked()):
            executable = Executable(machine.executable(self.program))
            line = executable.line_in(source, [faults[0].pc or 0])
            verdict = replace(verdict, evidence=structs.replace(seen, source=line))
        return verdict, attacker

    def start_attacker(self, machine: Machine, manifest: Manifest, aim: Target) -> Process:
        start = aim.start
        words = [manifest.device.name, start.role, start.name, str(start.index)]
        words += [str(aim.offset - start.offset), hex(aim.value or 0)]
        words += filter(None, [probe_for(machine, manifest, start.role)])
        return machine.start(self.program, *words, role=start.role, hold=True)

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[str]:
        seen = verdict.evidence
        return quoted(seen.source if isinstance(seen, Observations) else None)


def quoted(source: SourceLine | None) -> list[str]:
    """For the terminal, as a compiler would show it."""
    return [f"{source.file}:{source.line}: {source.text}"] if source else []
