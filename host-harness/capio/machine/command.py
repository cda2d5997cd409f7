# SPDX-License-Identifier: BSD-2-Clause
"""The emulator's command line.

Nothing in it is a socket address or a path with options after it: connections are inherited
descriptors, and files are named relative to the machine's folder. So no port can clash, and no
path needs escaping or has a length limit.
"""

from dataclasses import astuple, dataclass
from pathlib import Path

from capio.machine import disks
from capio.machine.config import Config
from capio.network.host import GUEST_MAC

MAC = GUEST_MAC
WIRE_FILE = "wire.pcap"
SWITCHES = "capio.off"
"""The boot parameter that switches defences off."""

_NETWORK_CARDS = {"e1000e"}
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
    return not _NETWORK_CARDS.isdisjoint(config.devices)


def _kernel_command_line(config: Config) -> str:
    switches = [f"{SWITCHES}={','.join(config.defences_off)}"] if config.defences_off else []
    return " ".join([*_KERNEL_ARGS, *switches, *config.kernel_args])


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
    ]
    for name in config.devices:
        if name == disks.CONTROLLER:
            options += disks.options()
            continue
        device = f"{name},id={name}"
        if name in _NETWORK_CARDS:
            device += f",netdev=net,mac={MAC},romfile="
            options.append(("-netdev", f"socket,id=net,fd={fds.wire}"))
            if config.capture:
                options.append(("-object", f"filter-dump,id=wire,netdev=net,file={WIRE_FILE}"))
        options.append(("-device", device))
    flags = ["-nodefaults", "-no-user-config", "-no-reboot", "-S"]
    return [*flags, *(word for option in options for word in option), *config.qemu_args]
