# SPDX-License-Identifier: BSD-2-Clause
"""A trace reads back as it was written, and a damaged one never reads as a shorter one."""

import json
import tracemalloc

import pytest

from capio import trace
from capio.trace import Blocked, Capability, Dma, Header, Hex, Mmio, TraceError
from capio.trace.access_log import AccessLog
from capio.trace.source import Source
from capio.trace.spool import Spool

CAPABILITY = Capability("c1", True, Hex(2**63 + 1), Hex(4), Hex(2**63 + 1), ("load",), 0)
EVENTS = [
    Mmio(1, "e1000e", "bar0", 0x3818, 4, "write", Hex(2**64 - 1), "TDT"),
    Dma(2, "e1000e", "tx-ring", 0, 16, "read", Hex(0x4000_1000)),
    Blocked(3, None, None, None, 4, "write", "bounds", vaddr=Hex(2**60), capability=CAPABILITY),
]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "trace.jsonl"
    trace.write(path, Header(emulator="test", events=3), EVENTS)
    return path


def test_events_read_back_as_written(path):
    assert list(trace.read(path)) == EVENTS
    assert trace.read_header(path) == Header(emulator="test", events=3)


def test_the_file_has_the_documented_shape(path):
    header, *events = map(json.loads, path.read_text().splitlines())
    assert (header["format"], header["events"]) == (1, 3)
    for event in events:
        assert {"event", "device", "region", "offset", "size", "access"} <= event.keys()
    assert events[0]["value"] == "0xffffffffffffffff"
    assert events[2]["capability"]["base"] == "0x8000000000000001"


def test_a_cut_at_any_byte_of_an_event_is_an_error(path):
    whole = path.read_bytes().removesuffix(b"\n")
    path.write_bytes(whole)
    assert list(trace.read(path)) == EVENTS
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        with pytest.raises(TraceError, match="cut short"):
            list(trace.read(path))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format":1', b'"format":2', "has format 2"),
        (b'"format":1', b'"format":"1"', 'is not a number: write "format": 1'),
        (b'"events":3', b'"events":' + b"9" * 5000, "a number of 5,000 digits"),
        (b'"size":16', b'"size":' + b"9" * 4000, "its size has too many digits"),
        (b'"offset":0', b'"offset":' + b"9" * 4000, "its offset has too many digits"),
        (b'"0x40001000"', b'"0x' + b"f" * 5000 + b'"', "its paddr has too many digits"),
        (b'"format":1,', b"", "does not start with a trace header"),
        (b'"events":3,', b"", "bad header"),
        (b'"events":3', b'"events":2', "goes on after the 2 events"),
        (b'"events":3', b'"events":-1', "bad header"),
        (b'"seq":2', b'"seq":3', "expected event 2, found event 3"),
        (b'"dma"', b'"irq"', "event 2 is unreadable"),
        (b'"bounds"', b'"other"', "event 3 is unreadable"),
        (b'"0x40001000"', b"1073745920", "event 2 is unreadable"),
        (b'"0x40001000"', b'"0xg"', "event 2 is unreadable"),
        (b'"size":16,', b"", "event 2 is unreadable"),
        (b"tx-ring", b"\xff", "event 2 is unreadable"),
        (b"tx-ring", b"x" * 100_000, "longer than"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_damage_is_named(path, old, new, message):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(TraceError, match=message):
        list(trace.read(path))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_trace_that_windows_saved_reads_the_same(path, encoding):
    path.write_text(path.read_text() + "\n", encoding, newline="\r\n")
    assert list(trace.read(path)) == list(Source(path)) == EVENTS
    assert trace.read_header(path).events == 3


@pytest.mark.parametrize("name", ["missing", "."])
def test_an_unreadable_file_is_an_error(tmp_path, name):
    with pytest.raises(TraceError, match="cannot read"):
        list(trace.read(tmp_path / name))


@pytest.mark.parametrize("events", [EVENTS[:2], EVENTS[1:]], ids=["too few", "misnumbered"])
def test_a_bad_trace_is_not_written(tmp_path, events):
    with pytest.raises(TraceError, match="cannot write"):
        trace.write(tmp_path / "trace.jsonl", Header(emulator="test", events=3), events)
    assert list(tmp_path.iterdir()) == []


def test_writing_and_reading_stream(tmp_path):
    count, path = 20_000, tmp_path / "trace.jsonl"
    events = (Mmio(n + 1, "e1000e", "bar0", 8, 4, "read", Hex(n)) for n in range(count))
    tracemalloc.start()
    try:
        trace.write(path, Header(emulator="test", events=count), events)
        assert sum(1 for _ in trace.read(path)) == count
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 4


def test_a_growing_log_gives_each_event_once(path):
    lines = path.read_bytes().splitlines(keepends=True)
    log = AccessLog(path)
    assert list(log.read_to(0, len(lines[0]))) == []
    assert list(log.read_to(2, len(b"".join(lines[:3])))) == EVENTS[:2]
    assert list(log.read_to(3, len(b"".join(lines)))) == EVENTS[2:]


def test_a_log_must_match_what_the_emulator_says_it_wrote(path):
    size = path.stat().st_size
    with pytest.raises(TraceError, match="event 4 of 4 is missing"):
        list(AccessLog(path).read_to(4, size + 100))
    with pytest.raises(TraceError, match=f"wrote {size + 1} bytes"):
        list(AccessLog(path).read_to(3, size + 1))


def test_a_spool_renumbers_and_reads_from_any_point(tmp_path):
    spool = Spool(tmp_path)
    spool.extend(EVENTS[1:])
    spool.extend(EVENTS[:1])
    assert [(event.seq, type(event)) for event in spool.events(1)] == [(2, Blocked), (3, Mmio)]
    assert list(spool.events(3)) == []
    spool.close()


@pytest.mark.parametrize(
    ("offset", "written"),
    [(2**53 - 1, 2**53 - 1), (2**53, "0x20000000000000"), (2**64 - 1, "0xffffffffffffffff")],
)
def test_an_offset_that_json_would_round_is_a_hex_string(path, offset, written):
    events = [Dma(1, "edu", "unassigned", offset, 4, "write", Hex(offset))]
    trace.write(path, Header(emulator="test", events=1), events)
    assert json.loads(path.read_text().splitlines()[1])["offset"] == written
    assert list(trace.read(path)) == events
    path.write_text(path.read_text().replace('":', '": '))  # as the emulator spaces it
    assert list(trace.read(path)) == events
