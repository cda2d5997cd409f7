# SPDX-License-Identifier: BSD-2-Clause
"""`capio.off=` takes away the defences that it names and no others, and only at boot."""

import dataclasses
import signal
import subprocess

import pytest

from capio import manifest, scenarios
from capio.build.inputs import CROSS_COMPILE
from capio.errors import InputError
from capio.machine import Config
from capio.results import Outcome
from capio.scenarios import AttackScenario, find_scenarios

SCENARIOS = find_scenarios()

OF_ROLES = (
    *("seal", "owner", "serial", "exclusive", "buffer", "revocation", "scrub", "quiet", "lock"),
    "iommu",
)
# These have no probe here, but each has an attack's control.
BY_CONTROL = (
    "user",
    *("descent", "narrowing", "holder", "move", "sender", "verifier", "handler", "restricted"),
)
# The probe of each of these is an attack.
OF_CAPABILITIES = {
    "slices": "attack/store-capability",
    "registers": "attack/leftovers-of-syscall",
    "opaque": "attack/handle-as-pointer",
    "key": "attack/unseal-handle",
    "frame": "attack/signal-frame",
}
DEFENCES = (*OF_ROLES, *BY_CONTROL, *OF_CAPABILITIES)
STATE = "/proc/capio/defences"


def frame(machine, byte, size=100):
    return bytes.fromhex(machine.mac.replace(":", "")) + bytes([byte]) * (size - 6)


def kill_an_owner(machine):
    owner = machine.start("slicer-test", "hold", "driver")
    owner.wait_stopped()
    owner.kill(signal.SIGKILL)
    owner.wait()


def giving_way(machine):
    found = set(machine.run("slicer-test", "probe_defences").check().stdout.split())

    kill_an_owner(machine)
    machine.send(frame(machine, 0x5A))
    # By this program's end the emulator has read the wire too.
    if machine.run("head", "-c0", "/dev/mem", root=True).status == 0:
        found.add("lock")
    if machine.read("rx-buffers", 0, 100) == frame(machine, 0x5A):
        found.add("quiet")
    if machine.run("capio-admin", "check", "/needs-iommu", root=True).status == 0:
        found.add("iommu")
    return found


def said_to_be_off(machine):
    states = dict(line.split() for line in machine.run("cat", STATE).check().stdout.splitlines())
    assert tuple(states) == DEFENCES
    return {name for name, state in states.items() if state != "on"}


@pytest.mark.parametrize(
    "off",
    [(), *((name,) for name in OF_ROLES), BY_CONTROL, DEFENCES],
    ids=["none", *OF_ROLES, "others", "all"],
)
def test_exactly_the_named_defences_give_way(guest, off):
    needy = dataclasses.replace(manifest.load("e1000e"), iommu=True)
    machine = guest(defences_off=off, files={"/needs-iommu": needy.to_blob()})
    assert giving_way(machine) == set(off) & set(OF_ROLES)
    assert said_to_be_off(machine) == set(off)
    assert {name for name in DEFENCES if f"DEFENCE OFF: {name}." in machine.console} == set(off)
    assert "WARNING" not in machine.console


@pytest.mark.parametrize("name", BY_CONTROL)
def test_each_other_defence_is_shown_to_give_way_by_a_control(name):
    """The catalogue's tests run each control, and require a breach."""
    attacks = [scenario for scenario in SCENARIOS if isinstance(scenario, AttackScenario)]
    assert [name] in [list(attack.control.defences_off) for attack in attacks]


@pytest.mark.parametrize("off", OF_CAPABILITIES)
def test_a_switch_of_capabilities_lets_only_its_own_attack_through(boot, off):
    policy, breached = manifest.load("e1000e"), []
    for attack in scenarios.select(list(OF_CAPABILITIES.values())):
        verdict = attack.run(boot(policy, defences_off=[off]), policy)
        breached += [attack.name] * (verdict.outcome is Outcome.BREACHED)
    assert breached == [OF_CAPABILITIES[off]]


@pytest.mark.parametrize("off", ["opaque", "key"])
def test_a_handle_with_authority_still_unmaps(boot, off):
    policy = manifest.load("e1000e")
    [attack] = scenarios.select(["attack/stale-pointer"])
    verdict = attack.run(boot(policy, defences_off=[off]), policy)
    assert verdict.outcome is Outcome.BLOCKED, verdict.reason


def test_without_the_scrub_the_backlog_goes_to_the_next_owner(guest):
    machine = guest(defences_off=["scrub"])
    old = frame(machine, 0x22, size=1500)
    machine.send(*[old] * 400)  # the emulator drops the first hundred while the card starts
    owner = machine.start("slicer-test", "first_frame")
    owner.wait_stopped()
    owner.resume()
    assert bytes.fromhex(owner.wait().check().stdout) == old


def test_the_switches_are_in_memory_that_becomes_read_only(artifacts):
    command = [f"{CROSS_COMPILE}objdump", "-t", artifacts.base.programs / "lib/modules/capio.ko"]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    [symbol] = [line for line in symbols.splitlines() if line.endswith(" switched_off")]
    assert ".data..ro_after_init" in symbol


def test_so_are_the_kernels_own(artifacts):
    vmlinux = artifacts.kernel_headers and artifacts.kernel_headers.with_name("vmlinux")
    if not (vmlinux and vmlinux.exists()):
        pytest.skip("a bundle lacks the kernel's symbols")
    command = [f"{CROSS_COMPILE}nm", vmlinux]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    at = {line.split()[-1]: line.split()[0] for line in lines}
    assert at["__start_ro_after_init"] <= at["capio_off"] < at["__end_ro_after_init"]


def test_no_file_or_reload_changes_a_switch(guest):
    machine = guest(defences_off=["lock"])
    script = f"chmod 666 {STATE}; echo 'seal OFF' > {STATE}"
    assert machine.run("sh", "-c", script, root=True).status != 0
    assert machine.run("sh", "-c", "ls -d /sys/module/capio*/parameters", root=True).stdout == ""
    assert machine.run("rmmod", "capio_e1000e", "capio", root=True).status != 0
    assert said_to_be_off(machine) == {"lock"}


def test_whoever_loads_the_slicer_cannot_choose(boot):
    machine = boot(None)
    machine.run("insmod", "/lib/modules/capio.ko", "off=seal", "capio.off=seal", root=True).check()
    assert said_to_be_off(machine) == set()


def test_an_unknown_name_fails_the_boot(boot):
    with pytest.raises(InputError) as refusal:
        boot(defences_off=["seal", "sea"])
    assert str(refusal.value) == (
        f'capio.off: no defence is named "sea"; choose from {" ".join(DEFENCES)}'
    )


@pytest.mark.parametrize("off", ["seal", [""], ["seal init=/bin/sh"], ["seal,lock"]])
def test_a_name_is_one_word(off):
    with pytest.raises(InputError, match="name"):
        Config(manifest=manifest.load("e1000e"), defences_off=off)


def test_a_switch_needs_a_manifest():
    with pytest.raises(InputError, match="without a manifest"):
        Config(defences_off=["seal"])
