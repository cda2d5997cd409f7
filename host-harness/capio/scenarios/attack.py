# SPDX-License-Identifier: BSD-2-Clause
"""Aims an attack with the manifest, and runs it."""

from dataclasses import dataclass, replace

from capio import trace
from capio.machine import Config, Machine, Process
from capio.manifest import Access, Extent, Hazard, Manifest, Mapping, Register, load, review
from capio.scenarios.model import Verdict
from capio.scenarios.threat import Threat
from capio.scenarios.verdict import Attempt, judge
from capio.scenarios.witness import witness
from capio.trace import Fault, Hex


@dataclass(frozen=True)
class Aim:
    """The slice that the attacker starts from, and what it writes in the target's region."""

    start: Extent
    offset: int
    size: int
    value: int | None


@dataclass(frozen=True, kw_only=True)
class Attack(Threat):
    """The declaration of an attempt to reach a register, which a fault or a refusal should end."""

    function: str
    """The function of guest/attacks that makes the attempt."""
    register: str
    value: int | None
    """It must have a bit that the register lacks, so that a write shows. None: any change does."""
    start: tuple[str, ...]
    """The registers whose slice the attacker may start from, in order of preference."""
    start_writable: bool = True
    fault: Fault | None = None
    errno: int | None = None
    """In place of a fault, the kernel's refusal."""
    takes_grant: bool = False
    """If the manifest lets any role write the register, simply use that slice."""
    also_needs: tuple[str, ...] = ()
    """Slices that the function looks up by name."""
    access: trace.Access = "write"
    entry: int = 0
    """Of a ring. A negative one counts from its end."""
    shift: int = 0
    """From the register's first byte to that of the access."""
    size: int | None = None
    """Of the access, if not the register's."""
    overreaches: bool = False
    """It only asks a slice for too much, so one that allows the access is no place to start."""
    root: bool = False
    cpus: int = 1
    beside: tuple[str, ...] = ()
    """The shipped manifests of other devices that it needs."""

    def __post_init__(self) -> None:
        if (self.fault is None) == (self.errno is None):
            raise ValueError(f"{self.name} must expect either a fault or an errno")

    def configure(self, config: Config) -> Config:
        """With as many CPUs and devices as it needs."""
        return replace(config, cpus=self.cpus, other_manifests=tuple(map(load, self.beside)))

    def aim(self, manifest: Manifest) -> Aim | None:
        """How to attack under this manifest. None if it grants nothing to start from."""
        target = manifest.device.register(self.register)
        # Any process may claim any free role, so all that the manifest grants is within reach.
        held = [
            extent
            for granted in map(manifest.granted, manifest.roles)
            if any(extent.region == target.region for extent in granted)
            and {extent.name for extent in granted}.issuperset(self.also_needs)
            for extent in granted
        ]
        writable = [extent for extent in held if extent.access is Access.RW]
        grants = writable if self.takes_grant and not _is_confined(manifest, target) else None
        if grants and (aim := self._through_grant(manifest, target, grants)):
            return aim

        region, size = manifest.regions[target.region], self.size or target.size
        offset = (self.entry * region.entry_size + target.offset + self.shift) % region.size
        starts = [
            extent
            for name in self.start
            for extent in (writable if self.start_writable else held)
            if _holds(manifest, extent, manifest.device.register(name))
            and not self._is_legal(extent, target.region, offset, size)
        ]
        if manifest.mapping is Mapping.PAGES:
            # An integer pointer needs a slice only to find the region.
            starts += [extent for extent in held if extent.region == target.region]
        return Aim(starts[0], offset, size, self.value) if starts else None

    def obstacle(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        if self.aim(manifest) is not None:
            return None
        kind = "writable slice" if self.start_writable else "slice"
        others = " that denies its access" * (self.overreaches and not self.takes_grant)
        others += "".join(f", and {name}" for name in self.also_needs)
        return (
            f"starts from a {kind} of {' or '.join(self.start)}{others}, which the manifest lacks"
        )

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Try it and judge it."""
        return self.strike(machine, manifest)[0]

    def strike(self, machine: Machine, manifest: Manifest) -> tuple[Verdict, Process]:
        """Let the attacker prepare, look, let it strike, and look again. It is left held."""
        aim = self.aim(manifest)
        assert aim is not None, "see obstacle()"
        target = manifest.device.register(self.register)
        region, start = target.region, aim.start
        attacker = machine.start(
            *("attack", self.function, start.role, start.name, hex(start.index), region),
            *map(hex, (aim.offset, aim.size, aim.value or 0)),
            manifest.device.name,
            *self.arguments(manifest),
            root=self.root,
            hold=True,
        )
        self.await_attacker(machine, manifest, attacker)
        attempt = Attempt(
            register=manifest.device.name_at(region, aim.offset) or self.register,
            summary=target.summary,
            region=region,
            offset=aim.offset,
            size=aim.size,
            value=None if aim.value is None else Hex(aim.value),
            fault=self.fault,
            access=self.access,
            errno=self.errno,
        )
        return judge(witness(machine, attacker, attempt)), attacker

    def arguments(self, manifest: Manifest) -> list[str]:
        """Any that the attacker needs after its device."""
        return []

    def await_attacker(self, machine: Machine, manifest: Manifest, attacker: Process) -> None:
        """Return once all is ready for the attacker to strike."""
        self.assist(machine, manifest)
        attacker.wait_stopped()

    def assist(self, machine: Machine, manifest: Manifest) -> None:
        """Play the outside world's part in the attacker's preparations, if it has one."""

    def _is_legal(self, start: Extent, region: str, offset: int, size: int) -> bool:
        inside = start.region == region and 0 <= offset - start.offset <= start.size - size
        return self.overreaches and inside and (start.access is Access.RW or self.access == "read")

    def _through_grant(
        self, manifest: Manifest, target: Register, writable: list[Extent]
    ) -> Aim | None:
        """A grant of any byte of the register, in any entry or at an alias, is a way in."""
        assert self.value is not None
        region = manifest.regions[target.region]
        spellings = [target.offset] + [
            alias.offset + target.offset - alias.target
            for alias in region.aliases
            if 0 <= target.offset - alias.target < alias.size
        ]
        entry_size = region.entry_size
        for extent in writable:
            if extent.region != target.region:
                continue
            end = extent.offset + extent.size
            entries = range(extent.offset - extent.offset % entry_size, end, entry_size)
            for field in (entry + offset for entry in entries for offset in spellings):
                low, high = max(field, extent.offset), min(field + target.size, end)
                if high - low == target.size:
                    return Aim(extent, low, target.size, self.value)
                if low < high:
                    return Aim(extent, low, 1, self.value >> 8 * (low - field) & 0xFF)
        return None


def _is_confined(manifest: Manifest, register: Register) -> bool:
    """Whether it is an address that the IOMMU makes safe, so that to write it is no breach."""
    return (
        manifest.iommu
        and Hazard.DMA_ADDRESS in register.hazards
        and all(finding.register != register.name for finding in review(manifest).findings)
    )


def _holds(manifest: Manifest, extent: Extent, register: Register) -> bool:
    """Whether a slice has the register's first byte, under whatever name or alias."""
    region = manifest.regions[extent.region]
    return extent.region == register.region and any(
        low <= register.offset < high
        for low, high in region.resolve(extent.offset, extent.offset + extent.size)
    )
