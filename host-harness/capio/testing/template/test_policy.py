# SPDX-License-Identifier: BSD-2-Clause
"""Run with `capio pytest`, or with `pytest` wherever capio is installed."""

import pytest

from capio.testing import GUEST, HOST, Testbed, packets


def test_the_driver_echoes(testbed: Testbed) -> None:
    driver = testbed.start("driver.c", manifest="policy.toml")
    driver.send(packets.udp(HOST, GUEST, b"hello"))
    driver.expect(packets.udp(GUEST, HOST, b"hello"))
    assert driver.trace.reached("TDT", access="write")
    assert not driver.trace.blocked()


def test_the_attack_is_blocked(testbed: Testbed) -> None:
    attack = testbed.attack("attack.c", manifest="policy.toml", target="IMS", expect="bounds")
    assert attack.trace.blocked("IMS", access="write", fault="bounds")
    assert not attack.trace.reached()


@pytest.mark.filterwarnings("ignore::capio.manifest.HazardWarning")
def test_the_attack_works_against_pages(testbed: Testbed) -> None:
    """The control: an attack that cannot succeed anywhere proves nothing."""
    attack = testbed.attack("attack.c", manifest="e1000e-page", target="IMS", expect="breach")
    assert attack.trace.reached("IMS", access="write", value=0x40)
