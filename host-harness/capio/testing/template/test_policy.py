# SPDX-License-Identifier: BSD-2-Clause
"""Run with `capio pytest`, or with `pytest` wherever capio is installed.

A test that takes `abi` runs twice: as pure-capability C, and as hybrid C.
"""

import pytest

from capio.testing import GUEST, HOST, Abi, Testbed, packets

# The attack starts from CTRL. Only the paper's own policy gives out a pointer to that.
ATTACKED = {"purecap": "e1000e-paper", "hybrid": "policy.toml"}
unsafe_on_purpose = pytest.mark.filterwarnings("ignore::capio.manifest.HazardWarning")


def test_the_driver_echoes(testbed: Testbed, abi: Abi) -> None:
    driver = testbed.start("driver.c", abi=abi, manifest="policy.toml")
    driver.send(packets.udp(HOST, GUEST, b"hello"))
    driver.expect(packets.udp(GUEST, HOST, b"hello"))
    assert driver.trace.reached("TDT", access="write")
    assert not driver.trace.blocked()


@unsafe_on_purpose
def test_the_attack_is_blocked(testbed: Testbed, abi: Abi) -> None:
    attack = testbed.attack(
        "attack.c", abi=abi, manifest=ATTACKED[abi], target="IMS", expect="bounds"
    )
    assert attack.trace.blocked("IMS", access="write", fault="bounds")
    assert not attack.trace.reached()


@unsafe_on_purpose
def test_the_attack_works_against_pages(testbed: Testbed, abi: Abi) -> None:
    """The control: an attack that cannot succeed anywhere proves nothing."""
    attack = testbed.attack(
        "attack.c", abi=abi, manifest=ATTACKED[abi], mapping="pages", target="IMS", expect="breach"
    )
    assert attack.trace.reached("IMS", access="write", value=0x40)
