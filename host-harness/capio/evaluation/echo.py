# SPDX-License-Identifier: BSD-2-Clause
"""UDP round trips by payload and by the delay between packets: the paper's sections 5.3 and 5.4."""

import itertools
import random
import time
from collections.abc import Sequence
from pathlib import Path

from capio.build import Artifacts
from capio.evaluation import guests
from capio.evaluation.model import BASELINES, Block, Round, Settings, WrongReplyError
from capio.evaluation.subject import Subject
from capio.machine import DeadlineError, Machine
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.rounds import rotated
from capio.services import Service

# The emulator translates code when it first runs, and each ring entry is first touched once.
_FIRST_WARM_UP = 600
_WARM_UP = 10
_LOST_AFTER_SECONDS = 2
_LOSSES_IN_A_ROW = 5
_PORTS = range(20_000, 30_000)


def cases(settings: Settings) -> list[tuple[int, int]]:
    """Each delay in microseconds, with each payload."""
    return list(itertools.product(settings.packets_by_delay_us, settings.payloads))


class Client:
    """Keeps one datagram in flight. Each has a port of its own, which tells a late reply."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._ports = itertools.cycle(_PORTS)
        self._given_up: set[int] = set()

    def time(self, payload: bytes, delay: float, block: Block) -> None:
        """Add one checked round trip to `block`, and the datagrams that were lost before it."""
        for _ in range(_LOSSES_IN_A_ROW):
            sender = HOST.at(next(self._ports))
            self._given_up.discard(sender.port)
            request = packets.udp(sender, GUEST, payload)
            if delay:
                time.sleep(delay)
            try:
                reply, nanoseconds = self._exchange(request)
            except DeadlineError:
                self._given_up.add(sender.port)
                block.lost += 1
                continue
            # Linux leaves the padding of a short frame to the card, and QEMU's model adds none.
            reply = reply.ljust(packets.MIN_FRAME, b"\0")
            if problem := packets.udp_mismatch(reply, GUEST, sender, payload):
                raise WrongReplyError(f"the echo of {len(payload)} bytes is wrong: {problem}")
            block.nanoseconds.append(nanoseconds)
            return
        raise WrongReplyError(f"no reply to {_LOSSES_IN_A_ROW} datagrams in a row")

    def warm_up(self, sizes: Sequence[int], count: int) -> int:
        """Make some untimed round trips. Returns how many datagrams were lost."""
        block = Block([], 0)
        for size in itertools.islice(itertools.cycle(sizes), count):
            self.time(bytes(size), 0, block)
        return block.lost

    def _exchange(self, request: bytes) -> tuple[bytes, int]:
        started = time.perf_counter_ns()
        frame, nanoseconds = self._machine.exchange(request, _LOST_AFTER_SECONDS)
        while self._is_aside(frame):
            frame = self._machine.receive(_LOST_AFTER_SECONDS - nanoseconds / 1e9)
            nanoseconds = time.perf_counter_ns() - started
        return frame, nanoseconds

    def _is_aside(self, frame: bytes) -> bool:
        """Deal with a frame that is no answer to the request in flight."""
        if packets.asks_for(frame, HOST):
            self._machine.send(packets.arp_reply(HOST, GUEST))
            return True
        if not self._given_up:
            return False
        packet = packets.parse_ip(frame)
        datagram = packets.parse_udp(packet) if packet else None
        return datagram is not None and datagram[1] in self._given_up


def measure(
    artifacts: Artifacts, directory: Path, settings: Settings, subject: Subject, number: int
) -> Round:
    """Boot the servers, and time that round of `cases`."""
    servers = [*BASELINES, *subject.servers(Service.ECHO)]
    blocks = {case: {server: Block([], 0) for server in servers} for case in cases(settings)}
    order, chance = rotated(servers, number * settings.turns), random.Random(number)
    with (
        guests.boot(artifacts, directory, order, Service.ECHO, subject) as booted,
        guests.pinned(booted, number),
    ):
        clients = {guest.server: Client(guest.machine) for guest in booted}
        for guest in booted:
            with guest.turn():
                clients[guest.server].warm_up(settings.payloads, _FIRST_WARM_UP)
        for turn, delay in itertools.product(range(settings.turns), settings.packets_by_delay_us):
            sizes = settings.payloads * (settings.packets_by_delay_us[delay] // settings.turns)
            payloads = [chance.randbytes(size) for size in chance.sample(sizes, len(sizes))]
            for guest in rotated(booted, turn):
                server, client = guest.server, clients[guest.server]
                with guest.turn():
                    lost = client.warm_up(settings.payloads, _WARM_UP)
                    blocks[delay, len(payloads[0])][server].lost += lost
                    for payload in payloads:
                        client.time(payload, delay / 1e6, blocks[delay, len(payload)][server])
    return list(blocks.values())
