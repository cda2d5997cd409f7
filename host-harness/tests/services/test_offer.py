# SPDX-License-Identifier: BSD-2-Clause
"""A guest's service, as ordinary sockets on the host see it."""

import random
import select
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from capio import services
from capio.errors import InputError
from capio.network import packets
from capio.network.host import GUEST, HOST, HOST_ADDRESS
from capio.services import Stack


@pytest.fixture(scope="module", params=["lwip-hybrid", "lwip-purecap", "kernel-hybrid"])
def address(request, serving):
    stack, abi = request.param.split("-")
    with serving(Stack(stack), abi=abi) as (machine, _), services.offer(machine, "echo") as port:
        yield "127.0.0.1", port


def check_echo(client, size):
    """Send, shut down, and read to the end, which shows that both closes get through."""
    message = random.Random(size).randbytes(size)
    with ThreadPoolExecutor() as pool, client.makefile("rb") as stream:
        echoed = pool.submit(stream.read)
        client.sendall(message)
        client.shutdown(socket.SHUT_WR)
        assert echoed.result() == message


@pytest.mark.parametrize("size", [0, 1, 3 << 20])
def test_a_stream_comes_back_whole(address, size):
    with socket.create_connection(address, 60) as client:
        check_echo(client, size)


def test_fifty_connections_at_once(address):
    with ExitStack() as stack, ThreadPoolExecutor(50) as pool:
        clients = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(50)]
        assert len(list(pool.map(check_echo, clients, range(20_000, 20_050)))) == 50


def test_clients_that_vanish_leave_room_for_others(address):
    for _ in range(300):
        with socket.create_connection(address, 60) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.sendall(b"ab")
            assert client.recv(1) == b"a"


def test_each_udp_client_gets_its_own_answers(address):
    with ExitStack() as stack:
        sizes = 0, 1, 1472, 1473, 8000
        clients = {n: stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for n in sizes}
        for size, client in clients.items():
            client.settimeout(20)
            client.sendto(random.Random(size).randbytes(size), address)
        for size, client in clients.items():
            assert client.recvfrom(9000) == (random.Random(size).randbytes(size), address)


def test_root_in_the_guest_cannot_call_the_host(serving):
    with (
        serving(Stack.KERNEL) as (machine, _),
        services.offer(machine, "echo"),
        services.listen() as bystander,
    ):
        result = machine.run("nc", HOST_ADDRESS, str(bystander.port), root=True)
        assert "Connection refused" in result.stderr
        assert select.select([bystander.tcp], [], [], 0)[0] == []


def test_the_wire_is_lent_and_comes_back(serving):
    request = packets.udp(HOST, GUEST, b"timed")
    with serving(Stack.RAW) as (machine, _):
        with services.offer(machine, "echo"), pytest.raises(InputError, match="wire is in use"):
            machine.send(request)
        reply, nanoseconds = machine.exchange(request)
        assert packets.udp_mismatch(reply, GUEST, HOST, b"timed") is None
        assert nanoseconds > 0


def test_clients_are_reset_when_the_server_is_killed(serving):
    with serving(Stack.LWIP) as (machine, server), services.offer(machine, "echo") as port:
        with socket.create_connection(("127.0.0.1", port), 30) as client:
            client.sendall(b"a")
            assert client.recv(1) == b"a"
            # No wait of the harness's hears of this death.
            machine.start("sh", "-c", f"sleep 0.5; kill -KILL {server.pid}; sleep 99")
            with pytest.raises(ConnectionResetError):
                client.recv(1)
        with (
            socket.create_connection(("127.0.0.1", port), 30) as client,
            pytest.raises(ConnectionResetError),
        ):
            client.recv(1)

        machine.start("echo-lwip").expect("ready")
        with socket.create_connection(("127.0.0.1", port), 30) as client:
            check_echo(client, 1000)


def test_raw_has_no_memcached(artifacts):
    with pytest.raises(InputError, match="no memcached server on the raw stack"):
        services.configure(artifacts, Stack.RAW, "memcached")
