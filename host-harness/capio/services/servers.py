# SPDX-License-Identifier: BSD-2-Clause
"""Which program gives a service on a stack, and what its guest needs."""

import time
from enum import StrEnum
from pathlib import Path
from typing import Any

from capio.build import Artifacts
from capio.build.driver import Driver
from capio.build.executable import Abi
from capio.errors import InputError
from capio.machine import Config, DeadlineError, Machine, Process, ProgramError, probe
from capio.machine.config import LogLevel
from capio.machine.process import TIMEOUT
from capio.manifest import DEFAULT, DEFAULT_ROLE, Manifest, load
from capio.network import packets
from capio.network.host import GUEST, GUEST_ADDRESS, HOST, HOST_ADDRESS, HOST_MAC
from capio.services import card, drivers


class Stack(StrEnum):
    """What lies between the card and a server."""

    KERNEL = "kernel"
    RAW = "raw"
    LWIP = "lwip"


class Service(StrEnum):
    """What a server does."""

    ECHO = "echo"
    MEMCACHED = "memcached"


PORTS: dict[str, int] = {Service.ECHO: GUEST.port, Service.MEMCACHED: 11211}
"""Where each service listens in the guest, on both TCP and UDP."""

_DRIVER = f"/lib/modules/{DEFAULT}.ko"
_DRIVER_OPTIONS = {
    "InterruptThrottleRate": 0,
    "RxIntDelay": 0,
    "RxAbsIntDelay": 0,
    "TxIntDelay": 0,
    "TxAbsIntDelay": 0,
}
_DRIVER_WORDS = " ".join(f"{name}={value}" for name, value in _DRIVER_OPTIONS.items())

BASELINE_SETTINGS = {
    "interrupt moderation": f"off: {_DRIVER_WORDS}",
    "ARP": "a permanent entry for the client, so that no probe falls into a measurement",
    "TCP": "TCP_NODELAY on every connection",
    "memcached": "the same objects and options on both stacks, with one worker thread",
}
"""What was set so that the comparison is fair to the kernel."""

_BRING_UP = (
    f"insmod {_DRIVER} {_DRIVER_WORDS}",
    f"ip address add {GUEST_ADDRESS}/24 dev eth0",
    "ip link set eth0 up",
    f"arp -s {HOST_ADDRESS} {HOST_MAC}",
)

_MEMCACHED_PORT = str(PORTS[Service.MEMCACHED])
# The item limit counts the key and the header too, so the default refuses a value of 1 MB.
_MEMCACHED_OPTIONS = ("-p", _MEMCACHED_PORT, "-U", _MEMCACHED_PORT, "-t", "1", "-I", "2m")
_COMMANDS: dict[tuple[str, str], tuple[str, ...]] = {
    (Stack.RAW, Service.ECHO): ("echo-raw",),
    (Stack.LWIP, Service.ECHO): ("echo-lwip",),
    (Stack.KERNEL, Service.ECHO): ("echo-sockets",),
    (Stack.LWIP, Service.MEMCACHED): ("memcached-lwip", *_MEMCACHED_OPTIONS),
    (Stack.KERNEL, Service.MEMCACHED): ("memcached", *_MEMCACHED_OPTIONS),
}
# memcached's datagrams start with a request's number, a part's number, and the number of parts.
_PROBES: dict[str, bytes] = {
    Service.ECHO: b"ready?",
    Service.MEMCACHED: b"\0\0\0\0\0\1\0\0version\r\n",
}
_START_SECONDS = 60
_PROBE_SECONDS = 0.05


def configure(
    artifacts: Artifacts,
    stack: Stack,
    service: str,
    manifest: Manifest | None = None,
    *,
    offered: bool = False,
    driver: Driver | None = None,
    **config: Any,
) -> Config:
    """The guest for a service. `config` takes the other fields of `Config`.

    With `offered`, no log grows with the traffic. The kernel's stack has no use for a manifest or
    a driver.
    """
    name = _command(stack, service)[0]
    large = [f"/bin/{name}"] if service == Service.MEMCACHED else []
    abi: Abi = config.setdefault("abi", "hybrid")
    if stack == Stack.KERNEL:
        config["linux_card"] = True
        files = {path: artifacts.extra(path, abi=abi) for path in large}
        files[_DRIVER] = artifacts.extra(_DRIVER)
    else:
        manifest = config["manifest"] = manifest or load(DEFAULT)
        if lack := lack_of(stack, manifest, driver):
            raise InputError(f"{manifest.path}: {service} {lack}")
        if driver:
            program = own_program(stack, driver) or driver.server(name)
            files = {drivers.path_of(program): program}
        else:
            files = {path: artifacts.extra(path, manifest.device, abi) for path in large}
            if abi == "purecap" and not large:  # a guest without it would run its hybrid namesake
                artifacts.program(name, manifest.device, abi)
    if offered:
        config = {"log_level": quiet_level(artifacts), "capture": False} | config
    config["files"] = files | config.get("files", {})
    return Config(**config)


