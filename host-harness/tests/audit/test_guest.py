# SPDX-License-Identifier: BSD-2-Clause
"""Real processes. The one that hides a capability is guest/tests/audit/hide.c."""

import itertools
import re
import signal
from dataclasses import replace

import pytest

from capio import audit, manifest
from capio.errors import InputError
from capio.machine import DeadlineError, ProgramError
from capio.network import packets
from capio.scenarios import echo

pytestmark = pytest.mark.access_log

POLICY = manifest.load("e1000e")
WITHOUT_TDT = replace(POLICY, slices=tuple(s for s in POLICY.slices if s.name != "TDT"))
LOAD = r" > load 0x\w+"


def ready(guest, *argv):
    process = guest.start(*argv)
    process.expect("ready")
    return process


def test_a_driver_is_audited_without_noticing(boot):
    guest = boot()
    driver = ready(guest, "echo-raw")
    assert audit.inspect(guest, driver).passed
    [row] = audit.inspect(guest, driver, manifest=WITHOUT_TDT).excess
    assert (row.register, list(row.spans)) == ("TDT", [(0x3818, 0x381C)])

    guest.send(packets.arp_request(echo.HOST, echo.GUEST))
    assert guest.receive() == packets.arp_reply(echo.GUEST, echo.HOST)


@pytest.mark.parametrize(
    ("place", "rights", "route"),
    [
        ("rddc", {"read", "write"}, "rddc_el0"),
        ("deep", {"read", "write"}, "c20" + 3 * LOAD),
        ("immutable", {"read"}, "c20" + 3 * LOAD),
        ("thread", {"read", "write"}, r"c20 of thread \d+"),
    ],
)
def test_a_hidden_capability_is_found(boot, files, place, rights, route):
    guest = boot(files=files)
    [row] = audit.inspect(guest, ready(guest, "audit-hide", place), manifest=WITHOUT_TDT).excess
    assert (row.register, row.excess) == ("TDT", rights)
    assert re.fullmatch(route, row.route)


def test_one_that_a_thread_takes_after_it_was_seen_is_found(boot, files, monkeypatch):
    guest = boot(files=files, cpus=2)
    process, serve, looks = ready(guest, "audit-hide", "sleeper"), guest.serve, itertools.count()

    def serve_and_signal(*arguments):
        if next(looks) == 20:
            process.kill(signal.SIGUSR1)
        return serve(*arguments)

    monkeypatch.setattr(guest, "serve", serve_and_signal)
    [row] = audit.inspect(guest, process, manifest=WITHOUT_TDT).excess
    assert (row.register, row.route) == ("TDT", f"c20 of thread {process.pid}")


@pytest.mark.parametrize("place", ["nowhere", "cut", "unmapped"])
def test_one_that_is_out_of_reach_is_not(boot, files, place):
    guest = boot(files=files)
    result = audit.inspect(guest, ready(guest, "audit-hide", place))
    assert not any(row.found for row in result.rows)
    assert not result.passed


def test_a_window_that_was_not_revoked_is_found(boot, files):
    guest = boot(files=files, defences_off=["revocation"])
    result = audit.inspect(guest, ready(guest, "audit-hide", "unmapped"))
    assert [row.register for row in result.rows if row.found] == ["TDT"]


def test_other_device_memory_is_found(boot, files):
    guest = boot(files=files, defences_off=["lock"])
    paddrs = {entry["name"]: entry["paddr"] for entry in guest.qmp("query-memory-map")}
    pages = [hex(paddrs[name]) for name in ("pcie-mmcfg-mmio", "pl031", "msix-table")]
    process = guest.start("audit-hide", "nowhere", *pages, root=True)
    process.expect("ready")
    excess = audit.inspect(guest, process).excess
    assert {row.region: (list(row.spans), row.excess) for row in excess} == {
        region: ([(0, 4096)], {"read"}) for region in ("pci-config", "pl031", "bar3")
    }


@pytest.mark.parametrize("cpus", [1, 2])
def test_each_of_two_busy_processes_is_told_from_the_other(boot, cpus):
    monitor = replace(POLICY.find("STATUS"), role="monitor")
    guest = boot(replace(POLICY, slices=(*POLICY.slices, monitor)), cpus=cpus)
    holders = {role: ready(guest, "capio-hold", "e1000e", role) for role in ("driver", "monitor")}
    for role, process in holders.items():
        assert audit.inspect(guest, process, role).passed
    assert audit.inspect(guest, holders["driver"], "monitor").excess


def test_what_cannot_be_audited_is_an_error(boot):
    guest = boot()
    sleeper = guest.start("sleep", "1000")
    guest.run("true")
    with pytest.raises(InputError, match="no role called pilot"):
        audit.inspect(guest, sleeper, "pilot")
    with pytest.raises(DeadlineError, match="asleep"):
        audit.capture(guest, sleeper, timeout=0.1)
    sleeper.kill()
    with pytest.raises(ProgramError, match="SIGKILL"):
        audit.capture(guest, sleeper)
