# SPDX-License-Identifier: BSD-2-Clause
"""pytest fixtures that boot guests. See docs/guide/plugin.md.

pytest loads this module wherever capio is installed, so it imports nothing until a test needs it.
A project may have fixtures of the same names, so ours depend only on those named `_capio_*`.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import pytest

if TYPE_CHECKING:
    from capio.build import Artifacts, Progress
    from capio.build.executable import Abi
    from capio.build.toolchain import Toolchain
    from capio.machine import Emulator, Machine, Snapshots
    from capio.manifest import Manifest
    from capio.scenarios.in_tests import RunScenario
    from capio.testing import Testbed
    from capio.testing.guest import Guests

__tracebackhide__ = True

_GUESTS: pytest.StashKey[Guests] = pytest.StashKey()
_NO_PURECAP = "the pure-capability run "


class Boot(Protocol):
    """The type of the `boot` fixture."""

    def __call__(self, manifest: Manifest | Path | str | None = ..., **config: Any) -> Machine:
        """Boot a guest. `config` takes the other fields of `capio.machine.Config`."""


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("capio").addoption(
        "--capio-fresh", action="store_true", help="Boot each guest, and rewind none. It is slower."
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "access_log: needs the access log, which only capio's own emulator has"
    )


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("access_log"):
        from capio import machine

        if (qemu := machine.from_environment()) and not machine.probe(qemu).has_access_log:
            pytest.skip(f"{qemu} has no access log")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    yield
    if guests := item.stash.get(_GUESTS, None):
        guests.check()
    if shared := getattr(item, "funcargs", {}).get("_capio_shared_machine"):
        shared.check()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if hasattr(report, "wasxfail") and call.excinfo and _is_testbeds(call.excinfo.value):
        report.outcome = "failed"  # nothing was judged, so this is not the failure that was meant
        del report.wasxfail
    if report.failed and (guests := item.stash.get(_GUESTS, None)):
        from capio.testing.explanation import sections

        guests.forgo_long_traces()
        for title, text in sections(guests, item.path.parent):
            # As a part of the failure itself it reaches JUnit files too.
            if add := getattr(report.longrepr, "addsection", None):
                add(title, text)
            else:
                report.sections.append((title, text))
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """pytest gives the reason for a skip only on request, and this one has a remedy."""
    reasons = Counter(
        report.longrepr[2].partition(_NO_PURECAP)[2]
        for report in terminalreporter.stats.get("skipped", ())
        if isinstance(report.longrepr, tuple)
    )
    for reason, count in reasons.items():
        if reason:
            terminalreporter.line(f"capio: skipped {count}: {_NO_PURECAP}{reason}", yellow=True)


def _is_testbeds(error: BaseException) -> bool:
    if not type(error).__module__.startswith("capio."):
        return False
    from capio.errors import TestbedError
    from capio.testing.errors import PROGRAMS_OWN

    return isinstance(error, TestbedError) and not isinstance(error, PROGRAMS_OWN)


@contextmanager
def _building(config: pytest.Config) -> Iterator[Progress]:
    from capio import build
    from capio.errors import CapioError

    try:
        with ExitStack() as stack:
            # A first build takes minutes, and must not look like a hang.
            if capture := config.pluginmanager.get_plugin("capturemanager"):
                stack.enter_context(capture.global_and_fixture_disabled())
            yield stack.enter_context(build.display())
    except CapioError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture(scope="session")
def _capio_artifacts(pytestconfig: pytest.Config) -> Artifacts:
    from capio import build, machine

    with _building(pytestconfig) as progress:
        qemu = machine.from_environment()
        return build.ensure(qemu=machine.probe(qemu).path if qemu else None, progress=progress)


@pytest.fixture(scope="session")
def _capio_toolchain(pytestconfig: pytest.Config) -> Toolchain:
    from capio.build import toolchain

    with _building(pytestconfig) as progress:
        return toolchain.ensure(progress)


@pytest.fixture(scope="session")
def _capio_purecap(pytestconfig: pytest.Config, _capio_artifacts: Artifacts) -> None:
    with _building(pytestconfig) as progress:
        _capio_artifacts.purecap.base(progress)


@pytest.fixture(scope="session")
def toolchain(_capio_toolchain: Toolchain) -> Toolchain:
    """The toolchain for pure-capability C, built if need be. `compiler` is its native program."""
    return _capio_toolchain


@pytest.fixture(params=["purecap", "hybrid"])
def abi(request: pytest.FixtureRequest) -> Abi:
    """Runs a test for each ABI. Without the toolchain it skips one, and does not build that."""
    from capio.build.toolchain import absence

    chosen: Abi = request.param
    if chosen == "purecap" and (reason := absence()):
        pytest.skip(_NO_PURECAP + reason)
    return chosen


@pytest.fixture(scope="session")
def artifacts(_capio_artifacts: Artifacts) -> Artifacts:
    """The guest, built if need be, and the emulator: the one in CAPIO_QEMU, or else ours."""
    return _capio_artifacts


@pytest.fixture(scope="session")
def emulator(_capio_artifacts: Artifacts) -> Emulator:
    """What the emulator under test is."""
    from capio.machine import probe

    return probe(_capio_artifacts.qemu)


@pytest.fixture(scope="session")
def _capio_snapshots(pytestconfig: pytest.Config) -> Iterator[Snapshots | None]:
    """Lets the session's guests be rewound, and boot only what no earlier command has."""
    from capio.machine import saved

    with saved.shared(fresh=pytestconfig.getoption("capio_fresh", False)) as snapshots:
        yield snapshots