def lack_of(stack: Stack, manifest: Manifest, driver: Driver | None = None) -> str | None:
    """Why no server can run on this stack, if none can."""
    if stack == Stack.KERNEL:
        return None
    if lack := card.lack_of_network(manifest):
        return lack
    if not driver:
        return card.lack_of_servers(manifest)
    return None if own_program(stack, driver) else driver.lack_of_servers


def own_program(stack: Stack, driver: Driver | None) -> Path | None:
    """A driver's own main() takes the place of the raw echo server."""
    return driver.program if driver and stack == Stack.RAW else None


def quiet_level(artifacts: Artifacts) -> LogLevel:
    """The fullest log that does not grow with traffic. QEMU-CHERI's has every interrupt."""
    return "blocked" if probe(artifacts.qemu).has_access_log else "none"


def start(machine: Machine, stack: Stack, service: str, driver: Driver | None = None) -> Process:
    """Start the server. On return it has answered, knows the host, and has nothing more to send.

    An echo on a user's driver has only got ready, so that its first reply is judged like the rest.
    """
    if stack == Stack.KERNEL:
        script = f"[ -e /sys/module/{DEFAULT} ] || {{ {' && '.join(_BRING_UP)}; }}"
        machine.run("sh", "-c", script, root=True).check()
        # Like ours, its server needs no privilege.
        machine.run("sysctl", "net.ipv4.ip_unprivileged_port_start=0", root=True).check()
        driver = None
    if driver and own_program(stack, driver):
        return drivers.start(machine, driver)[0]
    server = launch(machine, stack, service, driver)
    if not driver or service != Service.ECHO:
        _await_answer(machine, server, service)
    return server


def launch(
    machine: Machine,
    stack: Stack,
    service: str,
    driver: Driver | None = None,
    *options: str,
    role: str | None = None,
) -> Process:
    """Start one of our servers, by default in the card's role. An echo is ready on return."""
    name, *arguments = _command(stack, service)
    program = driver.server(name) if driver else None
    argv = [drivers.path_of(program) if program else name, *arguments, *options]
    if manifest := machine.config.manifest:
        role = role or card.role(manifest)
        if service == Service.ECHO:
            argv += ["--role", role]
        elif role != DEFAULT_ROLE:
            argv = ["env", f"CAPIO_ROLE={role}", *argv]
        role = role if role in manifest.roles else None
    if program:
        started = drivers.launch(machine, program, argv, role, follow_forks=False)
        if service == Service.ECHO:
            started.await_ready("ready", TIMEOUT)
        return started.process
    server = machine.start(*argv, role=role)
    if service == Service.ECHO:
        server.expect("ready")
    return server


def _command(stack: str, service: str) -> tuple[str, ...]:
    try:
        return _COMMANDS[stack, service]
    except KeyError:
        raise InputError(f"there is no {service} server on the {stack} stack") from None


def _await_answer(machine: Machine, server: Process, service: str) -> None:
    """Each probe has a port of its own, so the answer to the last shows that no more will come."""
    target = GUEST.at(PORTS[service])
    deadline = time.monotonic() + _START_SECONDS
    port, patience = HOST.port, _PROBE_SECONDS
    while server.result is None:
        if time.monotonic() > deadline:
            raise DeadlineError(f"`{server.command}` did not answer within {_START_SECONDS} s")
        port += 1
        probing = packets.udp(HOST.at(port), target, _PROBES[service])
        machine.send(packets.arp_request(HOST, GUEST), probing)
        while (frame := machine.poll(patience)) is not None:
            packet = packets.parse_ip(frame)
            datagram = packet and packet.protocol == packets.UDP and packets.parse_udp(packet)
            if datagram and datagram[1] == port:
                return
        patience *= 1.05  # a loaded machine may need longer for one round trip
    raise ProgramError(f"before it could answer, {server.result}")
