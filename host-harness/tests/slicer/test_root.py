# SPDX-License-Identifier: BSD-2-Clause
"""Root's ways round the slicer: each is refused under the lock, and works without it."""

import signal

import pytest

from capio import manifest
from capio.machine import Config, Machine

ADDRESS = "0000:00:01.0"
CARD = f"/sys/bus/pci/devices/{ADDRESS}"
STUB = "/sys/bus/pci/drivers/capio-e1000e"
BRIDGE = "4010000000.pcie"
BLOB = "/etc/capio/manifest"
SEGV_MAPERR = 1

CACHE_LINE_SIZE = 0xC
RAL = 0x5400
IOADDR, IODATA = 0, 4
MAC_LOW = "0x12005452"
DONE = "done"
NO_WAY_IN = dict.fromkeys(("mem", "fd"), "EACCES") | dict.fromkeys(
    ("readv", "writev", "getfd", "ptrace"), "EPERM"
)

# A step of guest/tests/slicer/root.c, and what it prints without the lock. None changes the card.
ROUTES = {
    "mem-registers": ("map_dword /dev/mem {ral}", MAC_LOW),
    "mem-buffers": ("get_dword /dev/mem {buffers}", "0"),
    "port": ("put_dword /dev/port {port} 0", DONE),
    "resource0": (f"map_dword {CARD}/resource0 {RAL}", MAC_LOW),
    "resource2-write": (f"put_dword {CARD}/resource2 {IOADDR} {RAL}", DONE),
    "resource2-read": (f"get_dword {CARD}/resource2 {IODATA}", MAC_LOW),
    "config": (f"put_dword {CARD}/config {CACHE_LINE_SIZE} 0", DONE),
    "proc-config": (f"put_dword /proc/bus/pci/0000:00/01.0 {CACHE_LINE_SIZE} 0", DONE),
    # This gets as far as the PCI core, which turns it down while a driver is bound.
    "enable": (f"put_text {CARD}/enable 0", "EBUSY"),
    "reset_method": (f"put_text {CARD}/reset_method default", DONE),
    "reset": (f"put_text {CARD}/reset 1", DONE),
    "msi_bus": (f"put_text {CARD}/msi_bus 1", DONE),
    "driver_override": (f"put_text {CARD}/driver_override capio-e1000e", DONE),
    "rescan": (f"put_text {CARD}/rescan 1", DONE),
    "bus-rescan": ("put_text /sys/bus/pci/rescan 1", DONE),
    "drivers_probe": (f"put_text /sys/bus/pci/drivers_probe {ADDRESS}", DONE),
    "bridge-override": (
        f"put_text /sys/bus/platform/devices/{BRIDGE}/driver_override pci-host-generic",
        DONE,
    ),
    "module": ("load_module /lib/selftests/morello-probe.ko", DONE),
    "manifest": (f"load_manifest {BLOB}", DONE),
}

# Each takes the card from the stub.
REMOVALS = {
    "unbind": (f"{STUB}/unbind", ADDRESS),
    "remove": (f"{CARD}/remove", "1"),
    "bridge-unbind": ("/sys/bus/platform/drivers/pci-host-generic/unbind", BRIDGE),
}


def module_machine(off):
    @pytest.fixture(scope="module")
    def fixture(artifacts, slicer_test, tmp_path_factory):
        files = slicer_test("hybrid")
        config = Config(manifest=manifest.load("e1000e"), files=files, defences_off=off)
        with Machine(artifacts, tmp_path_factory.mktemp("machine"), config) as machine:
            yield machine

    return fixture


locked = module_machine([])
unlocked = module_machine(["lock"])


def step(machine, *words):
    return machine.run("slicer-test", *words, root=True).check().stdout.strip()


def shell(machine, script):
    return machine.run("sh", "-c", script, root=True)


def take(machine, route):
    places = {
        "ral": machine.layout.region("bar0").paddr + RAL,
        "buffers": machine.layout.region("tx-buffers").paddr,
    }
    if "{port}" in route:
        places["port"] = shell(machine, f"sed -n 3p {CARD}/resource").check().stdout.split()[0]
    return step(machine, *route.format(**places).split())


def hold(machine):
    owner = machine.start("slicer-test", "hold", "driver")
    owner.wait_stopped()
    return owner


@pytest.mark.parametrize("name", ROUTES)
def test_the_lock_refuses(locked, name):
    assert take(locked, ROUTES[name][0]) == "EPERM"


def test_each_route_works_without_the_lock(unlocked):
    """In one test, since the read of IODATA follows the write of IOADDR."""
    results = {name: take(unlocked, route) for name, (route, _) in ROUTES.items()}
    assert results == {name: expected for name, (_, expected) in ROUTES.items()}


