# SPDX-License-Identifier: BSD-2-Clause
"""A long echo, with every byte checked and memory counted before and after."""

import itertools
import random
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from capio import services
from capio.build import Artifacts
from capio.errors import TestbedError
from capio.machine import Machine, MachineError, Process
from capio.manifest import Manifest
from capio.network import packets
from capio.scenarios import Outcome, Run, Verdict, echo
from capio.scenarios.runner import execute
from capio.services import Service, Stack
from capio.stress import census
from capio.stress.parts import KERNEL_ARGS, MEMORY_MIB, Advance, cut_short
from capio.trace import Blocked

_WARM_UP = 2_000
_ROUND = 10_000
# Far more than a ring holds. The rest wait on the wire, so the guest never waits for the host.
_WINDOW = 1_024
_STATUS = re.compile(r"^(VmSize|RssAnon):\s+(\d+) kB", re.MULTILINE)


class SoakEvidence(Struct, frozen=True):
    """What was echoed, and what has changed by how many objects or bytes."""

    seed: int
    packets: int
    payload_bytes: int
    growth: census.Census


@dataclass(frozen=True)
class Soak:
    """Datagrams of random sizes and contents, through one of our servers."""

    stack: Stack
    count: int
    seed: int = 1

    @property
    def name(self) -> str:
        """For example "soak/lwip"."""
        return f"soak/{self.stack}"

    def run(
        self,
        manifest: Manifest,
        artifacts: Artifacts,
        directory: Path,
        advance: Advance = lambda done: None,
    ) -> Run:
        """Boot, echo and judge, with the logs in `directory`."""
        config = services.configure(
            artifacts,
            self.stack,
            Service.ECHO,
            manifest,
            offered=True,
            memory_mib=MEMORY_MIB,
            kernel_args=KERNEL_ARGS,
        )
        machine = Machine(artifacts, directory, config)
        return execute(self.name, manifest, machine, lambda: self.judge(machine, advance))

    def judge(self, machine: Machine, advance: Advance) -> Verdict:
        """What is allocated once and kept is left out, by some echoes before the first count."""
        payloads, echoed = self._payloads(), 0
        try:
            server = services.start(machine, self.stack, Service.ECHO)
            client = echo.Client(machine, server)
            _census(machine, server)
            client.exchange(itertools.islice(payloads, _WARM_UP), _WINDOW)
            before = _census(machine, server)
            for done in range(0, self.count, _ROUND):
                size = min(_ROUND, self.count - done)
                client.resolve()  # or lwIP's entry for us would expire, and it would ask
                echoed += client.exchange(itertools.islice(payloads, size), _WINDOW)
                advance(done + size)
            growth = census.growth(before, _census(machine, server))
        except (echo.EchoError, MachineError) as error:
            return cut_short(error, machine)

        evidence = SoakEvidence(self.seed, self.count, echoed, growth)
        problems = census.leaks(growth)
        if not problems and machine.config.log_level != "none":
            faults = (event for event in machine.events() if isinstance(event, Blocked))
            problems += [f"the driver met a {e.fault} fault" for e in itertools.islice(faults, 1)]
        if problems:
            reason = f"after {self.count:,} packets, {', '.join(problems)}"
            return Verdict(Outcome.FAILED, reason, evidence)
        return Verdict(Outcome.OK, f"{self.count:,} packets intact, and no leak", evidence)

    def _payloads(self) -> Iterator[bytes]:
        generator = random.Random(self.seed)
        while True:
            yield generator.randbytes(generator.randint(1, packets.MAX_PAYLOAD))


def _census(machine: Machine, server: Process) -> census.Census:
    status = machine.run("cat", f"/proc/{server.pid}/status", root=True).check().stdout
    sizes = {f"server {name}": int(kib) << 10 for name, kib in _STATUS.findall(status)}
    if not sizes:
        raise TestbedError(f"cannot read the server's memory from {status[:200]!r}")
    # A polling server delays the kernel's deferred freeing, which would look like growth.
    server.kill(signal.SIGSTOP)
    server.wait_stopped()
    counts = census.take(machine)
    server.resume()
    return counts | sizes
