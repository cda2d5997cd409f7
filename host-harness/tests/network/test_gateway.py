# SPDX-License-Identifier: BSD-2-Clause
"""The gateway, with the test in the place of a hostile guest."""

import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from capio import services
from capio.network import packets, tcp
from capio.network.cable import Cable
from capio.network.gateway import Gateway
from capio.network.host import GUEST, HOST


@pytest.fixture
def controlled():
    """The guest's end of the cable, the service's address, and the harness's socket."""
    (guest, wire), (ours, control) = socket.socketpair(), socket.socketpair()
    with guest, wire, control, services.listen() as ports, ThreadPoolExecutor() as pool:
        with ours:
            running = pool.submit(Gateway(Cable(wire), ports.tcp, ports.udp, 7).run, control)
            assert ours.recv(1)
            yield Cable(guest), ("127.0.0.1", ports.port), ours
        if guest.fileno() >= 0:
            running.result()


@pytest.fixture
def gateway(controlled):
    return controlled[:2]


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


class Server:
    """The guest's side of the next connection."""

    def __init__(self, cable):
        self.cable, self.sent = cable, 0
        self.syn = tcp.parse(next_packet(cable))
        self.send(tcp.SYN | tcp.ACK)
        self.sent = 1
        next_packet(cable)

    def send(self, flags, data=b""):
        ack = (self.syn.seq + 1) % 2**32
        segment = tcp.Segment(7, self.syn.source, self.sent, ack, flags, 9999, data=data)
        self.cable.send([segment.frame(GUEST, HOST)])
        self.sent += len(data)

    def write(self, data):
        """Returns once the gateway has acknowledged all of it."""
        for at in range(0, len(data), 4000):
            self.send(tcp.ACK, data[at : at + 4000])
            while self.sent not in [
                tcp.parse(packets.parse_ip(frame)).ack for frame in self.cable.wait(20)
            ]:
                pass


def slow_client(address):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(20)
    client.connect(address)
    return client


def read_until_reset(client):
    received = bytearray()
    with pytest.raises(ConnectionResetError):  # noqa: PT012
        while data := client.recv(65536):
            received += data
    return received


@pytest.mark.parametrize("end", ["reset", "server", "offer", "emulator"])
def test_what_was_acknowledged_arrives_before_the_reset(controlled, end, monkeypatch):
    monkeypatch.setattr("capio.network.gateway._PROBE_SECONDS", 0.01)
    monkeypatch.setattr("capio.network.gateway.LAST_DELIVERY_SECONDS", 20)
    cable, address, control = controlled
    data = bytes(range(250)) * 240
    with slow_client(address) as client:
        server = Server(cable)
        server.write(data)
        {
            "reset": lambda: server.send(tcp.RST),
            "server": lambda: control.send(b"?"),
            "offer": control.close,
            "emulator": cable.connection.close,
        }[end]()
        time.sleep(0.2)

        assert read_until_reset(client) == data


def test_a_client_that_writes_before_it_reads_gets_all_before_the_reset(gateway):
    cable, address = gateway
    with slow_client(address) as client:
        server = Server(cable)
        server.write(bytes(60_000))
        server.send(tcp.RST)
        client.sendall(bytes(20 << 20))

        assert read_until_reset(client) == bytes(60_000)


def test_a_server_that_still_answers_keeps_its_clients(controlled, monkeypatch):
    monkeypatch.setattr("capio.network.gateway._PROBES", 1)
    cable, address, control = controlled
    with socket.create_connection(address, 20) as client:
        server = Server(cable)
        control.send(b"?")
        assert packets.asks_for(cable.wait(20)[0], GUEST)
        cable.send([packets.arp_reply(GUEST, HOST)])
        assert tcp.parse(next_packet(cable)).flags == tcp.ACK  # a new stack would reset it
        time.sleep(0.7)
        server.write(b"alive")

        assert client.recv(9) == b"alive"