@pytest.fixture
def _capio_guests(
    _capio_artifacts: Artifacts,
    _capio_snapshots: Snapshots | None,
    tmp_path: Path,
    request: pytest.FixtureRequest,
) -> Iterator[Guests]:
    from capio.testing.guest import Guests

    with Guests(_capio_artifacts, tmp_path, _capio_snapshots) as guests:
        guests.prepare_purecap = partial(request.getfixturevalue, "_capio_purecap")
        request.node.stash[_GUESTS] = guests
        yield guests
        del request.node.stash[_GUESTS]


@pytest.fixture
def testbed(_capio_guests: Guests, request: pytest.FixtureRequest) -> Testbed:
    """Compiles your C files, runs each in a fresh guest, and explains a failure."""
    from capio.testing import Testbed

    return Testbed(_capio_guests, request.path.parent)


@pytest.fixture
def run_scenario(
    _capio_artifacts: Artifacts,
    _capio_snapshots: Snapshots | None,
    tmp_path: Path,
    request: pytest.FixtureRequest,
) -> RunScenario:
    """Runs a scenario of `capio list`, or its control, and fails unless it ends as it should."""
    from capio.scenarios.in_tests import RunScenario

    return RunScenario(_capio_artifacts, _capio_snapshots, tmp_path, request.path.parent)


@pytest.fixture
def boot(_capio_guests: Guests, request: pytest.FixtureRequest) -> Boot:
    """Boots guests that last until the end of the test. Their logs stay in `tmp_path`."""
    from capio.machine import Config
    from capio.manifest import DEFAULT, load, shipped
    from capio.testing import files

    def locate(name: Path | str) -> Path | str:
        """As with `testbed`, a file beside the test is found from any folder."""
        beside = request.path.parent / name
        return beside if not os.path.lexists(name) and os.path.lexists(beside) else name

    def boot(manifest: Manifest | Path | str | None = DEFAULT, **config: Any) -> Machine:
        if isinstance(manifest, Path | str):
            manifest = load(manifest if str(manifest).lower() in shipped() else locate(manifest))
        return _capio_guests.boot(files.loaded(Config(manifest=manifest, **config), locate))

    return boot


@pytest.fixture(scope="module")
def _capio_shared_machine(
    _capio_artifacts: Artifacts,
    _capio_snapshots: Snapshots | None,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[Machine]:
    from capio.machine import Machine

    logs = tmp_path_factory.mktemp("machine")
    with Machine(_capio_artifacts, logs, snapshots=_capio_snapshots) as guest:
        yield guest


@pytest.fixture(scope="module")
def shared_machine(_capio_shared_machine: Machine) -> Machine:
    """One guest without a device, for all the tests of a module."""
    return _capio_shared_machine
