# SPDX-License-Identifier: BSD-2-Clause
"""Sharing among pure-capability processes, and between those and hybrid ones."""

import signal
from dataclasses import replace

import pytest

from capio import manifest, scenarios
from capio.machine import Config, Machine
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.scenarios import import_from

POLICY = manifest.load(import_from("e1000e", "scenarios.iommu").MANIFEST)
OTHER = {"hybrid": "purecap", "purecap": "hybrid"}


@pytest.fixture(scope="module")
def guest(artifacts, abi, toolchain, tmp_path_factory):
    """Its own programs are of one ABI, and those named other-* of the other."""
    files = {
        f"/bin/other-{name}": artifacts.program(name, POLICY.device, OTHER[abi])
        for name in ("kv", "status-monitor", "buffers")
    }
    config = Config(manifest=POLICY, abi=abi, files=files)
    with Machine(artifacts, tmp_path_factory.mktemp("guest"), config) as machine:
        yield machine


@pytest.fixture
def start(guest):
    """Starts programs that last until the end of the test."""
    started = []

    def start(*words):
        started.append(process := guest.start(*words))
        process.expect("ready")
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_a_grant_of_memory_crosses_abis_and_ends_with_its_value(guest, start):
    start("kv", "serve")
    reader = start("other-kv", "watch", "key")
    for value in "first", "second":
        guest.run("kv", "set", "key", value).check()
        reader.kill(signal.SIGUSR1)
        reader.expect(f"key={value}")
        assert [grant.size for grant in guest.grants() if grant.pid == reader.pid] == [len(value)]


def test_a_grant_of_a_register_crosses_abis_until_it_is_revoked(start):
    owner = start("status-monitor", "owner", "--role", "driver")
    monitor = start("other-status-monitor", "monitor", "--from", "owner")
    monitor.kill(signal.SIGUSR1)
    monitor.expect("STATUS is 0x")
    owner.kill(signal.SIGUSR2)
    owner.expect("a loan has ended")
    monitor.kill(signal.SIGUSR1)
    monitor.expect("revoked")


def test_a_buffer_crosses_abis_both_ways(guest, start):
    assert "no copy" in start("buffers", "driver").stdout
    start("other-buffers", "echo")
    for payload in b"a", bytes(range(256)) * 5:
        guest.send(packets.udp(HOST, GUEST, payload))
        assert not packets.udp_mismatch(guest.receive(), GUEST, HOST, payload)


@pytest.mark.usefixtures("toolchain")
@pytest.mark.parametrize(
    "name", ["monitor", "revoke-tree", "key-value", "buffers-no-copy", "buffers-one-copy"]
)
def test_a_scenario_holds_among_pure_capability_processes(run_scenario, name):
    [scenario] = scenarios.select([f"sharing/{name}"])
    run_scenario(replace(scenario, count=150) if "buffers" in name else scenario, abi="purecap")


@pytest.mark.usefixtures("toolchain")
def test_two_pure_capability_owners_send_on_one_card(run_scenario):
    run_scenario("owners/send", abi="purecap")
