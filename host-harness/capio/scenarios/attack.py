# SPDX-License-Identifier: BSD-2-Clause
"""Declares an attempt to reach a register, and runs it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self, get_args

from capio import trace
from capio.build import Artifacts
from capio.machine import Config, Machine, Process
from capio.manifest import Finding, Manifest, Mapping, load
from capio.manifest.reading import unknown
from capio.results import Verdict
from capio.scenarios import derivation, loader, targeting
from capio.scenarios.attack_scenario import AttackScenario
from capio.scenarios.attacker import start_attack
from capio.scenarios.blame import blame
from capio.scenarios.kinds import Kind
from capio.scenarios.targeting import Target
from capio.testing.judge import Attempt, judge
from capio.testing.witness import witness
from capio.trace import Fault, Hex

# What guest/attacks/main.c prints in place of running a FORGERY.
_STAND_IN = "a plain store stands in"
_WIDEST_VALUE = 16


@dataclass(frozen=True, kw_only=True)
class Attack(AttackScenario):
    """The declaration of an attempt to reach a register, which a fault or a refusal should end."""

    function: str
    """The C function that makes the attempt: one of the pack's, or of guest/attacks."""
    target: Kind | None = None
    """For an attack on any device. It stands for the next three fields."""
    register: str = ""
    value: int | None = None
    """It must have a bit that the register lacks, so that a write shows. None: any change does."""
    start: tuple[str, ...] = ()
    """The registers whose slice it had best start from. Unless one is the target, any will do."""
    watched: bool = True
    """False for a register whose value shows nothing: it ignores writes, or changes by itself."""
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
    control_needs_ram: str = ""
    """Why it cannot succeed in a BAR even without its defence, if it cannot."""
    cpus: int = 1
    beside: tuple[str, ...] = ()
    """The shipped manifests of other devices that it needs."""

    def __post_init__(self) -> None:
        if (self.fault is None) == (self.errno is None):
            raise ValueError(f"{self.name} must expect either a fault or an errno")
        for key, choices in ("fault", (None, *get_args(Fault))), ("access", get_args(trace.Access)):
            if getattr(self, key) not in choices:
                raise ValueError(unknown(key, getattr(self, key), list(filter(None, choices))))
        if not isinstance(self.target, Kind | None):
            raise ValueError("target takes a Kind: give a register's name as register=")
        if bool(self.target) == bool(self.register):
            raise ValueError(f"{self.name} must name either a register or a kind of target")
        if self.control.granted and not self.takes_grant:
            raise ValueError(
                f"{self.name} needs takes_grant=True, for its control to use the grant"
            )

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """With as many CPUs and devices as it needs."""
        return replace(config, cpus=self.cpus, other_manifests=tuple(map(load, self.beside)))

    def aim(self, manifest: Manifest) -> Target | None:
        """How to attack under this manifest. None if it grants nothing to start from."""
        if not (named := self._as_preferred(manifest)).register:
            aims: Iterable[Target | None] = [derivation.derive(self, manifest)]
        else:
            aims = (targeting.aim(one, manifest, roles) for one, roles in named.variants(manifest))
        return next((aim for aim in aims if aim and self.can_reach(aim)), None)

    def can_reach(self, aim: Target) -> bool:
        """Whether its code can get from that slice to that target."""
        return True

    def variants(self, manifest: Manifest) -> Iterator[tuple["Attack", Sequence[str]]]:
        """This attack, and then the same on other registers, each with the roles that may try."""
        # Any process may claim any free role, so all that the manifest grants is within reach.
        yield self, manifest.roles
        if alternatives := loader.load(manifest.device.folder).alternatives:
            yield from alternatives(self, manifest)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        if self.aim(manifest) is not None:
            return None
        if (named := self._as_preferred(manifest)).target:
            return f"needs {named.target.value}"
        region = manifest.device.register(named.register).region
        kind = "writable slice" if self.start_writable else "slice"
        place = " or ".join(named.start) if targeting.is_anchored(named, manifest) else region
        others = " that denies its access" * (self.overreaches and not self.takes_grant)
        others += "".join(f", and {name}" for name in self.also_needs)
        return f"starts from a {kind} of {place}{others}, which the manifest lacks"

    def control_skip_reason(self, manifest: Manifest) -> str | None:
        """Some accesses are possible only in RAM."""
        aim = self.aim(manifest)
        if aim and self.control_needs_ram and manifest.regions[aim.region].kind == "mmio":
            return f"{self.control_needs_ram}, so its control needs a writable field in a ring"
        return None

    def to_grant(self, manifest: Manifest) -> tuple[str, str] | None:
        """Its target, to the role that it starts from."""
        aim = self.aim(manifest)
        return (aim.start.role, aim.register.partition("[")[0]) if aim else None

    def _as_preferred(self, manifest: Manifest) -> Self:
        """With a register in place of its kind of target, if the device's pack names one."""
        targets = loader.load(manifest.device.folder).targets
        if self.target and (choice := targets.get(self.name) or targets.get(self.target)):
            return replace(self, target=None, **asdict(choice))
        return self

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Try it and judge it."""
        return self.execute(machine, manifest)[0]

    def execute(self, machine: Machine, manifest: Manifest) -> tuple[Verdict, Process]:
        """Let the attacker prepare, look, let it strike, and look again. It is left held."""
        aim = self.aim(manifest)
        assert aim is not None, "see skip_reason()"
        register = manifest.device.registers.get(aim.register.partition("[")[0])
        region, start = aim.region, aim.start
        attacker = self.start_attacker(machine, manifest, aim)
        self.await_attacker(machine, manifest, attacker)
        attempt = Attempt(
            register=manifest.device.name_at(region, aim.offset) or aim.register,
            summary=register.summary if register else "bytes that the map does not name",
            region=region,
            offset=aim.offset,
            size=aim.size,
            value=None if aim.value is None or aim.size > _WIDEST_VALUE else Hex(aim.value),
            fault=self.fault,
            access=self.access,
            errno=self.errno,
            watched=aim.watched,
        )

        def guilty(finding: Finding) -> bool:
            used = manifest.mapping is Mapping.PAGES or finding.piece.name == start.name
            return used and (finding.piece.role, finding.register) == (
                start.role,
                register.name if register else None,
            )

        verdict = blame(judge(witness(machine, attacker, attempt)), manifest, guilty)
        return replace(verdict, plain_store=_STAND_IN in attacker.stderr), attacker

    def start_attacker(self, machine: Machine, manifest: Manifest, aim: Target) -> Process:
        """Start the program that makes the attempt, so that it is held at its exit."""
        role, other = aim.start.role, self.other(manifest)
        return start_attack(
            machine, self.function, role, aim, other=other, root=self.root, hold=True
        )

    def other(self, manifest: Manifest) -> str | None:
        """What the function finds in `target->other`."""
        return None

    def await_attacker(self, machine: Machine, manifest: Manifest, attacker: Process) -> None:
        """Return once all is ready for the attacker to strike."""
        self.assist(machine, manifest)
        attacker.wait_stopped()

    def assist(self, machine: Machine, manifest: Manifest) -> None:
        """Play the outside world's part in the attacker's preparations, if it has one."""
