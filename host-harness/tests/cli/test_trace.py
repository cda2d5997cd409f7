# SPDX-License-Identifier: BSD-2-Clause
"""`capio trace`."""

import json
import os
import subprocess
import sys
import tracemalloc
from dataclasses import dataclass

import pytest

from capio import cli, machine, manifest, trace
from capio.network import packets
from capio.scenarios import echo
from capio.trace import Blocked, Capability, Dma, Header, Hex, Layout, Mmio, Region, live, summary
from capio.trace.file import encode
from capio.trace.maps import Maps
from capio.trace.source import Source

TDT = Capability("c1", True, Hex(0x3818), Hex(4), Hex(0x3818), ("store", "load"), 0)
NIC = "e1000e"
EVENTS = [
    Mmio(1, NIC, "bar0", 0, 4, "write", Hex(0x400_0040), "CTRL", 0, 1),
    Mmio(2, NIC, "bar0", 0x3818, 4, "write", Hex(1), "TDT", 0, 0),
    Dma(3, NIC, "tx-ring", 0x30, 16, "read", Hex(0x4000_1030), "TXD_ADDRESS[3]", NIC),
    Dma(4, NIC, "tx-ring", 0x40, 8, "read", Hex(0x4000_1040), "TXD_ADDRESS[4]", NIC),
    Blocked(5, NIC, "bar0", 0xD0, 4, "write", "bounds", 0, 0, Hex(9), Hex(0xD0), None, TDT, "IMS"),
    Blocked(6, "nvme", None, None, 512, "read", "iommu", iova=Hex(0x5000)),
    Mmio(7, NIC, "bar0", 0xCC, 8, "read", Hex(0), None, 0, 1),
]
LOG_HEADER = b'{"format": 1, "emulator": "test"}\n'
UNNAMED = [
    Mmio(1, NIC, "bar0", 0x3818, 4, "write", Hex(1), cpu=0, el=0),
    Dma(2, NIC, "ram", 0x1030, 16, "read", Hex(0x4000_1030)),
]
COMMAND = [sys.executable, "-m", "capio", "trace"]


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [" ".join(line.split()) for line in self.out.splitlines()]

    @property
    def numbers(self):
        return [int(line.split()[0]) for line in self.lines[1:]]


@pytest.fixture
def look(monkeypatch, capfd):
    def look(*arguments):
        monkeypatch.setattr(sys, "argv", ["capio", "trace", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return Done(ended.value.code, *capfd.readouterr())

    return look


def written(folder, events, unavailable=()):
    header = Header(emulator="test", events=len(events), unavailable=unavailable)
    trace.write(folder / "trace.jsonl", header, events)
    return folder / "trace.jsonl"


@pytest.fixture
def path(tmp_path):
    return written(tmp_path, EVENTS)


def test_each_event_is_a_line_with_names(look, path):
    done = look(path.parent)
    assert (done.status, done.err) == (0, "")
    assert done.lines[1:] == [
        "1 mmio kernel write 4 CTRL e1000e bar0+0x0 0x4000040 SLU|RST",
        "2 mmio process write 4 TDT e1000e bar0+0x3818 0x1",
        "3 dma device read 16 TXD_ADDRESS[3] e1000e tx-ring+0x30 at 0x40001030",
        "4 dma device read 8 TXD_ADDRESS[4] e1000e tx-ring+0x40 at 0x40001040",
        "5 blocked process write 4 IMS e1000e bar0+0xd0 bounds fault, pc 0x9, at 0xd0, "
        "through c1: 0x3818 to 0x381c, store, load (starts 14,152 B below)",
        "6 blocked device read 512 - nvme iommu fault, at 0x5000",
        "7 mmio kernel read 8 - e1000e bar0+0xcc 0x0",
    ]


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ("--event blocked", [5, 6]),
        ("--event dma,BLOCKED --access read", [3, 4, 6]),
        ("--fault bounds --fault tag", [5]),
        ("--by kernel", [1, 7]),
        ("--by device", [3, 4, 6]),
        ("--device nvme", [6]),
        ("--region tx-ring", [3, 4]),
        ("--register ims", [5, 7]),  # the last only runs into it
        ("--register TXD_STATUS", [3]),
        ("--register TXD_*[4],TDT", [2, 4]),
        ("--register TXD_ADDRESS[*]", [3, 4]),
        ("--from 3 --limit 2", [3, 4]),
        ("--register RDT", []),
        ("--register TXD_STATUS[1000]", []),
        ("--from 7", [7]),
        (f"--event dma --limit {2**64 - 1}", [3, 4]),
    ],
)
def test_filters(look, path, filters, numbers):
    done = look(path, *filters.split())
    assert (done.status, done.numbers) == (0, numbers)
    assert ("no event matches" in done.err) == (not numbers)


