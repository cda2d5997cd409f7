# SPDX-License-Identifier: BSD-2-Clause
"""The paper's inspection (5.2) as it describes it: a pure-capability driver prints its pointers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from msgspec import Struct

from capio.build.executable import Abi
from capio.machine import Machine
from capio.manifest import Manifest, Mapping
from capio.results import Outcome, Verdict
from capio.scenarios.slices import InspectSlices, Reading, SlicesEvidence
from capio.trace import Layout


class PointersEvidence(Struct, frozen=True):
    """All that the guest read, and the pointer that covers each register that was asked about."""

    registers: dict[str, str | None]
    slices: list[Reading]


@dataclass(frozen=True)
class InspectPointers(InspectSlices):
    """Compares what the CHERI API and printf("%#p") say of each slice with the manifest."""

    name: str = "purecap/inspect-slices"
    summary: str = "compare each slice, as a C pointer, with the manifest"
    abi: Abi = "purecap"
    registers: tuple[str, ...] = ()
    """Those of the map whose pointers, or lack of one, to show."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        verdict = super().run(machine, manifest)
        if verdict.outcome is Outcome.FAILED and manifest.mapping is Mapping.PAGES:
            why = "with whole pages, a pointer has the bounds of its mapping"
            return replace(verdict, reason=f"{why}: {verdict.reason}")
        if verdict.outcome is not Outcome.OK or not self.registers:
            return verdict
        assert isinstance(verdict.evidence, SlicesEvidence)
        readings = verdict.evidence.slices
        found = {
            name: _pointer(name, readings, machine.layout, manifest) for name in self.registers
        }
        absent = [name for name, pointer in found.items() if not pointer]
        reason = verdict.reason + f", and none covers {' or '.join(absent)}" * bool(absent)
        return replace(verdict, reason=reason, evidence=PointersEvidence(found, readings))

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[str]:
        if not isinstance(seen := verdict.evidence, PointersEvidence):
            return ()
        width = max(map(len, seen.registers))
        return [f"{name:{width}}  {text or 'absent'}" for name, text in seen.registers.items()]


def _pointer(name: str, readings: list[Reading], layout: Layout, manifest: Manifest) -> str | None:
    """The first that covers a byte of the register, by its bounds and not by its slice's name."""
    register = manifest.device.register(name)
    paddr = layout.region(register.region).paddr
    starts = [paddr + at for at in manifest.regions[register.region].spellings(register.offset)]
    for one in readings:
        base = layout.translate(one.base)
        if base is not None and any(-register.size < at - base < one.length for at in starts):
            return one.pointer
    return None
