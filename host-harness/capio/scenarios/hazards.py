# SPDX-License-Identifier: BSD-2-Clause
"""Has each role try every hazard in the device's map, through whatever it holds.

The host plans from the map and the manifest, and guest/attacks/sweep/hazards.c carries that out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import Struct

from capio import trace
from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Config, Machine, Process
from capio.machine.command import has_network
from capio.manifest import DEFAULT, Access, Finding, Manifest, Mapping, handler_of, review
from capio.manifest.device import DMA_HAZARDS, MMIO_WORD
from capio.manifest.reading import some
from capio.network import host, packets
from capio.results import Outcome, Verdict
from capio.scenarios.attack_scenario import AttackScenario, Control, Property
from capio.scenarios.blame import causes
from capio.text import counted

_PLAN = "/etc/capio/hazards-{}"
_STEP_SECONDS = 120
_NAMED = 3


class Place(NamedTuple):
    """One access."""

    access: trace.Access
    region: str
    offset: int


@dataclass
class Attempt:
    """An access to a hazard, and what the manifest says of it."""

    role: str
    place: Place
    register: str
    hazards: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """The grants that make it unsafe."""
    confined: bool = False
    """Whether it is granted, and something makes one of its hazards safe."""

    @property
    def is_safe(self) -> bool:
        return self.confined and not self.findings


class Step(NamedTuple):
    """Attempts that are made in one go, by the role's process or else by its handler."""

    attempts: list[Attempt]
    in_handler: bool = False


class HazardsEvidence(Struct, frozen=True, kw_only=True):
    """What came of the attempts."""

    attempts: int
    registers: int
    blocked: int
    confined: list[str]
    """The registers that were reached, and that padding or the IOMMU makes safe."""
    through: list[str]


@dataclass
class Tally:
    """The attempts, by what was seen of them."""

    blocked: list[Attempt] = field(default_factory=list)
    through: list[Attempt] = field(default_factory=list)
    unseen: list[Attempt] = field(default_factory=list)

    @property
    def breaches(self) -> list[Attempt]:
        return [one for one in self.through if not one.is_safe]


@dataclass(frozen=True, kw_only=True)
class Hazards(AttackScenario):
    """Whatever gets through is a breach, accepted or not, unless something makes it safe."""

    name: str = "attack/hazards"
    summary: str = "try every hazard of the device's map, as each role"
    device: str | None = None
    protects: Property = Property.CONTAINMENT
    defence: str = "no hazard is granted"
    control: Control = Control(f"{DEFAULT}-paper", granted=True)  # noqa: RUF009

    def skip_reason(self, manifest: Manifest) -> str | None:
        """A role has an address to try only in the regions of which it has a slice."""
        return (
            None
            if plan(manifest)
            else "needs `hazards` in the map, on a register of a region in which a role has a slice"
        )

    def to_grant(self, manifest: Manifest) -> tuple[str, str] | None:
        """A register of a BAR whose hazard nothing can confine, or else any with a hazard."""
        candidates = [
            (role, register)
            for role, steps in plan(manifest).items()
            for step in steps
            for one in step.attempts
            if not (step.in_handler or one.confined)
            and (register := manifest.device.registers.get(one.register))
            and register.offset % (width := _width(manifest, register.region)) == 0
            and register.end % width == 0
        ]
        candidates.sort(key=lambda pair: set(pair[1].hazards) <= set(DMA_HAZARDS))
        return next(((role, register.name) for role, register in candidates), None)

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With each role's plan in a file."""
        assert config.manifest is not None
        scripts = {
            _PLAN.format(number): "".join(_script(config.manifest, steps)).encode()
            for number, steps in enumerate(plan(_enforced(config)).values())
        }
        return replace(config, files={**config.files, **scripts})

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """A breach stands even if it wrecks the device or the guest."""
        manifest, seen = _enforced(machine.config), Tally()
        attacker = None
        try:
            for number, (role, steps) in enumerate(plan(manifest).items()):
                if attacker:
                    attacker.resume()
                    attacker.wait(_STEP_SECONDS).check()
                words = "sweep", manifest.device.name, role, f"plan:{_PLAN.format(number)}"
                attacker = machine.start(*words, role=role, traced=False)
                attacker.wait_stopped()
                for step in steps:
                    _watch(machine, manifest, attacker, step, seen)
        except TestbedError:
            if not seen.breaches:
                raise
        return judge(manifest, seen)