def test_the_lock_keeps_the_card_with_its_owner(locked):
    owner = hold(locked)
    for path, text in (*REMOVALS.values(), (f"{STUB}/bind", ADDRESS), (f"{STUB}/new_id", "1 2")):
        assert step(locked, "put_text", path, text) == "EPERM", path
    owner.resume()
    assert owner.wait().check().stdout.endswith("fault 0\n")


def test_no_file_of_sysfs_takes_a_write(locked):
    script = """for file in $(find /sys -type f -perm -200); do
        echo 1 2>&1 > $file && echo written; done | sed 's/.*: //' | sort -u"""
    # A memory BAR's file can only be mapped, so a write to it never gets as far as the lock.
    assert shell(locked, script).check().stdout == "Input/output error\nOperation not permitted\n"


def test_new_nodes_and_mounts_are_locked_too(locked):
    shell(locked, "mknod /tmp/mem c 1 1 && mkdir /tmp/sys && mount -t sysfs none /tmp/sys").check()
    assert step(locked, "get_dword", "/tmp/mem", "0") == "EPERM"
    assert step(locked, "map_dword", f"/tmp{CARD}/resource0", "0") == "EPERM"


def test_what_the_lock_does_not_close_is_not_built(unlocked):
    for path in "/proc/kcore", "/dev/kmem", f"{CARD}/rom", f"{CARD}/power/control":
        assert step(unlocked, "get_dword", path, "0") == "ENOENT", path


def test_the_modules_stay(unlocked):
    assert shell(unlocked, "rmmod capio_e1000e").status != 0
    assert "capio_e1000e" in shell(unlocked, "grep permanent /proc/modules").stdout


def test_even_without_the_lock_root_cannot_read_a_window_through_its_owner(unlocked):
    owner = hold(unlocked)
    for region in "bar0", "tx-buffers":
        window = shell(unlocked, f"grep ' {region} ' /proc/capio/windows").check().stdout.split()[4]
        assert step(unlocked, "get_dword", f"/proc/{owner.pid}/mem", window) == "EIO"
    owner.kill(signal.SIGKILL)
    owner.wait()


def ways_in(machine, *words, root):
    lines = machine.run("slicer-test", *words, root=root).check().stdout.splitlines()
    return dict(line.split() for line in lines)


def ways_into_a_driver(machine, root):
    owner = machine.start("slicer-test", "hold", "driver", traced=False)
    owner.wait_stopped()
    found = ways_in(machine, "enter_process", str(owner.pid), root=root)
    owner.kill(signal.SIGKILL)
    owner.wait()
    return found


@pytest.mark.parametrize("root", [True, False], ids=["root", "same-user"])
def test_the_lock_keeps_others_out_of_a_driver(locked, unlocked, root):
    assert ways_into_a_driver(locked, root) == NO_WAY_IN
    assert ways_into_a_driver(unlocked, root) == dict.fromkeys(NO_WAY_IN, DONE)


def test_the_lock_keeps_root_out_of_init_and_the_supervisor(locked):
    assert ways_in(locked, "enter_process", "1", root=True) == NO_WAY_IN
    lines = shell(locked, "exec slicer-test enter_process $PPID").check().stdout.splitlines()
    assert dict(line.split() for line in lines) == NO_WAY_IN


def test_a_debugger_can_enter_a_driver_that_it_started(locked):
    assert ways_in(locked, "enter_child", root=True) == dict.fromkeys(NO_WAY_IN, DONE)


@pytest.mark.parametrize("name", REMOVALS)
def test_without_the_lock_losing_the_card_revokes_it(guest, name):
    machine = guest(defences_off=["lock"])
    owner = hold(machine)
    assert step(machine, "put_text", *REMOVALS[name]) == DONE
    owner.resume()
    assert owner.wait().check().stdout.endswith(f"fault {SEGV_MAPERR}\n")
    assert "no such device" in machine.run("echo-raw").stderr


def test_without_the_lock_a_rebound_card_takes_a_new_manifest(guest):
    machine = guest(defences_off=["lock"])
    assert step(machine, "put_text", f"{STUB}/unbind", ADDRESS) == DONE
    assert step(machine, "put_text", f"{STUB}/bind", ADDRESS) == DONE
    assert "no such device" in machine.run("echo-raw").stderr
    assert step(machine, "load_manifest", BLOB) == DONE
    machine.run("slicer-test", "redirect_tx").check()
    assert machine.receive() == b"\x99" * 100


def test_without_the_lock_an_idle_card_takes_a_wider_manifest(guest):
    pages = {"/pages": manifest.load("e1000e-page").to_blob()}
    machine = guest(defences_off=["lock"], files=pages)
    owner = hold(machine)
    assert step(machine, "load_manifest", "/pages") == "EBUSY"
    owner.kill(signal.SIGKILL)
    owner.wait()
    assert step(machine, "load_manifest", "/pages") == DONE
    machine.run("slicer-test", "pages_are_ordinary_until_revoked").check()
