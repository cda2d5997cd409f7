# SPDX-License-Identifier: BSD-2-Clause
"""UDP round trips by payload and by the delay between packets: the paper's sections 5.3 and 5.4."""

import itertools
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from capio.build import Artifacts
from capio.evaluation import guests
from capio.evaluation.model import Block, Round, Server, Settings, WrongReplyError
from capio.evaluation.subject import Subject
from capio.machine import DeadlineError, Machine
from capio.network import packets
from capio.network.host import GUEST, HOST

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


@contextmanager
def bench(
    artifacts: Artifacts, directory: Path, settings: Settings, subject: Subject
) -> Iterator[Callable[[int], Round]]:
    """Boot the servers, and give a function that measures a round of `cases`."""
    servers = [server for server in list(Server)[:4] if not subject.lack_of(server.stack)]
    with guests.boot(artifacts, directory, servers, "echo", subject) as booted:
        clients = {guest.server: Client(guest.machine) for guest in booted}

        def warm_up(server: Server, count: int) -> int:
            block = Block([], 0)
            for size in itertools.islice(itertools.cycle(settings.payloads), count):
                clients[server].time(bytes(size), 0, block)
            return block.lost

        for guest in booted:
            with guest.turn():
                warm_up(guest.server, _FIRST_WARM_UP)

        def measure(number: int) -> Round:
            chance = random.Random(number)
            blocks = {case: {s: Block([], 0) for s in servers} for case in cases(settings)}
            for delay, count in settings.packets_by_delay_us.items():
                sizes = chance.sample(settings.payloads * count, len(settings.payloads) * count)
                payloads = [chance.randbytes(size) for size in sizes]
                for guest in chance.sample(booted, len(booted)):
                    server = guest.server
                    with guest.turn():
                        blocks[delay, sizes[0]][server].lost += warm_up(server, _WARM_UP)
                        for payload in payloads:
                            block = blocks[delay, len(payload)][server]
                            clients[server].time(payload, delay / 1e6, block)
            return list(blocks.values())

        yield measure
