# SPDX-License-Identifier: BSD-2-Clause
"""QEMU-CHERI's logs become trace events.

recorded/ has excerpts from the log of one boot of our guest on QEMU-CHERI 7.0, and its layout.
attacks.txt has an ordinary page fault and four attacks. echo.txt has console output, the stub's
empty descriptor, and one echoed packet.
"""

from pathlib import Path

import pytest

from capio.manifest import load_device
from capio.trace import Blocked, Dma, Layout, Mmio, TraceError, named
from capio.trace.stock_log import StockLog

RECORDED = {path.stem: path.read_text() for path in (Path(__file__).parent / "recorded").iterdir()}
LAYOUT = Layout.parse(RECORDED["regions"], RECORDED["windows"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "raw.log"


def read(path, text, layout=LAYOUT):
    path.write_text(text)
    events = StockLog(path).read_new(layout)
    return [named(event, layout, load_device("e1000e")) for event in events]


def test_capability_faults_are_placed_and_page_faults_left_out(path):
    events = read(path, RECORDED["attacks"])
    assert [(e.seq, e.fault, e.access, e.region, e.offset, e.register) for e in events] == [
        (1, "bounds", "write", "bar0", 0xD0, "IMS"),
        (2, "permission", "write", "bar0", 0x8, "STATUS"),
        (3, "tag", "write", "bar0", 0xD0, "IMS"),
        (4, "bounds", "write", "tx-ring", 0, "TXD_ADDRESS[0]"),
    ]
    first = events[0]
    assert (first.device, first.cpu, first.el, first.pc) == ("e1000e", 0, 0, 0x400A48)
    assert (first.vaddr, first.paddr) == (0x8000_0000_00D0, 0x1000_00D0)
    assert (first.size, first.capability) == (None, None)


def test_a_fault_outside_every_window_is_kept_without_a_place(path):
    events = read(path, RECORDED["attacks"], Layout(LAYOUT.regions))
    assert [(type(e), e.device, e.region, e.paddr) for e in events] == [
        (Blocked, None, None, None)
    ] * 4


def test_an_interrupt_that_repeats_a_faults_syndrome_is_no_fault(path):
    interrupt = RECORDED["echo"].replace("ESR 0x15/0x56000000", "ESR 0x24/0x9200006a")
    assert interrupt != RECORDED["echo"]
    assert not any(isinstance(event, Blocked) for event in read(path, interrupt))


def test_only_the_cards_accesses_and_buffers_are_kept(path):
    events = read(path, RECORDED["echo"])
    assert [(type(e), e.access, e.register, e.size) for e in events] == [
        (Mmio, "write", "TDT", 4),
        (Mmio, "read", "TDH", 4),
        (Dma, "write", "RX_BUFFER[0]", 142),
        (Mmio, "write", "RDT", 4),
        (Mmio, "write", "TDT", 4),
        (Dma, "read", "TX_BUFFER[0]", 142),
    ]
    assert [event.value for event in events if isinstance(event, Mmio)] == [1, 1, 0, 1]


def test_a_log_caught_in_mid_line_loses_nothing(path):
    text = RECORDED["attacks"] + RECORDED["echo"]
    log, events = StockLog(path), []
    for length in range(0, len(text) + 13, 13):
        path.write_text(text[:length])
        events += log.read_new(LAYOUT)
    assert events == list(StockLog(path).read_new(LAYOUT))
    assert len(events) == 10


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("attacks", "...with FAR 0x8000000000d0\n", "", "lacks FAR"),
        ("attacks", "...with ELR 0x0000000000400a48\n", "", "incomplete"),
        ("echo", "addr 0x10002818", "address 0x10002818", "cannot read the trace line"),
    ],
)
def test_a_record_that_cannot_be_read_is_an_error(path, name, old, new, message):
    with pytest.raises(TraceError, match=message):
        read(path, RECORDED[name].replace(old, new))


def test_a_log_that_shrinks_is_an_error(path):
    path.write_text(RECORDED["echo"])
    log = StockLog(path)
    assert list(log.read_new(LAYOUT))
    path.write_text("")
    with pytest.raises(TraceError, match="was cut"):
        list(log.read_new(LAYOUT))


def test_a_translation_fault_in_a_window_is_unmapped(path):
    stale = RECORDED["attacks"].replace("0x24/0x9200006a", "0x24/0x92000047")
    first = read(path, stale)[0]
    assert (first.fault, first.access, first.register) == ("unmapped", "write", "IMS")
    paging = stale.replace("FAR 0x8", "FAR 0x7")
    assert "unmapped" not in {event.fault for event in read(path, paging)}
