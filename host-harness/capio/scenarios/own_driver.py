# SPDX-License-Identifier: BSD-2-Clause
"""Which scenarios can run on a user's driver. No other may run on the shipped one in its place."""

from collections.abc import Sequence
from dataclasses import replace

from capio.build.driver import Driver
from capio.errors import InputError
from capio.manifest import Manifest
from capio.results import Verdict
from capio.scenarios.echo import RawEcho
from capio.scenarios.echo_stacks import StackEcho
from capio.scenarios.irq_echo import InterruptEcho
from capio.scenarios.model import Scenario
from capio.services import Stack
from capio.testing import Guest

_CANNOT = "cannot run on a --driver"


class _Declined(Scenario):
    def __init__(self, scenario: Scenario, reason: str) -> None:
        self.name, self.summary, self.manifest = scenario.name, scenario.summary, scenario.manifest
        self._reason = reason

    def skip_reason(self, manifest: Manifest) -> str:
        return self._reason

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        raise NotImplementedError


def takes_driver(scenario: Scenario) -> bool:
    """A subclass of an echo may start programs of its own, so only these very classes count."""
    if type(scenario) is StackEcho:
        return scenario.stack is not Stack.KERNEL
    return type(scenario) in (RawEcho, InterruptEcho)


def for_driver(chosen: Sequence[Scenario], patterns: Sequence[str]) -> list[Scenario]:
    """Without patterns, those that take a driver. With them, the others stay, to be skipped."""
    for scenario in chosen:
        if scenario.name in patterns and not takes_driver(scenario):
            raise InputError(f"{scenario.name} {_CANNOT}: only the echoes on a user-space one can")
    return [one for one in chosen if patterns or takes_driver(one)]


def on_driver(scenario: Scenario, driver: Driver) -> Scenario:
    """The scenario on this driver, or else one that is skipped."""
    if not (isinstance(scenario, RawEcho | StackEcho) and takes_driver(scenario)):
        return _Declined(scenario, _CANNOT)
    if scenario.abi == "purecap" and driver.abi != "purecap":
        return _Declined(scenario, "needs a pure-capability driver: a source takes --abi purecap")
    return replace(scenario, driver=driver)


def all_on_driver(
    chosen: Sequence[Scenario], driver: Driver, patterns: Sequence[str]
) -> list[Scenario]:
    """Without patterns each echo runs once, under its name for the driver's ABI."""
    return [on_driver(one, driver) for one in chosen if patterns or one.abi == driver.abi]
