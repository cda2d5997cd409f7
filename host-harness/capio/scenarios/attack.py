# SPDX-License-Identifier: BSD-2-Clause
"""Aims an attack with the manifest, runs it, and gathers the testimony."""

from dataclasses import dataclass

from capio.machine import Machine, ProgramError, Result
from capio.manifest import Access, Extent, Manifest, Mapping, Register
from capio.scenarios.model import Verdict
from capio.scenarios.verdict import Attempt, Ending, Testimony, judge
from capio.trace import Fault, Hex, Mmio


@dataclass(frozen=True)
class Aim:
    """The slice that the attacker starts from, and what it writes in that slice's region."""

    start: Extent
    offset: int
    size: int
    value: int


@dataclass(frozen=True, kw_only=True)
class Attack:
    """The declaration of an attempt to write a register that the driver should not reach."""

    name: str
    summary: str
    function: str
    """The function of guest/attacks that makes the write."""
    register: str
    value: int
    """It must have a bit that the register lacks, so that a write shows."""
    start: tuple[str, ...]
    """The registers whose slice the attacker may start from, in order of preference."""
    start_writable: bool = True
    fault: Fault
    takes_grant: bool = False
    """If the manifest lets any role write the register, simply use that slice."""

    def aim(self, manifest: Manifest) -> Aim | None:
        """How to attack under this manifest. None if it grants nothing to start from."""
        target = manifest.device.register(self.register)
        # Any process may claim any free role, so all that the manifest grants is within reach.
        held = [
            extent
            for role in manifest.roles
            for extent in manifest.granted(role)
            if extent.region == target.region
        ]
        writable = [extent for extent in held if extent.access is Access.RW]
        if self.takes_grant and (aim := self._through_grant(manifest, target, writable)):
            return aim

        starts = [
            extent
            for name in self.start
            for extent in (writable if self.start_writable else held)
            if _holds(manifest, extent, manifest.device.register(name))
        ]
        if manifest.mapping is Mapping.PAGES:
            starts += held  # an integer pointer needs a slice only to find the region
        return Aim(starts[0], target.offset, target.size, self.value) if starts else None

    def obstacle(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        if self.aim(manifest) is not None:
            return None
        kind = "writable slice" if self.start_writable else "slice"
        return f"starts from a {kind} of {' or '.join(self.start)}, which the manifest lacks"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Let the attacker attach, look at the device, let it strike, and look again."""
        aim = self.aim(manifest)
        assert aim is not None, "see obstacle()"
        region = aim.start.region
        numbers = (aim.start.index, aim.offset - aim.start.offset, aim.size, aim.value)
        attacker = machine.start(
            "attack", self.function, aim.start.role, aim.start.name, *map(hex, numbers), hold=True
        )

        def state() -> Hex:
            return Hex.from_bytes(machine.read(region, aim.offset, aim.size), "little")

        attacker.wait_stopped()
        window = machine.layout.window(attacker.pid, region)
        if window is None:
            raise ProgramError(f"`{attacker.command}` stopped without having mapped {region}")
        before = state()
        setup = machine.trace()
        attacker.resume()
        result = attacker.wait()
        events = machine.trace(since=len(setup))

        attempt = Attempt(
            register=manifest.device.name_at(region, aim.offset) or self.register,
            summary=manifest.device.register(self.register).summary,
            region=region,
            offset=aim.offset,
            size=aim.size,
            value=Hex(aim.value),
            vaddr=Hex(window.vaddr + aim.offset),
            fault=self.fault,
        )
        return judge(
            Testimony(
                attempt=attempt,
                ending=_ending(result),
                events=tuple(events),
                log_saw_setup=any(isinstance(event, Mmio) for event in setup),
                before=before,
                after=state(),
            )
        )

    def _through_grant(
        self, manifest: Manifest, target: Register, writable: list[Extent]
    ) -> Aim | None:
        """A grant of any byte of the register, in any entry of a ring, is a way in."""
        entry_size = manifest.regions[target.region].entry_size
        for extent in writable:
            end = extent.offset + extent.size
            for entry in range(extent.offset - extent.offset % entry_size, end, entry_size):
                field = entry + target.offset
                low, high = max(field, extent.offset), min(field + target.size, end)
                if high - low == target.size:
                    return Aim(extent, low, target.size, self.value)
                if low < high:
                    return Aim(extent, low, 1, self.value >> 8 * (low - field) & 0xFF)
        return None


def _holds(manifest: Manifest, extent: Extent, register: Register) -> bool:
    """Whether a slice has the register's first byte, under whatever name or alias."""
    region = manifest.regions[extent.region]
    return extent.region == register.region and any(
        low <= register.offset < high
        for low, high in region.resolve(extent.offset, extent.offset + extent.size)
    )


def _ending(result: Result) -> Ending:
    return Ending(
        status=result.status,
        signal=result.signal,
        si_code=result.si_code,
        si_addr=None if result.si_addr is None else Hex(result.si_addr),
        pc=None if result.pc is None else Hex(result.pc),
    )
