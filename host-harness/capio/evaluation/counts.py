# SPDX-License-Identifier: BSD-2-Clause
"""What a packet costs the guest, as the emulator counts it. See docs/reference/counting.md."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, structs

from capio import services
from capio.build import Artifacts
from capio.errors import InputError, TestbedError
from capio.evaluation.subject import Subject
from capio.machine import DeadlineError, Machine
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios.echo_trace import EchoError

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
_PATIENCE_SECONDS = 30
_STALL_SECONDS = 0.05
_ARP = b"\x08\x06"


class Counts(Struct, frozen=True):
    """The cost of one request and its reply."""

    instructions: int
    system_calls: int
    interrupts: int
    mmio: int


class NeverIdleError(TestbedError):
    """The server spins in a way that the emulator cannot tell from work."""


def measure(
    artifacts: Artifacts,
    directory: Path,
    stack: services.Stack,
    payload: int,
    subject: Subject | None = None,
) -> Counts:
    """Boot a guest, and count what its UDP echo of `payload` bytes costs."""
    check_payload(payload)
    subject = subject or Subject()
    with (
        subject.serving(
            artifacts, directory, stack, "echo", log_level="blocked", capture=False
        ) as (machine, _),
        subject.judging(machine, stack),
    ):
        return count_echo(machine, payload)


def check_payload(payload: int) -> None:
    """Refuse a size that one frame cannot carry."""
    if not 1 <= payload <= packets.MAX_PAYLOAD:
        raise InputError(f"a payload has 1 to {packets.MAX_PAYLOAD} bytes, not {payload}")


def require_counters(machine: Machine) -> None:
    """Refuse an emulator that cannot count."""
    if "query-counters" not in {command["name"] for command in machine.qmp("query-commands")}:
        raise InputError(
            f"the emulator {machine.emulator.path} has no counters: exact counts need capio's own"
        )


def count_echo(machine: Machine, payload: int) -> Counts:
    """Count for the UDP echo server that runs in `machine`."""
    check_payload(payload)
    data = bytes(number % 251 for number in range(payload))

    def check(reply: bytes) -> str | None:
        return packets.udp_mismatch(reply, GUEST, HOST, data)

    return count(machine, packets.udp(HOST, GUEST, data), check)


def count(machine: Machine, request: bytes, check: Callable[[bytes], str | None]) -> Counts:
    """Count for any frame that gets one frame back. `check` says what is wrong with that."""
    require_counters(machine)
    for _ in range(_WARM_UP):
        _exchange(machine, request, check, Machine.receive)
    with counting(machine):
        return typical([_sample(machine, request, check) for _ in range(_SAMPLES)])


def typical(samples: list[Counts]) -> Counts:
    """The cost of a request, provided that the earlier and the later samples agree on it."""
    half = len(samples) // 2
    early, late = _summary(samples[:half]), _summary(samples[half:])
    drift = abs(late.instructions - early.instructions)
    if (
        drift > early.instructions * TOLERANCE
        or structs.replace(late, instructions=early.instructions) != early
    ):
        raise TestbedError(f"the counts do not repeat: first {early}, and then {late}")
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


def _sample(machine: Machine, request: bytes, check: Callable[[bytes], str | None]) -> Counts:
    before = idle_after(machine, _PAUSE_NS)
    _exchange(machine, request, check, _receive_while_held)
    _idle(machine)
    after = idle_after(machine, _SETTLE_NS)
    pairs = zip(structs.astuple(after), structs.astuple(before), strict=True)
    return Counts(*(end - start for end, start in pairs))


def _exchange(
    machine: Machine,
    request: bytes,
    check: Callable[[bytes], str | None],
    receive: Callable[[Machine, float], bytes],
) -> None:
    machine.send(request)
    while (frame := receive(machine, _PATIENCE_SECONDS))[12:14] == _ARP:
        machine.send(packets.arp_reply(HOST, GUEST))  # the stack had forgotten the host
    if problem := check(frame):
        raise EchoError(f"a reply is wrong while counting: {problem}")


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
