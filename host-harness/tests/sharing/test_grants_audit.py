# SPDX-License-Identifier: BSD-2-Clause
"""The audit of a process with delegated grants. The process is guest/tests/grants/hold.c."""

from dataclasses import replace

import pytest

from capio import audit, manifest, paths
from capio.audit import delegation
from capio.build import compiler
from capio.machine import Config, Machine
from capio.trace import Layout

pytestmark = pytest.mark.access_log

POLICY = manifest.load("e1000e")


@pytest.fixture(scope="module")
def files(artifacts, abi, tmp_path_factory):
    program = tmp_path_factory.mktemp("hold") / "hold"
    compiler.compile_program(
        artifacts.sdk(abi=abi), ["-s", "hold.c"], paths.GUEST / "tests/grants", program
    )
    return {"/bin/hold": program}


@pytest.fixture(scope="module")
def borrower(artifacts, files, tmp_path_factory):
    """The arguments of `judge` in a guest with every defence."""
    config = Config(manifest=POLICY, files=files)
    with Machine(artifacts, tmp_path_factory.mktemp("guest"), config) as guest:
        process = holding(guest)
        windows = guest.run("cat", "/proc/capio/windows", root=True).stdout
        return {
            "snapshot": audit.capture(guest, process),
            "manifest": POLICY,
            "pid": process.pid,
            "grants": guest.grants(),
            "mapped": Layout.parse("", windows).windows,
        }


def holding(guest, *arguments):
    process = guest.start("hold", *arguments)
    process.expect("ready")
    return process


def spans(rows):
    return [(row.region.split()[0], *row.spans, row.found) for row in rows if row.found]


def test_a_borrower_reaches_its_live_grants_and_nothing_else(borrower):
    result = delegation.judge(**borrower)
    assert result.passed
    assert spans(result.rows) == [
        ("bar0", (8, 12), {"read"}),
        ("memory", (4090, 4101), {"read", "write"}),
    ]


def test_what_the_kernel_does_not_list_is_excess(borrower):
    others = [grant for grant in borrower["grants"] if grant.pid != borrower["pid"]]
    assert len(delegation.judge(**borrower | {"grants": others}).excess) == 2


@pytest.mark.parametrize(
    "change",
    [
        {"mapped": ()},
        {"manifest": replace(POLICY, slices=tuple(s for s in POLICY.slices if s.name != "STATUS"))},
    ],
    ids=["unmapped", "ungranted"],
)
def test_a_grant_is_due_only_if_its_role_has_the_bytes(borrower, change):
    result = delegation.judge(**borrower | change)
    assert spans(result.excess) == [("bar0", (8, 12), {"read"})]
    assert "which should not exist" in result.hazards[0]


def test_a_capability_that_is_not_found_does_not_pass(borrower):
    nothing = replace(borrower["snapshot"], registers={})
    result = delegation.judge(**borrower | {"snapshot": nothing})
    assert [row.register for row in result.missing] == ["STATUS"]
    assert "nothing was found of its grants in memory" in result.hazards[0]


def test_a_grant_that_was_widened_and_one_that_outlived_its_parent_are_found(boot, files):
    guest = boot(files=files, defences_off=["descent", "narrowing"])
    result = delegation.inspect(guest, holding(guest))
    assert spans(result.excess) == [
        ("bar0", (0x3818, 0x381C), {"read", "write"}),
        ("memory", (4101, 4102), {"read"}),
    ]
    outlived, widened = result.hazards
    assert "has outlived its parent" in outlived
    assert "is wider than its parent" in widened


def test_a_new_window_of_the_role_does_not_excuse_a_grant_from_its_old_one(boot, files):
    guest = boot(files=files, defences_off=["descent"])
    result = delegation.inspect(guest, holding(guest, "remap"))
    assert [row.register for row in result.excess] == ["STATUS", "TDT"]
    assert not result.passed
