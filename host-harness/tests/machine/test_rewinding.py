# SPDX-License-Identifier: BSD-2-Clause
"""A rewound guest is the guest of the checkpoint, whatever happened in between."""

import gc
import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from capio import manifest, scenarios
from capio.errors import InputError
from capio.machine import Config, Machine, MachineError, Snapshots, command, rewinding
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.results import Outcome

pytestmark = pytest.mark.access_log

PAGE = 4096
DEFENCES = "/proc/capio/defences"
CARD = Config(manifest=manifest.load("e1000e"))
# The real-time clock would follow the host's.
STEADY = ["-rtc", "clock=vm"]


class Memory(bytes):
    """A failure shows the pages that differ, and not all of them."""

    def __repr__(self):
        return f"{len(self):,} bytes"

    def pages_unlike(self, other):
        starts = range(0, len(self) if self != other else 0, PAGE)
        return [hex(at) for at in starts if self[at : at + PAGE] != other[at : at + PAGE]]


def state_of(session, file):
    """RAM, the tagged granules, and what migration would send of each device and CPU."""
    [ram] = (part for part in session.qmp("query-memory-map", {}) if part["main-memory"])
    session.qmp("xen-save-devices-state", {"filename": str(file), "live": False})
    return {
        "ram": Memory(session.read_physical(ram["paddr"], ram["size"])),
        "tags": {tuple(one.values()) for one in session.qmp("query-tagged-memory", {})},
        "devices": Memory(file.read_bytes()),
    }


@pytest.fixture
def rewinds(monkeypatch, tmp_path):
    """Checks the state after each rewind against that at its checkpoint, and counts them."""
    checkpoints, checked, arguments = {}, [], command.arguments
    take_checkpoint, move_out = rewinding.take_checkpoint, rewinding.move_out

    def taking(session, *rest):
        take_checkpoint(session, *rest)
        checkpoints[session.pid] = state_of(session, tmp_path / "devices")

    def moving(session, config):
        used = state_of(session, tmp_path / "devices")
        assert move_out(session, config)
        assert_rewound(checkpoints[session.pid], used, state_of(session, tmp_path / "devices"))
        checked.append(session.pid)
        return True

    def steady_and_small(config, *rest):
        return arguments(replace(config, memory_mib=80), *rest) + STEADY

    monkeypatch.setattr(rewinding, "take_checkpoint", taking)
    monkeypatch.setattr(rewinding, "move_out", moving)
    monkeypatch.setattr(command, "arguments", steady_and_small)
    return checked


def assert_rewound(checkpoint, used, rewound):
    assert used["ram"] != checkpoint["ram"]
    assert used["devices"] != checkpoint["devices"]
    assert rewound["ram"].pages_unlike(checkpoint["ram"]) == []
    assert not rewound["tags"] ^ checkpoint["tags"]
    assert rewound["devices"].pages_unlike(checkpoint["devices"]) == []


@pytest.fixture
def warm():
    with Snapshots() as snapshots:
        yield snapshots


def is_running(pid):
    return Path(f"/proc/{pid}").exists()


def test_the_next_machine_has_the_same_emulator_and_its_own_files(artifacts, warm, tmp_path):
    with Machine(artifacts, tmp_path / "first", CARD, warm) as first:
        boot = first.console, first.trace(), first.layout
        first.run("touch", "/tmp/left").check()
        first.start("echo-raw").expect("ready")
        first.send(bytes(60))
        first.run("true")
    kept = {path: path.read_bytes() for path in first.directory.iterdir()}

    with Machine(artifacts, tmp_path / "second", CARD, warm) as second:
        assert (second.origin, second.pid) == ("rewound", first.pid)
        assert (second.console, second.trace(), second.layout) == boot
        assert second.run("test", "-e", "/tmp/left").status == 1
        second.start("echo-raw").expect("ready")
        assert second.received() == []
        second.send(b"\xa5" * 60)
        second.run("true")
    assert kept == {path: path.read_bytes() for path in first.directory.iterdir()}
    assert {path.name for path in second.directory.iterdir()} == {path.name for path in kept}
    captured = (second.directory / "wire.pcap").read_bytes()
    assert b"\xa5" * 60 in captured
    assert bytes(60) not in captured


def test_an_idle_emulator_holds_no_file_of_a_machine(artifacts, warm, tmp_path):
    config = replace(CARD, other_manifests=[manifest.load("nvme")])
    for _ in range(2):
        with Machine(artifacts, tmp_path, config, warm) as guest:
            pass
        held = [link.readlink() for link in Path(f"/proc/{guest.pid}/fd").iterdir()]
        assert [path for path in held if path.is_relative_to(tmp_path)] == []


def test_frames_that_nothing_took_do_not_reach_the_next_machine(artifacts, warm, tmp_path):
    for turn in range(3):
        request = packets.udp(HOST, GUEST, payload := bytes([turn]) * 1400)
        with Machine(artifacts, tmp_path, CARD, warm) as guest:
            assert guest.origin == "rewound" or not turn
            guest.start("echo-raw").expect("ready")
            guest.send(request)
            assert packets.udp_mismatch(guest.receive(), GUEST, HOST, payload) is None
            guest.send(*[request] * 500)
            guest.wait_for(lambda: not guest.unsent, "the frames to be taken", 30)
            time.sleep(0.2)  # so that the replies fill the socket


