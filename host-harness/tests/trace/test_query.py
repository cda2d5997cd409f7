# SPDX-License-Identifier: BSD-2-Clause
"""A query finds every access to its bytes, and refuses a question that has no honest answer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from capio import manifest, trace
from capio.errors import InputError
from capio.trace import Blocked, Dma, Hex, Mmio, Span, Trace, TraceError

POLICY = manifest.load("e1000e")
TAIL = Mmio(1, "e1000e", "bar0", 0x3818, 4, "write", Hex(0), "TDT")
ALIAS = Mmio(2, "e1000e", "bar0", 0x0438, 4, "write", Hex(7), "TDT")
STRADDLE = Blocked(3, "e1000e", "bar0", 0xCC, 8, "write", "bounds")
FOREIGN = Mmio(4, "edu", "bar0", 0x3818, 4, "read", Hex(0))
FETCH = Dma(5, "e1000e", "tx-ring", 48, 16, "read", Hex(0), target="e1000e")
STRAY = Dma(6, "e1000e", "ram", 0, 16, "write", Hex(0))
EVENTS = [TAIL, ALIAS, STRADDLE, FOREIGN, FETCH, STRAY]
TRACE = Trace(EVENTS, POLICY)


@pytest.mark.parametrize(
    ("query", "where", "filters", "expected"),
    [
        ("reached", None, {}, [TAIL, ALIAS, FOREIGN]),
        ("reached", "tdt", {}, [TAIL, ALIAS]),
        ("reached", "bar0", {}, [TAIL, ALIAS]),
        ("reached", Span("bar0", 0x043B, 1), {}, [TAIL, ALIAS]),
        ("reached", "TDT", {"value": 0}, [TAIL]),
        ("reached", "TDT", {"access": "read"}, []),
        ("reached", "IMS", {}, []),
        ("blocked", "IMS", {"access": "write", "fault": "bounds"}, [STRADDLE]),
        ("blocked", "IMS", {"fault": "tag"}, []),
        ("dma", "TXD_LENGTH", {}, [FETCH]),
        ("dma", "TXD_LENGTH[3]", {}, [FETCH]),
        ("dma", "TXD_ADDRESS[4]", {}, []),
        ("dma", "ram", {}, [STRAY]),
    ],
)
def test_queries(query, where, filters, expected):
    assert getattr(TRACE, query)(where, **filters) == expected


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 200), st.integers(1, 40), st.sampled_from(["TXD_CSO", "TXD_ADDRESS[2]"]))
def test_a_name_matches_just_the_accesses_with_a_byte_of_that_name(offset, size, name):
    names = {POLICY.device.name_at("tx-ring", at) or "" for at in range(offset, offset + size)}
    event = Blocked(1, "e1000e", "tx-ring", offset, size, "write", "bounds")
    assert bool(Trace([event], POLICY).blocked(name)) == any(n.startswith(name) for n in names)


@pytest.mark.parametrize(
    ("query", "where", "filters", "message"),
    [
        ("reached", "IMSS", {}, "did you mean 'IMS'"),
        ("reached", "", {}, "unknown register"),
        ("reached", "TXD_ADDRESS", {}, "is in RAM"),
        ("reached", "ram", {}, "is in RAM"),
        ("reached", "IMS[0]", {}, "an index too many"),
        ("reached", "IMS", {"access": "writes"}, "did you mean 'write'"),
        ("reached", "IMS", {"value": "0x40"}, "value takes a number"),
        ("reached", None, {"value": -1}, "unsigned and has 64 bits"),
        ("reached", "bar0", {"value": 1 << 64}, "has 64 bits"),
        ("reached", "TDT", {"value": 1 << 32}, "has 32 bits"),
        ("reached", Span("bar0", 0, 1), {"value": 256}, "has 8 bits"),
        ("reached", 0xD0, {}, "a place is a name, or a Span"),
        ("reached", Span("bar0", "0xd0", 4), {}, "a place is a name, or a Span"),
        ("blocked", "IMS", {"fault": "iommu"}, "an iommu fault has no place"),
        ("blocked", None, {"fault": "iommu"}, "uses no IOMMU"),
        ("dma", Span("tx-ring", -1, 4), {}, "not within"),
        ("blocked", "TXD_ADDRESS[9999]", {}, "must be below"),
        ("blocked", None, {"fault": "bound"}, "did you mean 'bounds'"),
        ("blocked", Span("bar9", 0, 4), {}, "unknown region"),
        ("blocked", Span("bar0", 0, 0), {}, "not within"),
    ],
)
def test_a_question_that_nothing_could_match_is_an_error(query, where, filters, message):
    with pytest.raises(InputError, match=message):
        getattr(TRACE, query)(where, **filters)


def test_a_span_is_checked_without_a_manifest_too():
    with pytest.raises(InputError, match="not within"):
        Trace(EVENTS).reached(Span("bar0", 0x3818, 0))


def test_an_access_wider_than_its_register_is_found_by_its_value():
    wide = Mmio(1, "e1000e", "bar0", 0x2800, 8, "write", Hex(1 << 32), "RDBAL")
    assert Trace([wide], POLICY).reached("RDBAL", value=1 << 32) == [wide]


def stored(folder, *events):
    numbered = [replace(event, seq=seq) for seq, event in enumerate(events, 1)]
    trace.write(folder / "trace.jsonl", trace.Header(emulator="ours", events=len(events)), numbered)
    return folder / "trace.jsonl"


def test_a_stored_trace_must_be_of_the_manifests_device(tmp_path):
    with pytest.raises(InputError, match=r"is a trace of e1000e, but .* for nvme"):
        Trace.read(stored(tmp_path, TAIL), "nvme")
    with pytest.raises(TraceError, match="records no access at all"):
        Trace.read(stored(tmp_path), "e1000e")


def test_what_a_stored_traces_log_level_left_out_cannot_be_asked(tmp_path):
    faults = Trace.read(stored(tmp_path, STRADDLE), POLICY)
    transfers = Trace.read(stored(tmp_path, FETCH), POLICY)
    assert (len(faults.blocked()), len(transfers.dma())) == (1, 1)
    for ask in faults.reached, faults.dma, transfers.reached:
        with pytest.raises(InputError, match="its silence proves nothing"):
            ask()
    assert not Trace.read(stored(tmp_path, TAIL), POLICY).dma()


def test_what_qemu_cheri_does_not_log_cannot_be_asked(tmp_path):
    path = tmp_path / "trace.jsonl"
    trace.write(path, trace.Header(emulator="stock", events=6, unavailable=("much",)), EVENTS)
    stock = Trace.read(path, "e1000e")
    assert (stock.blocked(), stock.dma("tx-buffers")) == ([STRADDLE], [])
    for ask in stock.dma, lambda: stock.dma("ram"), lambda: stock.blocked(fault="iommu"):
        with pytest.raises(InputError, match="QEMU-CHERI does not log"):
            ask()

    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(TraceError, match="cut short"):
        Trace.read(path, "e1000e")


def test_a_fault_with_no_place_is_no_evidence_of_absence():
    lost = Blocked(1, None, None, None, 4, "write", "unmapped", vaddr=Hex(0x8000_0000_3818))
    unsure = Trace([lost, STRADDLE], POLICY)
    for where in "TDT", "bar0", "ram", Span("tx-ring", 0, 1):
        with pytest.raises(TraceError, match="0x800000003818 has no known place"):
            unsure.blocked(where, fault="unmapped")
    with pytest.raises(TraceError, match="no known place"):
        unsure.blocked("TDT")
    assert unsure.blocked("IMS") == [STRADDLE]
    assert unsure.blocked("TDT", access="read") == unsure.blocked("TDT", fault="tag") == []
