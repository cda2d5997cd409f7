# SPDX-License-Identifier: BSD-2-Clause
"""Aims an attack with the manifest, and runs it."""

import errno
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from capio import trace
from capio.machine import Config, Machine, Process
from capio.manifest import Access, Extent, Finding, Manifest, Mapping, Register, load, review
from capio.manifest.drawing import PAGE_SIZE
from capio.scenarios import holdings
from capio.scenarios.blame import blame
from capio.scenarios.model import Verdict
from capio.scenarios.threat import Threat
from capio.scenarios.verdict import Attempt, judge
from capio.scenarios.witness import witness
from capio.trace import Fault, Hex

# For a target in the transmit queue: its like in the receive queue, and the slice to start from.
_RECEIVING = {
    "TDT": ("RDT", "RDT"),
    "TDBAL": ("RDBAL", "RDT"),
    "TXD_ADDRESS": ("RXD_ADDRESS", "RXD_STATUS"),
    "TXD_LENGTH": ("RXD_STATUS", "RXD_STATUS"),
}
# What stand_in() of guest/attacks prints.
_STAND_IN = "a plain store stands in"


@dataclass(frozen=True)
class Aim:
    """The slice that the attacker starts from, and what it writes in the target's region."""

    start: Extent
    offset: int
    size: int
    value: int | None
    register: str


