# SPDX-License-Identifier: BSD-2-Clause
"""What an emulator says of the PCI devices that it has."""

import difflib
import functools
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from capio import memo
from capio.build import model
from capio.errors import InputError
from capio.machine.inquiry import RefusedError, ask, hmp, qmp

_LISTED = re.compile(r'^name "([^"]+)"(?:, bus ([^,\r]+))?(?:, alias "([^"]+)")?', re.MULTILINE)
_PROPERTY = re.compile(r"^  ([\w-]+)=<(?!child<)", re.MULTILINE)

# Every emulator that we run has this CPU. It never starts.
_BOARD = ("-M", "virt,gic-version=3", "-cpu", "cortex-a57")
_SLOT = 1
CONFIG_SPACE = 0x40_1000_0000 + (_SLOT << 15)  # in the board's ECAM window
_STAND_INS = {
    "netdev": ("-netdev", "hubport,id={},hubid=0"),
    "drive": ("-drive", "if=none,id={},driver=null-co,read-zeroes=on"),
    "audiodev": ("-audiodev", "none,id={}"),
    "cryptodev": ("-object", "cryptodev-backend-builtin,id={}"),
}
"""For each property that names a backend, one that leads nowhere."""
_DISKS = {
    "IDE": "ide-hd,bus={id}.{port}",
    "usb-bus": "usb-storage,bus={id}.0",
    "SCSI": "scsi-hd,bus={id}.0",
    "sdhci-bus": "sd-card",
}
"""By the type of a bus."""

# From the PCI specifications. A reset is given as (capability, byte within it, bit).
_STATUS, _HAS_CAPABILITIES, _FIRST_CAPABILITY, _HEADER_BYTES = 0x06, 0x10, 0x34, 0x40
_EXPRESS, _ADVANCED_FEATURES = 0x10, 0x13
_RESETS = ((_EXPRESS, 7, 0x10), (_ADVANCED_FEATURES, 3, 0x03))
_ROM = 6

_Question = tuple[str, tuple[tuple[str, str], ...], tuple[str, ...]]


class NoSuchDeviceError(InputError):
    """The emulator has no PCI device of that name."""


class Bar(msgspec.Struct, frozen=True):
    """A base address register."""

    number: int
    size: int
    kind: Literal["memory", "io"]
    is_64bit: bool = False
    prefetchable: bool = False


class PciDevice(msgspec.Struct, frozen=True):
    """A device as it is on the root bus."""

    name: str
    """QEMU's name for it, with any alias resolved."""
    argument: str
    """What `describe` was given, with that name and with the defaults that apply."""
    vendor_id: int
    device_id: int
    bars: tuple[Bar, ...]
    express: bool
    has_flr: bool
    """It offers a function-level reset. In QEMU, a change of power state resets nothing."""
    backend: Literal["netdev", "drive", "bus"] | None
    """The property that takes its backend, or "bus" if that goes to a `disk` of its own."""
    disk: str | None
    """A `-device` argument for a disk on its bus, less `drive=`. Fill in {id} and {port}."""
    properties: frozenset[str]
    """Every PCI device has `romfile`, which must be empty since we build no option ROMs."""
    saves_state: bool | None
    """Whether a snapshot holds its state. None if the emulator cannot tell."""

    @property
    def pci_id(self) -> str:
        """As lspci shows it, such as "8086:10c9"."""
        return f"{self.vendor_id:04x}:{self.device_id:04x}"


def pci_devices(qemu: Path, models: Sequence[Path] = ()) -> list[str]:
    """The names of the PCI devices that the emulator has."""
    [listing] = ask(qemu, ["-M", "none", *model.arguments(models)], [hmp("device_add help")])
    return sorted({name for name, bus, _ in _LISTED.findall(listing) if bus == "PCI"})


def describe(
    qemu: Path,
    device: str,
    models: Sequence[Path] = (),
    defaults: Mapping[str, str] | None = None,
    disks: Sequence[str] = (),
) -> PciDevice:
    """Describe the `-device` argument `device`, such as "igb" or "igb,id=card".

    `models` are results of `capio.build.model.obtain`. `defaults` are for those properties that it
    has and is not given. `disks` are further devices to make with it. Any backend is supplied.
    Raises InputError if it is no PCI device of this emulator, or cannot be made.
    """
    question = device, tuple((defaults or {}).items()), tuple(disks)
    inspect = functools.partial(_inspect, qemu, models, question)
    try:
        return memo.recall([Path(__file__), qemu, *models], question, PciDevice, inspect)
    except OSError as error:
        raise InputError(f"cannot use {error.filename}: {error.strerror}") from error


def stand_in(backend: str, name: str) -> tuple[str, str]:
    """The option that makes a backend called `name`, for the property `backend`."""
    flag, template = _STAND_INS[backend]
    return flag, template.format(name)


def backends(properties: Iterable[str]) -> list[str]:
    """Those of a device's properties that name a backend."""
    return sorted(_STAND_INS.keys() & set(properties))


