# SPDX-License-Identifier: BSD-2-Clause
"""Ways to take one sample from a booted guest."""

import re
import select
import socket
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from capio.errors import CapioError
from capio.machine import DeadlineError, Machine
from capio.network import cable, host, packets

PROGRAM = "/bin/bench"
# The C library would pick its memcpy by the CPU's model, which differs between the variants.
_SAME_ROUTINES = ("env", "GLIBC_TUNABLES=glibc.cpu.name=generic")
_SECONDS = 600
_BATCH = 16
_REPLY_SECONDS = 30
_PAYLOADS = (64, 512, packets.MAX_PAYLOAD)


class WrongResultError(CapioError):
    """A guest did its work wrongly, so the time that it took means nothing."""

    exit_status = 1


class Sample(NamedTuple):
    value: float
    result: int = 0
    """What the benchmark computed. Every variant must give the same."""


Measure: TypeAlias = Callable[[Machine], Sample]


def boot(machine: Machine) -> Sample:
    """Seconds from starting the emulator to the guest's prompt."""
    return Sample(machine.boot_seconds)


def program(benchmark: str, count: int, machine: Machine) -> Sample:
    """Seconds of one of guest/tests/bench, by the guest's clock, which follows the host's."""
    done = machine.run(
        *_SAME_ROUTINES, PROGRAM, benchmark, str(count), traced=False, timeout=_SECONDS
    ).check()
    nanoseconds, result = map(int, done.stdout.split())
    return Sample(nanoseconds / 1e9, result)


def sweep(passes: str, machine: Machine) -> Sample:
    """Seconds to try both accesses at many places of the BAR, nearly all of them denied."""
    [device] = machine.config.devices
    sweeper = machine.start("sweep", device, "driver", passes, traced=False)
    sweeper.wait_stopped()
    started = time.perf_counter()
    sweeper.resume()
    sweeper.wait_stopped(_SECONDS)
    seconds = time.perf_counter() - started
    sweeper.resume()
    sweeper.wait().check()
    return Sample(seconds)


def echo(count: int, machine: Machine) -> Sample:
    """Seconds for the raw server to echo datagrams. They are made before, and checked after."""
    payloads = [bytes([n % 256]) * _PAYLOADS[n % len(_PAYLOADS)] for n in range(count)]
    requests = [packets.udp(host.HOST, host.GUEST, payload) for payload in payloads]
    batches = [cable.join(requests[n : n + _BATCH]) for n in range(0, count, _BATCH)]
    server = machine.start(
        "echo-raw", "--address", host.GUEST_ADDRESS, "--port", str(host.GUEST.port), traced=False
    )
    server.expect("ready")
    with machine.lend_wire() as wire:
        started = time.perf_counter()
        replies = _pump(wire, batches)
        seconds = time.perf_counter() - started
    server.terminate().check()  # or it would poll on, at the other variants' expense
    frames = cable.split(replies)
    if len(frames) != count:
        raise WrongResultError(f"{len(frames)} frames came back for {count}")
    for reply, payload in zip(frames, payloads, strict=True):
        if problem := packets.udp_mismatch(reply, host.GUEST, host.HOST, payload):
            raise WrongResultError(f"an echo is wrong: {problem}")
    return Sample(seconds)


def _pump(wire: socket.socket, batches: list[bytes]) -> bytearray:
    """Keep two batches in flight. An echo is as long as its request, so bytes are enough to count.

    Handling each frame here would time this process as much as the emulator.
    """
    replies, unsent, due = bytearray(), bytearray(), 0
    for batch in [*batches, b""]:
        unsent += batch
        while unsent or len(replies) < due:
            readable, writable, _ = select.select([wire], [wire] * bool(unsent), [], _REPLY_SECONDS)
            if writable:
                del unsent[: wire.send(unsent)]
            elif readable and (data := wire.recv(1 << 16)):
                replies += data
            else:
                raise DeadlineError("the echo server stopped answering")
        due += len(batch)
    return replies


def memory(machine: Machine) -> Sample:
    """MiB that the emulator has had resident at most."""
    return Sample(_kibibytes(machine, "VmHWM") / 1024)


def tag_storage(pages: int, machine: Machine) -> Sample:
    """MiB by which the emulator grows when that many pages, already in use, each get a tag."""
    holder = machine.start(PROGRAM, "tag-pages", str(pages), traced=False)
    sizes = []
    for _ in range(2):
        holder.wait_stopped(_SECONDS)
        sizes.append(_kibibytes(machine, "RssAnon"))
        holder.resume()
    if (tags := int(holder.wait(_SECONDS).check().stdout.split()[1])) != pages:
        raise WrongResultError(f"{tags} of {pages} pages kept their tag")
    return Sample((sizes[1] - sizes[0]) / 1024)


def _kibibytes(machine: Machine, field: str) -> int:
    status = Path(f"/proc/{machine.pid}/status").read_text()
    return int(re.findall(rf"^{field}:\s*(\d+) kB", status, re.MULTILINE)[0])