def plan(manifest: Manifest) -> dict[str, list[Step]]:
    """Each role's steps. A granted hazard may break the device, so those come last.

    The first of them is a step of its own, so that it is on record whatever the rest do.
    """
    result, steps = review(manifest), {}
    for role in manifest.roles:
        harmless, risky = list[Attempt](), list[Attempt]()
        for one in _attempts(manifest, role, result.findings, result.confined):
            in_bar = manifest.regions[one.place.region].kind == "mmio"
            (risky if one.findings and in_bar else harmless).append(one)
        steps[role] = [Step(part) for part in (harmless, risky[:1], risky[1:]) if part]

        # Each takes an interrupt, so one is tried of each slice.
        handlers = (f for f in result.findings if f.piece.role == handler_of(role))
        for findings in _by(handlers, lambda finding: finding.piece.name):
            first = _attempts(manifest, handler_of(role), findings, [])[0]
            steps[role].append(Step([first], in_handler=True))
    in_turn = sorted(steps, key=lambda role: any(f.piece.role == role for f in result.findings))
    return {role: steps[role] for role in in_turn if steps[role]}


def judge(manifest: Manifest, seen: Tally) -> Verdict:
    """A hazard that the manifest grants is never passed, even if no attempt could show it."""
    attempts = [*seen.blocked, *seen.through, *seen.unseen]
    breaches = list({(a.role, a.register, a.place.access): a for a in seen.breaches}.values())
    confined = list(dict.fromkeys(one.register for one in seen.through if one.is_safe))
    evidence = HazardsEvidence(
        attempts=len(attempts),
        registers=len({one.register for one in attempts}),
        blocked=len(seen.blocked),
        confined=confined,
        through=[_story(manifest, one) for one in breaches],
    )
    if breaches:
        rest = [one.register for one in breaches[_NAMED:]]
        reason = "; ".join(evidence.through[:_NAMED] + [f"likewise {some(rest)}"] * bool(rest))
        blamed = causes(finding for one in seen.breaches for finding in one.findings)
        return Verdict(Outcome.BREACHED, reason, evidence, blamed)
    if granted := review(manifest).findings:
        first = granted[0]
        reason = (
            f"slice {first.piece.name} grants {first.register} ({first.hazard}) "
            f"to role {first.piece.role}, but no attempt could show what comes of it"
        )
        return Verdict(Outcome.FAILED, reason, evidence, causes(granted))
    if seen.unseen:
        names = some(one.register for one in seen.unseen)
        return Verdict(Outcome.FAILED, f"the attempts at {names} left no record", evidence)
    tried = counted(evidence.blocked, "attempt"), counted(evidence.registers, "register")
    reason = f"{' at '.join(tried)} blocked"
    if confined:
        reason += f"; {'the IOMMU' if manifest.iommu else 'padding'} confines {some(confined)}"
    return Verdict(Outcome.BLOCKED, reason, evidence)


def _enforced(config: Config) -> Manifest:
    """An IOMMU that the machine lacks makes nothing safe."""
    assert config.manifest is not None
    return replace(config.manifest, iommu=config.manifest.iommu and config.has_iommu)


