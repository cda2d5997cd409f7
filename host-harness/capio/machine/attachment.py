# SPDX-License-Identifier: BSD-2-Clause
"""Works out how to attach a device from its map, and checks the map against the emulator."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from capio.build import model
from capio.errors import InputError
from capio.machine import hardware
from capio.machine.hardware import PciDevice
from capio.manifest import Device, ManifestError
from capio.manifest.reading import Problem

_PAGE_SIZE = 4096
_SECTOR_SIZE = 512
_DEFAULTS = {
    # Or virtio would bypass the IOMMU, and take its doorbells without the log seeing them.
    "disable-legacy": "on",
    "iommu_platform": "on",
    "ioeventfd": "off",
    "serial": "capio",
}
"""For each device that has the property, unless its map sets it."""


@dataclass(frozen=True)
class Attachment:
    """A device as the emulator is to be given it."""

    device: Device
    found: PciDevice
    disks: tuple[str, ...]
    """The `-device` argument of each disk that is a device of its own, less `drive=`."""
    models: tuple[Path, ...]

    @property
    def needs_bridge(self) -> bool:
        """Whether it takes a bus to itself, so that a bus reset can stand in for FLR."""
        return not self.found.has_flr and self.device.reset != "stub"

    @property
    def has_small_bar(self) -> bool:
        """Whether Linux must be told to give each of its BARs a page to itself."""
        regions = self.device.regions.values()
        return any(region.kind == "mmio" and region.size < _PAGE_SIZE for region in regions)


def backend_of(found: PciDevice) -> str | None:
    """The `backend` that a map may give the device."""
    return found.backend and ("network" if found.backend == "netdev" else "disk")


def describe(
    qemu: Path, argument: str, models: tuple[Path, ...] = (), disks: tuple[str, ...] = ()
) -> PciDevice:
    """As `hardware.describe`, with the properties that every attached device gets."""
    return hardware.describe(qemu, argument, models, _DEFAULTS, disks)


def attach(device: Device, qemu: Path) -> Attachment:
    """Raises InputError unless the emulator has the device, just as its map says."""
    folder = device.folder / "model"
    models = (model.obtain(qemu, folder),) if folder.is_dir() else ()
    if not device.name[0].isalpha():
        raise _refusal(device, "name", "QEMU takes it as an id, so it must start with a letter")

    key = "qemu-device" if device.qemu_device else "name"
    properties = {"id": device.name, **dict(device.qemu_properties)}
    try:
        found = describe(qemu, _joined(device.qemu_device or device.name, properties), models)
    except hardware.NoSuchDeviceError as error:
        hint = "with no qemu-device it must be QEMU's name too, but " * (key == "name")
        raise _refusal(device, key, f"{hint}{error}") from error
    except InputError as error:
        raise _refusal(device, "qemu-properties" if len(properties) > 1 else key, error) from error

    try:
        if disks := tuple(_disks(device, found)):
            found = describe(qemu, found.argument, models, disks)
        elif found.backend == "drive":
            found = describe(qemu, _joined(found.argument, _block_sizes(device)), models)
    except InputError as error:
        raise _refusal(device, "disks", error) from error

    if problems := list(_problems(device, found, len(disks))):
        raise ManifestError(device.path, *problems, text=device.text)
    return Attachment(device, found, disks, models)


def _refusal(device: Device, key: str, cause: object) -> ManifestError:
    line = " ".join(map(str.strip, str(cause).splitlines()))
    return ManifestError(device.path, Problem(f"{key}: {line}", (key,)), text=device.text)


def _joined(name: str, properties: Mapping[str, str]) -> str:
    return ",".join([name, *(f"{key}={value}" for key, value in properties.items())])


def _block_sizes(device: Device) -> dict[str, str]:
    size = device.disks.block_size
    keys = ("logical_block_size", "physical_block_size") if size != _SECTOR_SIZE else ()
    return dict.fromkeys(keys, str(size))


def _disks(device: Device, found: PciDevice) -> Iterator[str]:
    template = device.disks.qemu_device or (found.disk if found.backend == "bus" else None)
    if device.backend == "disk" and template:
        for port in range(device.disks.count):
            yield _joined(template.format(id=device.name, port=port), _block_sizes(device))


def _problems(device: Device, found: PciDevice, disks: int) -> Iterator[Problem]:
    theirs = f"the emulator's {found.name}"
    if device.pci is None:
        cause = f"'pci' is missing; to boot {theirs}, add pci = \"{found.pci_id}\""
        yield Problem(f"{cause} after the name", ("name",))
    elif device.pci != found.pci_id:
        cause = f"{theirs} is {found.pci_id}, not {device.pci}; correct this, or qemu-device"
        yield Problem(f"pci: {cause}", ("pci",))

    if device.backend not in (None, "disk" if disks else backend_of(found)):
        takes = f'a backend of the kind "{backend_of(found)}"' if found.backend else "no backend"
        yield Problem(f"backend: {theirs} takes {takes}; correct or remove this", ("backend",))
    elif device.disks.count > 1 and not disks:
        cause = f"{theirs} is one disk itself; remove count, or name the disks' own qemu-device"
        yield Problem(f"disks: {cause}", ("disks", "count"))
    if device.reset == "stub" and not any(device.folder.glob("stub/*.c")):
        yield Problem("reset: the pack has no stub/*.c to reset it; remove this", ("reset",))

    bars = {f"bar{bar.number}": bar for bar in found.bars}
    memory = [f"{name} of {bar.size:#x} bytes" for name, bar in bars.items() if bar.kind != "io"]
    has = f"its memory BARs are {', '.join(memory)}" if memory else "it has no memory BAR"
    for name, region in device.regions.items():
        where: tuple[str, ...] = ("region", name)
        if region.kind != "mmio":
            continue
        if name not in bars:
            cause = f"{theirs} has no BAR of that name; {has}"
        elif bars[name].kind == "io":
            cause = f"in {theirs} it is an I/O BAR, which cannot be sliced; {has}"
        elif bars[name].size != region.size:
            cause = f"in {theirs} it has {bars[name].size:#x} bytes, not {region.size:#x}"
            cause, where = f"{cause}; correct the size", (*where, "size")
        else:
            continue
        yield Problem(f"region {name}: {cause}", where)
