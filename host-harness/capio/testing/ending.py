# SPDX-License-Identifier: BSD-2-Clause
"""How a test says that a program must end, and the check of that against the emulator's log."""

import signal
from dataclasses import dataclass

from capio.errors import InputError
from capio.machine import ProgramError, Result
from capio.manifest import Access as Granted
from capio.manifest import Manifest
from capio.testing.judge import si_code
from capio.testing.launch import Launch
from capio.trace import Access, Blocked, Fault, Span, Trace, listing
from capio.trace.query import check_choice

_STATUSES = range(256)


@dataclass(frozen=True)
class ExpectedEnding:
    """An exit status, or a fault, which may have to be on one `target` and kind of `access`."""

    status: int = 0
    fault: Fault | None = None
    target: str | Span | int | None = None
    """A place as in a trace's queries, or a virtual address."""
    access: Access | None = None

    def validate(self, manifest: Manifest | None) -> None:
        """Raise InputError unless a program could end like this."""
        check_fatal(self.fault)
        if self.status not in _STATUSES:
            raise InputError(f"an exit status is from 0 to 255, not {self.status!r}")
        if self.fault and self.status:
            raise InputError("a program ends with a status or a fault, not both")
        if not self.fault and (self.target, self.access) != (None, None):
            raise InputError("target and access say where a fault must be, so they need `fault`")
        self._matching(Trace([], manifest))

    def check(self, launch: Launch, result: Result) -> None:
        """Raise ProgramError unless the program ended like this."""
        if self.fault is None:
            if result.status != self.status:
                raise ProgramError(f"expected exit status {self.status}, but {launch.outcome()}")
            return
        if (result.signal, result.si_code) != (signal.SIGSEGV, si_code(self.fault)):
            raise ProgramError(f"expected {self._wanted}, but {launch.outcome()}")
        # A process can send itself any signal with any code.
        event = launch.fatal_fault()
        if event is None or event.fault != self.fault:
            raise ProgramError(f"the emulator logged no {self.fault} fault, though {result}")
        if not self._matching(Trace([event], launch.machine.config.manifest)):
            raise ProgramError(f"expected {self._wanted}, but it was on {listing.tried(event)}")
        if self.target is None and (mistake := _mistake(event, launch)):
            place = event.register or event.vaddr
            raise ProgramError(
                f"the {self.fault} fault was on {listing.tried(event)}. {mistake}, so this is "
                f"taken for a mistake in the program. If it is meant, pass target={place!r}"
            )

    @property
    def _wanted(self) -> str:
        text = f"{'an' if self.fault == 'unmapped' else 'a'} {self.fault} fault"
        if (self.target, self.access) == (None, None):
            return text
        place = hex(self.target) if isinstance(self.target, int) else self.target
        what = f"a {self.access}" if self.access else "an access"
        return f"{text} on {what}" + f" of {place}" * (place is not None)

    def _matching(self, trace: Trace) -> list[Blocked]:
        if isinstance(self.target, int):
            return [e for e in trace.blocked(access=self.access) if e.vaddr == self.target]
        return trace.blocked(self.target, access=self.access)


def check_fatal(fault: Fault | None) -> None:
    """Raise InputError unless `fault` is None, or can end a program."""
    check_choice("fault", fault, Fault)
    if fault == "iommu":
        raise InputError("an iommu fault ends no program: ask trace.blocked(fault='iommu')")


def _mistake(event: Blocked, launch: Launch) -> str | None:
    """Why a fault says nothing of the policy.

    An access with no capability faults wherever it goes, so it tests the policy only if the policy
    forbids it too.
    """
    manifest = launch.machine.config.manifest
    if manifest is None or listing.non_capability(event) is None:
        return None
    if event.device is None or event.region is None or event.offset is None:
        return "No device is there"
    granted = {
        manifest.access_at(event.region, event.offset, event.size or 1, window.role)
        for window in launch.machine.layout.windows
        if window.pid == launch.process.pid
    }
    if Granted.RW in granted or (Granted.RO in granted and event.access == "read"):
        return "The manifest allows that through a slice"
    return None
