# SPDX-License-Identifier: BSD-2-Clause
"""What can be chosen about a guest."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from capio import paths
from capio.build.executable import Abi
from capio.errors import InputError
from capio.machine import disks
from capio.machine.attachment import Attachment
from capio.machine.limits import Limits
from capio.manifest import DEFAULT, DEFAULT_ROLE, Device, Manifest, load_pack
from capio.manifest.device import MAX_DISKS
from capio.manifest.reading import unknown

MANIFEST_PATH = "/etc/capio/manifest"
MAPS_PATH = "/etc/capio/devices"
UNPRIVILEGED_UID = 1000

LogLevel: TypeAlias = Literal["none", "blocked", "dma", "all"]


@dataclass(frozen=True, kw_only=True)
class Config:
    """The hardware and the boot-time inputs of one machine."""

    manifest: Manifest | None = None
    """Decides the device too. Without one there is no device, and no module is loaded."""
    other_manifests: Sequence[Manifest] = ()
    """Each adds a device of another kind."""
    admits_unsafe: bool = False
    """Whether a manifest may grant hazards that it does not accept."""
    linux_card: bool = False
    """The default card, with no manifest and no slicer, for Linux's own driver."""
    abi: Abi = "hybrid"
    """With "purecap", the programs that are built so too, such as echo-raw, are of that kind."""
    iommu: bool | None = None
    """Whether the machine has an SMMUv3. By default it does if a manifest needs one."""
    log_level: LogLevel = "all"
    """What the trace holds: see docs/internals/emulator.md. QEMU-CHERI logs all, or nothing."""
    capture: bool = True
    """Whether to write every frame to wire.pcap."""
    cpu: str = "morello"
    """Another model needs a kernel without Morello, as the benchmarks' baseline has."""
    cpus: int = 1
    memory_mib: int = 256
    files: Mapping[str, bytes | Path] = field(default_factory=dict)
    """Contents by absolute guest path. They get mode 0755, and replace the image's own."""
    defences_off: Sequence[str] = ()
    """Makes the guest unsafe, for a control. docs/reference/guest-interface.md has the names."""
    kernel_args: Sequence[str] = ()
    qemu_args: Sequence[str] = ()
    images: Sequence[Path] = ()
    """The machine fills this in: the initramfs of the base, and those of its devices' packs."""
    attachments: Sequence[Attachment] = ()
    """The machine fills this in too, with one for each device."""
    silence: float = 10
    """Seconds for which the guest may ignore its console before it counts as hung."""
    limits: Limits = field(default=Limits(), compare=False)
    """They change nothing in the guest, so machines that differ in them share a snapshot."""

    def __post_init__(self) -> None:
        for field_name in "defences_off", "kernel_args", "qemu_args":
            words = getattr(self, field_name)
            is_list = isinstance(words, Collection) and not isinstance(words, str)
            if not is_list or not all(isinstance(word, str) for word in words):
                kind = "names" if field_name == "defences_off" else "str"
                raise InputError(f"{field_name} takes a list of {kind}, not {words!r}")
        if not isinstance(self.files, Mapping):
            raise InputError(f"files takes a dict, not a {type(self.files).__name__}")
        for path in self.files:
            if not isinstance(path, str):
                raise InputError(f"a key of `files` is a path in the guest, as a str, not {path!r}")
        if not isinstance(self.limits, Limits):
            raise InputError(f"limits takes a capio.machine.Limits, not {self.limits!r}")
        if not isinstance(self.memory_mib, int) or self.memory_mib < 1:
            raise InputError(f"memory_mib is a positive whole number, not {self.memory_mib!r}")
        if self.defences_off and self.manifest is None:
            raise InputError("a guest without a manifest has no defence to switch off")
        if self.log_level not in get_args(LogLevel):
            levels = ", ".join(get_args(LogLevel))
            raise InputError(f"log_level is one of {levels}, not {self.log_level!r}")
        if self.abi not in get_args(Abi):
            raise InputError(f"abi is one of {', '.join(get_args(Abi))}, not {self.abi!r}")
        if self.linux_card and self.manifest is not None:
            raise InputError("linux_card needs a guest without a manifest, which locks modules out")
        if self.other_manifests and self.manifest is None:
            raise InputError("other_manifests needs a manifest")
        devices = self.devices
        kinds = {device.pci or device.name for device in self.maps}
        if len(set(devices)) != len(devices) or len(kinds) != len(devices):
            raise InputError(f"a guest can have one device of each kind, not {', '.join(devices)}")
        if len(disks.images(self.maps)) > MAX_DISKS:
            raise InputError(f"{', '.join(devices)} have more than the limit of {MAX_DISKS} disks")
        # The guest knows the names. This only keeps each one a single word of its command line.
        for name in self.defences_off:
            if not re.fullmatch(r"[\w-]{1,32}", name, re.ASCII):
                raise InputError(f"{name!r} is not the name of a defence")

    @property
    def manifests(self) -> dict[str, Manifest]:
        """Every manifest, by its path in the guest."""
        others = {f"{MANIFEST_PATH}{n}": other for n, other in enumerate(self.other_manifests, 2)}
        return {MANIFEST_PATH: self.manifest, **others} if self.manifest else {}

    @property
    def devices(self) -> list[str]:
        """The kind of each device."""
        return [device.name for device in self.maps]

    @property
    def maps(self) -> list[Device]:
        """The map of each device."""
        if self.linux_card:
            return [load_pack(paths.DEVICES / DEFAULT)]
        return [manifest.device for manifest in self.manifests.values()]

    def user_of(self, role: str | None = None) -> int:
        """The uid for a program in `role`. That defaults to "driver", or else the first role."""
        users = {
            name: manifest.users.get(name, UNPRIVILEGED_UID)
            for manifest in reversed(self.manifests.values())
            for name in manifest.roles
        }
        if role is None:
            roles = self.manifest.roles if self.manifest else ()
            role = DEFAULT_ROLE if DEFAULT_ROLE in roles or not roles else roles[0]
            return users.get(role, UNPRIVILEGED_UID)
        if not users:
            raise InputError(f"no manifest of this guest has a role, so there is no {role!r}")
        if not isinstance(role, str) or role.lower() not in users:
            raise InputError(unknown("role", role, users))
        return users[role.lower()]

    @property
    def has_iommu(self) -> bool:
        """Whether the machine gets the SMMU. Switching that defence off takes it away."""
        if self.iommu is not None:
            return self.iommu
        needed = any(manifest.iommu for manifest in self.manifests.values())
        return needed and "iommu" not in self.defences_off
