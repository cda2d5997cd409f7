# SPDX-License-Identifier: BSD-2-Clause
"""What a packet costs the guest, as the emulator counts it. See docs/reference/counting.md."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from capio.build import Artifacts
from capio.build.executable import Abi
from capio.errors import InputError, TestbedError
from capio.evaluation import requests
from capio.evaluation.model import Server
from capio.evaluation.requests import Exchange, Request
from capio.evaluation.subject import Subject
from capio.machine import DeadlineError, Machine
from capio.services import Stack

TOLERANCE = 0.01
"""How far apart two measurements of the same code can be."""

# More than a lap of any ring: the first touches fresh pages, and has nothing to reclaim.
_WARM_UP = 300
_SAMPLES = 96
# Requests whose system calls may be those of a thread that a timer happened to wake.
_STRAYS = 2
# Between requests. Most such pauses hold no tick and no period of the kernel's load averages.
_PAUSE_NS = 100_000
# After a reply, to let out any interrupt that the card is holding back.
_SETTLE_NS = 1_000
# Before the first request: several time slices, but less than TCP waits to send again.
_TURNS, _TURN_NS = 10, 4_000_000
_PATIENCE_SECONDS = 30
_STALL_SECONDS = 0.05


class Counts(Struct, frozen=True):
    """The cost of one request and its reply."""

    instructions: int
    system_calls: int
    interrupts: int
    mmio: int


class UnsteadyError(TestbedError):
    """The earlier and the later requests cost different amounts."""


class NeverIdleError(TestbedError):
    """The server spins in a way that the emulator cannot tell from work."""


def measure(
    artifacts: Artifacts,
    directory: Path,
    stack: Stack,
    payload: int,
    subject: Subject | None = None,
    abi: Abi = "hybrid",
) -> Counts:
    """Boot a guest, and count what its UDP echo of `payload` bytes costs."""
    wanted = [requests.echo(payload)]
    [cost] = survey(artifacts, directory, Server.of(stack, abi), wanted, subject).values()
    return cost


def survey(
    artifacts: Artifacts,
    directory: Path,
    server: Server,
    wanted: Sequence[Request],
    subject: Subject | None = None,
) -> dict[str, Counts]:
    """Boot one guest, and count each of these requests to one service. The keys are their names."""
    subject = subject or Subject()
    services = {request.service for request in wanted}
    if len(services) != 1:
        raise InputError(f"a guest runs one service, and these requests are for {len(services)}")
    # A connection may leave a late frame behind, and short packets make long ones dearer for Linux.
    order = sorted(wanted, key=lambda request: (request.transport == "tcp", -len(request.sent)))
    with (
        subject.serving(
            artifacts, directory, server, services.pop(), log_level="blocked", capture=False
        ) as (machine, _),
        subject.judging(machine, server),
    ):
        found = {request.name: count_request(machine, request) for request in order}
    return {request.name: found[request.name] for request in wanted}


def require_counters(machine: Machine) -> None:
    """Refuse an emulator that cannot count."""
    if "query-counters" not in {command["name"] for command in machine.qmp("query-commands")}:
        raise InputError(
            f"the emulator {machine.emulator.path} has no counters: exact counts need capio's own"
        )


def count_request(machine: Machine, request: Request) -> Counts:
    """Count for the server that runs in `machine`."""
    require_counters(machine)
    with requests.client(machine, request, partial(machine.receive, _PATIENCE_SECONDS)) as exchange:
        return _count(machine, exchange)


def count_echo(machine: Machine, payload: int) -> Counts:
    """Count for the UDP echo server that runs in `machine`."""
    return count_request(machine, requests.echo(payload))


def count(machine: Machine, request: bytes, check: Callable[[bytes], str | None]) -> Counts:
    """Count for any frame that gets one frame back. `check` says what is wrong with that."""
    require_counters(machine)
    return _count(machine, requests.frame_for_frame(machine, request, check))


def _count(machine: Machine, exchange: Exchange) -> Counts:
    for _ in range(_WARM_UP):
        exchange(partial(machine.receive, _PATIENCE_SECONDS))
    with counting(machine):
        with suppress(UnsteadyError):  # a thread's periodic work may have reached into the samples
            return typical(_samples(machine, exchange))
        return typical(_samples(machine, exchange))


def _samples(machine: Machine, exchange: Exchange) -> list[Counts]:
    # A thread that was preempted would otherwise stay so, and make a lock look contended.
    for _ in range(_TURNS):
        idle_after(machine, _TURN_NS)
    return [_sample(machine, exchange) for _ in range(_SAMPLES)]


def typical(samples: list[Counts]) -> Counts:
    """The cost of a request, provided that the earlier and the later samples agree on it."""
    half = len(samples) // 2
    early, late = _summary(samples[:half]), _summary(samples[half:])
    drift = abs(late.instructions - early.instructions)
    if (
        drift > early.instructions * TOLERANCE
        or structs.replace(late, instructions=early.instructions) != early
    ):
        raise UnsteadyError(f"the counts do not repeat: first {early}, and then {late}")
    return _summary(samples)


def _summary(samples: list[Counts]) -> Counts:
    """Instructions get a trimmed mean, because an allocator's cycle makes their median jump."""
    instructions, calls, *events = map(sorted, zip(*map(structs.astuple, samples), strict=True))
    cut = len(samples) // 6
    mean = statistics.fmean(instructions[cut : len(samples) - cut])
    # A median would report no system calls for a server that makes one in every third request.
    most_calls = calls[-1 - _STRAYS]
    return Counts(round(mean), most_calls, *map(statistics.median_low, events))


@contextmanager
def counting(machine: Machine) -> Iterator[None]:
    """Count, and hold the guest's clock."""
    machine.qmp("counters-start")
    try:
        yield
    finally:
        machine.qmp("counters-stop")


def _sample(machine: Machine, exchange: Exchange) -> Counts:
    before = idle_after(machine, _PAUSE_NS)
    exchange(partial(_receive_while_held, machine, _PATIENCE_SECONDS))
    _idle(machine)
    after = idle_after(machine, _SETTLE_NS)
    pairs = zip(structs.astuple(after), structs.astuple(before), strict=True)
    return Counts(*(end - start for end, start in pairs))


def _receive_while_held(machine: Machine, timeout: float) -> bytes:
    """A guest that is idle and owes a reply is waiting for time, as in Linux's udelay()."""
    deadline = time.monotonic() + timeout
    while (frame := machine.poll(_STALL_SECONDS)) is None:
        if time.monotonic() > deadline:
            raise DeadlineError(f"no reply came within {timeout:g} s while counting")
        if machine.qmp("query-counters")["idle"]:
            if (frame := machine.poll()) is not None:
                break
            machine.qmp("counters-advance-clock", nanoseconds=_PAUSE_NS)
    return frame


def idle_after(machine: Machine, nanoseconds: int) -> Counts:
    """Move the held clock, and read the counters once the guest has nothing more to do."""
    machine.qmp("counters-advance-clock", nanoseconds=nanoseconds)
    return _idle(machine)


def _idle(machine: Machine) -> Counts:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (values := machine.qmp("query-counters"))["idle"]:
        if time.monotonic() > deadline:
            raise NeverIdleError(
                f"the guest was not idle within {_PATIENCE_SECONDS} s: it must sleep, or poll in a"
                " loop with one capio_relax() and no system call"
            )
    return Counts(*(values[field.replace("_", "-")] for field in Counts.__struct_fields__))
