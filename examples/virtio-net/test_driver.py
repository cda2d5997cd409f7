# SPDX-License-Identifier: BSD-2-Clause
"""The driver works, and has no more than its policy. A test that takes `abi` runs for each."""

import socket
from pathlib import Path

import pytest

from capio import audit, manifest, services
from capio.errors import InputError
from capio.machine import Machine
from capio.testing import GUEST, HOST, Span, packets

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
def test_echo(run_scenario, name, abi):
    run_scenario(f"echo/{name}", POLICY, abi=abi)


def test_echo_behind_the_iommu(run_scenario):
    run_scenario("echo/raw", IOMMU)


def test_a_short_frame_has_its_own_length_and_none_of_a_longer_one(
    boot, tmp_path, monkeypatch, abi
):
    guest = boot(with_entries(tmp_path, monkeypatch, 4), abi=abi)
    guest.start("echo-raw").expect("ready")
    for payload in [b"\xee" * 1472] * 4 + [b"", b"a", b"b" * 19, b"c" * 245]:
        guest.send(packets.udp(HOST, GUEST, payload))
        reply = guest.receive()
        assert not packets.udp_mismatch(reply, GUEST, HOST, payload)
        assert reply[42:] == payload.ljust(18, b"\0")


def test_a_packet_is_lent_in_the_devices_buffer_and_with_its_own_bounds(testbed, abi):
    reader = testbed.start("overread.c", manifest=POLICY, abi=abi)
    reader.send(frame := packets.udp(HOST, GUEST, bytes(100)))
    after = Span(
        "rx-buffers", manifest.load(POLICY).device.register("RX_FRAME").offset + len(frame), 1
    )
    reader.wait(fault="bounds", target=after, access="read")


def test_the_stub_refuses_a_ring_that_the_device_cannot_have(boot, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="must be a power of two"):
        boot(with_entries(tmp_path, monkeypatch, 48))


def test_memcached_keeps_a_value(artifacts, tmp_path, abi):
    stack, value = services.Stack.LWIP, bytes(range(256)) * 20
    config = services.configure(
        artifacts, stack, "memcached", manifest.load(POLICY), offered=True, abi=abi
    )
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


def test_the_audit_finds_nothing_beyond_the_policy(boot, abi):
    guest = boot(POLICY, abi=abi)
    driver = guest.start("echo-raw")
    driver.expect("ready")
    result = audit.inspect(guest, driver, role="driver")
    assert not result.excess
    assert not result.hazards
