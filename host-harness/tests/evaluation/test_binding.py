# SPDX-License-Identifier: BSD-2-Clause
"""YCSB and our binding, against a small memcached on the host that can be told to misbehave."""

import re
import shutil
import socket
import subprocess
import threading
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from capio import services
from capio.errors import InputError
from capio.evaluation import ycsb
from capio.evaluation.model import WrongReplyError

pytestmark = pytest.mark.skipif(bool(ycsb.skip_reason()), reason=str(ycsb.skip_reason()))
RECORDS = 20


class Store:
    def __init__(self):
        self.values, self.seen, self.fault, self.drops = {}, Counter(), None, 0

    def answer(self, request):
        line, _, body = request.partition(b"\r\n")
        verb, key = line.split()[:2]
        self.seen[verb.decode()] += 1
        if verb == b"set":
            if self.fault != "forgets":
                self.values[key] = body[:-2]
            return b"SERVER_ERROR \x1b[2J\r\n" if self.fault == "refuses" else b"STORED\r\n"
        if self.fault == "misses":
            return b"END\r\n"
        value = self.values[key]
        if self.fault == "corrupts":
            value = value[:500] + bytes([value[500] ^ 1]) + value[501:]
        return b"VALUE %s 0 %d\r\n%s\r\nEND\r\n" % (key, len(value), value)

    def stream(self, listener):
        with suppress(OSError):
            while True:
                connection = listener.accept()[0]
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with connection, connection.makefile("rb") as file:
                    for line in file:
                        body = file.read(int(line.split()[4]) + 2) if line[:3] == b"set" else b""
                        reply = self.answer(line + body)
                        connection.sendall(reply[:7])
                        connection.sendall(reply[7:])

    def datagrams(self, listener):
        """Every reply comes in two parts, after a stray one with another request's id."""
        with suppress(OSError):
            while (received := listener.recvfrom(2000))[0]:
                request, peer = received
                if self.drops:
                    self.drops -= 1
                    continue
                reply = self.answer(request[8:])
                listener.sendto(b"\xff\xff\0\0\0\1\0\0END\r\n", peer)
                for number, part in enumerate((reply[:4], reply[4:])):
                    listener.sendto(request[:2] + bytes([0, number, 0, 2, 0, 0]) + part, peer)


@contextmanager
def serving():
    store = Store()
    with services.listen() as listeners:
        store.port = listeners.port
        for serve, listener in ((store.stream, listeners.tcp), (store.datagrams, listeners.udp)):
            threading.Thread(target=serve, args=[listener], daemon=True).start()
        yield store
        for listener in (listeners.tcp, listeners.udp):
            with suppress(OSError):  # it wakes the thread even so
                listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def program():
    return ycsb.ensure()


@pytest.fixture(scope="module")
def client(program, tmp_path_factory):
    with ycsb.client(program, RECORDS, tmp_path_factory.mktemp("ycsb") / "log") as running:
        yield running


@pytest.fixture(scope="module")
def stores():
    """The client knows a server by its port, so no port may be used twice."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def store(client, stores):
    running = stores.enter_context(serving())
    client.load(running.port)
    assert len(running.values) == RECORDS
    running.seen.clear()
    return running


@pytest.mark.parametrize("transport", ["tcp", "udp"])
@pytest.mark.parametrize(
    ("workload", "gets", "sets"), [("A", 0.5, 0.5), ("B", 0.95, 0.05), ("F", 1, 0.5)]
)
def test_workloads_have_their_mix(client, store, transport, workload, gets, sets):
    block = client.run(store.port, transport, workload, 1000)
    assert len(block.nanoseconds) == 1000
    assert min(block.nanoseconds) > 0
    # YCSB cannot be seeded. This is more than six standard deviations.
    assert store.seen["get"] / 1000 == pytest.approx(gets, abs=0.1)
    assert store.seen["set"] / 1000 == pytest.approx(sets, abs=0.1)
    assert store.seen["set"]
    assert min(map(len, store.values.values())) > 1000


@pytest.mark.parametrize("transport", ["tcp", "udp"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("corrupts", "does not have the value"),
        ("forgets", "does not have the value"),
        ("misses", "is missing"),
        ("refuses", r"got SERVER_ERROR \?\[2J, not STORED"),
    ],
)
def test_wrong_replies_are_caught(client, store, transport, fault, words):
    store.fault = fault
    with pytest.raises(WrongReplyError, match=words):
        client.run(store.port, transport, "A", 500)


def test_lost_datagrams_are_counted_and_a_silent_server_is_an_error(program, tmp_path):
    with serving() as store, ycsb.client(program, RECORDS, tmp_path / "log", 400) as client:
        client.load(store.port)
        store.drops = 1
        block = client.run(store.port, "udp", "B", 3)
        assert block.lost >= 1
        assert len(block.nanoseconds) == 3
        assert block.nanoseconds[0] >= 400e6
        store.drops = 100
        with pytest.raises(WrongReplyError, match="no reply"):
            client.run(store.port, "udp", "B", 1)


def test_the_binding_works_under_ycsbs_own_client(program):
    with serving() as store:
        for phase, operation in (("-load", "INSERT"), ("-t", "READ")):
            argv = ["java", "-cp", program.classpath, "site.ycsb.Client", phase]
            for setting in (
                "db=capio.Memcached",
                "workload=site.ycsb.workloads.CoreWorkload",
                f"memcached.port={store.port}",
                *("recordcount=9", "operationcount=9", "readproportion=1", "updateproportion=0"),
                "dataintegrity=true",
            ):
                argv += ["-p", setting]
            said = subprocess.run(argv, capture_output=True, text=True, timeout=120).stdout
            assert f"[{operation}], Return=OK, 9" in said
    assert "[VERIFY], Return=OK, 9" in said


def test_given_jars_are_checked(program, tmp_path, monkeypatch):
    jars = [
        Path(shutil.copyfile(j, tmp_path / Path(j).name)) for j in program.classpath.split(":")[1:]
    ]
    monkeypatch.setenv(ycsb.JARS_SETTING, str(tmp_path))
    assert str(jars[0]) in ycsb.ensure().classpath
    jars[0].write_bytes(jars[0].read_bytes() + b"\0")
    with pytest.raises(InputError, match=re.escape(f"{jars[0]} has the SHA-256")):
        ycsb.ensure()