def test_an_access_with_no_cpu_is_a_devices_unless_the_log_names_none(look, tmp_path):
    events = [Mmio(1, NIC, "bar0", 0xD0, 4, "write", Hex(0), "IMS")]
    path = written(tmp_path, events)
    assert look(path, "--by=device").lines[1].startswith("1 mmio device write")
    assert look(path, "--summary").lines[1].startswith("e1000e bar0 IMS device")

    written(tmp_path, events, unavailable=("much",))
    assert look(path).lines[1].startswith("1 mmio ? write")
    assert look(path, "--summary").lines[1].startswith("e1000e bar0 IMS ?")
    done = look(path, "--by=device,process")
    assert (done.numbers, "does not say who made an mmio access" in done.err) == ([], True)


def test_a_misspelt_device_or_region_does_not_pass_for_good_news(look, path):
    said = look(path, "--device=e1000", "--region=tx_ring").err
    assert "did you mean 'e1000e'" in said
    assert "did you mean 'tx-ring'" in said
    assert not look(path, "--device=E1000E", "--region=ram,bar3,tx-ring").err


def test_a_name_that_only_the_trace_has_can_be_asked_for(look, tmp_path):
    done = look(
        written(tmp_path, [Mmio(1, "virtio", "bar4", 0, 4, "read", Hex(0))]), "--device=virtio"
    )
    assert (done.status, done.numbers) == (0, [1])


def test_what_a_trace_lacks_altogether_is_noted(look, tmp_path):
    assert "no event of edu at all" in look(written(tmp_path, EVENTS), "--device=edu").err
    faults = written(tmp_path, [Blocked(1, NIC, "bar0", 0, 4, "read", "tag")])
    assert "its log level may leave events out" in look(faults, "--event=mmio").err


def test_json_is_the_traces_own_lines(look, path):
    assert look(path, "--json").out.splitlines() == path.read_text().splitlines()[1:]


def test_the_summary_counts_by_register_and_by_who(look, path):
    lines = look(path, "--summary").lines
    assert "e1000e bar0 IMS process - - 1 interrupt mask set" in lines
    assert "e1000e tx-ring TXD_ADDRESS device 2 - - transmit buffer address" in lines
    assert lines[-1] == "7 events: 3 mmio, 2 dma, 2 blocked (1 bounds, 1 iommu)"
    assert look(path, "--summary", "--fault=seal").lines == ["0 events: 0 mmio, 0 dma, 0 blocked"]


def test_endless_names_cost_a_summary_no_memory_and_no_event(tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "MAX_ROWS", 10)
    events = [Mmio(n, NIC, f"bar{n}", 0, 4, "read", Hex(0)) for n in range(1, 10_001)]
    source, counts = Source(written(tmp_path, events)), summary.Summary(Maps())
    tracemalloc.start()
    counts.take(source)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200_000
    assert ["(others)", "-", "-", "-", "9,990", "-", "-", ""] in counts.lines()


@pytest.mark.parametrize("mode", [[], ["--summary"]])
def test_a_traces_text_stays_text(look, tmp_path, mode):
    path = written(tmp_path, [Mmio(1, "../a", "b\x1b[2J", 0, 4, "read", Hex(0), "C\n\u202e")])
    out = look(path, *mode).out
    assert (r"b\x1b[2J" in out, r"C\n\u202e" in out) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trace.jsonl --register IMZ", "unknown register 'IMZ'; did you mean"),
        ("trace.jsonl --register IMS[0]", "more indices than IMS takes"),
        ("trace.jsonl --register TXD_STATUS[0x3]", "an index is a decimal number"),
        ("trace.jsonl --register TXD_STATUS[3", "an index is a decimal number"),
        ("trace.jsonl --register TXD_STATUS[262144]", "TXD_STATUS ends by [262143]"),
        ("trace.jsonl --register TXD_STATUS[???????]", "is out of range"),
        (f"trace.jsonl --register TXD_STATUS[{10**19}]", "19 digits"),
        ("trace.jsonl --event mmio --fault tag", "no event can pass --event"),
        ("trace.jsonl --event dma --by process", "no event can pass --event"),
        ("trace.jsonl --fault iommu --region ram", "is in no region or register"),
        ("trace.jsonl --event mmio --register TXD_STATUS", "tx-ring is in RAM"),
        ("trace.jsonl --register IMS --region tx-ring", "no such --register is in"),
        ("trace.jsonl --register IMS --device nvme --by process", "has no such --register"),
        ("trace.jsonl --device e1000", "no map and no event of trace.jsonl has a device 'e1000'"),
        ("trace.jsonl --from 8", "ends at event 7"),
        ("trace.jsonl --fault bound", "did you mean 'bounds'"),
        ("trace.jsonl --summary --json", "does not go with"),
        ("absent", "no such file"),
        ("..", "has no trace.jsonl; there is one in "),
        ("other", "does not start with a trace header"),
    ],
)
def test_bad_input(look, path, monkeypatch, arguments, message):
    monkeypatch.chdir(path.parent)
    (path.parent / "other").write_bytes(b"\xff\0 no trace\n")
    done = look(*arguments.split())
    assert (done.status, done.out, message in done.err) == (2, "", True), done.err