@dataclass(frozen=True, kw_only=True)
class Attack(Threat):
    """The declaration of an attempt to reach a register, which a fault or a refusal should end."""

    function: str
    """The function of guest/attacks that makes the attempt."""
    register: str
    value: int | None
    """It must have a bit that the register lacks, so that a write shows. None: any change does."""
    start: tuple[str, ...]
    """The registers whose slice it had best start from. Unless one is the target, any will do."""
    start_writable: bool = True
    fault: Fault | None = None
    errno: int | None = None
    """In place of a fault, the kernel's refusal."""
    takes_grant: bool = False
    """If the manifest lets any role write the register, simply use that slice."""
    also_needs: tuple[str, ...] = ()
    """Registers of which the function looks up the role's slices."""
    access: trace.Access = "write"
    entry: int = 0
    """Of a ring. A negative one counts from its end."""
    shift: int = 0
    """From the register's first byte to that of the access."""
    size: int | None = None
    """Of the access, if not the register's."""
    overreaches: bool = False
    """It only asks a slice for too much, so one that allows the access is no place to start."""
    same_page: bool = False
    """The target must be on the page of the slice that it starts from."""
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
        aims = (attack._aim_as(manifest, roles) for attack, roles in self.variants(manifest))
        return next(filter(None, aims), None)

    def variants(self, manifest: Manifest) -> Iterator[tuple["Attack", Sequence[str]]]:
        """This attack, and then the same on other registers, each with the roles that may try."""
        # Any process may claim any free role, so all that the manifest grants is within reach.
        yield self, manifest.roles
        if manifest.device.name != "e1000e":
            return
        twin = holdings.on_second_queue
        seconds = [r for r in manifest.roles if holdings.has_only_second_queue(manifest, r)]
        starts = tuple(map(twin, self.start))
        yield replace(self, register=twin(self.register), start=starts), seconds
        if self.register in _RECEIVING and not (self.also_needs or self.takes_grant or self.shift):
            target, start = _RECEIVING[self.register]
            value = None if self.register == "TDT" else self.value  # RDT starts with every bit set
            yield replace(self, register=target, start=(start,), value=value), manifest.roles
        if self.register == "STATUS":
            read_only = replace(self, register="RX_BUFFER", start=("RX_BUFFER",), size=4)
            yield replace(read_only, takes_grant=False, overreaches=True), manifest.roles

    def obstacle(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        if self.aim(manifest) is not None:
            return None
        target = manifest.device.register(self.register)
        kind = "writable slice" if self.start_writable else "slice"
        place = " or ".join(self.start) if self._is_anchored(manifest) else target.region
        others = " that denies its access" * (self.overreaches and not self.takes_grant)
        others += "".join(f", and {name}" for name in self.also_needs)
        return f"starts from a {kind} of {place}{others}, which the manifest lacks"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Try it and judge it."""
        return self.strike(machine, manifest)[0]

    def strike(self, machine: Machine, manifest: Manifest) -> tuple[Verdict, Process]:
        """Let the attacker prepare, look, let it strike, and look again. It is left held."""
        aim = self.aim(manifest)
        assert aim is not None, "see obstacle()"
        target = manifest.device.register(aim.register)
        region, start = target.region, aim.start
        attacker = machine.start(
            *("attack", self.function, start.role, start.name, hex(start.index), region),
            *map(hex, (aim.offset, aim.size, aim.value or 0)),
            manifest.device.name,
            *self.arguments(manifest),
            root=self.root,
            role=start.role,
            hold=True,
        )
        self.await_attacker(machine, manifest, attacker)
        attempt = Attempt(
            register=manifest.device.name_at(region, aim.offset) or aim.register,
            summary=target.summary,
            region=region,
            offset=aim.offset,
            size=aim.size,
            value=None if aim.value is None else Hex(aim.value),
            fault=self.fault,
            access=self.access,
            errno=self.errno,
        )

        def guilty(finding: Finding) -> bool:
            used = manifest.mapping is Mapping.PAGES or finding.piece.name == start.name
            return used and (finding.piece.role, finding.register) == (start.role, target.name)

        verdict = blame(judge(witness(machine, attacker, attempt)), manifest, guilty)
        return replace(verdict, plain_store=_STAND_IN in attacker.stderr), attacker

    def arguments(self, manifest: Manifest) -> list[str]:
        """Any that the attacker needs after its device."""
        aim = self.aim(manifest) if self.root else None
        user = manifest.users.get(aim.start.role) if aim else None
        return [] if user is None else [f"uid={user}"]

    def await_attacker(self, machine: Machine, manifest: Manifest, attacker: Process) -> None:
        """Return once all is ready for the attacker to strike."""
        self.assist(machine, manifest)
        attacker.wait_stopped()

    def assist(self, machine: Machine, manifest: Manifest) -> None:
        """Play the outside world's part in the attacker's preparations, if it has one."""

    def _aim_as(self, manifest: Manifest, roles: Sequence[str]) -> Aim | None:
        target = manifest.device.register(self.register)
        held = [
            extent
            for role in roles
            for granted in [manifest.granted(role)]
            if any(extent.region == target.region for extent in granted)
            and not holdings.lacking(manifest, role, reads=self.also_needs)
            for extent in granted
        ]
        writable = [extent for extent in held if extent.access is Access.RW]
        grants = writable if self.takes_grant and not _is_confined(manifest, target) else None
        if grants and (aim := self._through_grant(manifest, target, grants)):
            return aim

        region, size = manifest.regions[target.region], self.size or target.size
        first, *aliases = (
            (self.entry * region.entry_size + offset + self.shift) % region.size
            for offset in region.spellings(target.offset)[: 1 if self.shift else None]
        )

        def beside(start: Extent) -> int | None:
            """The target, as it is spelt on the page of this slice."""
            page = start.offset // PAGE_SIZE if start.region == region.name else None
            return next((at for at in (first, *aliases) if at // PAGE_SIZE == page), None)

        def place(start: Extent) -> int:
            return first if (at := beside(start)) is None else at

        def allows(start: Extent) -> bool:
            distance = place(start) - start.offset
            inside = start.region == region.name and 0 <= distance <= start.size - size
            return inside and (start.access is Access.RW or self.access == "read")

        usable = writable if self.start_writable else held
        starts = [
            extent
            for name in self.start
            for extent in usable
            if _holds(manifest, extent, manifest.device.register(name))
            and not (self.overreaches and allows(extent))
        ]
        if not self._is_anchored(manifest):
            # Permissions are looked at before bounds, and after all else.
            by_bounds = self.fault == "bounds" or self.errno == errno.ERANGE
            usable = usable if by_bounds else writable + held
            starts += [e for e in usable if e.region == region.name and not _covers(e, place(e))]
        if manifest.mapping is Mapping.PAGES:
            # An integer pointer needs a slice only to find the region.
            starts += [extent for extent in held if extent.region == target.region]
        start = next((e for e in starts if not self.same_page or beside(e) is not None), None)
        return Aim(start, place(start), size, self.value, target.name) if start else None

    def _is_anchored(self, manifest: Manifest) -> bool:
        """Whether it is about one slice: that of its target, or of a field beside it."""
        in_memory = manifest.regions[manifest.device.register(self.register).region].kind == "dma"
        return self.register in self.start or (
            in_memory and self.overreaches and not self.takes_grant
        )

    def _through_grant(
        self, manifest: Manifest, target: Register, writable: list[Extent]
    ) -> Aim | None:
        """A grant of any byte of the register, in any entry or at an alias, is a way in."""
        assert self.value is not None
        region = manifest.regions[target.region]
        spellings = region.spellings(target.offset)
        entry_size = region.entry_size
        for extent in writable:
            if extent.region != target.region:
                continue
            end = extent.offset + extent.size
            entries = range(extent.offset - extent.offset % entry_size, end, entry_size)
            for field in (entry + offset for entry in entries for offset in spellings):
                low, high = max(field, extent.offset), min(field + target.size, end)
                if high - low == target.size:
                    return Aim(extent, low, target.size, self.value, target.name)
                if low < high:
                    return Aim(extent, low, 1, self.value >> 8 * (low - field) & 0xFF, target.name)
        return None


def _is_confined(manifest: Manifest, register: Register) -> bool:
    """Whether the IOMMU makes it safe, so that to write it is no breach."""
    result = review(manifest)
    safe, unsafe = ({f.register for f in side} for side in (result.confined, result.findings))
    return manifest.iommu and register.name in safe - unsafe


def _covers(extent: Extent, offset: int) -> bool:
    return 0 <= offset - extent.offset < extent.size


def _holds(manifest: Manifest, extent: Extent, register: Register) -> bool:
    """Whether a slice has the register's first byte, under whatever name or alias."""
    region = manifest.regions[extent.region]
    return extent.region == register.region and any(
        _covers(extent, offset) for offset in region.spellings(register.offset)
    )
