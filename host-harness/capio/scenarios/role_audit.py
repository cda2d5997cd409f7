# SPDX-License-Identifier: BSD-2-Clause
"""The audit of one role, which `capio audit` runs for each."""

from collections.abc import Iterable, Sequence

from rich.console import RenderableType

from capio import outputs
from capio.audit import inspect_role, output
from capio.audit.handlers import inspect_handler_role
from capio.manifest import Manifest
from capio.results import Outcome, Verdict
from capio.results.audit import LOG_FOLDER, Role
from capio.scenarios.model import Scenario
from capio.testing import Guest


class AuditScenario(Scenario):
    """Compares all that the holder of a role, or its interrupt handler, reaches with its grant."""

    summary = "compute all that a role's process can reach"
    needs_access_log = True

    def __init__(self, role: str) -> None:
        self.name = f"audit/{role}"
        self.role = role

    @property
    def logs(self) -> str:
        """That of a role's handler lies within the role's."""
        return "/".join([LOG_FOLDER, *map(outputs.component, self.role.split("/"))])

    @property
    def replay(self) -> Sequence[str]:
        return ("audit",)

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        inspect = inspect_role if self.role in manifest.roles else inspect_handler_role
        found = output.describe(inspect(guest, manifest, self.role))
        return Verdict(Outcome.OK if found.passed else Outcome.FAILED, found.reason, found)

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterable[RenderableType]:
        found = verdict.evidence
        return output.render(found, manifest.device) if isinstance(found, Role) else ()


def audits_of(manifest: Manifest) -> list[AuditScenario]:
    """One for each role, and for each handler."""
    return list(map(AuditScenario, manifest.roles + manifest.for_handlers().roles))