@pytest.mark.parametrize("lost", [2, 20, len(encode(EVENTS[-1]))])
def test_a_cut_trace_shows_what_it_has_and_fails(look, path, lost):
    path.write_bytes(path.read_bytes()[:-lost])
    done = look(path)
    assert (done.status, done.numbers) == (3, [1, 2, 3, 4, 5, 6])
    assert "is cut short: event 7 of 7" in done.err
    done = look(path, "--summary")
    assert (done.status, "Only a part was read. 6 events" in done.out) == (3, True)


def test_a_closed_pipe_is_no_failure_and_a_full_disk_is(path):
    reading, writing = os.pipe()
    os.close(reading)
    for target, status in ((writing, 0), ("/dev/full", 3)):
        with open(target, "w") as stream:  # noqa: PTH123
            done = subprocess.run([*COMMAND, path], stdout=stream, stderr=subprocess.PIPE)
        assert (done.returncode, b"No space left" in done.stderr) == (status, bool(status))


def test_a_failed_guests_log_is_named_and_said_to_be_uncounted(look, tmp_path):
    log = tmp_path / "raw.log"
    log.write_bytes(LOG_HEADER + b"".join(map(encode, UNNAMED)))
    live.write_layout(tmp_path, Layout((Region(NIC, "tx-ring", "dma", 0x4000_1000, 0x400, 0),)))
    done = look(tmp_path)
    assert [line.split()[5] for line in done.lines[1:]] == ["TDT", "TXD_ADDRESS[3]"]
    assert (done.status, "last ones may be missing" in done.err) == (0, True)
    assert "Try raw.log" in look(tmp_path / "trace.jsonl").err

    done = look(tmp_path, "--follow")
    assert (done.status, done.numbers) == (3, [1, 2])
    assert "stopped without a trace" in done.err

    log.write_bytes(log.read_bytes()[:-5])
    assert "cut short" in look(tmp_path).err


def test_following_waits_for_the_rest_of_a_line_and_for_the_last_events(tmp_path):
    log = tmp_path / "raw.log"
    data = LOG_HEADER + b"".join(map(encode, UNNAMED))
    pieces = [data[:10], data[10:50], data[50:-9], data[-9:]]

    def write_more():
        if pieces:
            with log.open("ab") as stream:
                stream.write(pieces.pop(0))
            if not pieces:
                log.unlink()

    with live.holding(log):
        assert [event.seq for event in Source(log, write_more)] == [1, 2]


@pytest.mark.access_log
def test_a_running_guest_is_followed_from_before_its_start_to_its_end(artifacts, tmp_path):
    folder, seen = tmp_path / "guest", tmp_path / "seen"
    filters = ["--register", "TDT,TX_BUFFER", "--by", "process,device"]
    with seen.open("w") as output:
        follower = subprocess.Popen([*COMMAND, folder, "-f", "--json", *filters], stdout=output)
    try:
        config = machine.Config(manifest=manifest.load(NIC))
        with machine.Machine(artifacts, folder, config) as guest:
            guest.start("echo-raw").expect("ready")
            guest.send(packets.arp_request(echo.HOST, echo.GUEST))
            guest.wait_for(lambda: "TX_BUFFER[0]" in seen.read_text(), "the follower", 60)
        assert follower.wait(60) == 0
    finally:
        follower.kill()
    followed = [json.loads(line) for line in seen.read_text().splitlines()]
    saved = [json.loads(encode(event)) for event in trace.read(folder / "trace.jsonl")]
    assert [event["register"] for event in followed] == ["TDT", "TX_BUFFER[0]"]
    assert all(event in saved for event in followed)
    assert not {"raw.log", "layout.json"} & {path.name for path in folder.iterdir()}


def test_a_register_of_another_device_needs_a_trace_of_both(look, path, tmp_path):
    assert "only DMA can match" in look(path, "--device=nvme", "--register=TDH").err
    done = look(path, "--device=edu", "--register=TDH")
    assert (done.status, "has no event of edu" in done.err) == (2, True), done.err


def test_a_filter_by_place_tells_of_a_fault_that_has_none(look, tmp_path):
    lost = Blocked(3, None, None, None, 4, "write", "unmapped", vaddr=Hex(1 << 47))
    trace.write(
        path := tmp_path / "lost.jsonl", Header(emulator="test", events=3), [*EVENTS[:2], lost]
    )
    assert "event 3 is an unmapped fault with no known place" in look(path, "--register=IMS").err
