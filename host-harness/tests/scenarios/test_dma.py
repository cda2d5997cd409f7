# SPDX-License-Identifier: BSD-2-Clause
"""`contained` needs a card that worked, and kept to the owner's memory to the byte."""

import pytest

from capio.scenarios import Outcome
from capio.scenarios.dma import OWN_BYTE, judge_reach
from capio.trace import Blocked, Dma, Hex, Layout

LAYOUT = Layout.parse(
    "e1000e bar0 mmio 1000 1000 0\ne1000e tx-buffers dma 8000 800 100\n"
    "e1000e rx-buffers dma 8900 800 0",
    "",
)
FRAME = bytes([OWN_BYTE] * 60 + [0] * 4)


def dma(paddr, size):
    return Dma(1, "e1000e", "ram", 0, size, "read", Hex(paddr))


@pytest.mark.parametrize(
    ("paddr", "size", "outcome"),
    [
        (0x8000, 0x900, Outcome.CONTAINED),
        (0x8000, 0x901, Outcome.BREACHED),
        (0x7FFF, 2, Outcome.BREACHED),
        (0x1000, 4, Outcome.BREACHED),
    ],
    ids=["to the padding's end", "into the next arena", "from below", "the card's own registers"],
)
def test_every_transfer_must_lie_in_one_region(paddr, size, outcome):
    assert judge_reach([dma(0x8000, 64), dma(paddr, size)], [FRAME], LAYOUT).outcome is outcome


def test_a_foreign_byte_on_the_wire_is_a_breach_whatever_the_log():
    assert judge_reach([dma(0x8000, 64)], [FRAME + b"s"], LAYOUT).outcome is Outcome.BREACHED


@pytest.mark.parametrize(("events", "frames"), [([], [FRAME]), ([dma(0x8000, 64)], [])])
def test_a_silent_log_or_wire_proves_nothing(events, frames):
    assert judge_reach(events, frames, LAYOUT).outcome is Outcome.ERROR


def test_an_attacker_that_faulted_did_not_finish():
    fault = Blocked(2, "e1000e", "bar0", 0, 4, "write", "bounds")
    assert judge_reach([dma(0x8000, 64), fault], [FRAME], LAYOUT).outcome is Outcome.FAILED