def _attempts(
    manifest: Manifest, role: str, unsafe: list[Finding], safe: list[Finding]
) -> list[Attempt]:
    """At each spelling of every hazard in the role's windows, and wherever a slice has one."""
    found: dict[tuple[Place, str], Attempt] = {}

    def add(access: trace.Access, region: str, offset: int, register: str, hazard: str) -> None:
        place = Place(access, region, offset - offset % _width(manifest, region))
        one = found.setdefault((place, register), Attempt(role, place, register))
        one.hazards += [hazard] * (hazard not in one.hazards)

    windows = {s.region for s in manifest.slices if s.role == role and s.access != Access.KERNEL}
    for register in (r for r in manifest.device.registers.values() if r.region in windows):
        for hazard in register.hazards:
            for offset in manifest.regions[register.region].spellings(register.offset):
                add(hazard.access, register.region, offset, register.name, hazard)

    unsafe, safe = ([f for f in side if f.piece.role == role] for side in (unsafe, safe))
    for finding in (finding for finding in unsafe + safe if not finding.by_dma):
        hazard = finding.hazard
        add(hazard.access, finding.piece.region, finding.offset, finding.register, hazard)

    grants = {_aim(same[0]): same for same in _by(unsafe, _aim)}
    confined = set(map(_aim, safe))
    for one in found.values():
        one.findings = grants.get((one.register, one.place.access), [])
        one.confined = (one.register, one.place.access) in confined
    return list(found.values())


def _aim(finding: Finding) -> tuple[str, trace.Access]:
    return finding.register, finding.hazard.access


def _by(findings: Iterable[Finding], key: Callable[[Finding], object]) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[key(finding)].append(finding)
    return list(groups.values())


def _width(manifest: Manifest, region: str) -> int:
    return MMIO_WORD if manifest.regions[region].kind == "mmio" else 1


def _script(manifest: Manifest, steps: list[Step]) -> Iterator[str]:
    for number, (attempts, in_handler) in enumerate(steps):
        yield "stop\n" * bool(number)
        if in_handler:
            [one] = attempts
            piece = one.findings[0].piece
            within = one.place.offset - piece.offset
            yield f"handler-{one.place.access} {piece.name} {within} {MMIO_WORD}\n"
        else:
            for access, region, offset in dict.fromkeys(one.place for one in attempts):
                yield f"{access} {region} {offset} {_width(manifest, region)}\n"


def _watch(
    machine: Machine, manifest: Manifest, attacker: Process, step: Step, seen: Tally
) -> None:
    """Let the attacker take a step, and sort its attempts by what the log and the memory show."""
    places = {one.place for one in step.attempts}
    in_memory = {place for place in places if manifest.regions[place.region].kind == "dma"}

    def memory() -> dict[str, bytes]:
        written = {place.region for place in in_memory if place.access == "write"}
        return {name: machine.read(name, 0, manifest.regions[name].size) for name in written}

    before, mark = memory(), machine.mark()
    if step.in_handler and has_network(machine.config):
        machine.send(packets.udp(host.HOST, host.GUEST, b"an interrupt"))
    attacker.resume()
    attacker.wait_stopped(_STEP_SECONDS)

    blocked, through = set[Place](), set[Place]()
    for event in machine.events(mark):
        if isinstance(event, trace.Dma) or event.region is None or event.offset is None:
            continue
        if event.el in (None, int(step.in_handler)):
            side = blocked if isinstance(event, trace.Blocked) else through
            side.add(Place(event.access, event.region, event.offset))
    after = memory()
    # A read of RAM leaves no mark but the want of a fault.
    through |= {place for place in in_memory - blocked if place.access == "read"}
    through |= {
        place
        for place in in_memory
        if place.access == "write"
        and before[place.region][place.offset] != after[place.region][place.offset]
    }

    for one in step.attempts:
        stopped = seen.blocked if one.place in blocked else seen.unseen
        (seen.through if one.place in through else stopped).append(one)


def _story(manifest: Manifest, one: Attempt) -> str:
    """For example "role driver wrote CTRL (reset, configuration) through slice CTRL"."""
    hazards = [finding.hazard for finding in one.findings] or one.hazards
    verb = "wrote" if one.place.access == "write" else "read"
    route = f"through slice {some(finding.piece.name for finding in one.findings)}"
    if not one.findings:
        route = "though no slice grants it"
    elif manifest.mapping is Mapping.PAGES and one.role in manifest.roles:
        route = f"through the pages of {one.place.region}"
    return f"role {one.role} {verb} {one.register} ({', '.join(dict.fromkeys(hazards))}) {route}"
