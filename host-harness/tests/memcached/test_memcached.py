# SPDX-License-Identifier: BSD-2-Clause
"""memcached on lwIP, as its clients see it."""

import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from capio.services import Stack

MEGABYTE = 1 << 20
SHAPES = {
    "1-thread": {"threads": 1},
    "4-threads": {"threads": 4},
    "4-threads-2-cpus": {"threads": 4, "cpus": 2},
    "purecap": {"abi": "purecap"},
    "purecap-4-threads-2-cpus": {"abi": "purecap", "threads": 4, "cpus": 2},
}


def noise(size):
    return random.Random(size).randbytes(size)


def memccapable(server):
    command = ["memccapable", "-h", "127.0.0.1", "-p", str(server.port), "-t", "60"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout.splitlines()


@pytest.fixture(scope="module")
def kernels_results(serve):
    with serve(Stack.KERNEL) as server:
        return memccapable(server)


@pytest.fixture(scope="module", params=SHAPES)
def server(request, serve, kernels_results):
    with serve(Stack.LWIP, **SHAPES[request.param]) as server:
        yield server


def test_memccapable_gives_the_kernels_results(server, kernels_results):
    status, lines = memccapable(server)

    assert (status, lines) == kernels_results
    for protocol in ("ascii", "binary"):
        assert sum(line.startswith(protocol) and "[pass]" in line for line in lines) > 20


@pytest.mark.parametrize("size", [0, 1, 1459, 1460, 64240, 65537, MEGABYTE])
def test_a_value_comes_back_whole(server, size):
    with server.connect() as client:
        client.set(b"whole", noise(size))
        assert client.get(b"whole") == noise(size)


def test_fifty_connections_at_once(server):
    def work(number, client):
        for turn in range(5):
            key, value = b"key%d" % number, noise(number * 400 + turn)
            client.set(key, value)
            assert client.get(key) == value

    with ExitStack() as ends, ThreadPoolExecutor(50) as pool:
        clients = [ends.enter_context(server.connect()) for _ in range(50)]
        list(pool.map(work, range(50), clients))
        assert clients[0].statistic(b"curr_connections") >= 50


@pytest.mark.parametrize("size", [1, 1300, 200_000])
def test_udp_answers_in_as_many_datagrams_as_it_takes(server, size):
    with server.connect() as client:
        client.set(b"udp", noise(size))
    answer = b"VALUE udp 0 %d\r\n%b\r\nEND\r\n" % (size, noise(size))

    assert server.ask_by_udp(b"get udp", len(answer)) == answer


def test_a_client_that_stops_reading_holds_up_no_other(server):
    with server.connect() as slow, server.connect() as other:
        slow.set(b"large", noise(MEGABYTE // 2))
        slow.socket.sendall(b"get large\r\n" * 40)
        for number in range(50):
            other.set(b"small", noise(number))
            assert other.get(b"small") == noise(number)
        assert slow.replies.readline() == b"VALUE large 0 %d\r\n" % (MEGABYTE // 2)
        assert slow.replies.read(MEGABYTE // 2) == noise(MEGABYTE // 2)


def test_a_half_closed_connection_gets_its_answers(server):
    with server.connect() as client:
        client.set(b"half", noise(100_000))
        client.socket.sendall(b"get half\r\n")
        client.socket.shutdown(socket.SHUT_WR)
        assert client.replies.read() == b"VALUE half 0 100000\r\n%b\r\nEND\r\n" % noise(100_000)


def test_a_side_thread_can_borrow_a_connection(server):
    with server.connect() as watcher, server.connect() as client:
        assert watcher.ask(b"watch fetchers") == b"OK"
        client.set(b"watched", b"x")
        client.get(b"watched")
        assert b"key=watched" in watcher.replies.readline()
