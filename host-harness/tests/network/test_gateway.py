# SPDX-License-Identifier: BSD-2-Clause
"""The gateway, with the test in the place of a hostile guest."""

import select
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from capio import services
from capio.network import packets, tcp
from capio.network.cable import Cable
from capio.network.gateway import Gateway
from capio.network.host import GUEST, HOST


@pytest.fixture
def gateway():
    """The guest's end of the cable, and the address on which the service is offered."""
    (guest, wire), (ours, control) = socket.socketpair(), socket.socketpair()
    with guest, wire, control, services.listen() as ports, ThreadPoolExecutor() as pool:
        with ours:
            running = pool.submit(Gateway(Cable(wire), ports.tcp, ports.udp, 7).run, control)
            assert ours.recv(1)
            yield Cable(guest), ("127.0.0.1", ports.port)
        running.result()


def next_packet(cable):
    [frame] = cable.wait(20)
    return packets.parse_ip(frame)


def test_the_guest_reaches_only_those_who_called(gateway):
    cable, address = gateway
    with services.listen() as bystander, socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(20)
        client.sendto(b"question", address)
        port, _, payload = packets.parse_udp(next_packet(cable))
        assert payload == b"question"

        loopback = replace(HOST, ip=socket.inet_aton("127.0.0.1"))
        for target in loopback, HOST:
            if bystander.port != port:
                cable.send([packets.udp(GUEST, target.at(bystander.port), b"escape")])
            cable.send([tcp.Segment(7, bystander.port, 9, 0, tcp.SYN, 99).frame(GUEST, target)])
        refusal = tcp.parse(next_packet(cable))
        assert (refusal.flags, refusal.ack) == (tcp.RST | tcp.ACK, 10)

        cable.send([packets.udp(GUEST.at(8), HOST.at(port), b"from another port")])
        cable.send([packets.udp(GUEST, HOST.at(port), b"answer")])
        assert client.recvfrom(99) == (b"answer", address)
        assert select.select([bystander.tcp, bystander.udp], [], [], 0)[0] == []


def test_a_refusal_by_the_guest_resets_the_client(gateway):
    cable, address = gateway
    with socket.create_connection(address, 20) as client:
        syn = tcp.parse(next_packet(cable))
        cable.send([tcp.refusal(syn).frame(GUEST, HOST)])
        with pytest.raises(ConnectionResetError):
            client.recv(1)


def test_a_late_answer_never_goes_to_a_newer_client(gateway, monkeypatch):
    monkeypatch.setattr("capio.network.gateway._MAX_UDP_CLIENTS", 1)
    cable, address = gateway
    with socket.socket(type=socket.SOCK_DGRAM) as old, socket.socket(type=socket.SOCK_DGRAM) as new:
        ports = []
        for client in old, new:
            client.sendto(b"question", address)
            ports.append(packets.parse_udp(next_packet(cable))[0])
        for port, answer in zip(ports, (b"for the old", b"for the new"), strict=True):
            cable.send([packets.udp(GUEST, HOST.at(port), answer)])

        new.settimeout(20)
        assert new.recv(99) == b"for the new"
