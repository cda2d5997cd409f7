# SPDX-License-Identifier: BSD-2-Clause
"""memcached under YCSB, on the kernel's sockets and on lwIP: the paper's section 5.5."""

import itertools
from contextlib import ExitStack
from pathlib import Path

from capio import services
from capio.build import Artifacts
from capio.evaluation import guests, ycsb
from capio.evaluation.model import BASELINES, Block, Round, Server, Settings, WrongReplyError
from capio.evaluation.subject import Subject
from capio.rounds import rotated
from capio.services import Service

TRANSPORTS = ("tcp", "udp")
CASES = tuple(itertools.product(TRANSPORTS, ycsb.WORKLOADS))

# Every server gets these before any is timed, so the JVM's warm-up falls on none.
_FIRST_WARM_UP = 200
_WARM_UP = 10


def measure(
    program: ycsb.Ycsb,
    artifacts: Artifacts,
    directory: Path,
    settings: Settings,
    subject: Subject,
    number: int,
) -> Round:
    """Boot and load the servers, with new gateways and a new JVM. Time that round of `CASES`."""
    servers = [*BASELINES, *subject.servers(Service.MEMCACHED)]
    blocks = {case: {server: Block([], 0) for server in servers} for case in CASES}
    order = rotated(servers, number * settings.turns)
    with (
        guests.boot(artifacts, directory, order, Service.MEMCACHED, subject) as booted,
        guests.pinned(booted, number),
        ycsb.client(program, settings.records, directory / "ycsb.log") as client,
        ExitStack() as gateways,
    ):
        ports: dict[Server, int] = {}

        def run(server: Server, transport: str, workload: str, operations: int) -> Block:
            try:
                return client.run(ports[server], transport, workload, operations)
            except WrongReplyError as error:
                raise WrongReplyError(f"workload {workload} on {transport}: {error}") from None

        for guest in booted:
            with guest.turn():
                port = gateways.enter_context(services.offer(guest.machine, Service.MEMCACHED))
                ports[guest.server] = port
                client.load(port)
                for transport in TRANSPORTS:
                    run(guest.server, transport, "F", _FIRST_WARM_UP)
        for turn, case in itertools.product(range(settings.turns), CASES):
            for guest in rotated(booted, turn):
                block = blocks[case][guest.server]
                with guest.turn():
                    block.lost += run(guest.server, *case, _WARM_UP).lost
                    timed = run(guest.server, *case, settings.operations // settings.turns)
                block.nanoseconds += timed.nanoseconds
                block.lost += timed.lost
    return list(blocks.values())
