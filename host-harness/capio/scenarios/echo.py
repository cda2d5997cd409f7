# SPDX-License-Identifier: BSD-2-Clause
"""The paper's raw UDP echo (5.3): the unprivileged driver does real work through its slices."""

import itertools
import random
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from msgspec import Struct

from capio import services
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.machine import Config, Machine, Process, ProgramError
from capio.manifest import DEFAULT, Manifest
from capio.network import host, packets
from capio.results import Outcome, Verdict
from capio.scenarios.echo_trace import EchoError, check_trace, placed_events
from capio.scenarios.model import Scenario
from capio.services import Service, Stack, card, drivers

GUEST, HOST = host.GUEST, host.HOST
GUEST_ADDRESS, GUEST_PORT = host.GUEST_ADDRESS, GUEST.port

_REPLY_SECONDS = 10
_POLLS_A_SECOND = 4
_REMEMBERED = 1_024
_SHOWN_BYTES = 64


class EchoEvidence(Struct, frozen=True):
    """What was sent, and what the trace shows of it."""

    packets: int
    payload_bytes: int
    seed: int
    wraps: dict[str, int]


@dataclass(frozen=True)
class RawEcho(Scenario):
    """Resolves the guest's address, then checks the reply to every datagram."""

    name: str = "echo/raw"
    summary: str = "echo UDP payloads of every size through the user-space driver"
    count: int = 10_000
    seed: int = 1
    manifest: str = DEFAULT
    cost: int = 6
    driver: Driver | None = None
    """The user's, in place of the pack's."""
    abi: Abi = "hybrid"

    def payloads(self) -> Iterator[bytes]:
        """Every size in turn, shuffled so that short frames reuse the buffers of long ones."""
        generator = random.Random(self.seed)
        sizes = [1 + number % packets.MAX_PAYLOAD for number in range(self.count)]
        generator.shuffle(sizes)
        return map(generator.randbytes, sizes)

    def skip_reason(self, manifest: Manifest) -> str | None:
        """Name what the pack lacks, if anything."""
        return services.lack_of(Stack.RAW, manifest, self.driver)

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        """Add the user's driver, if there is one."""
        return drivers.with_program(config, self.driver)

    def run(self, machine: Machine, manifest: Manifest) -> Verdict:
        """Echo the payloads, then check what the trace shows of the driver."""
        try:
            if self.driver and self.driver.program:
                server, role = drivers.start(machine, self.driver)
            else:
                server, role = services.launch(machine, Stack.RAW, Service.ECHO, self.driver), None
            mark, client = machine.mark(), Client.of(machine, server, Stack.RAW, self.driver)
            client.resolve()
            echoed = client.exchange(self.payloads(), card.window(manifest, role))
            events = placed_events(machine, mark)
            drivers.check_faults(machine)
            wraps = check_trace(events, manifest, self.count, role, bool(self.driver))
            client.finish()
            check_abi(machine, server, self.driver)
        except (EchoError, ProgramError) as error:
            return Verdict(Outcome.FAILED, str(error))
        laps = f", {min(wraps.values()):,} ring wraps" if wraps else ""
        return Verdict(
            Outcome.OK,
            f"{self.count:,} packets intact{laps}",
            EchoEvidence(self.count, echoed, self.seed, wraps),
        )


def check_abi(machine: Machine, server: Process, driver: Driver | None) -> None:
    """Raise EchoError if a server that was to be pure-capability was not. It must have ended."""
    abi = driver.abi if driver else machine.config.abi
    if abi == "purecap" and (problem := server.wrong_abi(abi)):
        raise EchoError(problem)


