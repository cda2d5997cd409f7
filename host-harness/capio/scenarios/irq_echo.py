# SPDX-License-Identifier: BSD-2-Clause
"""The raw echo with a driver that sleeps until its interrupt handler wakes it."""

import itertools
from collections import Counter
from dataclasses import dataclass, replace

from msgspec import Struct

from capio import services
from capio.build import Artifacts, net
from capio.build.driver import Driver
from capio.machine import Config, Machine, Process, ProgramError
from capio.manifest import DEFAULT, Access, Manifest, handler_of
from capio.manifest.device import Register
from capio.network import packets
from capio.results import Outcome, Verdict
from capio.scenarios.echo import Client, RawEcho, check_abi
from capio.scenarios.echo_trace import EchoError, check_trace, placed_events
from capio.services import Service, Stack, card, drivers
from capio.trace import Event, Mmio, Trace

MANIFEST = f"{DEFAULT}-interrupt"
# CAPIO_HANDLER_LENGTH and CAPIO_HANDLER_RUNS of <capio/interrupt-types.h>
HANDLER_LENGTH, HANDLER_RUNS = 512, 16

_ONE_AT_A_TIME = 100


class WakingEvidence(Struct, frozen=True):
    """What was sent to a sleeping server, and how often its handler found a frame announced."""

    packets: int
    seed: int
    interrupts: int


def lacks_handler(manifest: Manifest, driver: Driver | None = None) -> str | None:
    """What the pack or the manifest lacks for a driver that sleeps, if anything."""
    device = manifest.device
    if net.HANDLER not in (driver.functions if driver else net.functions_in(device.folder)):
        where = driver.name if driver else f"{device.name}/driver/"
        return f"needs a driver with an interrupt handler: add {net.HANDLER}() to {where}"
    if not (names := [r.name for r in device.registers.values() if r.acknowledges]):
        return f"needs a register with acknowledges = true in the map of {device.name}"
    if _causes(manifest):
        return None
    return (
        f"needs a slice of {' or '.join(names)} for the interrupt handler, which the manifest lacks"
    )


def _causes(manifest: Manifest) -> list[Register]:
    """The registers by which the handler acknowledges. A driver asks for their slices by name."""
    granted, handler = manifest.for_handlers(), handler_of(card.role(manifest))
    registers = manifest.device.registers.values()
    return [r for r in registers if r.acknowledges and granted.find(r.name, handler)]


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
    server = services.launch(machine, Stack.RAW, Service.ECHO, load.driver, *options)
    mark, client, payloads = machine.mark(), _Recorder(machine, server), load.payloads()
    client.resolve()
    client.exchange(itertools.islice(payloads, _ONE_AT_A_TIME), 1)
    client.exchange(payloads, card.window(manifest))
    events = placed_events(machine, mark)
    client.finish()
    check_abi(machine, server, load.driver)
    return client.frames, events


def check_waking(events: list[Event], manifest: Manifest, count: int) -> int:
    """Check that only the kernel used the handler's slices, and the rest as for polling.

    Returns how often the handler found news: one of the bits that the map names, if it names any.
    """
    granted, handler = manifest.for_handlers(), handler_of(card.role(manifest))

    def by_handler(event: Event) -> bool:
        if not isinstance(event, Mmio) or event.el == 0:
            return False
        access = granted.access_at(event.region or "", event.offset or 0, event.size or 1, handler)
        return access is Access.RW or (access is Access.RO and event.access == "read")

    check_trace([event for event in events if not by_handler(event)], manifest, count)
    causes = _causes(manifest)
    uses = [(r, event) for r in causes for event in Trace(events, manifest).reached(r.name)]
    news = Counter(
        (register.name, event.access)
        for register, event in uses
        if any(event.value & bit for bit in register.bits.values() or [-1])
    )
    if not news:
        names = " or ".join(register.name for register in causes)
        raise EchoError(f"the trace shows no handler finding a frame announced in {names}")
    runs = max(Counter((register.name, event.access) for register, event in uses).values())
    if count >= _ONE_AT_A_TIME and runs <= HANDLER_RUNS:
        raise EchoError(
            f"the handler ran only {runs} times, as it would if its driver never waited"
        )
    return max(news.values())


@dataclass(frozen=True)
class InterruptEcho(RawEcho):
    """Gives the same packets to a server that polls and to one that sleeps, in one guest."""

    name: str = "echo/interrupt"
    summary: str = "echo with a driver that sleeps until its eBPF handler wakes it"
    count: int = packets.MAX_PAYLOAD
    manifest: str = MANIFEST
    cost: int = 4

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name what the pack or the manifest lacks, if any."""
        return (
            services.lack_of(Stack.LWIP, manifest, self.driver)
            or lacks_handler(manifest, self.driver)
            or card.lack_of_role(manifest)
        )

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """A user's driver goes under our server, even if it has a main()."""
        if not self.driver:
            return config
        server = self.driver.server("echo-raw")
        return replace(config, files={**config.files, drivers.path_of(server): server})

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
