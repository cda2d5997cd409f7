# SPDX-License-Identifier: BSD-2-Clause
"""Lesson 6: judges a student's manifest for a watchdog, in a guest that runs under it."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from capio import manifest, outputs
from capio.errors import InputError
from capio.manifest import Access, Manifest
from capio.teaching.experiment import Bench, Observation
from capio.trace import Mmio

DEVICE = manifest.DEFAULT
NEEDED = "STATUS", "TDH"
STARTER = f"""\
# A watchdog must read STATUS and TDH, and be able to do nothing else.
# A slice's name is that of a register. Its access is "ro" or "rw".

format = 1
device = "{DEVICE}"

[[slice]]
name = "STATUS"
access = "rw"

[[slice]]
name = "TDT"
access = "rw"
"""


class Grade(Enum):
    """The first thing that is wrong with a manifest."""

    REFUSED = "capio refuses to boot it"
    TOO_LITTLE = "it boots, but the watchdog cannot do its job"
    TOO_MUCH = "the watchdog can do its job, and more"
    EXACT = "the watchdog can do its job, and nothing else"


@dataclass(frozen=True)
class Marking:
    """A grade, the reason for it, and the guest's run if there was one."""

    grade: Grade
    reason: str
    observation: Observation | None = None


def provide(path: Path, starter: str) -> bool:
    """Write the file to start from, unless the student has one. Returns whether it is new."""
    try:
        outputs.create({path: starter})
    except FileExistsError:
        return False
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; try --file") from error
    return True


def mark(path: Path, bench: Bench) -> Marking:
    """Load the manifest as any run would, and try the watchdog's job under it."""
    try:
        policy = manifest.admit(manifest.load(path))
    except manifest.ManifestError as error:
        return Marking(Grade.REFUSED, str(error))
    if policy.device.name != DEVICE or not policy.granted():
        return Marking(Grade.TOO_LITTLE, f"It grants the role `driver` nothing of the {DEVICE}.")
    try:
        seen = bench.run(policy, ["list", *(f"read {name}" for name in NEEDED)])
    except InputError as error:  # the guest's kernel checks a manifest too
        return Marking(Grade.REFUSED, str(error))
    read = {e.register for e in seen.events if isinstance(e, Mmio) and e.access == "read"}
    if missing := [name for name in NEEDED if name not in read]:
        reason = f"The card saw no read of {' or '.join(missing)}. That needs a slice of its name."
        return Marking(Grade.TOO_LITTLE, reason, seen)
    if extra := surplus(policy):
        return Marking(Grade.TOO_MUCH, f"It also grants {', '.join(extra)}.", seen)
    return Marking(Grade.EXACT, "The card saw both reads, and nothing more is granted.", seen)


def surplus(policy: Manifest) -> list[str]:
    """What any role is granted beyond the watchdog's needs."""
    registers = [policy.device.register(name) for name in NEEDED]
    needed = {(manifest.DEFAULT_ROLE, r.region, r.offset, r.size, 1) for r in registers}
    return [
        f"{'writing' if piece.access is Access.RW else 'reading'} {piece.name}"
        + f" to the role {piece.role}" * (piece.role != manifest.DEFAULT_ROLE)
        for piece in manifest.effective(policy)
        if piece.access is Access.RW
        or (piece.role, piece.region, piece.offset, piece.size, piece.count) not in needed
    ]
