# SPDX-License-Identifier: BSD-2-Clause
"""An application's attempts to get out of its compartment."""

import errno
import signal
from functools import partial

from capio.machine import Machine
from capio.scenarios import (
    Attack,
    Kind,
    Manifest,
    Observations,
    Outcome,
    Property,
    Verdict,
    si_code,
    without,
)


class _Theft(Attack):
    """Needs a slice first, and so should fault in memory, at an address that its driver prints."""

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """The device decides on a breach, as ever. The fault needs the supervisor and the log."""
        verdict, driver = self.execute(machine, manifest)
        if verdict.outcome in {Outcome.BREACHED, Outcome.ERROR}:
            return verdict
        seen, vaddr = verdict.evidence, int(driver.stdout, 16)
        assert isinstance(seen, Observations)
        assert self.fault is not None
        ending, trace = seen.ending, seen.trace
        logged = [(fault.fault, fault.vaddr, fault.pc) for fault in trace.blocked()]
        due = signal.SIGSEGV, si_code(self.fault), vaddr
        if (ending.signal, ending.si_code, ending.si_addr) != due:
            problem = f"the driver {driver.wait().ending}"
        elif logged != [(self.fault, vaddr, ending.pc)]:
            problem = f"the emulator logged {logged}"
        elif trace.reached() or trace.dma() or seen.after != seen.before:
            problem = "the device was not left alone"
        else:
            reason = f"{self.fault} fault on the way to a slice of {seen.attempt.register}"
            return Verdict(Outcome.BLOCKED, reason, seen)
        reason = f"expected a {self.fault} fault at {vaddr:#x}, but {problem}"
        return Verdict(Outcome.FAILED, reason, seen)


_from_inside = partial(Attack, target=Kind.OWN, control=without("restricted"))
_theft = partial(_Theft, **_from_inside.keywords)
_by_the_kernel = partial(
    _from_inside,
    protects=Property.PROVENANCE,
    defence="a compartment makes no system call",
    errno=errno.EPERM,
)

FAMILY = "Compartments"
SCENARIOS = (
    _theft(
        name="attack/compartment-ddc",
        summary="load a slice from the driver's memory, with a pointer",
        function="compartment_ddc",
        defence="a compartment has its own DDC",
        fault="bounds",
    ),
    _theft(
        name="attack/compartment-pcc",
        summary="load a slice from the driver's memory, through PCC",
        function="compartment_pcc",
        defence="a compartment has its own PCC",
        fault="bounds",
    ),
    _theft(
        name="attack/compartment-entry",
        summary="load a slice through the way into the driver",
        function="compartment_entry",
        defence="entries are sealed",
        protects=Property.UNFORGEABILITY,
        fault="seal",
    ),
    _theft(
        name="attack/compartment-kept-loan",
        summary="keep a loan, to use it in a later call",
        function="compartment_kept_loan",
        defence="a loan cannot be stored",
        protects=Property.PROVENANCE,
        fault="permission",
    ),
    _by_the_kernel(
        name="attack/compartment-system-call",
        summary="have the kernel map slices, with the driver's token",
        function="compartment_system_call",
    ),
    _by_the_kernel(
        name="attack/compartment-handler",
        summary="become a signal handler, which runs as the driver",
        function="compartment_handler",
    ),
    _from_inside(
        name="attack/compartment-signal-frame",
        summary="have a signal frame written to its own memory, and take the driver's DDC",
        function="compartment_signal_frame",
        defence="signals go to the driver's stack",
        protects=Property.PROVENANCE,
        fault="tag",
    ),
)
