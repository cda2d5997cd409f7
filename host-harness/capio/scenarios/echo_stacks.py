# SPDX-License-Identifier: BSD-2-Clause
"""The echo on a whole network stack: lwIP on our driver, and Linux's own as the baseline."""

import random
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import Struct

from capio import services
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.machine import Config, Machine, Process, ProgramError
from capio.manifest import DEFAULT, Manifest
from capio.network import packets, tcp
from capio.results import Outcome, Verdict
from capio.scenarios import echo
from capio.scenarios.echo_trace import EchoError, check_trace, placed_events
from capio.scenarios.model import Scenario
from capio.services import Peer, Service, Stack, card, drivers

_PING_SIZES = (0, 1, 17, 18, 19, 56, 1471, packets.MAX_PAYLOAD)
_MESSAGE_SIZES = (1, 2, 5, 6, 7, 100, tcp.MSS - 1, tcp.MSS, tcp.MSS + 1, 3 * tcp.MSS, 1 << 16)
_CONNECTIONS = 3
_STREAM_BYTES = 256 << 10
_WHOSE = {Stack.LWIP: "lwIP on the user-space driver", Stack.KERNEL: "Linux's driver and sockets"}


class StackEvidence(Struct, frozen=True):
    """What was sent, and what the trace shows of it. Linux's driver leaves no `wraps`."""

    messages: int
    payload_bytes: int
    pings: int
    seed: int
    wraps: dict[str, int]


@dataclass(frozen=True)
class StackEcho(Scenario):
    """Checks ARP and ICMP, and then every byte that comes back over UDP or TCP."""

    name: str
    summary: str
    stack: Stack
    protocol: Literal["udp", "tcp"]
    device: str | None = None
    seed: int = 1
    cost: int = 4
    driver: Driver | None = None
    abi: Abi = "hybrid"

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name what the pack lacks, if anything."""
        return services.lack_of(self.stack, manifest, self.driver)

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """The baseline gets a guest without the manifest, whose trace is not judged."""
        level = services.quiet_level(artifacts) if self.stack is Stack.KERNEL else "all"
        guest = services.configure(
            artifacts,
            self.stack,
            Service.ECHO,
            config.manifest,
            driver=self.driver,
            log_level=level,
            abi=config.abi,
        )
        return replace(guest, defences_off=config.defences_off)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Echo, then check what the trace shows of our driver."""
        ours, wraps = self.stack is not Stack.KERNEL, {}
        try:
            server = services.start(machine, self.stack, Service.ECHO, self.driver)
            mark = machine.mark() if ours else 0
            wire = echo.Client.of(machine, server, self.stack, self.driver)
            wire.resolve()
            for size in _PING_SIZES:
                wire.ping(random.Random(size).randbytes(size))
            if self.protocol == "udp":
                messages = frames = packets.MAX_PAYLOAD
                payloads = echo.RawEcho(count=messages, seed=self.seed).payloads()
                echoed = wire.exchange(payloads, card.window(manifest))
            else:
                messages, echoed = self._stream(machine, server)
                frames = echoed // tcp.MSS
            if ours:
                events = placed_events(machine, mark)
                drivers.check_faults(machine)
                wraps = check_trace(events, manifest, frames, is_users=bool(self.driver))
            if (result := server.terminate()).status != 0 and ours:
                raise EchoError(str(result))
            drivers.check_faults(machine)
            echo.check_abi(machine, server, self.driver)
        except (EchoError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        unit = "packets" if self.protocol == "udp" else "messages"
        return Verdict(
            Outcome.OK,
            f"{messages:,} {unit} and {len(_PING_SIZES)} pings intact, {echoed:,} bytes",
            StackEvidence(messages, echoed, len(_PING_SIZES), self.seed, wraps),
        )

    def _stream(self, machine: Machine, server: Process) -> tuple[int, int]:
        """Take turns on several connections, and close each. Returns the messages and bytes."""
        generator, peer = random.Random(self.seed), Peer(machine, server)
        connections = [peer.connect() for _ in range(_CONNECTIONS)]
        turns = [(each, size) for size in _MESSAGE_SIZES for each in connections]
        turns.append((connections[0], _STREAM_BYTES))
        for number, (connection, size) in enumerate(turns, 1):
            message = generator.randbytes(size)
            if problem := packets.mismatch(peer.ask(connection, message, size), message):
                raise EchoError(f"the echo of message {number} ({size} bytes) is wrong: {problem}")
        for connection in connections:
            peer.close(connection)
            if connection.inbox:
                raise EchoError(f"the guest sent {len(connection.inbox)} bytes too many")
        if peer.host.damaged:
            raise EchoError(f"{peer.host.damaged} segments had a wrong length or checksum")
        return len(turns), sum(size for _, size in turns)


_PROTOCOLS: tuple[Literal["udp", "tcp"], ...] = "udp", "tcp"
STACK_ECHOES = tuple(
    StackEcho(
        f"echo/{stack}-{one}",
        f"echo over {one.upper()} through {whose}",
        stack,
        one,
        device=DEFAULT if stack is Stack.KERNEL else None,
    )
    for stack, whose in _WHOSE.items()
    for one in _PROTOCOLS
)