class Client:
    """Sends requests, and raises EchoError unless each frame that follows is the right reply."""

    def __init__(self, machine: Machine, server: Process, padded: bool = True) -> None:
        """Linux leaves padding to the card, and QEMU's does none: pass `padded=False` for it."""
        self._machine = machine
        self._server = server
        self._padded = padded
        self._replies = 0
        self._answered: deque[bytes] = deque(maxlen=_REMEMBERED)
        self._is_reflector = False

    @classmethod
    def of(cls, machine: Machine, server: Process, stack: Stack, driver: Driver | None) -> Self:
        """A user's own program has only to reflect datagrams, and is asked nothing else."""
        client = cls(machine, server, padded=stack is not Stack.KERNEL and not driver)
        client._is_reflector = services.own_program(stack, driver) is not None
        return client

    def resolve(self) -> None:
        """Ask for the guest's address."""
        if self._is_reflector:
            return
        self._machine.send(packets.arp_request(HOST, GUEST))
        reply = self._reply("the ARP request")
        if packets.asks_for(reply, GUEST):  # lwIP announces itself when it starts
            reply = self._reply("the ARP request")
        if problem := packets.frame_mismatch(reply, packets.arp_reply(GUEST, HOST)):
            raise EchoError(f"the ARP reply is wrong: {problem}")

    def ping(self, payload: bytes) -> None:
        """Send an ICMP echo request."""
        self._machine.send(packets.ping(HOST, GUEST, payload))
        what = f"a ping of {len(payload)} bytes"
        if problem := packets.pong_mismatch(self._reply(what), GUEST, HOST, payload):
            raise EchoError(f"the reply to {what} is wrong: {problem}")

    def exchange(self, payloads: Iterator[bytes], window: int) -> int:
        """Keep up to `window` datagrams in flight. Returns the bytes echoed."""
        pending: deque[bytes] = deque()
        echoed = 0
        while True:
            if len(pending) <= window // 2:
                batch = list(itertools.islice(payloads, window - len(pending)))
                self._machine.send(*(packets.udp(HOST, GUEST, payload) for payload in batch))
                pending += batch
            if not pending:
                return echoed
            payload = pending.popleft()
            what = f"packet {self._replies + 1} ({len(payload)} bytes of payload)"
            if problem := packets.udp_mismatch(reply := self._reply(what), GUEST, HOST, payload):
                problem = self._recognise(reply, pending) or problem
                raise EchoError(f"the reply to {what} is wrong: {problem}")
            self._replies += 1
            self._answered.append(payload)
            echoed += len(payload)

    def finish(self) -> None:
        """End the server, which must have sent nothing more. Ours must exit with status 0."""
        if self._is_reflector:
            drivers.stop(self._machine, self._server)
        else:
            self._server.terminate().check()
            drivers.check_faults(self._machine)
            self._server.release()
        if (frame := self._machine.poll()) is not None:
            known = self._recognise(frame.ljust(packets.MIN_FRAME, b"\0"), ())
            shown = frame[:_SHOWN_BYTES].hex(" ") + " ..." * (len(frame) > _SHOWN_BYTES)
            raise EchoError(
                "the guest sent a frame that nothing asked for"
                + f": {known}" * bool(known)
                + f"\nIts {len(frame):,} bytes: {shown}"
            )

    def _recognise(self, frame: bytes, later: Iterable[bytes]) -> str | None:
        """Which other packet a frame answers. `later` are those behind the one that is due."""
        for number, payload in enumerate(later, self._replies + 2):
            if not packets.udp_mismatch(frame, GUEST, HOST, payload):
                return f"this is the reply to packet {number}, so one was lost or overtaken"
        for age, payload in enumerate(reversed(self._answered)):
            if not packets.udp_mismatch(frame, GUEST, HOST, payload):
                return f"this is the reply to packet {self._replies - age} again"
        return None

    def _reply(self, what: str) -> bytes:
        for _ in range(_REPLY_SECONDS * _POLLS_A_SECOND):
            if (frame := self._machine.poll(1 / _POLLS_A_SECOND)) is not None:
                if self._is_reflector and packets.is_arp(frame):
                    if packets.asks_for(frame, HOST):
                        self._machine.send(packets.arp_reply(HOST, GUEST))
                    continue
                return frame if self._padded else frame.ljust(packets.MIN_FRAME, b"\0")
            if self._server.result is not None:
                raise EchoError(f"no reply to {what}: {self._server.result}")
        self._machine.run("true")  # a hung guest is the testbed's failure, not the server's
        raise EchoError(f"no reply to {what} within {_REPLY_SECONDS} s")
