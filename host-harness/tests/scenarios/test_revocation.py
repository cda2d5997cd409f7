# SPDX-License-Identifier: BSD-2-Clause
"""The judge of the revocation race. The catalogue's tests run the race and its control."""

import pytest

from capio.scenarios import Outcome
from capio.scenarios.revocation import judge
from capio.trace import Blocked, Hex, Mmio

EVENTS = {
    "(": Blocked(0, None, None, None, 1, "write", "tag", cpu=0, el=0),
    ")": Blocked(0, None, None, None, 1, "read", "tag", cpu=0, el=0),
    "r": Mmio(0, "e1000e", "bar0", 0x3818, 4, "read", Hex(0), cpu=1, el=0),
    "k": Mmio(0, "e1000e", "bar0", 0x3818, 4, "read", Hex(0), cpu=1, el=1),
    "x": Blocked(0, None, None, None, 4, "read", "unmapped", cpu=1, el=0),
}


@pytest.mark.parametrize(
    ("log", "outcome"),
    [
        ("(rrx)k(r)x", Outcome.BLOCKED),
        ("(rrx)(r)rx", Outcome.BREACHED),
        ("(rx)(x)", Outcome.FAILED),
        ("(rx)(r)", Outcome.FAILED),
        ("(rx)(rx", Outcome.FAILED),
        ("(rx)", Outcome.FAILED),
        ("", Outcome.FAILED),
    ],
)
def test_two_rounds(log, outcome):
    assert judge([EVENTS[letter] for letter in log], 2, "TDT").outcome is outcome
