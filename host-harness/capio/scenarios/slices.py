# SPDX-License-Identifier: BSD-2-Clause
"""The paper's inspection (5.2): the capabilities that a driver gets are the manifest's, exactly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from capio.machine import Machine, ProgramError
from capio.manifest import DEFAULT, Access, Extent, Manifest, Mapping
from capio.results import Outcome, Verdict
from capio.scenarios.model import Scenario
from capio.trace import Hex

# MORELLO_PERM_* in guest/include/capio/morello.h. Nothing else: no tags move, nothing executes.
_GLOBAL, _STORE, _LOAD = 1 << 0, 1 << 16, 1 << 17
_PERMISSIONS = {Access.RO: _GLOBAL | _LOAD, Access.RW: _GLOBAL | _LOAD | _STORE}
_LETTERS = {Access.RO: "r", Access.RW: "rw"}
_SHOWN_PROBLEMS = 3


class Reading(Struct, frozen=True, omit_defaults=True):
    """One capability, as the guest's processor describes it."""

    name: str
    index: int
    tag: int
    otype: int
    base: Hex
    length: int
    address: Hex
    permissions: Hex
    pointer: str | None = None
    """As printf("%#p") has it, in a pure-capability program."""


class SlicesEvidence(Struct, frozen=True):
    """All that the guest read."""

    slices: list[Reading]


@dataclass(frozen=True)
class InspectSlices(Scenario):
    """Takes each role in turn, and compares its capabilities with the manifest."""

    name: str = "inspect/slices"
    summary: str = "compare each slice's base, length and permissions with the manifest"
    device: str | None = None
    manifest: str = DEFAULT

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be something to inspect."""
        return None if _roles(manifest) else "the manifest grants no slice"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Read the capabilities in the guest, and place them with the kernel's windows."""
        readings: list[Reading] = []
        problems: list[str] = []
        for role in _roles(manifest):
            process = machine.start("list-slices", manifest.device.name, role, role=role)
            seen = parse(process.wait().check().stdout)

            def window(region: str, pid: int = process.pid) -> int | None:
                found = machine.layout.window(pid, region)
                return None if found is None else found.vaddr

            readings += seen
            problems += filter(None, [process.wrong_abi(machine.config.abi)])
            problems += compare(seen, manifest.granted(role), window)

        evidence = SlicesEvidence(readings)
        if problems:
            more = len(problems) - _SHOWN_PROBLEMS
            reason = "; ".join(problems[:_SHOWN_PROBLEMS] + [f"and {more} more"] * (more > 0))
            return Verdict(Outcome.FAILED, reason, evidence)
        reason = f"every capability matches ({len(readings):,} read)"
        if manifest.mapping is Mapping.PAGES:
            reason += ", but whole pages are mapped too"
        return Verdict(Outcome.OK, reason, evidence)


def _roles(manifest: Manifest) -> list[str]:
    return [role for role in manifest.roles if manifest.granted(role)]


def parse(output: str) -> list[Reading]:
    """Read the output of `list-slices`."""
    readings = []
    for line in output.splitlines():
        fields, _, pointer = line.partition("\t")
        try:
            name, *numbers = fields.split()
            index, tag, otype, base, length, address, permissions = (int(n, 0) for n in numbers)
        except ValueError:
            raise ProgramError(f"`list-slices` printed a bad line: {line!r}") from None
        bounds = Hex(base), length, Hex(address)
        readings.append(
            Reading(name, index, tag, otype, *bounds, Hex(permissions), pointer or None)
        )
    return readings


def compare(
    readings: Sequence[Reading], granted: Sequence[Extent], window: Callable[[str], int | None]
) -> list[str]:
    """Every way in which the readings differ from the grants. `window` places a region."""
    due = {(extent.name, extent.index): extent for extent in granted}
    problems = []
    for seen in readings:
        label = f"{seen.name}[{seen.index}]"
        extent = due.pop((seen.name, seen.index), None)
        if extent is None:
            problems.append(f"{label} was given but not granted")
        elif (start := window(extent.region)) is None:
            problems.append(f"{label} is in {extent.region}, for which the kernel has no window")
        else:
            base = start + extent.offset
            expected = {
                "tag": 1,
                "otype": 0,
                "base": base,
                "length": extent.size,
                "address": base,
                "permissions": _PERMISSIONS[extent.access],
            }
            problems += [
                f"{label} has {field} {getattr(seen, field):#x}, not {value:#x}"
                for field, value in expected.items()
                if getattr(seen, field) != value
            ]
            printed = f"{base:#x} [{_LETTERS[extent.access]},{base:#x}-{base + extent.size:#x}]"
            if seen.pointer not in (None, printed):
                problems.append(f"{label} prints as {seen.pointer}, not {printed}")
    return problems + [f"{name}[{index}] was granted but not given" for name, index in due]
