# SPDX-License-Identifier: BSD-2-Clause
"""Runs a user's driver in a guest. Its programs are started as `testbed.start` starts any."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from capio.build.driver import Driver
from capio.errors import CapioError, TestbedError
from capio.machine import Config, DeadlineError, Machine, Process, ProgramError
from capio.machine.process import TIMEOUT
from capio.services import card
from capio.testing import Guest
from capio.testing.explanation import describe_stack, source_of, with_crashes
from capio.testing.launch import Launch, cause
from capio.trace import Blocked, Event
from capio.trace.symbols import locate

_FOLDER = "/test"


class DriverError(CapioError):
    """The user's driver met a fault, or did not get ready or answer."""

    exit_status = 1


class _DriverLaunch(Launch):
    """That of a user's driver, as against any other program in its guest."""

    _ADVICE = ""  # no fault of a driver is meant


def path_of(program: Path) -> str:
    """Where one of a driver's programs is in the guest."""
    return f"{_FOLDER}/{program.name}"


def with_program(config: Config, driver: Driver | None) -> Config:
    """Add what takes the raw echo server's place: the driver's own main(), or else ours on it."""
    if not driver:
        return config
    program = driver.program or driver.server("echo-raw")
    return replace(config, files={**config.files, path_of(program): program})


def launch(
    machine: Machine, program: Path, argv: Sequence[str], role: str | None, follow_forks: bool
) -> Launch:
    """Start a program so that the guest can tell where it crashed."""
    assert isinstance(machine, Guest)
    machine.launches.append(_DriverLaunch(machine, program, list(argv), follow_forks, role=role))
    return machine.launches[-1]


def start(machine: Machine, driver: Driver) -> tuple[Process, str | None]:
    """Start its own main(), with no arguments, and let it go on from capio_ready().

    Returns the role that it has claimed too, if any. If roles belong to several users, it runs as
    each in turn until one is not turned away.
    """
    program, manifest = driver.program, machine.config.manifest
    assert program is not None
    assert manifest is not None
    by_user: dict[int, str | None] = {}
    for role in sorted(manifest.roles, key=lambda role: role != card.role(manifest)):
        by_user.setdefault(machine.config.user_of(role), role)
    refusals = []
    for tried in list(by_user.values()) or [None]:
        started = launch(machine, program, [path_of(program)], tried, follow_forks=True)
        try:
            started.await_ready(None, TIMEOUT)
        except ProgramError as error:
            if not (result := started.process.result) or not result.status:
                raise
            check_faults(machine)
            refusals.append(error)
            started.process.release()
            continue
        machine.run("true")  # brings the list of windows up to date
        own_first = sorted(machine.layout.windows, key=lambda w: w.pid != started.process.pid)
        claimed = next((window.role for window in own_first), None)
        started.process.resume()
        return started.process, claimed
    raise refusals[0]


def first_fault(events: Iterable[Event], executable: Path | None = None) -> str | None:
    """The first fault among a driver's events, in words, with the place and the source line."""
    fault = next((event for event in events if isinstance(event, Blocked)), None)
    if fault is None:
        return None
    frames = locate(executable, fault.pc) if executable and fault.pc and fault.el == 0 else []
    lines = describe_stack(frames)
    return "\n".join([f"the driver met a fault{cause(fault)}", *lines])


def check_faults(machine: Machine) -> None:
    """Raise ProgramError if the user's driver has met any fault since its last start.

    One that it caught counts, and so does a child's. Without a user's driver, this does nothing.
    """
    started = machine.launches[-1] if isinstance(machine, Guest) and machine.launches else None
    if not isinstance(started, _DriverLaunch):
        return
    machine.run("true")  # lets the news arrive
    if (result := started.process.result) and result.pc is not None:
        raise ProgramError(started.outcome())
    logged = machine.events(started.start) if machine.config.log_level != "none" else ()
    found = [first_fault(logged, started.executable)]
    if child := started.process.child_fault:
        started.watches_children = False
        site = source_of(started.executable, child) if not any(found) else []
        found += [f"A child of {child}", *site]
    if any(found):
        raise ProgramError("\n".join(filter(None, found)))


@contextmanager
def judging(machine: Machine, driver: Driver | None) -> Iterator[None]:
    """With a user's driver, a fault or a silence in the block is its failure, and not ours."""
    try:
        try:
            yield
        except TestbedError as error:
            if not (machine.has_failed or isinstance(error, ProgramError)):
                check_faults(machine)  # which may be the cause
            raise
        check_faults(machine)
    except (ProgramError, DeadlineError) as error:
        if not driver:
            raise
        raise DriverError(explained(machine, f"{driver.name}: {error}")) from error


def explained(machine: Machine, reason: str) -> str:
    """With the fault and the source line, if the driver has crashed."""
    machine.run("true")  # lets the news arrive, and a hung guest is the testbed's failure
    if not isinstance(machine, Guest):
        return reason
    endings = (str(one.process.result) for one in machine.launches[-1:] if one.process.result)
    told = [reason, *(ending for ending in endings if ending not in reason)]
    return with_crashes("\n".join(told), machine, Path())


def stop(machine: Machine, process: Process) -> None:
    """Kill it, since it need not heed SIGTERM. Raises ProgramError if it had failed already."""
    assert isinstance(machine, Guest)
    check_faults(machine)
    [started] = (one for one in machine.launches if one.process is process)
    started.judged = True
    if process.result:
        process.result.check()
    process.kill()
    process.release()
