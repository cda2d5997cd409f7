# SPDX-License-Identifier: BSD-2-Clause
"""The raw echo with a driver that sleeps until its interrupt handler wakes it."""

import itertools
from dataclasses import dataclass

from msgspec import Struct

from capio.machine import Machine, Process, ProgramError
from capio.manifest import DEFAULT_ROLE, Manifest, handler_of
from capio.network import packets
from capio.results import Outcome, Verdict
from capio.scenarios import holdings
from capio.scenarios.echo import Client, EchoError, RawEcho, check_trace, window
from capio.trace import Event, Mmio, Trace

MANIFEST = "e1000e-interrupt"
CAUSES = "ICR"
LACKS_HANDLER = f"needs a slice of {CAUSES} for the interrupt handler, which the manifest lacks"
# CAPIO_HANDLER_LENGTH and CAPIO_HANDLER_RUNS of <capio/interrupt-types.h>
HANDLER_LENGTH, HANDLER_RUNS = 512, 16

_ONE_AT_A_TIME = 100


class WakingEvidence(Struct, frozen=True):
    """What was sent to a sleeping server, and how often its handler found a frame announced."""

    packets: int
    seed: int
    interrupts: int


def lacks_handler(manifest: Manifest) -> str | None:
    """The echo server asks for its handler's slice by name."""
    role = holdings.driver_or_default(manifest)
    return None if manifest.for_handlers().find(CAUSES, handler_of(role)) else LACKS_HANDLER


class _Recorder(Client):
    def __init__(self, machine: Machine, server: Process) -> None:
        super().__init__(machine, server)
        self.frames: list[bytes] = []

    def _reply(self, what: str) -> bytes:
        self.frames.append(super()._reply(what))
        return self.frames[-1]


def record_echo(
    machine: Machine, manifest: Manifest, load: RawEcho, *options: str
) -> tuple[list[bytes], list[Event]]:
    """The replies and the trace. The first packets go singly, so each finds the server idle."""
    role = holdings.driver(manifest)
    server = machine.start("echo-raw", *options, "--role", role or DEFAULT_ROLE, role=role)
    server.expect("ready")
    mark, client, payloads = machine.mark(), _Recorder(machine, server), load.payloads()
    client.resolve()
    client.exchange(itertools.islice(payloads, _ONE_AT_A_TIME), 1)
    client.exchange(payloads, window(manifest))
    events = machine.trace(since=mark)
    client.finish()
    return client.frames, events


def check_waking(events: list[Event], manifest: Manifest, count: int) -> int:
    """Check that only the kernel read the causes, and the rest as for polling. Count the news."""

    def acknowledges(event: Event) -> bool:
        by_kernel = isinstance(event, Mmio) and event.el != 0
        return by_kernel and (event.register, event.access) == (CAUSES, "read")

    check_trace([event for event in events if not acknowledges(event)], manifest, count)
    arrival = manifest.device.register(CAUSES).bits["RXT0"]
    reads = Trace(events, manifest).reached(CAUSES)
    interrupts = sum(bool(read.value & arrival) for read in reads)
    if not interrupts:
        raise EchoError(f"the trace shows no handler finding a frame announced in {CAUSES}")
    if count >= _ONE_AT_A_TIME and len(reads) <= HANDLER_RUNS:
        raise EchoError(
            f"the handler ran only {len(reads)} times, as it would if its driver never waited"
        )
    return interrupts


@dataclass(frozen=True)
class InterruptEcho(RawEcho):
    """Gives the same packets to a server that polls and to one that sleeps, in one guest."""

    name: str = "echo/interrupt"
    summary: str = "echo with a driver that sleeps until its eBPF handler wakes it"
    count: int = packets.MAX_PAYLOAD
    manifest: str = MANIFEST
    cost: int = 4

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name the slice that the manifest lacks, if any."""
        return lacks_handler(manifest) or holdings.lack_of_driver(manifest)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Echo both ways, and compare every byte of the replies."""
        try:
            polled, events = record_echo(machine, manifest, self)
            check_trace(events, manifest, self.count)
            woken, events = record_echo(machine, manifest, self, "--interrupts")
            interrupts = check_waking(events, manifest, self.count)
            for number, (got, due) in enumerate(zip(woken, polled, strict=True)):
                if problem := packets.mismatch(got, due):
                    raise EchoError(f"reply {number} is not the polling server's: {problem}")
        except (EchoError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        reason = f"{self.count:,} packets as by polling, in {interrupts:,} interrupts"
        return Verdict(Outcome.OK, reason, WakingEvidence(self.count, self.seed, interrupts))
