# SPDX-License-Identifier: BSD-2-Clause
"""Tells, before any boot, whether the guest could run a file."""

import os
import re
import struct
from codecs import BOM_UTF8
from collections.abc import Collection
from pathlib import PurePath
from typing import Literal, NamedTuple, TypeAlias

from capio.errors import InputError

Abi: TypeAlias = Literal["hybrid", "purecap"]
"""With "purecap" every pointer is a capability."""

SOURCE_SUFFIXES = (".c", ".S", ".s")
"""Of the files that capio compiles for the guest."""

ELF_MAGIC = b"\x7fELF"
# By the System V ABI: e_ident's class and data, e_type, e_machine, e_entry, e_phoff and e_phnum.
_HEADER = struct.Struct("<4xBB10xHH4xQQ16xH6x")
_E_FLAGS = slice(48, 52)
_EF_AARCH64_CHERI_PURECAP = 0x10000
_SEGMENT = struct.Struct("<IIQQ8xQQ8x")
_PF_W = 2
_64_BIT, _LITTLE_ENDIAN = 2, 1
_ET_REL, _ET_EXEC, _ET_DYN = 1, 2, 3
_PT_LOAD, _PT_INTERP, _PT_NOTE = 1, 3, 4
# A note's type, NT_GNU_BUILD_ID, and its owner.
_BUILD_ID = b"\3\0\0\0GNU\0"
# Stripping changes the ELF header, but not the program headers and gcc's build ID that follow.
_HEADERS = slice(64, 1024)
_AARCH64, _BPF = 183, 247
_MACHINES = {3: "x86", 40: "32-bit Arm", 62: "x86-64", 243: "RISC-V", _BPF: "eBPF"}
_OTHER_SYSTEMS = {
    b"MZ\x90\x00": "Windows",
    b"\xcf\xfa\xed\xfe": "macOS",
    b"\xca\xfe\xba\xbe": "macOS or Java",
}
_OTHER_LANGUAGES = {
    **dict.fromkeys((".cc", ".cpp", ".cxx", ".C"), "C++"),
    ".go": "Go",
    ".py": "Python",
    ".rs": "Rust",
}
_SHEBANG = re.compile(rb"#![ \t]*(\S+)")
_INTERPRETERS = [f"/bin/{name}" for name in ("ash", "awk", "bc", "busybox", "env", "sed", "sh")]
_NEEDED = "the guest needs a static AArch64 executable, as `capio cc` or testbed.compile() makes"


class Identity(NamedTuple):
    """Bytes that a process has at an address."""

    address: int
    contents: bytes


class Segment(NamedTuple):
    """A program header."""

    kind: int
    flags: int
    offset: int
    address: int
    file_size: int
    size: int

    @property
    def writable(self) -> bool:
        return bool(self.flags & _PF_W)


def check_program(path: PurePath, data: bytes) -> None:
    """Raise InputError unless this is an executable for the guest."""
    if problem := _problem(path, data):
        raise InputError(f"{path} is {problem}: {_NEEDED}")
    if not data.startswith(ELF_MAGIC):
        raise InputError(f"{path} is neither a C file nor an AArch64 executable: see `capio cc`")


def abi_of(data: bytes) -> Abi:
    """Of an executable, by its e_flags, as the guest's kernel tells."""
    flags = int.from_bytes(data[_E_FLAGS], "little") if data.startswith(ELF_MAGIC) else 0
    return "purecap" if flags & _EF_AARCH64_CHERI_PURECAP else "hybrid"


def checked_abi(path: PurePath, data: bytes, wanted: Abi | None) -> Abi:
    """That, or InputError if the user has asked for the other."""
    if wanted not in (None, found := abi_of(data)):
        raise InputError(f"{path} is a {found} executable, so it cannot have abi={wanted!r}")
    return found


def loaded_part(data: bytes) -> bytes:
    """An executable without its symbols and debug information, which follow its segments."""
    return data[: max(one.offset + one.file_size for one in _segments(data))]


def loaded_segments(data: bytes) -> list[Segment]:
    return [one for one in _segments(data) if one.kind == _PT_LOAD]


def identity(data: bytes) -> Identity | None:
    """What tells a process of this executable from all others. None for any other file.

    A pure-capability executable that was linked without a build ID has none either.
    """
    if not data.startswith(ELF_MAGIC):
        return None
    for kind, _, offset, address, size, _ in _segments(data):
        if abi_of(data) == "hybrid":
            if kind == _PT_LOAD and not offset:
                return Identity(address + _HEADERS.start, data[_HEADERS])
        elif kind == _PT_NOTE and _BUILD_ID in (notes := data[offset : offset + size]):
            return Identity(address, notes)
    return None


def as_command(path: PurePath, data: bytes, others: Collection[str] = ()) -> bytes:
    """A file for the guest's PATH. Raises InputError for a program that the guest cannot run.

    A script loses the BOM and carriage returns that an editor gave it. Data passes unchanged, and
    so do interrupt handlers and kernel modules, which programs load. `others` are the guest's
    paths of all added files, any of which may be a script's interpreter.
    """
    text = data.removeprefix(BOM_UTF8)
    if (text.startswith(b"#!") or path.suffix == ".sh") and b"\0" not in text:
        named = _SHEBANG.match(text)
        if named and (wanted := os.fsdecode(named[1])) not in (*_INTERPRETERS, *others):
            raise InputError(f"{path} needs {wanted}, which the guest lacks: its shell is /bin/sh")
        is_crlf = text.partition(b"\n")[0].endswith(b"\r")
        return text.replace(b"\r\n", b"\n") if is_crlf else text
    is_elf = data.startswith(ELF_MAGIC) and len(data) >= _HEADER.size
    is_loaded = is_elf and (_HEADER.unpack_from(data)[3] == _BPF or path.suffix == ".ko")
    if not is_loaded and (problem := _problem(path, data)):
        raise InputError(f"{path} is {problem}: {_NEEDED}")
    return data


def _problem(path: PurePath, data: bytes) -> str | None:
    if data.startswith(ELF_MAGIC):
        try:
            return _elf_problem(data)
        except (struct.error, OverflowError):
            return "cut short"
    if system := _OTHER_SYSTEMS.get(data[:4]):
        return f"a program for {system}"
    if path.suffix in SOURCE_SUFFIXES:
        return "source code"
    if language := _OTHER_LANGUAGES.get(path.suffix):
        return f"{language} source"
    return None


def _segments(data: bytes) -> list[Segment]:
    *_, table, count = _HEADER.unpack_from(data)
    return [Segment(*_SEGMENT.unpack_from(data, table + n * _SEGMENT.size)) for n in range(count)]


def _elf_problem(data: bytes) -> str | None:
    bits, order, kind, machine, entry, *_ = _HEADER.unpack_from(data)
    if (bits, order, machine) != (_64_BIT, _LITTLE_ENDIAN, _AARCH64):
        return f"a program for {_MACHINES.get(machine, 'another architecture')}"
    if kind == _ET_REL:
        return "an object file that has not been linked"
    segments = _segments(data)
    if kind not in (_ET_EXEC, _ET_DYN) or not entry:
        return "a library or a core dump"
    if any(segment == _PT_INTERP for segment, *_ in segments):
        return "dynamically linked"
    if any(size and offset + size > len(data) for _, _, offset, _, size, _ in segments):
        return "cut short"
    return None
