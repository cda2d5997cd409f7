# SPDX-License-Identifier: BSD-2-Clause
"""memcached under YCSB, on the kernel's sockets and on lwIP: the paper's section 5.5."""

import itertools
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from capio import services
from capio.build import Artifacts
from capio.evaluation import guests, ycsb
from capio.evaluation.model import Block, Round, Server, Settings, WrongReplyError
from capio.evaluation.subject import Subject

SERVERS = (Server.KERNEL, Server.TWIN, Server.LWIP)
TRANSPORTS = ("tcp", "udp")
CASES = tuple(itertools.product(TRANSPORTS, ycsb.WORKLOADS))

_FIRST_WARM_UP = 200
_WARM_UP = 10


@contextmanager
def bench(
    artifacts: Artifacts, directory: Path, settings: Settings, program: ycsb.Ycsb, subject: Subject
) -> Iterator[Callable[[int], Round]]:
    """Boot and load the servers, and give a function that measures a round of `CASES`."""
    with ExitStack() as stack:
        booted = stack.enter_context(
            guests.boot(artifacts, directory, SERVERS, "memcached", subject)
        )
        client = stack.enter_context(ycsb.client(program, settings.records, directory / "ycsb.log"))
        ports: dict[Server, int] = {}

        def run(server: Server, transport: str, workload: str, operations: int) -> Block:
            try:
                return client.run(ports[server], transport, workload, operations)
            except WrongReplyError as error:
                raise WrongReplyError(f"workload {workload} on {transport}: {error}") from None

        for guest in booted:
            with guest.turn():
                port = stack.enter_context(services.offer(guest.machine, "memcached"))
                ports[guest.server] = port
                client.load(port)
                for transport in TRANSPORTS:
                    run(guest.server, transport, "F", _FIRST_WARM_UP)

        def measure(number: int) -> Round:
            chance = random.Random(number)
            blocks: Round = [{} for _ in CASES]
            for found, (transport, workload) in zip(blocks, CASES, strict=True):
                for guest in chance.sample(booted, len(booted)):
                    with guest.turn():
                        lost = run(guest.server, transport, workload, _WARM_UP).lost
                        found[guest.server] = run(
                            guest.server, transport, workload, settings.operations
                        )
                        found[guest.server].lost += lost
            return [{server: found[server] for server in SERVERS} for found in blocks]

        yield measure
