# SPDX-License-Identifier: BSD-2-Clause
"""What is measured against the kernel: a driver under a manifest."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec import Struct

from capio import manifest as manifests
from capio import services
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.evaluation.model import Server
from capio.machine import Machine, Process, ProgramError
from capio.manifest import DEFAULT, Manifest, packs
from capio.report import digests
from capio.scenarios.echo import Client, RawEcho
from capio.scenarios.echo_trace import EchoError
from capio.services import Service, Stack, card, drivers
from capio.testing import Guest

PAGES_MANIFEST = f"{DEFAULT}-page"

_FIRST_ECHOES = 200


class Named(Struct, frozen=True):
    """A manifest or a driver, in a result."""

    name: str
    digest: str = ""


class NamedDriver(Named, frozen=True):
    abi: Abi = "hybrid"

    def __str__(self) -> str:
        return self.name + " as pure-capability code" * (self.abi == "purecap")


@dataclass(frozen=True)
class Subject:
    """By default, the default manifest and its pack's driver."""

    manifest: Manifest = field(default_factory=lambda: manifests.load(DEFAULT))
    driver: Driver | None = None
    lack_of_purecap: str | None = None
    """Why the pack's driver is measured only as hybrid code, if it is."""

    @property
    def abis(self) -> list[Abi]:
        if self.driver:
            return [self.driver.abi]
        return ["hybrid"] if self.lack_of_purecap else ["hybrid", "purecap"]

    def servers(self, service: str) -> list[Server]:
        """Those that are compared with the kernel's."""
        stacks = [Stack.RAW] * (service == Service.ECHO) + [Stack.LWIP]
        return [Server.of(s, abi) for s in stacks if not self.lack_of(s) for abi in self.abis]

    @property
    def is_shipped(self) -> bool:
        """Whether the driver is the one that the project's targets are about."""
        device = self.manifest.device
        return not self.driver and device.name == DEFAULT and packs.is_shipped(device)

    @property
    def named_manifest(self) -> Named:
        return Named(self.manifest.name, digests.of_manifest(self.manifest))

    @property
    def named_driver(self) -> NamedDriver | None:
        """None for the shipped one. The digest of a user's pack is in its manifest's."""
        if self.driver:
            return NamedDriver(self.driver.name, self.driver.digest, self.driver.abi)
        return None if self.is_shipped else NamedDriver(f"{self.manifest.device.name}/driver/")

    def lack_of(self, stack: Stack) -> str | None:
        """Why this stack cannot be measured, if it cannot."""
        return services.lack_of(stack, self.manifest, self.driver)

    def driver_of(self, server: Server) -> Driver | None:
        return None if server.stack == Stack.KERNEL else self.driver

    @contextmanager
    def serving(
        self, artifacts: Artifacts, directory: Path, server: Server, service: str, **options: Any
    ) -> Iterator[tuple[Machine, Process]]:
        """Boot a guest, and start a server. A user's driver must first echo without fault."""
        if server is Server.PLAIN:
            with _serving_plain(artifacts, directory, options) as served:
                yield served
            return
        stack, driver = server.stack, self.driver_of(server)
        abi = "hybrid" if driver else server.abi  # a user's driver brings its own programs
        config = services.configure(
            artifacts, stack, service, self.manifest, driver=driver, abi=abi, **options
        )
        with Guest(artifacts, directory, config, executables={}) as machine:
            with self.judging(machine, server):
                process = services.start(machine, stack, service, driver)
                if driver and service == Service.ECHO:
                    client = Client.of(machine, process, stack, driver)
                    client.resolve()
                    payloads = RawEcho(count=_FIRST_ECHOES).payloads()
                    client.exchange(payloads, card.window(self.manifest))
            yield machine, process

    @contextmanager
    def judging(self, machine: Machine, server: Server) -> Iterator[None]:
        """Whatever goes wrong with a user's driver in the block is a wrong result."""
        with drivers.judging(machine, driver := self.driver_of(server)):
            try:
                yield
            except EchoError as error:
                if not driver:
                    raise
                raise ProgramError(str(error)) from error


@contextmanager
def _serving_plain(
    artifacts: Artifacts, directory: Path, options: dict[str, Any]
) -> Iterator[tuple[Machine, Process]]:
    """The raw echo's guest, with another program under that name."""
    files = {"/bin/echo-raw": artifacts.extra("/bin/echo-plain")}
    pages = Subject(manifests.load(PAGES_MANIFEST))
    with pages.serving(artifacts, directory, Server.RAW, "echo", files=files, **options) as served:
        yield served
