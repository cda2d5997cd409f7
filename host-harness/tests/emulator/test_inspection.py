# SPDX-License-Identifier: BSD-2-Clause
"""Capabilities in the monitor, the gdb stub and snapshots. The program is programs/hold.c."""

import re
import struct
import time
from xml.etree import ElementTree

HELD = "1:8000000052541234:0000000000001240 [0x1234,0x1254) load"


def eventually(probe):
    deadline = time.monotonic() + 30
    while not (value := probe()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def registers(qmp):
    return qmp("human-monitor-command", **{"command-line": "info registers"})


def rounds(qmp):
    return int(re.search(r"X21=(\w+)", registers(qmp))[1], 16)


def test_info_registers(board):
    qmp = board.monitor("hold")
    eventually(lambda: rounds(qmp))
    shown = registers(qmp)
    assert f"C20={HELD}" in shown
    assert f"CID_EL0={HELD}" in shown
    assert "A64 Executive" in shown
    assert "DDC=1:ffffc00000010005:0000000000000000 [0x0,0x10000000000000000) global," in shown


def test_saved_state_keeps_tags_and_registers(board):
    before = board.monitor("hold")
    eventually(lambda: rounds(before))
    before("stop")
    before("migrate", uri="file:state")
    eventually(lambda: before("query-migrate")["status"] == "completed")

    after = board.monitor("hold", "-incoming", "file:state")
    eventually(lambda: after("query-status")["status"] == "paused")
    assert registers(after) == registers(before)
    after("cont")
    # It would exit on loading no tag.
    eventually(lambda: rounds(after) > rounds(before) + 2)
    assert f"C20={HELD}" in registers(after)


def test_a_snapshot_brings_tags_and_registers_back(board):
    (board.folder / "disk").touch()
    qmp = board.monitor("hold", "-blockdev", "file,node-name=file,filename=disk")
    image = {"driver": "qcow2", "file": "file"}
    qmp("blockdev-create", **{"job-id": "format", "options": image | {"size": 0}})
    eventually(lambda: qmp("query-jobs")[0]["status"] == "concluded")
    qmp("blockdev-add", **image, **{"node-name": "disk"})

    def human(command):
        assert qmp("human-monitor-command", **{"command-line": command}) == ""

    eventually(lambda: rounds(qmp))
    qmp("stop")
    saved, saved_rounds = registers(qmp), rounds(qmp)
    human("savevm held")
    qmp("system_reset")
    eventually(lambda: HELD not in registers(qmp))
    human("loadvm held")
    assert registers(qmp) == saved
    qmp("cont")
    eventually(lambda: rounds(qmp) > saved_rounds + 2)


def test_gdb_stub(board):
    link = board.connect("-gdb", "hold", "-S")

    def ask(command):
        link.sendall(f"+${command}#{sum(command.encode()) % 256:02x}".encode())
        reply = b""
        while not (packet := re.search(rb"\$(.*)#..", reply, re.DOTALL)):
            reply += link.recv(65536)
        return packet[1].decode()

    ask("qXfer:features:read:target.xml:0,fff")
    text, more = "", "m"
    while more == "m":
        part = ask(f"qXfer:features:read:morello.xml:{len(text):x},fff")
        more, text = part[0], text + part[1:]
    feature = ElementTree.fromstring(text)
    numbers = {reg.get("name"): int(reg.get("regnum")) for reg in feature.iter("reg")}
    names = [field.get("name") for field in feature.find("struct")]

    def read(name):
        values = struct.unpack("<QQQIHHQ", bytes.fromhex(ask(f"p{numbers[name]:x}")))
        return dict(zip(names, values, strict=True))

    for _ in range(200):
        ask("s")
    assert (
        read("c20")
        == read("cid_el0")
        == {
            "address": 0x1240,
            "base": 0x1234,
            "limit": 0x1254,
            "perms": 1 << 17,
            "otype": 0,
            "tag": 1,
            "high_bits": 0x8000000052541234,
        }
    )
    assert ask("P14=" + struct.pack("<Q", 0x1244).hex()) == "OK"
    assert (read("c20")["address"], read("c20")["tag"]) == (0x1244, 0)


def test_qmp_names_the_architecture(board):
    qmp = board.monitor("hold")
    assert qmp("query-target") == {"arch": "aarch64"}
    assert [cpu["target"] for cpu in qmp("query-cpus-fast")] == ["aarch64"]
