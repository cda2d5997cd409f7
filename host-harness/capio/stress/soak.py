# SPDX-License-Identifier: BSD-2-Clause
"""A long echo, with every byte checked and memory counted before and after."""

import itertools
import random
import re
import signal
from collections.abc import Iterator, Sequence

from msgspec import Struct

from capio import services
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.errors import TestbedError
from capio.machine import Config, Machine, MachineError, Process, ProgramError
from capio.manifest import Manifest
from capio.network import packets
from capio.results import Outcome, Verdict
from capio.scenarios import Scenario, echo
from capio.scenarios.echo_trace import EchoError
from capio.services import Service, Stack, drivers
from capio.stress import memory_usage
from capio.stress.parts import KERNEL_ARGS, MEMORY_MIB, cut_short
from capio.testing import Guest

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
    growth: memory_usage.Usage


class Soak(Scenario):
    """Datagrams of random sizes and contents, through one of our servers."""

    summary = "echo many packets, and look for corruption and leaks"

    def __init__(
        self, stack: Stack, steps: int, seed: int = 1, driver: Driver | None = None
    ) -> None:
        """Each step is a packet."""
        self.name = f"soak/{stack}"
        self.stack = stack
        self.steps = steps
        self.seed = seed
        self.driver = driver

    @property
    def logs(self) -> str:
        return self.stack.value

    @property
    def replay(self) -> Sequence[str]:
        return "soak", f"--stack={self.stack}", f"--packets={self.steps}", f"--seed={self.seed}"

    def skip_reason(self, manifest: Manifest) -> str | None:
        return services.lack_of(self.stack, manifest, self.driver)

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        return services.configure(
            artifacts,
            self.stack,
            Service.ECHO,
            config.manifest,
            offered=True,
            driver=self.driver,
            abi=config.abi,
            memory_mib=MEMORY_MIB,
            kernel_args=KERNEL_ARGS,
        )

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterator[str]:
        if isinstance(found := verdict.evidence, SoakEvidence):
            changes = ", ".join(f"{name} {change:+,}" for name, change in found.growth.items())
            yield f"growth: {changes or 'none'}"

    def run(self, machine: Guest, manifest: Manifest) -> Verdict:
        """What is allocated once and kept is left out, by some echoes before the first count."""
        payloads, echoed = self._payloads(), 0
        try:
            server = services.start(machine, self.stack, Service.ECHO, self.driver)
            client = echo.Client.of(machine, server, self.stack, self.driver)
            client.resolve()
            _measure(machine, server)
            client.exchange(itertools.islice(payloads, _WARM_UP), _WINDOW)
            before = _measure(machine, server)
            for done in range(0, self.steps, _ROUND):
                size = min(_ROUND, self.steps - done)
                client.resolve()  # or lwIP's entry for us would expire, and it would ask
                echoed += client.exchange(itertools.islice(payloads, size), _WINDOW)
                machine.report_progress(done + size)
            growth = memory_usage.growth(before, _measure(machine, server))
            drivers.check_faults(machine)
        except EchoError as error:
            note = f"\nPackets are numbered from the first of the {_WARM_UP:,} that warm up."
            return cut_short(EchoError(str(error) + note * ("packet " in str(error))), machine)
        except MachineError as error:
            return cut_short(error, machine)

        evidence = SoakEvidence(self.seed, self.steps, echoed, growth)
        problems = memory_usage.leaks(growth)
        if not problems and machine.config.log_level != "none":
            problems += filter(None, [drivers.first_fault(machine.events())])
        if problems:
            reason = f"after {self.steps:,} packets, {', '.join(problems)}"
            return Verdict(Outcome.FAILED, reason, evidence)
        return Verdict(Outcome.OK, f"{self.steps:,} packets intact, and no leak", evidence)

    def _payloads(self) -> Iterator[bytes]:
        generator = random.Random(self.seed)
        while True:
            yield generator.randbytes(generator.randint(1, packets.MAX_PAYLOAD))


def _measure(machine: Machine, server: Process) -> memory_usage.Usage:
    status = machine.run("cat", f"/proc/{server.pid}/status", root=True).stdout
    sizes = {f"server {name}": int(kib) << 10 for name, kib in _STATUS.findall(status)}
    if server.result:
        raise ProgramError(str(server.result))
    if not sizes:
        raise TestbedError(f"cannot read the server's memory from {status[:200]!r}")
    # A polling server delays the kernel's deferred freeing, which would look like growth.
    server.kill(signal.SIGSTOP)
    server.wait_stopped()
    counts = memory_usage.measure(machine)
    server.resume()
    return counts | sizes