def bare_board(device: str, properties: Iterable[str], disks: Sequence[str] = ()) -> list[str]:
    """The arguments for a board with only this device, at CONFIG_SPACE, and its `disks`."""
    own = [each for each in backends(properties) if not (disks and each == "drive")]
    options = [device, "bus=pcie.0", f"addr={_SLOT}", "romfile=", *(f"{b}={b}" for b in own)]
    arguments = [*_BOARD, "-device", ",".join(options)]
    arguments += (word for backend in own for word in stand_in(backend, backend))
    for n, each in enumerate(disks):
        arguments += (*stand_in("drive", f"disk{n}"), "-device", f"{each},drive=disk{n}")
    return arguments


def _inspect(qemu: Path, models: Sequence[Path], question: _Question) -> PciDevice:
    device, defaults, disks = question
    given_name, *given = device.split(",")
    name, properties = _look_up(qemu, given_name, models)
    unset = properties - {option.partition("=")[0] for option in given}
    argument = ",".join([name, *given, *(f"{k}={v}" for k, v in defaults if k in unset)])

    arguments = [*model.arguments(models), *bare_board(argument, properties, disks)]
    commands = [
        *map(qmp, ("query-pci", "query-migrate", "query-vmstate-sections")),
        *map(hmp, (f"xp /256bx {CONFIG_SPACE:#x}", "info qtree")),
    ]
    try:
        buses, migration, sections, dump, tree = ask(qemu, arguments, commands)
    except RefusedError as error:
        words = re.findall(r": -device \S+: (.*)", str(error)) or [error]
        raise InputError(f"cannot make the device {device!r}: {words[-1]}") from error

    functions = {(each["slot"], each["function"]): each for each in buses[0]["devices"]}
    function = functions[_SLOT, 0]
    config = bytes.fromhex("".join(re.findall(r" 0x(\w\w)", dump)))
    offered = capabilities(config)
    disk = next((_DISKS[bus] for bus in _DISKS if f" type {bus}\r" in tree), None)
    return PciDevice(
        name=name,
        argument=argument,
        vendor_id=function["id"]["vendor"],
        device_id=function["id"]["device"],
        bars=tuple(_bar(region) for region in function["regions"] if region["bar"] != _ROM),
        express=_EXPRESS in offered,
        has_flr=any(
            kind in offered and config[offered[kind] + byte] & bits == bits
            for kind, byte, bits in _RESETS
        ),
        backend=_backend(properties, disk),
        disk=disk,
        properties=properties,
        saves_state=False if migration.get("blocked-reasons") else _has_state(sections),
    )


def _look_up(qemu: Path, name: str, models: Sequence[Path]) -> tuple[str, frozenset[str]]:
    """The device's real name, and its properties."""
    loading = model.arguments(models)
    word = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)
    commands = [hmp("device_add help"), hmp(f"device_add driver={word},help")]
    listing, help_text = ask(qemu, ["-M", "none", *loading], commands)

    listed = _LISTED.findall(listing)
    pci = {each: real for real, bus, alias in listed if bus == "PCI" for each in (real, alias)}
    pci.pop("", None)
    if name in pci:
        return pci[name], frozenset(_PROPERTY.findall(help_text))
    if any(name == real for real, _, _ in listed):
        problem = f"{name!r} is not a PCI device"
    else:
        problem = f"the emulator has no device {name!r}"
    near = difflib.get_close_matches(name[:100], pci)
    hint = f" The nearest PCI devices are: {', '.join(near)}." if near else ""
    command = shlex.join([str(qemu), *loading, "-device", "help"])
    raise NoSuchDeviceError(f"{problem}.{hint} To list them all: {command} | grep 'bus PCI'")


def _bar(region: dict[str, Any]) -> Bar:
    wide, prefetchable = region.get("mem_type_64", False), region.get("prefetch", False)
    return Bar(region["bar"], region["size"], region["type"], wide, prefetchable)


def capabilities(config: bytes) -> dict[int, int]:
    """Where each kind of capability starts."""
    starts: list[int] = []
    start = config[_FIRST_CAPABILITY] & ~3 if config[_STATUS] & _HAS_CAPABILITIES else 0
    while start >= _HEADER_BYTES and start not in starts:
        starts.append(start)
        start = config[start + 1] & ~3
    return {config[start]: start for start in starts}


def _backend(
    properties: frozenset[str], disk: str | None
) -> Literal["netdev", "drive", "bus"] | None:
    if "netdev" in properties:
        return "netdev"
    if "drive" in properties:
        return "drive"
    return "bus" if disk else None


def _has_state(sections: list[dict[str, Any]] | None) -> bool | None:
    """It takes the configuration space, which has the BARs' addresses, and something more."""
    if sections is None:
        return None
    own = [each for each in sections if each["name"].startswith(f"0000:00:{_SLOT:02x}.0/")]
    fields = {field for each in own for field in each.get("fields", ())}
    # The one field of a virtio device holds both.
    return "virtio" in fields or fields > {"PCIDevice"}