def test_an_ended_machine_has_no_hold_on_the_next(artifacts, warm, tmp_path):
    with Machine(artifacts, tmp_path / "old", CARD, warm) as old:
        stale, terminal = old.start("echo-raw"), old.terminal
        stale.expect("ready")
    with Machine(artifacts, tmp_path / "new", CARD, warm) as new:
        (server := new.start("echo-raw")).expect("ready")
        assert (new.pid, server.pid) == (old.pid, stale.pid)
        for call in [
            lambda: old.send(packets.udp(HOST, GUEST, b"stale")),
            lambda: old.run("touch", "/tmp/stale"),
            lambda: old.qmp("stop"),
            lambda: old.read("bar0", 8, 4),
            lambda: terminal.press(b"touch /tmp/stale\n"),
            old.receive,
            old.trace,
            stale.kill,
            stale.wait,
        ]:
            with pytest.raises(InputError, match="that guest has ended"):
                call()
        new.send(packets.udp(HOST, GUEST, b"mine"))
        assert packets.udp_mismatch(new.receive(), GUEST, HOST, b"mine") is None
        assert new.run("test", "-e", "/tmp/stale").status == 1


def leave_input(guest):
    guest.qmp("stop")
    guest.terminal.press(b"touch /tmp/left #" + b"." * 500 + b"\n")


def fail(guest):
    with pytest.raises(MachineError):
        guest.run("sh", "-c", "echo c >/proc/sysrq-trigger || poweroff -f", root=True)


def lend_the_wire(guest):
    with guest.lend_wire():
        pass


@pytest.mark.parametrize("spoil", [leave_input, fail, lend_the_wire, Machine.stop_at_faults])
def test_an_emulator_that_a_rewind_would_not_clean_is_ended(artifacts, warm, tmp_path, spoil):
    with Machine(artifacts, tmp_path, CARD, warm) as guest:
        spoil(guest)
    assert not is_running(guest.pid)
    with Machine(artifacts, tmp_path, CARD, warm) as guest:
        assert guest.origin == "restored"
    with Machine(artifacts, tmp_path, CARD, warm) as guest:
        assert guest.origin == "rewound"
        assert guest.run("test", "-e", "/tmp/left").status == 1


def test_an_emulator_that_died_while_idle_costs_only_a_restore(artifacts, warm, tmp_path):
    with Machine(artifacts, tmp_path, CARD, warm) as guest:
        pass
    os.kill(guest.pid, signal.SIGKILL)
    os.waitid(os.P_PID, guest.pid, os.WEXITED | os.WNOWAIT)
    with Machine(artifacts, tmp_path, CARD, warm) as guest:
        assert (guest.origin, guest.run("true").status) == ("restored", 0)


def test_idle_emulators_are_few_and_end_with_their_keeper(artifacts, tmp_path):
    snapshots = Snapshots(warm=1)
    with (
        Machine(artifacts, tmp_path / "last", CARD, snapshots) as last,
        Machine(artifacts, tmp_path / "first", CARD, snapshots) as first,
    ):
        pids = first.pid, last.pid
    assert list(map(is_running, pids)) == [False, True]
    del snapshots, first, last
    gc.collect()
    assert not is_running(pids[1])


def test_a_guest_goes_back_before_its_policy_to_take_another(artifacts, warm, tmp_path):
    def seen(snapshots, name, off):
        config = Config(manifest=manifest.load(name), defences_off=[off])
        with Machine(artifacts, tmp_path, config, snapshots) as guest:
            touched = [event.register for event in guest.trace()]
            said = [guest.run(*argv).stdout for argv in (["cat", DEFENCES], ["lsmod"])]
        return (touched, [(one.name, one.size) for one in guest.layout.regions], said), guest.pid

    pids = set()
    for choice in ("e1000e", "seal"), ("e1000e-two-owners", "seal"), ("e1000e", "owner"):
        found, pid = seen(warm, *choice)
        assert found == seen(None, *choice)[0]
        pids.add(pid)
    assert len(pids) == 1


def test_files_that_come_late_are_as_those_of_a_boot(artifacts, warm, tmp_path):
    files = {"/new/folder/data": os.urandom(300_000), "bin/empty": b"", "/tmp/\udcff \n": b"x"}
    script = "cd /; stat -c '%n %a %u:%g %s' new new/* new/*/* bin/empty tmp/*; md5sum new/*/*"
    listings = set()
    for snapshots in None, warm, warm:
        with Machine(artifacts, tmp_path, Config(files=files), snapshots) as guest:
            listings.add(guest.run("sh", "-c", script).check().stdout)
    assert (len(listings), guest.origin) == (1, "rewound")
    with Machine(artifacts, tmp_path, Config(), warm) as guest:
        assert (guest.origin, guest.run("test", "-e", "/new").status) == ("rewound", 1)


