# SPDX-License-Identifier: BSD-2-Clause
"""The scenarios that only read manifests."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from capio.machine import Machine
from capio.manifest import Manifest, difference, review
from capio.manifest.places import effective, touched
from capio.manifest.positions import Where, line_of
from capio.manifest.reading import some
from capio.results import CHECK, DIFF, Outcome, Remark, Remarks, Verdict
from capio.scenarios import Scenario


class _Static(Scenario):
    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        raise AssertionError(f"{self.name} needs no guest")


class Check(_Static):
    name = CHECK
    summary = "look for hazards that the manifest grants and does not accept"

    def verdict_without_guest(self, manifest: Manifest) -> Verdict:
        found = review(manifest)
        remarks = [Remark(line_of(manifest.text, p.where), p.text) for p in found.problems()]
        hazards = "only the hazards that it accepts" if found.findings else "no hazard of the map"
        return _verdict(manifest, remarks, f"it grants {hazards}")


@dataclass(frozen=True)
class Diff(_Static):
    base: Manifest
    name: str = DIFF
    summary: str = "look for authority that the base does not give"

    def verdict_without_guest(self, manifest: Manifest) -> Verdict:
        gains = _gains(manifest, difference.compare(self.base, manifest))
        remarks = [Remark(line_of(manifest.text, where), text) for where, text in gains]
        return _verdict(manifest, remarks, f"it gives no authority that {self.base.name} does not")


def _verdict(manifest: Manifest, remarks: list[Remark], otherwise: str) -> Verdict:
    if not remarks:
        return Verdict(Outcome.OK, otherwise)
    reason = "\n".join(f"{manifest.path}:{one.line}: {one.text}" for one in remarks)
    return Verdict(Outcome.FAILED, reason, Remarks(tuple(remarks)))


def _gains(manifest: Manifest, found: difference.Difference) -> Iterator[tuple[Where, str]]:
    places = {
        (piece.role, register): piece.where
        for piece in effective(manifest)
        for register in touched(manifest, piece)
    }
    by_dma = defaultdict(list)
    for change in found.changes:
        if change.is_by_dma:
            by_dma[change.role].append(change.register)
        elif change.after > change.before:
            where = places.get((change.role, change.register), ())
            yield where, f"role {change.role} gains {change.register}: {change.access}"
    aims = [
        f.piece
        for f in review(manifest).findings + review(manifest).confined
        if f.hazard == "dma-address"
    ]
    for role, names in by_dma.items():
        where = next((piece.where for piece in aims if piece.role == role), ())
        yield where, f"role {role} can now have the device write {some(names)}"
    for role, kind, text, registers in found.gained:
        where = places.get((role, registers[0]), ()) if registers else ("role", role)
        yield where, f"role {role} gains {kind} {text}"
