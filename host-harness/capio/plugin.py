# SPDX-License-Identifier: BSD-2-Clause
"""pytest fixtures that boot guests. Load with `pytest_plugins = ["capio.plugin"]`."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

import pytest

from capio import build, machine
from capio.errors import CapioError
from capio.machine import Config, Emulator, Machine, Snapshots
from capio.manifest import DEFAULT, Manifest, load


class Boot(Protocol):
    """The type of the `boot` fixture."""

    def __call__(self, manifest: Manifest | Path | str | None = ..., **config: Any) -> Machine:
        """Boot a guest. `config` takes the other fields of `capio.machine.Config`."""


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "access_log: needs the access log, which only capio's own emulator has"
    )


@pytest.fixture(scope="session")
def artifacts() -> build.Artifacts:
    """The guest, built if need be, and the emulator: the one in CAPIO_QEMU, or else ours."""
    try:
        qemu = machine.from_environment()
        return build.ensure(qemu=machine.probe(qemu).path if qemu else None)
    except CapioError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture(scope="session")
def emulator(artifacts: build.Artifacts) -> Emulator:
    """What the emulator under test is."""
    return machine.probe(artifacts.qemu)


@pytest.fixture(autouse=True)
def _skip_without_access_log(request: pytest.FixtureRequest) -> None:
    if request.node.get_closest_marker("access_log"):
        emulator: Emulator = request.getfixturevalue("emulator")
        if not emulator.has_access_log:
            pytest.skip(f"{emulator.path} has no access log")


@pytest.fixture(scope="session")
def snapshots() -> Snapshots:
    """Lets the session's guests boot once for each configuration."""
    return Snapshots()


@pytest.fixture
def boot(artifacts: build.Artifacts, snapshots: Snapshots, tmp_path: Path) -> Iterator[Boot]:
    """Boots guests that last until the end of the test. Their logs stay in `tmp_path`."""
    numbers = itertools.count(1)

    def boot(manifest: Manifest | Path | str | None = DEFAULT, **config: Any) -> Machine:
        if isinstance(manifest, Path | str):
            manifest = load(manifest)
        directory = tmp_path / f"machine-{next(numbers)}"
        return stack.enter_context(
            Machine(artifacts, directory, Config(manifest=manifest, **config), snapshots)
        )

    with ExitStack() as stack:
        yield boot


@pytest.fixture(scope="module")
def shared_machine(
    artifacts: build.Artifacts, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Machine]:
    """One guest without a device, for all the tests of a module."""
    with Machine(artifacts, tmp_path_factory.mktemp("machine")) as guest:
        yield guest
