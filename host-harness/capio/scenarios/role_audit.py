# SPDX-License-Identifier: BSD-2-Clause
"""The audit of one role, which `capio audit` runs for each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rich.console import RenderableType

from capio import outputs, services
from capio.audit import RoleAudit, inspect, inspect_role, output
from capio.audit.handlers import inspect_handler_role
from capio.audit.roles import other_holders
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.machine import Config, DeadlineError, ProgramError
from capio.manifest import Manifest
from capio.results import Outcome, Verdict
from capio.results.audit import LOG_FOLDER, Role
from capio.scenarios.model import Scenario
from capio.services import Service, Stack, card, drivers
from capio.testing import Guest

# As long as a driver may take to reply.
_CATCH_SECONDS = 10


class AuditScenario(Scenario):
    """Compares all that the holder of a role, or its interrupt handler, reaches with its grant."""

    summary = "compute all that a role's process can reach"
    needs_access_log = True

    def __init__(self, role: str, driver: Driver | None = None) -> None:
        self.name = f"audit/{role}"
        self.role = role
        self.driver = driver

    @property
    def logs(self) -> str:
        """That of a role's handler lies within the role's."""
        return "/".join([LOG_FOLDER, *map(outputs.component, self.role.split("/"))])

    @property
    def replay(self) -> Sequence[str]:
        return ("audit",)

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        return drivers.with_program(config, self.driver)

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        if self.role not in manifest.roles:
            audited = inspect_handler_role(guest, manifest, self.role)
        elif not self.driver:
            audited = _held_to(guest.config.abi, inspect_role(guest, manifest, self.role))
        else:
            try:
                own = self._inspect_driver(guest, manifest, self.driver)
            except ProgramError as error:
                return Verdict(Outcome.FAILED, str(error))
            audited = own or inspect_role(guest, manifest, self.role, stand_in=True)
        found = output.describe(audited)
        return Verdict(Outcome.OK if found.passed else Outcome.FAILED, found.reason, found)

    def _inspect_driver(self, guest: Guest, manifest: Manifest, driver: Driver) -> RoleAudit | None:
        """None if it claims another role."""
        if driver.program:
            process, claimed = drivers.start(guest, driver)
            if claimed is None:
                raise ProgramError(f"{driver.name} called capio_ready() with no slice of any role")
            if claimed != self.role:
                drivers.stop(guest, process)
                return None
        elif self.role == card.role(manifest) or card.role(manifest) not in manifest.roles:
            process = services.launch(guest, Stack.RAW, Service.ECHO, driver, role=self.role)
        else:
            return None
        try:
            found = inspect(guest, process, self.role, timeout=_CATCH_SECONDS)
        except DeadlineError as error:
            drivers.check_faults(guest)  # a hung guest is the testbed's failure
            raise ProgramError(f"{driver.name} must poll in every thread: {error}") from error
        # The guest runs nothing else, so any other holder descends from the driver.
        hazards = [*found.hazards, *other_holders(guest, process.pid)]
        drivers.check_faults(guest)
        guest.check_programs()
        return _held_to(driver.abi, RoleAudit(process.command, replace(found, hazards=hazards)))

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[RenderableType]:
        found = verdict.evidence
        return output.render(found, manifest.device) if isinstance(found, Role) else ()


def _held_to(abi: Abi, audited: RoleAudit) -> RoleAudit:
    """A process that is to be pure-capability must be so by the emulator's word."""
    found = audited.audit
    if abi == "hybrid" or found.abi == abi:
        return audited
    hazard = "it has a valid DDC, so it is not pure-capability"
    return replace(audited, audit=replace(found, hazards=[*found.hazards, hazard]))


class PurecapAudit(Scenario):
    """The audit of one role, for `capio run`: the card's driver's, or else the first."""

    name = "purecap/audit"
    summary = "compute all that a pure-capability driver can reach, in its own memory too"
    abi = "purecap"
    needs_access_log = True

    def skip_reason(self, manifest: Manifest) -> str | None:
        return None if manifest.roles else "the manifest has no role"

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        role = card.role(manifest)
        verdict = AuditScenario(role if role in manifest.roles else manifest.roles[0]).run(
            guest, manifest
        )
        assert isinstance(verdict.evidence, Role)
        return replace(verdict, reason=f"`{verdict.evidence.command}`: {verdict.reason}")

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[RenderableType]:
        return output.memory_lines(verdict.evidence) if isinstance(verdict.evidence, Role) else ()


def audits_of(manifest: Manifest, driver: Driver | None = None) -> list[AuditScenario]:
    """One for each role, and for each handler."""
    return [AuditScenario(role, driver) for role in manifest.roles + manifest.for_handlers().roles]
