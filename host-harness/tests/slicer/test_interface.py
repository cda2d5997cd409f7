# SPDX-License-Identifier: BSD-2-Clause
"""The kernel's interface, in a guest: roles, tokens, grants and the lock."""

import dataclasses
import re
import signal

import pytest

from capio import manifest
from capio.errors import InputError
from capio.machine import Config, Machine

BLOB = "/etc/capio/manifest"


@pytest.fixture(scope="module")
def machine(artifacts, slicer_test, abi, tmp_path_factory):
    config = Config(manifest=manifest.load("e1000e"), abi=abi, files=slicer_test(abi))
    with Machine(artifacts, tmp_path_factory.mktemp("machine"), config) as machine:
        yield machine


def hold(machine, role="driver"):
    process = machine.start("slicer-test", "hold", role)
    process.wait_stopped()
    return process


def shell(machine, script):
    return machine.run("sh", "-c", script, root=True)


def test_case(machine, guest_case):
    machine.run("slicer-test", guest_case).check()
    assert "WARNING" not in machine.console


@pytest.mark.parametrize("abi", ["purecap"], indirect=True)
def test_pointer_case(machine, pointer_case):
    machine.run("slicer-test", pointer_case).check()


def test_a_role_gets_what_the_loader_says(guest, edited, abi):
    large = 'name = "RX_BUFFER"'
    policy = edited({large: 'name = "ALL"\nregion = "rx-buffers"\noffset = 16\nsize = 0xFFF0'})
    expected = [f"{e.name} {e.region} {e.offset} {e.size} {e.access}" for e in policy.granted()]
    process = hold(guest(policy, abi=abi))
    process.expect(expected[-1])
    assert process.stdout.splitlines() == expected


def test_roles_keep_apart(guest, three_roles, abi):
    machine = guest(three_roles, abi=abi)
    machine.run("slicer-test", "roles_keep_apart").check()

    hold(machine, "driver")
    hold(machine, "monitor")
    second_tx_owner = machine.run("slicer-test", "hold", "sender")
    assert "a queue that it drives, has an owner" in second_tx_owner.stderr


def test_page_mappings_need_no_slice(guest, abi):
    machine = guest("e1000e-page", abi=abi)
    own = {
        "hybrid": ["debuggers_reach_pages_until_revoked", "a_child_inherits_pages_until_revoked"],
        "purecap": ["point_into_pages"],
    }
    for step in (
        "pages_are_ordinary_until_revoked",
        "system_calls_reach_pages_until_revoked",
        *own[abi],
    ):
        machine.run("slicer-test", step).check()
    assert "Call trace" not in machine.console


def test_the_layout_is_for_root_alone(machine):
    owner = hold(machine)
    regions = shell(machine, "cat /proc/capio/regions").check().stdout
    windows = shell(machine, "cat /proc/capio/windows").check().stdout
    owner.kill(signal.SIGKILL)
    owner.wait()

    expected = manifest.load("e1000e").regions.values()
    assert [line.split()[1:3] + line.split()[4:] for line in regions.splitlines()] == [
        [r.name, r.kind, hex(r.size), hex(r.padding)] for r in expected
    ]
    assert [line.split()[1:4] for line in windows.splitlines()] == [
        [r.name, "driver", str(owner.pid)] for r in expected if not r.name.startswith("tx1-")
    ]
    assert shell(machine, "cat /proc/capio/windows").check().stdout == ""
    for name in "regions", "windows":
        assert "Permission denied" in machine.run("cat", f"/proc/capio/{name}").stderr


def test_the_slice_program_shows_each_fault_and_goes_on(machine, abi):
    commands = "write STATUS 1; read TDT+4; peek bar0+8; memcpy m token; present m; present token"
    said = machine.run("slice", commands).stdout
    integer = {"hybrid": "bounds", "purecap": "tag"}[abi]
    assert re.findall(r"SIGSEGV: (\w+)", said) == ["permission", "bounds", integer]
    assert re.findall(r"NO TAG|refuses|accepts", said) == ["NO TAG", "refuses", "accepts"]


def test_root_cannot_replace_the_manifest(machine):
    machine.run("capio-admin", "check", BLOB, root=True).check()
    assert "locked until reboot" in machine.run("capio-admin", "load", BLOB, root=True).stderr


def test_the_kernel_checks_the_manifest_again(boot):
    policy = manifest.load("e1000e").accepting("reset", "configuration", reason="it is CTRL")
    alias = manifest.Slice("ALIAS", "bar0", 4, 4, manifest.Access.RW)
    with pytest.raises(InputError, match=r"slice ALIAS: it overlaps another at bar0\+0x0"):
        boot(dataclasses.replace(policy, slices=(*policy.slices, alias)))


def test_the_kernel_names_the_ring_length_rule(boot):
    policy = manifest.load("e1000e")
    ring = dataclasses.replace(policy.regions["rx-ring"], entries=60)
    with pytest.raises(InputError, match="must be a multiple of 8; 60 is not"):
        boot(dataclasses.replace(policy, regions=policy.regions | {"rx-ring": ring}))


def test_the_kernel_refuses_a_cut_blob(machine):
    result = shell(machine, f"head -c 500 {BLOB} > /tmp/cut; capio-admin check /tmp/cut")
    assert result.status == 1
    assert "500 bytes, but the header says" in result.stderr
