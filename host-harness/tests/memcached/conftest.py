# SPDX-License-Identifier: BSD-2-Clause

import functools
import signal
import socket
import struct
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from capio import paths, services
from capio.build import compiler
from capio.machine import Machine
from capio.services import Stack

PATIENCE = 60  # seconds: only a hang takes this long
UDP_HEADER = struct.Struct("!4H")  # request, part, parts, 0
PROBES = {Stack.KERNEL: "/bin/socket-probe", Stack.LWIP: "/bin/socket-probe-lwip"}
TEST_PROGRAMS = {
    "/bin/socket-probe": ["main.c", "library.c", "process.c"],
    "/bin/socket-probe-lwip": ["main.c", "library.c", "process.c", "-lcapio-sockets"],
    "/bin/memcached-slow-card": [
        *("slow-card.c", "-l:memcached.a", "-l:libevent.a"),
        *("-Wl,--wrap=capio_nic_send_counted", "-lcapio-sockets"),
    ],
}


class Client:
    """Enough of memcached's text protocol."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.replies = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.replies.close()
        self.socket.close()

    def ask(self, request):
        self.socket.sendall(request + b"\r\n")
        return self.replies.readline().rstrip()

    def set(self, key, value):
        assert self.ask(b"set %b 0 0 %d\r\n%b" % (key, len(value), value)) == b"STORED"

    def get(self, key):
        if (header := self.ask(b"get " + key)) == b"END":
            return None
        value = self.replies.read(int(header.split()[3]))
        assert self.replies.read(7) == b"\r\nEND\r\n"
        return value

    def lines(self, request):
        lines = [self.ask(request)]
        while lines[-1] != b"END":
            assert lines[-1], "the server has gone"
            lines.append(self.replies.readline().rstrip())
        return lines[:-1]

    def statistics(self, kind=b""):
        return dict(line.split()[1:3] for line in self.lines(b"stats " + kind))

    def statistic(self, name):
        return int(self.statistics()[name])


class Server:
    """A memcached in a guest, and its port on the host."""

    def __init__(self, machine, process, port):
        self.machine, self.process, self.port = machine, process, port

    def connect(self):
        return Client(self.port)

    def ask_by_udp(self, request, size):
        """Return an answer of that size, whose parts must come numbered and in order."""
        answer = b""
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
            udp.settimeout(PATIENCE)
            udp.sendto(UDP_HEADER.pack(77, 0, 1, 0) + request + b"\r\n", ("127.0.0.1", self.port))
            expected = 0
            while len(answer) < size:
                datagram = udp.recv(2000)
                number, part, parts, _ = UDP_HEADER.unpack_from(datagram)
                assert (number, part) == (77, expected)
                expected = (part + 1) % parts  # END is numbered as an answer of its own
                answer += datagram[UDP_HEADER.size :]
        return answer

    def answers(self):
        with suppress(ConnectionError), self.connect() as client:
            return client.ask(b"version").startswith(b"VERSION")

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.process.running, self.process.result
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def shell(self, script):
        """Run a script in the server's folder of /proc."""
        script = f"cd /proc/{self.process.pid} && {script}"
        return self.machine.run("sh", "-c", script, root=True).check().stdout

    def stop(self):
        """Return the socket layer's counters."""
        self.process.kill(signal.SIGTERM)
        words = self.process.wait().check().stderr.splitlines()[-1].split()[1:]
        return {name: int(value) for name, value in (word.split("=") for word in words)}


@pytest.fixture(scope="session")
def built(artifacts, tmp_path_factory):
    """Gives the file for a guest's path: one of guest/tests/sockets, or else of the build."""

    @functools.cache
    def build(path, abi):
        if path not in TEST_PROGRAMS:
            return artifacts.extra(path, abi=abi)
        program = tmp_path_factory.mktemp("program") / Path(path).name
        arguments = ["-Werror", "-s", *TEST_PROGRAMS[path]]
        sdk = artifacts.sdk(abi=abi)
        compiler.compile_program(sdk, arguments, paths.GUEST / "tests/sockets", program)
        return program

    return build


@pytest.fixture(scope="session")
def serve(artifacts, built, tmp_path_factory):
    @contextmanager
    def serve(stack, threads=None, cpus=1, program="memcached-lwip", abi="hybrid", options=()):
        files = {f"/bin/{program}": built(f"/bin/{program}", abi)}
        settings = {"cpus": cpus, "files": files, "silence": PATIENCE, "abi": abi}
        config = services.configure(artifacts, stack, "memcached", offered=True, **settings)
        with ExitStack() as ends:
            machine = ends.enter_context(Machine(artifacts, tmp_path_factory.mktemp(stack), config))
            if threads:
                assert stack == Stack.LWIP
                process = machine.start(program, f"-t{threads}", "-U11211", "-I2m", *options)
            else:
                process = services.start(machine, stack, "memcached")
            port = ends.enter_context(services.offer(machine, "memcached"))
            server = Server(machine, process, port)
            server.wait_until(server.answers)
            yield server

    return serve


class Host(services.Peer):
    """Outlives each probe, so that it never takes a port on which a connection lingers."""

    connection = probe = None

    def __init__(self, machine, server, program):
        super().__init__(machine, server)
        self._program = program

    def send(self, frame):
        self._machine.send(frame)

    def start(self, *calls, environment=(), may_end=False):
        """Start guest/tests/sockets."""
        self.probe = self._machine.start("env", *environment, self._program, *calls)
        self._server = SimpleNamespace(result=None) if may_end else self.probe
        return self.probe


@pytest.fixture(scope="module")
def hosts(artifacts, built, abi, tmp_path_factory):
    """For each stack, the client of a guest that has the probe."""
    with ExitStack() as ends:
        booted = {}
        for stack, probe in PROBES.items():
            config = services.configure(artifacts, stack, "echo", offered=True, silence=PATIENCE)
            config = replace(config, files={**config.files, probe: built(probe, abi)})
            machine = ends.enter_context(Machine(artifacts, tmp_path_factory.mktemp(stack), config))
            echo = services.start(machine, stack, "echo")  # which sets the kernel's card up
            echo.kill(signal.SIGTERM)
            echo.wait()
            booted[stack] = Host(machine, echo, probe)
        yield booted
