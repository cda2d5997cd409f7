# SPDX-License-Identifier: BSD-2-Clause
"""The emulator's command line.

Nothing in it is a socket address or a path with options after it: connections are inherited
descriptors, and files are named relative to the machine's folder. So no port can clash, and no
path needs escaping or has a length limit.
"""

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from capio.build import model
from capio.machine import disks, hardware
from capio.machine.config import Config
from capio.network.host import GUEST_MAC

MAC = GUEST_MAC
WIRE_FILE = "wire.pcap"
CAPTURE = {"qom-type": "filter-dump", "id": "wire", "netdev": "net", "file": WIRE_FILE}
SWITCHES = "capio.off"
"""The boot parameter that switches defences off."""

# By whether the device is PCI Express. The name of a device has no capitals, so no id can clash.
_BRIDGES = {
    False: "pci-bridge,id=Bridge{0},chassis_nr={0},shpc=off,msi=off",
    True: "pcie-root-port,id=Bridge{0},chassis={0},hotplug=off",
}
# An oops is a panic, and a panic ends the emulator. So is the lack of our init, for which Linux
# would otherwise run BusyBox's.
_KERNEL_ARGS = ("console=ttyAMA0", "init=/init", "oops=panic", "panic=-1")


@dataclass(frozen=True)
class Descriptors:
    """What the emulator inherits."""

    monitor: int
    console: int
    results: int
    wire: int
    initramfs: int
    dump: int

    def all(self) -> tuple[int, ...]:
        """Every descriptor."""
        return astuple(self)


def inherited(fd: int) -> str:
    """The path by which the emulator opens a file that it inherited."""
    return f"/proc/self/fd/{fd}"


def has_network(config: Config) -> bool:
    """Whether the machine gets a network card."""
    return any(device.backend == "network" for device in config.maps)


def disk_file(image: str) -> dict[str, Any]:
    """The block node of an image's file. Disks are scratch, so they are never synced."""
    node = {"driver": "file", "node-name": f"file-{image}"}
    return node | {"filename": image, "cache": {"no-flush": True}}


def disk(image: str) -> dict[str, Any]:
    """The block node above that, which a device is given."""
    return {"driver": "raw", "node-name": image, "file": disk_file(image)["node-name"]}


def _kernel_command_line(config: Config) -> str:
    switches = [f"{SWITCHES}={','.join(config.defences_off)}"] if config.defences_off else []
    small = [f"pci:{each.found.pci_id}" for each in config.attachments if each.has_small_bar]
    alignment = [f"pci=resource_alignment={';'.join(small)}"] if small else []
    return " ".join([*_KERNEL_ARGS, *switches, *alignment, *config.kernel_args])


def _device_options(config: Config, wire: int) -> Iterator[tuple[str, str]]:
    """The first network card gets the wire."""
    card = next((device for device in config.maps if device.backend == "network"), None)
    images = disks.images(config.maps)
    for image in images:
        yield from (("-blockdev", json.dumps(node)) for node in (disk_file(image), disk(image)))

    for number, attached in enumerate(config.attachments, 1):
        options = {"romfile": ""}
        if attached.needs_bridge:
            yield "-device", _BRIDGES[attached.found.express].format(number)
            options |= {"bus": f"Bridge{number}", "addr": "0"}
        if card and attached.device.name == card.name:
            options |= {"netdev": "net", "mac": MAC}
            yield "-netdev", f"socket,id=net,fd={wire}"
            if config.capture:
                yield "-object", json.dumps(CAPTURE)
        if attached.device.backend == "disk" and not attached.disks:
            options["drive"] = images.pop(0)
        for backend in hardware.backends(attached.found.properties - options.keys()):
            if backend != "netdev" and not (backend == "drive" and attached.disks):
                options[backend] = f"{backend}{number}"
                yield hardware.stand_in(backend, options[backend])
        yield "-device", ",".join([attached.found.argument, *map("=".join, options.items())])
        yield from (("-device", f"{disk},drive={images.pop(0)}") for disk in attached.disks)


def arguments(config: Config, kernel: Path, fds: Descriptors) -> list[str]:
    """The arguments that every emulator gets. The machine starts paused."""
    options = [
        ("-M", "virt,gic-version=3" + ",iommu=smmuv3" * config.has_iommu),
        ("-cpu", config.cpu),
        ("-smp", str(config.cpus)),
        ("-m", str(config.memory_mib)),
        ("-display", "none"),
        ("-kernel", str(kernel.absolute())),
        ("-initrd", inherited(fds.initramfs)),
        ("-append", _kernel_command_line(config)),
        ("-chardev", f"socket,id=monitor,fd={fds.monitor}"),
        ("-mon", "chardev=monitor,mode=control"),
        ("-chardev", f"socket,id=console,fd={fds.console}"),
        ("-serial", "chardev:console"),
        ("-chardev", f"socket,id=results,fd={fds.results}"),
        ("-device", "virtio-serial-device,max_ports=2"),
        ("-device", "virtserialport,chardev=results,nr=1"),
        *_device_options(config, fds.wire),
    ]
    flags = ["-nodefaults", "-no-user-config", "-no-reboot", "-S"]
    flags += model.arguments([path for each in config.attachments for path in each.models])
    return [*flags, *(word for option in options for word in option), *config.qemu_args]
