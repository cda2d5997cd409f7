# SPDX-License-Identifier: BSD-2-Clause
"""`capio serve`, from start to each way of ending."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from capio import services
from capio.cli import serve as command
from capio.errors import TestbedError

COMMAND = [sys.executable, "-m", "capio", "serve"]


@pytest.fixture
def serve(artifacts, tmp_path):
    @contextmanager
    def start(*arguments):
        with subprocess.Popen(
            [*COMMAND, *map(str, arguments), "--port", "0"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(tmp_path)},
        ) as process:
            try:
                line = next((line for line in process.stdout if "ready" in line), None)
                assert line, process.stderr.read()
                yield process, ("127.0.0.1", int(re.search(r"127\.0\.0\.1:(\d+)", line)[1]))
            finally:
                process.kill()

    return start


def child(process, word):
    """The process that this one started, and whose command line has the word."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
            if parent == process.pid and word in stat.with_name("cmdline").read_text():
                return int(stat.parent.name)
        except OSError:  # it has ended
            continue
    raise AssertionError(f"no child has {word}")


@pytest.mark.parametrize(("stack", "ending"), [("lwip", "SIGINT"), ("kernel", "SIGTERM")])
def test_memcached_is_served_until_a_signal(serve, tmp_path, stack, ending):
    with serve("memcached", "--stack", stack) as (process, address):
        with socket.create_connection(address, 20) as client:
            client.sendall(b"set key 0 0 5\r\nvalue\r\n")
            assert client.recv(99) == b"STORED\r\n"
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.settimeout(20)
            header = b"\0\7\0\0\0\1\0\0"
            client.sendto(header + b"get key\r\n", address)
            assert client.recv(99) == header + b"VALUE key 0 5\r\nvalue\r\nEND\r\n"
        emulator = child(process, "-kernel")
        process.send_signal(signal.Signals[ending])
        assert process.wait(20) == 0, process.stderr.read()
    assert not Path(f"/proc/{emulator}").exists()
    assert not list(tmp_path.iterdir())
    with services.listen(address[1]):
        pass


@pytest.mark.parametrize("stack", ["lwip", "kernel"])
def test_a_pure_capability_memcached_is_served(serve, stack):
    with serve("memcached", "--abi", "purecap", "--stack", stack) as (process, address):
        with socket.create_connection(address, 20) as client, client.makefile("rb") as replies:
            client.sendall(b"stats\r\nquit\r\n")
            assert b"STAT pointer_size 128\r\n" in replies.readlines()
        process.terminate()
        assert process.wait(20) == 0, process.stderr.read()


def test_the_logs_do_not_grow(serve, tmp_path):
    def sizes():
        return {path.name: path.stat().st_size for path in (tmp_path / "logs").iterdir()}

    with serve("echo", "--out", tmp_path / "logs") as (process, address):
        before = sizes()
        with socket.create_connection(address, 20) as client:
            for _ in range(200):
                client.sendall(b"x")
                assert client.recv(1) == b"x"
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2.5)  # the harness asks after 2 s whether the guest is alive
        assert "console.log" in before
        assert any(sizes() == before for _ in range(100_000))  # it may be asking just now


@pytest.mark.parametrize(
    ("word", "complaint"),
    [("-kernel", "the emulator died of signal 9"), ("gateway", "the gateway ended")],
)
def test_a_dead_part_ends_it(serve, word, complaint):
    with serve("echo") as (process, _):
        os.kill(child(process, word), signal.SIGKILL)
        assert process.wait(20) == 3
        assert complaint in process.stderr.read()


def test_a_dead_server_ends_it(artifacts, monkeypatch):
    def start_doomed(machine, stack, service, driver, start=services.start):
        server = start(machine, stack, service)
        machine.start("sh", "-c", f"sleep 0.5; kill -KILL {server.pid}")
        return server

    monkeypatch.setattr(services, "start", start_doomed)
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    with pytest.raises(
        TestbedError, match=r"the server ended: `echo-lwip.*` was killed by SIGKILL"
    ):
        command.serve(services.Service.ECHO, 0, qemu=artifacts.qemu)


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
def test_a_busy_port_is_refused_before_booting(kind):
    with socket.socket(type=kind) as busy:
        busy.bind(("127.0.0.1", 0))
        port = busy.getsockname()[1]
        done = subprocess.run(
            [*COMMAND, "echo", "--port", str(port)], capture_output=True, text=True, timeout=60
        )
    assert (done.returncode, done.stdout) == (2, "")
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in done.stderr
