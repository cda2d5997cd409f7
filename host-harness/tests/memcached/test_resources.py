# SPDX-License-Identifier: BSD-2-Clause
"""What memcached on lwIP keeps, and what it asks of the kernel."""

import socket
import struct
from contextlib import ExitStack

from capio import services
from capio.machine import Machine
from capio.services import Stack

RESET_ON_CLOSE = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def end_in_every_way(server):
    with server.connect() as client:
        assert client.ask(b"quit") == b""
    for unfinished in (b"", b"set a 0 0 9999\r\nhalf", b"get large\r\n" * 3):
        for ending in ("close", "reset", "half-close"):
            with server.connect() as client:
                client.ask(b"version")
                client.socket.sendall(unfinished)
                if ending == "reset":
                    client.socket.setsockopt(*RESET_ON_CLOSE)
                elif ending == "half-close":
                    client.socket.shutdown(socket.SHUT_WR)
                    client.replies.read()


def test_connections_leave_nothing_behind_however_they_end(serve, abi):
    with serve(Stack.LWIP, threads=4, abi=abi) as server, server.connect() as client:

        def descriptors_at_rest():
            server.wait_until(lambda: client.statistic(b"curr_connections") == at_rest)
            return server.shell("ls fd").split()

        client.set(b"large", bytes(100_000))
        at_rest = 1 + 4  # ours, and the UDP socket once for each worker
        before = descriptors_at_rest()
        for _ in range(4):
            end_in_every_way(server)
        assert descriptors_at_rest() == before

        counters = server.stop()
    assert counters["sockets"] == 3  # the listener, the UDP socket and `client`
    assert counters["connections"] == 1
    assert counters["segments_held"] == 0
    assert counters["buffers_held"] == 0


def test_the_worker_of_a_busy_connection_stays_out_of_the_kernel(serve, abi):
    requests = 2000
    with serve(Stack.LWIP, threads=4, abi=abi) as server, server.connect() as client:

        def sleeps():
            workers = "$(grep -l mc-worker task/*/status)"
            lines = server.shell(f"grep -h ^voluntary {workers}").splitlines()
            assert len(lines) == 4
            return sum(int(line.split()[1]) for line in lines)

        client.set(b"key", b"value")
        before = sleeps()
        for _ in range(requests):
            assert client.get(b"key") == b"value"

        assert sleeps() - before < requests / 10


def test_a_full_transmit_ring_loses_nothing(serve):
    value = bytes(range(256)) * 800
    answer = b"VALUE large 0 %d\r\n%b\r\nEND\r\n" % (len(value), value)
    with serve(Stack.LWIP, threads=1, program="memcached-slow-card") as server, ExitStack() as ends:
        clients = [ends.enter_context(server.connect()) for _ in range(8)]
        clients[0].set(b"large", value)
        for client in clients:
            client.socket.sendall(b"get large\r\n")
        for client in clients:
            assert client.replies.read(len(answer)) == answer
        assert server.ask_by_udp(b"get large", len(answer)) == answer

        assert server.stop()["queue_full"] > 0


def test_a_card_that_is_taken_is_named(serve):
    with serve(Stack.LWIP) as server:
        second = server.machine.run("memcached-lwip")

        assert second.status != 0
        assert "e1000e" in second.stderr
        assert server.answers()


def test_a_second_offer_is_not_held_up_by_the_connections_of_the_first(artifacts, tmp_path):
    """memcached closes first, so lwIP keeps the connection in TIME-WAIT."""
    config = services.configure(artifacts, Stack.LWIP, "memcached", offered=True, silence=60)
    with Machine(artifacts, tmp_path, config) as machine:
        services.start(machine, Stack.LWIP, "memcached")
        for _ in range(2):
            with (
                services.offer(machine, "memcached") as port,
                socket.create_connection(("127.0.0.1", port), 60) as client,
                client.makefile("rb") as replies,
            ):
                client.sendall(b"version\r\nquit\r\n")
                assert replies.read().startswith(b"VERSION")
                client.shutdown(socket.SHUT_WR)
                machine.run("true").check()  # time for the FIN to get through
