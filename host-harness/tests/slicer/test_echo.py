# SPDX-License-Identifier: BSD-2-Clause
"""echo-raw, with scapy as the judge of what a correct frame is."""

import random
import signal

import pytest
from scapy.layers.inet import IP, UDP, IPOption_NOP
from scapy.layers.l2 import ARP, Ether

from capio import manifest
from capio.machine import Machine

PEER_MAC, PEER, SERVER = "02:00:00:00:00:01", "10.0.2.2", "10.0.2.15"


def request(payload, ip=None, udp=None, source=PEER_MAC):
    return bytes(
        Ether(src=source, dst=Machine.mac)
        / IP(**{"src": PEER, "dst": SERVER} | (ip or {}))
        / UDP(**{"sport": 4000, "dport": 7} | (udp or {}))
        / payload
    )


def reply(payload, server=SERVER, port=7):
    return bytes(
        Ether(src=Machine.mac, dst=PEER_MAC)
        / IP(src=server, dst=PEER, flags="DF")
        / UDP(sport=port, dport=4000)
        / payload
    ).ljust(60, b"\0")


def who_has(address, **fields):
    arp = ARP(**{"hwsrc": PEER_MAC, "psrc": PEER, "pdst": address} | fields)
    return bytes(Ether(src=PEER_MAC, dst="ff:ff:ff:ff:ff:ff") / arp)


def serve(machine, *options):
    server = machine.start("echo-raw", *options)
    server.expect("ready")
    return server


def check_echoes(machine, sizes):
    payloads = [random.Random(size).randbytes(size) for size in sizes]
    machine.send(*map(request, payloads))
    for payload in payloads:
        assert machine.receive() == reply(payload)


@pytest.mark.parametrize("policy", manifest.shipped("e1000e"))
def test_echoes_under_every_manifest(boot, policy, abi):
    machine = boot(policy, abi=abi)
    server = serve(machine)
    check_echoes(machine, [*range(1, 140), 1470, 1471, 1472])
    server.kill(signal.SIGTERM)
    assert server.wait().check().stdout == (
        f"echo-raw: ready on 10.0.2.15:7 ({machine.mac})\necho-raw: received 142, answered 142\n"
    )


def test_echoes_every_size(boot, abi):
    machine = boot(abi=abi, log_level="blocked")
    serve(machine)
    for first in range(0, 1472, 32):
        check_echoes(machine, range(first + 1, first + 33))


@pytest.mark.parametrize("entries", [8, 24])
def test_echoes_with_other_ring_sizes(boot, edited, entries, abi):
    rings = "".join(f"[region.{name}]\nentries = {entries}\n" for name in ("tx-ring", "rx-ring"))
    machine = boot(edited(extra=rings), abi=abi)
    serve(machine)
    check_echoes(machine, range(1, 100))


def test_answers_arp_at_its_own_address_and_port(boot, abi):
    machine = boot(abi=abi)
    serve(machine, "--address", "192.0.2.9", "--port", "9")
    machine.send(
        who_has(SERVER), who_has("192.0.2.9"), request(b"x", {"dst": "192.0.2.9"}, {"dport": 9})
    )
    is_at = ARP(op="is-at", hwsrc=machine.mac, psrc="192.0.2.9", hwdst=PEER_MAC, pdst=PEER)
    assert machine.receive() == bytes(Ether(src=machine.mac, dst=PEER_MAC) / is_at).ljust(60, b"\0")
    assert machine.receive() == reply(b"x", "192.0.2.9", 9)


def test_unusual_datagrams_get_ordinary_answers(boot, abi):
    machine = boot(abi=abi)
    serve(machine)
    sums_to_zero = reply(b"\0\0")[40:42]
    assert reply(sums_to_zero)[40:42] == b"\xff\xff"
    for payload, frame in [
        (b"", request(b"")),
        (b"no checksum", request(b"no checksum", udp={"chksum": 0})),
        (sums_to_zero, request(sums_to_zero, udp={"chksum": 0})),
        (sums_to_zero, request(sums_to_zero)),
        (b"options", request(b"options", {"options": [IPOption_NOP()] * 4})),
        (b"most options", request(b"most options", {"options": [IPOption_NOP()] * 40})),
        (b"trailer", request(b"trailer") + b"\xaa" * 40),
    ]:
        machine.send(frame)
        assert machine.receive() == reply(payload)


def test_ignores_malformed_frames(boot, abi):
    machine = boot(abi=abi)
    serve(machine)
    payload = b"bad" * 30
    malformed = {
        "IP checksum": request(payload, {"chksum": 1}),
        "UDP checksum": request(payload, udp={"chksum": 1}),
        "IP checksum, with options": request(payload, {"chksum": 1, "options": [IPOption_NOP()]}),
        "last byte": request(b"odd")[:-1] + b"?",
        "options past the packet": request(b"", {"ihl": 15}),
        "IP version": request(payload, {"version": 5}),
        "short IP header": request(payload, {"ihl": 4}),
        "IP length past the frame": request(payload, {"len": 1400}),
        "IP length short of a UDP header": request(payload, {"len": 24}),
        "UDP length past the packet": request(payload, udp={"len": 1400, "chksum": 0}),
        "UDP length short of its header": request(payload, udp={"len": 7, "chksum": 0}),
        "first fragment": request(payload, {"flags": "MF"}),
        "later fragment": request(payload, {"frag": 1}),
        "other protocol": request(payload, {"proto": 6}),
        "other address": request(payload, {"dst": "10.0.2.16"}),
        "other port": request(payload, udp={"dport": 8}),
        "group source": request(payload, source="ff:ff:ff:ff:ff:ff"),
        "past the MTU": request(bytes(1473)),
        "jumbo": request(bytes(4000)),
        "cut": request(payload)[:70],
        "runt": request(payload)[:14],
        "ARP reply": who_has(SERVER, op="is-at"),
        "ARP for other hardware": who_has(SERVER)[:14] + b"\0\6" + who_has(SERVER)[16:],
    }
    for fault, frame in malformed.items():
        machine.send(frame, request(b"good"))
        assert machine.receive() == reply(b"good"), fault


@pytest.mark.parametrize("options", [["--port", "0"], ["--address", "10.0.2"], ["--bogus"], ["7"]])
def test_bad_options_are_refused(boot, options):
    result = boot().run("echo-raw", *options)
    assert result.status == 2
    assert "--port" in result.stderr or "--address" in result.stderr


def test_the_data_path_makes_no_system_call(guest):
    machine = guest()
    tracer = machine.start("slicer-test", "show_system_calls", "echo-raw")
    tracer.expect(f"({machine.mac})\nsystem call\n")  # the return from printing that it is ready
    before = tracer.stdout
    check_echoes(machine, range(1, 1473, 10))

    # Once the tracer has ended, all that it printed has arrived.
    pid = next(line for line in before.splitlines() if line.isdigit())
    machine.run("kill", "-KILL", pid, root=True).check()
    assert tracer.wait().stdout == before
