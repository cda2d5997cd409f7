# SPDX-License-Identifier: BSD-2-Clause
"""Generates the guest's C headers from the device maps."""

import re
from collections import Counter
from collections.abc import Iterator

from capio.manifest.device import Device, Region, Register
from capio.manifest.reading import ManifestError, Problem, printable

_LICENCE = "GPL-2.0-only OR BSD-2-Clause"


def header(device: Device) -> str:
    """The text of a device's header. Raises ManifestError if its names cannot be C's."""
    text = "\n".join(_header(device)) + "\n"
    macros = Counter(re.findall(r"^#define (\w+)", text, re.MULTILINE))
    if device.name[0].isdigit():
        cause = "name: it starts the header's macros, so it cannot start with a digit; rename it"
        raise ManifestError(device.path, Problem(cause, ("name",)), text=device.text)
    if twice := [macro for macro, count in macros.items() if count > 1]:
        cause = f"two of its names would both be {twice[0]} in C; rename one"
        raise ManifestError(device.path, cause)
    return text


def _comment(text: str) -> str:
    """One line, in which nothing opens or closes a comment, or is a trigraph."""
    line = printable(" ".join(text.split()))
    return "/* " + re.sub(r"\*(?=/)|/(?=\*)|\?(?=\?)", r"\g<0> ", line) + " */"


def _macro(*words: str) -> str:
    return re.sub(r"\W", "_", "_".join(words)).upper()


def _header(device: Device) -> Iterator[str]:
    guard = _macro("capio_devices", device.name, "h")
    yield f"/* SPDX-License-Identifier: {_LICENCE} */"
    yield f"/* Generated from devices/{device.name}/device.toml. Do not edit. */"
    yield f"#ifndef {guard}"
    yield f"#define {guard}"
    yield ""
    yield f'#define {_macro(device.name, "device_name")} "{device.name}"'
    yield f"#define {_macro(device.name, 'region_count')} {len(device.regions)}"
    if device.pci:
        for word, number in zip(("vendor", "device"), device.pci.split(":"), strict=True):
            yield f"#define {_macro(device.name, 'pci', word)} 0x{number}"
        yield f"#define {_macro(device.name, 'has_iommu')} {device.iommu:d}"
        yield f"#define {_macro(device.name, 'has_interrupt')} {device.has_interrupt:d}"
        yield f"#define {_macro(device.name, 'has_disks')} {device.backend == 'disk':d}"
    for index, region in enumerate(device.regions.values()):
        yield ""
        yield f"/* Region {region.name} */"
        yield f"#define {_macro(device.name, 'region', region.name)} {index}"
        yield from _region(_macro(device.name, region.name), region)
        for register in device.registers.values():
            if register.region == region.name:
                prefix = _macro(device.name, register.name)
                yield from _register(prefix, register)
                yield f"#define {prefix}_PLACE {_place(register, region, index)}"

    yield ""
    yield "/* An initializer for an array of struct capio_region_spec. */"
    yield f"#define {_macro(device.name, 'region_specs')} {{ \\"
    for region in device.regions.values():
        yield from (f"\t{line} \\" for line in _region_spec(region))
    yield "}"
    yield ""
    yield "#endif"


def _region(prefix: str, region: Region) -> Iterator[str]:
    if region.kind == "mmio":
        yield f"#define {prefix}_SIZE {region.size:#x}"
    else:
        yield f"#define {prefix}_ENTRY_SIZE {region.entry_size}"


def _register(prefix: str, register: Register) -> Iterator[str]:
    yield f"#define {prefix} {register.offset:#x} {_comment(register.summary)}"
    yield f"#define {prefix}_SIZE {register.size}"
    if register.count > 1:
        yield f"#define {prefix}_COUNT {register.count}"
    for name, mask in register.bits.items():
        yield f"#define {_macro(prefix, name)} {mask:#x}u"


def _place(register: Register, region: Region, index: int) -> str:
    """An initializer for a struct capio_place."""
    offset, *aliases = region.spellings(register.offset)
    numbers = region.entry_size, offset, register.end - offset, next(iter(aliases), offset)
    return f'{{ "{register.name}", {index}, {", ".join(map(hex, numbers))} }}'


def _region_spec(region: Region) -> Iterator[str]:
    yield f'{{ .name = "{region.name}", .kind = CAPIO_REGION_{region.kind.upper()},'
    yield f"  .entry_size = {region.entry_size:#x},"
    yield f"  .entries_multiple_of = {region.entries_multiple_of},"
    if region.entries_at_least:
        yield f'  .entries_at_least = "{region.entries_at_least}",'
    if region.aliases:
        yield f"  .alias_count = {len(region.aliases)},"
        yield "  .aliases = (const struct capio_alias[]){"
        for alias in region.aliases:
            yield f"\t{{ {alias.offset:#x}, {alias.size:#x}, {alias.target:#x} }},"
        yield "  },"
    yield "},"
