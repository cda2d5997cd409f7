# SPDX-License-Identifier: BSD-2-Clause
"""The emulator's own log, as it writes it."""

import json

import pytest
from qemu.qmp import ExecuteError

from capio.isa import executor
from capio.isa.capability import Capability
from capio.isa.case import ENTRY, Case, State

NIC = ("-device", "e1000e,addr=1,romfile=")
RAL0 = 0x5400


def log(level="all", file="log"):
    return "-object", f"access-log,id=log,file={file},level={level}"


def events(board):
    header, *lines = map(json.loads, (board.folder / "log").read_text().splitlines())
    assert header["format"] == 1
    assert [line["seq"] for line in lines] == list(range(1, len(lines) + 1))
    return lines


def columns(lines, kind, *keys):
    return [tuple(line[key] for key in keys) for line in lines if line["event"] == kind]


def test_completed_accesses_keep_their_width(board):
    assert board.run("accesses", *NIC, *log()) == 0
    lines = events(board)
    assert set(columns(lines, "mmio", "device", "region")) == {("e1000e", "bar0")}
    assert columns(lines, "mmio", "access", "offset", "size", "value") == [
        ("write", RAL0, 4, "0x11223344"),
        ("read", RAL0, 1, "0x44"),
        ("read", RAL0, 2, "0x3344"),
        ("read", RAL0, 4, "0x11223344"),
        ("write", RAL0 + 8, 8, "0xfedcba9876543210"),
        ("read", RAL0, 4, "0x11223344"),
    ]


def test_a_completed_access_names_its_cpu_unless_a_device_made_it(board):
    board.run("strays", *NIC, "-device", "edu,addr=2,dma_mask=0xffffffff", *log())
    keys = "device", "offset", "cpu", "el"
    makers = [tuple(map(line.get, keys)) for line in events(board) if line["event"] == "mmio"]
    assert [maker for maker in makers if maker[2:] != (0, 1)] == [("e1000e", 0xD0, None, None)]


@pytest.mark.parametrize("level", ["blocked", "all"])
def test_refused_dma_is_one_record_a_transfer(board, level):
    smmu = "-M", "iommu=smmuv3", "-device", "edu,addr=1,dma_mask=0xffffffff"
    assert board.run("refused", *smmu, *log(level)) == 0
    lines = [line for line in events(board) if line["event"] != "mmio"]
    assert columns(lines, "blocked", "fault", "device", "region", "iova", "size", "access") == [
        ("iommu", "edu", None, "0x40100ff0", 100, "read"),
        ("iommu", "edu", None, "0x40100ff0", 100, "write"),
    ]
    assert len(lines) == 2


def test_blocked_accesses_are_placed(board):
    assert board.run("accesses", "-device", "e1000e,id=nic,addr=1,romfile=", *log("blocked")) == 0
    lines = events(board)
    assert columns(lines, "blocked", "fault", "access", "size", "device", "region") == [
        ("permission", "write", 4, "nic", "bar0"),
        ("bounds", "read", 8, "nic", "bar0"),
        ("bounds", "read", 1, None, "ram"),
        ("bounds", "read", 1, None, None),
        ("seal", "read", 2, "nic", "bar0"),
        ("tag", "write", 1, "nic", "bar0"),
    ]
    _, _, in_ram, nowhere, sealed, forged = lines
    assert in_ram["offset"] == int(in_ram["paddr"], 16) - 0x40000000
    assert (nowhere["offset"], nowhere["paddr"]) == (None, None)
    assert nowhere["vaddr"] == "0x1000000010005400"
    assert (sealed["offset"], sealed["paddr"], sealed["el"]) == (RAL0 + 2, "0x10005402", 1)
    assert sealed["capability"].pop("register").startswith("c")
    assert sealed["capability"] == {
        "tag": True,
        "base": "0x10005400",
        "length": "0x4",
        "address": "0x10005400",
        "permissions": ["global", "load"],
        "otype": 9,
    }
    assert not forged["capability"]["tag"]

    # Each pc is that of an access through a capability: in the program, a word 0x82....
    program = (board.folder / "accesses").read_bytes()
    start = int.from_bytes(program[0x48:0x50], "little") - 0x40200000
    assert {program[start + int(line["pc"], 16) + 3] for line in lines} == {0x82}


