# SPDX-License-Identifier: BSD-2-Clause
"""Processes that pass on the right to read STATUS. See ../apps/status-monitor."""

from abc import abstractmethod
from dataclasses import dataclass
from signal import SIGUSR2

from capio.machine import Machine, ProgramError
from capio.manifest import Access, Mapping
from capio.scenarios import Holder, Manifest, Outcome, Scenario, StepError, Verdict
from capio.trace import Blocked, Mmio

from . import holdings

_REGISTER = "STATUS"


class _LateReadError(StepError):
    """The device saw a read through a grant that should have ended."""


def _role(manifest: Manifest) -> str | None:
    return holdings.holder(manifest, reads=[_REGISTER])


def _borrower(lender: Holder, name: str) -> Holder:
    return Holder.start(lender.machine, name, "status-monitor", name, "--from", lender.name)


def _revoke_oldest_loan(lender: Holder) -> None:
    [said], _ = lender.prod(SIGUSR2)
    if said != "a loan has ended":
        raise StepError(f"{lender.name} was to revoke a loan, but said: {said}")


def _expect_live(*holders: Holder) -> None:
    for holder in holders:
        [said], events = holder.prod()
        match events:
            case [Mmio(register="STATUS", access="read", el=0 | None, value=value)]:
                if said != f"{_REGISTER} is {value:#010x}":
                    raise StepError(f"the card answered {value:#x}, but {holder.name} said: {said}")
            case _:
                raise StepError(f"the trace lacks {holder.name}'s one read. It said: {said}")


def _expect_revoked(*holders: Holder) -> None:
    for holder in holders:
        [said], events = holder.prod()
        if any(isinstance(event, Mmio) for event in events):
            raise _LateReadError(f"{holder.name} read {_REGISTER} after its grant was revoked")
        faults = [(event.fault, event.register) for event in events if isinstance(event, Blocked)]
        # A fault within DDC is ordinary paging to the emulator, which does not log it.
        policy = holder.machine.config.manifest
        logged = policy is not None and policy.mapping is Mapping.SLICES
        if faults != [("unmapped", _REGISTER)] * logged:
            raise StepError(f"the trace lacks {holder.name}'s one fault. It said: {said}")
        if "revoked" not in said:
            raise StepError(f"{holder.name} was not told of the revocation. It said: {said}")


@dataclass(frozen=True, kw_only=True)
class _Lending(Scenario):
    name: str
    summary: str

    def skip_reason(self, manifest: Manifest) -> str | None:
        """There must be a STATUS to lend."""
        return None if _role(manifest) else f"lends {_REGISTER}, which the manifest lacks"

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Each read must show in the trace, as an access while it is due and as a fault after."""
        role = _role(manifest)
        assert role is not None, "see skip_reason()"
        try:
            words = "status-monitor", "owner", "--role", role
            owner = Holder.start(machine, "owner", *words, role=role)
            return Verdict(Outcome.OK, self._work(machine, owner))
        except _LateReadError as error:
            return Verdict(Outcome.BREACHED, str(error))
        except (StepError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))

    @abstractmethod
    def _work(self, machine: Machine, owner: Holder) -> str:
        """Returns what was shown."""


@dataclass(frozen=True, kw_only=True)
class Monitor(_Lending):
    """One owner, and one borrower."""

    name: str = "sharing/monitor"
    summary: str = "lend STATUS to a monitor that has no role, and take it back"

    def _work(self, machine: Machine, owner: Holder) -> str:
        monitor = _borrower(owner, "monitor")
        held = [grant for grant in machine.grants() if grant.pid == monitor.process.pid]
        if [(grant.size, grant.access) for grant in held] != [(4, Access.RO)]:
            raise StepError(f"the monitor was to hold one read-only register, not {held}")
        _expect_live(monitor)
        _revoke_oldest_loan(owner)
        _expect_revoked(monitor)
        _expect_live(owner)
        return f"the monitor read {_REGISTER}, and once revoked could not, and was told why"


@dataclass(frozen=True, kw_only=True)
class RevokeTree(_Lending):
    """The owner lends to two, and each of those to one more."""

    name: str = "sharing/revoke-tree"
    summary: str = "revoke one branch of a tree of five processes, and then kill its owner"

    def _work(self, machine: Machine, owner: Holder) -> str:
        left, right = _borrower(owner, "left"), _borrower(owner, "right")
        below_left, below_right = _borrower(left, "below-left"), _borrower(right, "below-right")
        _expect_live(left, below_left)

        _revoke_oldest_loan(owner)
        _expect_revoked(left, below_left)
        _expect_live(owner, right, below_right)

        owner.process.kill()
        owner.process.wait()
        _expect_revoked(right, below_right)
        return "a revocation ended one branch and spared the other, which ended with the owner"


SCENARIOS = (Monitor(), RevokeTree())
