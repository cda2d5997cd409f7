# SPDX-License-Identifier: BSD-2-Clause
"""The driver works, and has no more than its policy."""

import socket
from pathlib import Path

import pytest

from capio import audit, manifest, services
from capio.errors import InputError
from capio.machine import Machine
from capio.testing import GUEST, HOST, packets

POLICY = Path(__file__).with_name("policy.toml")
IOMMU = POLICY.with_name("policy-iommu.toml")


def with_entries(folder, monkeypatch, entries):
    monkeypatch.setenv("CAPIO_DEVICES", str(POLICY.with_name("devices")))
    regions = "rx-ring", "rx-buffers", "tx-ring"
    # The file ends in the table of tx-buffers.
    tables = "".join(f"[region.{name}]\nentries = {entries}\n" for name in regions)
    (path := folder / "sized.toml").write_text(f"{POLICY.read_text()}entries = {entries}\n{tables}")
    return path


@pytest.mark.parametrize("policy", [POLICY, IOMMU], ids=lambda path: path.stem)
def test_the_policy_is_safe_and_accepts_no_hazard(policy):
    assert not manifest.review(manifest.load(policy)).findings


@pytest.mark.parametrize("name", ["raw", "lwip-udp", "lwip-tcp", "interrupt"])
def test_echo(run_scenario, name):
    run_scenario(f"echo/{name}", POLICY)


def test_echo_behind_the_iommu(run_scenario):
    run_scenario("echo/raw", IOMMU)


def test_a_short_frame_has_its_own_length_and_none_of_a_longer_one(boot, tmp_path, monkeypatch):
    guest = boot(with_entries(tmp_path, monkeypatch, 4))
    guest.start("echo-raw").expect("ready")
    for payload in [b"\xee" * 1472] * 4 + [b"", b"a", b"b" * 19, b"c" * 245]:
        guest.send(packets.udp(HOST, GUEST, payload))
        reply = guest.receive()
        assert not packets.udp_mismatch(reply, GUEST, HOST, payload)
        assert reply[42:] == payload.ljust(18, b"\0")


def test_the_stub_refuses_a_ring_that_the_device_cannot_have(boot, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="must be a power of two"):
        boot(with_entries(tmp_path, monkeypatch, 48))


def test_memcached_keeps_a_value(artifacts, tmp_path):
    stack, value = services.Stack.LWIP, bytes(range(256)) * 20
    config = services.configure(artifacts, stack, "memcached", manifest.load(POLICY), offered=True)
    expected = b"STORED\r\nVALUE key 0 %d\r\n%b\r\nEND\r\n" % (len(value), value)
    with Machine(artifacts, tmp_path, config) as guest:
        services.start(guest, stack, "memcached")
        with (
            services.offer(guest, "memcached") as port,
            socket.create_connection(("127.0.0.1", port), timeout=30) as client,
            client.makefile("rb") as replies,
        ):
            client.sendall(b"set key 0 0 %d\r\n%b\r\nget key\r\n" % (len(value), value))
            assert replies.read(len(expected)) == expected


def test_the_audit_finds_nothing_beyond_the_policy(boot):
    guest = boot(POLICY)
    driver = guest.start("echo-raw")
    driver.expect("ready")
    result = audit.inspect(guest, driver, role="driver")
    assert not result.excess
    assert not result.hazards