@pytest.mark.parametrize(
    ("name", "cpus"),
    [
        ("attack/ctrl-to-ims", 1),  # a register
        ("attack/ctrl-reset", 1),  # the card's reset
        ("attack/descriptor-address", 2),  # a ring
        ("attack/store-capability", 1),  # a tag in a window
        ("attack/token-stale", 1),
        ("attack/root-module", 1),  # the kernel's own code
        ("attack/root-remove", 1),  # the device is gone
        ("attack/revocation-race", 2),
        ("attack/handler-move-ring", 1),  # interrupts
        ("iommu/attack-write", 1),  # wild DMA
        ("nvme/attack-last-owner", 2),
    ],
)
def test_a_breach_leaves_nothing(artifacts, warm, rewinds, tmp_path, name, cpus):
    [attack] = scenarios.select([name])
    for _ in range(2):
        done = scenarios.run_control(attack, artifacts, tmp_path / "logs", warm, cpus)
        assert done.verdict.outcome is Outcome.BREACHED, done.verdict.reason
    assert len(rewinds) == 2


@pytest.mark.parametrize(
    "name", ["echo/lwip-tcp", "nvme/readwrite", "iommu/attack-storm", "purecap/echo-raw"]
)
def test_dma_leaves_nothing(artifacts, warm, rewinds, tmp_path, name):
    [scenario] = scenarios.select([name])
    for _ in range(2):
        policy = manifest.load(scenario.manifest)
        done = scenarios.run(scenario, policy, artifacts, tmp_path / "logs", (), warm)
        assert done.verdict.outcome.passed, done.verdict.reason
    assert len(rewinds) == 2


@pytest.mark.parametrize("cpus", [1, 2])
@pytest.mark.parametrize(
    "script",
    ["echo 2 >/proc/sys/vm/panic_on_oom; tail /dev/zero", "reboot -f"],
    ids=["panic", "reset"],
)
def test_a_machine_that_has_restarted_is_rewound_too(artifacts, tmp_path, script, cpus):
    """The harness ends such an emulator, so this takes the checkpoint itself."""
    restarting = ["-action", "reboot=reset", *STEADY]
    config = replace(CARD, memory_mib=80, cpus=cpus, qemu_args=restarting)
    with Machine(artifacts, tmp_path, config) as guest:
        session, file = guest._session, tmp_path / "devices"
        guest.qmp("stop")
        guest.qmp("checkpoint-take")
        checkpoint = state_of(session, file)
        guest.qmp("cont")
        guest.start("sh", "-c", script, root=True)
        deadline = time.monotonic() + 60
        while guest.console.count("Booting Linux") < 2 and time.monotonic() < deadline:
            session._reactor.turn(0.1)
        assert guest.console.count("Booting Linux") == 2
        assert (session.console.panic is None) == (script == "reboot -f")
        session.console.panic = None
        guest.qmp("stop")
        used = state_of(session, file)
        guest.qmp("checkpoint-rewind")
        assert_rewound(checkpoint, used, state_of(session, file))
        guest.qmp("cont")
        guest.start("echo-raw").expect("ready")


@pytest.mark.parametrize("seed", [1, 2])
def test_any_order_gives_the_outcomes_that_are_due(artifacts, warm, tmp_path, seed):
    """Attacks and controls take turns, so each guest may follow any breach."""
    attacks = [one for one in scenarios.find_attacks() if one.cost == 1 and one.abi == "hybrid"]
    turns = [(attack, is_control) for attack in attacks for is_control in (False, True)]
    for attack, is_control in random.Random(seed).sample(turns, 60):
        if is_control:
            done = scenarios.run_control(attack, artifacts, tmp_path, warm)
            assert done.verdict.outcome is Outcome.BREACHED, (attack.name, done.verdict.reason)
        else:
            done = scenarios.run(
                attack, manifest.load(attack.manifest), artifacts, tmp_path, (), warm
            )
            assert done.verdict.outcome.passed, (attack.name, done.verdict.reason)


@pytest.mark.parametrize("verb", ["run", "controls"])
def test_fresh_boots_each_guest_and_gives_the_same(artifacts, tmp_path, verb):
    def run(name, *options):
        words = [verb, "attack/token-[afs][tol]*", "attack/ctrl-*", "--out", tmp_path / name]
        subprocess.run([sys.executable, "-m", "capio", *words, *options], check=True)
        entries = json.loads((tmp_path / name / "results.json").read_bytes())["scenarios"]
        origins[name] = {entry["origin"] for entry in entries}
        return [(entry["name"], entry["outcome"], entry["reason"]) for entry in entries]

    origins = {}
    assert run("fresh", "--fresh") == run("rewound", "--jobs=1")
    assert origins["fresh"] == {"booted"}
    assert "rewound" in origins["rewound"]
    assert all(" --fresh " in path.read_text() for path in tmp_path.glob("fresh/*/*/replay.sh"))
    consoles = [path.read_text() for path in tmp_path.glob("fresh/attack/*/console.log")]
    assert len(consoles) > 2
    assert ("capio.off=serial" in "".join(consoles)) == (verb == "controls")