@pytest.mark.parametrize(
    ("level", "kinds"), [("blocked", set()), ("dma", {"dma"}), ("all", {"dma", "mmio"})]
)
def test_levels(board, level, kinds):
    board.run("checksum", *NIC, *log(level))
    assert {line["event"] for line in events(board)} == kinds


def test_dma_of_any_device(board):
    board.run("edu", "-device", "edu,addr=1,dma_mask=0xffffffff", *log("dma"))
    read, write = events(board)
    assert (read["device"], read["region"], read["size"], read["access"]) == (
        "edu",
        "ram",
        17,
        "read",
    )
    assert write == read | {"seq": 2, "access": "write"}
    assert read["offset"] == int(read["paddr"], 16) - 0x40000000


def test_mapped_dma_follows_the_write_that_started_it(board):
    board.run("checksum", *NIC, *log())
    doorbell, descriptor, frame, *checksum = events(board)[-5:]
    assert (doorbell["event"], doorbell["offset"]) == ("mmio", 0x3818)
    assert columns([descriptor, frame], "dma", "access", "size") == [("read", 16), ("read", 64)]
    field = ("write", frame["offset"] + 40, 2)
    assert columns(checksum, "dma", "access", "offset", "size") == [field, field]


def test_dma_is_logged_in_each_place_that_it_lands(board):
    devices = (*NIC, "-device", "edu,addr=2,dma_mask=0xffffffff")
    assert board.run("strays", *devices) == board.run("strays", *devices, *log("dma")) == 0
    assert columns(events(board)[1:], "dma", "device", "target", "region", "paddr", "size") == [
        ("e1000e", None, "unassigned", "0x3ffffff0", 16),
        ("e1000e", None, "ram", "0x40000000", 240),
        ("edu", None, "unassigned", "0x3fffffe0", 32),
        ("edu", None, "ram", "0x40000000", 32),
        ("edu", "e1000e", "bar0", "0x100000d0", 4),
    ]


@pytest.mark.parametrize("cpus", ["1", "2"])
def test_an_atomic_reads_a_device_once(board, cpus):
    assert board.run("device-atomic", "-smp", cpus, *NIC, *log()) == 1
    assert columns(events(board), "mmio", "access", "value") == [("read", "0x0"), ("write", "0x7")]


def test_a_blocked_fetch_is_a_read_through_pcc(our_qemu, tmp_path):
    state = State({"pcc": Capability.over(ENTRY, 2)})
    with executor.start(our_qemu, log(file=tmp_path / "log")) as cpu:
        cpu.run([Case([], state)])
    fault = json.loads((tmp_path / "log").read_text().splitlines()[1])
    assert (fault["access"], fault["fault"], fault["offset"]) == ("read", "bounds", ENTRY)
    assert (fault["pc"], fault["capability"]["register"]) == (fault["vaddr"], "pcc")


def test_sync_says_where_the_log_ends(board):
    qmp = board.monitor("hold", *NIC, *log("blocked"))
    assert qmp("access-log-sync") == {"records": 0, "bytes": (board.folder / "log").stat().st_size}
    qmp("qom-set", path="/objects/log", property="level", value="all")
    assert qmp("qom-get", path="/objects/log", property="level") == "all"
    with pytest.raises(ExecuteError, match="in use"):
        qmp("object-del", id="log")


def test_a_failed_write_is_never_silent(board):
    qmp = board.monitor("hold", *log(file="/dev/full"))
    with pytest.raises(ExecuteError, match="'/dev/full': No space left"):
        qmp("access-log-sync")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (log(file="missing/log"), "Could not create 'missing/log'"),
        (log("everything"), "does not accept value 'everything'"),
        ((*log(), "-object", "access-log,id=other,file=other"), "only one access log"),
    ],
)
def test_bad_options(board, arguments, message):
    assert board.run("hold", *arguments) == 1
    assert message in board.output
