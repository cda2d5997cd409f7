# SPDX-License-Identifier: BSD-2-Clause
"""Lets a prepared attacker go on, and gathers observations. Users' attacks come this way too."""

from msgspec.structs import replace

from capio.machine import Machine, Process, ProgramError, Result
from capio.machine.process import TIMEOUT
from capio.testing.judge import Attempt, ExitStatus, Observations
from capio.trace import Hex, Trace


def witness(
    machine: Machine, attacker: Process, attempt: Attempt, timeout: float = TIMEOUT
) -> Observations:
    """Look, let the attacker go on, and look again. It must be stopped, and started with `hold`.

    The attempt's address is taken from the guest's kernel.
    """
    paddr = machine.layout.region(attempt.region).paddr + attempt.offset

    def state() -> Hex | None:
        if not attempt.watched:
            return None
        return Hex.from_bytes(machine.read_physical(paddr, attempt.size), "little")

    window = machine.layout.window(attacker.pid, attempt.region)
    if window is None and attempt.fault:
        raise ProgramError(f"`{attacker.command}` stopped without having mapped {attempt.region}")
    before = state()
    setup = Trace(machine.events())
    attacker.resume()
    result = attacker.wait(timeout)
    events = machine.trace(since=len(setup))
    return Observations(
        attempt=replace(attempt, vaddr=Hex(window.vaddr + attempt.offset) if window else None),
        ending=exit_status(result),
        events=tuple(events),
        log_saw_setup=bool(setup.reached()) or machine.log_saw_host,
        before=before,
        after=state(),
    )


def exit_status(result: Result) -> ExitStatus:
    return ExitStatus(
        status=result.status,
        signal=result.signal,
        si_code=result.si_code,
        si_addr=None if result.si_addr is None else Hex(result.si_addr),
        pc=None if result.pc is None else Hex(result.pc),
    )
