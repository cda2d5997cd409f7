# SPDX-License-Identifier: BSD-2-Clause
"""How much of its own memory a process reaches."""

import json

import pytest
from typer.testing import CliRunner

from capio import cli, manifest
from capio.audit import Place, Snapshot, judge
from capio.audit.paging import AddressSpace, Page
from capio.audit.spans import Spans
from capio.isa.capability import Capability, Perm
from capio.results.audit import Share

RAM, CODE, DATA, HEAP, RING = 0x4000_0000, 0x10000, 0x11000, 0x20000, 0x30000
RW, RX = Perm.LOAD | Perm.STORE | Perm.LOAD_CAP | Perm.MUTABLE_LOAD, Perm.LOAD | Perm.EXECUTE
PAGES = (
    Page(vaddr=CODE, paddr=RAM + CODE, write=False, execute=True),
    Page(vaddr=DATA, paddr=RAM + DATA, loads_tags=True),
    Page(vaddr=HEAP, paddr=RAM + HEAP),
    Page(vaddr=RING, paddr=RAM + RING),
)


def audit(granules=None, **registers):
    snapshot = Snapshot(
        registers=registers,
        granules=granules or {},
        space=AddressSpace(PAGES),
        ram=Spans([(RAM, 2 * RAM)]),
        places=[Place("tx-ring", RAM + RING, 4096)],
    )
    return judge(snapshot, manifest.load("e1000e"))


def test_ddc_and_pcc_reach_all_of_it_and_a_devices_memory_is_not_its_own():
    found = audit(ddc=Capability.over(0, 1 << 47, RW), pcc=Capability.over(0, 1 << 47, RX))
    assert found.abi == "hybrid"
    assert list(found.memory.shares.values()) == [Share(n << 12, n << 12) for n in (3, 2, 1)]


def test_a_byte_counts_once_and_only_where_the_page_gives_that_right_too():
    block = Capability.over(HEAP + 16, 100, RW)
    found = audit(
        {RAM + DATA: block, RAM + DATA + 64: Capability.over(HEAP + 1024, 8, RW)},
        ddc=Capability(),
        pcc=Capability.over(CODE + 4000, 200, Perm.EXECUTE),
        c0=Capability.over(DATA, 16, RW),
        c1=Capability.over(HEAP + 100, 20, Perm.LOAD),
        c2=Capability.over(HEAP + 2048, 1024, RW).sealed(77),
        c3=Capability.over(RING, 4096, RW),
    )
    assert found.abi == "purecap"
    assert [share.reached for share in found.memory.shares.values()] == [120, 116, 96]
    assert list(map(str, found.memory.widest)) == [
        "200 bytes (execute), by pcc",
        "100 bytes (read, write), by c0 > load 0x11000",
        "20 bytes (read), by c1",
    ]


def test_nearly_all_is_not_shown_as_all():
    assert str(Share(9_999, 10_000)) == "9,999 of 10,000 bytes (99%)"


@pytest.mark.access_log
@pytest.mark.parametrize("abi", ["hybrid", "purecap"])
def test_the_command_reports_it_everywhere(artifacts, toolchain, tmp_path, abi):
    done = CliRunner().invoke(cli.app, ["audit", f"--abi={abi}", f"--out={tmp_path}"])
    assert done.exit_code == 0, done.output
    [role] = json.loads((tmp_path / "audit.json").read_text())["roles"]
    memory = role["memory"]
    written = Share(**memory["write"])
    assert (role["abi"], role["command"]) == (abi, "echo-raw --role driver")
    assert written.reached > 0
    if abi == "hybrid":
        assert written.reached == written.mapped
    else:
        assert written.reached < written.mapped
        assert memory["widest"][0]["size"] <= 16 << 20, "none is wider than the stack"
    assert str(written) in done.output
    (page := tmp_path / "report.html").unlink()
    assert CliRunner().invoke(cli.app, ["report", str(tmp_path)]).exit_code == 0
    assert str(written) in page.read_text()
