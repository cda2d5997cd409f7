# SPDX-License-Identifier: BSD-2-Clause
"""The bundle's format: a .tar.xz of plain files, with a label and a checksum of each.

A bundle is input. It is read into memory and checked whole, before anything is written anywhere.
"""

import hashlib
import io
import lzma
import re
import tarfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

import msgspec

from capio import documents, outputs
from capio.build import unpacking
from capio.build.cache import Versions
from capio.build.inputs import File, Files
from capio.errors import InputError, TestbedError

FORMAT = 1
LABEL = "bundle.json"
CHECKSUMS = "SHA256SUMS"
MAX_BYTES = 512 << 20

# Each static program has its own copy of libc, so a long window gains more than a deep search.
COMPRESSION = {"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": 32 << 20}

# No part is empty or starts with a dot, and nothing needs escaping in SHA256SUMS.
_NAME = re.compile(r"(?:\w[\w.+@-]{0,200}(?:/|\Z)){1,16}(?<!/)", re.ASCII)


class Label(msgspec.Struct, frozen=True):
    """What a bundle was built from, and for."""

    format: int
    capio: str
    host: str
    sources: dict[str, str]
    """A digest of each part of capio that shapes the build."""
    versions: Versions
    libraries: Versions
    """The build machine's Debian packages, of which some code is in the bundle."""


@dataclass(frozen=True)
class Bundle:
    label: Label
    files: Files

    def members(self) -> Files:
        """The files, after the label and the checksums."""
        label = msgspec.json.format(msgspec.json.encode(self.label, order="sorted")) + b"\n"
        listed = {LABEL: File(label), **dict(sorted(self.files.items()))}
        sums = "".join(f"{_digest(file)}  {name}\n" for name, file in listed.items())
        return {CHECKSUMS: File(sums.encode()), **listed}


def write(bundle: Bundle, path: Path) -> None:
    """Replace `path` atomically. The same bundle always gives the same bytes."""
    if odd := [name for name in bundle.files if not _NAME.fullmatch(name)]:
        raise TestbedError(f"a bundle cannot hold a file that is called {odd[0]!r}")
    try:
        with (
            outputs.drafting(path) as draft,
            lzma.open(draft, "wb", filters=[COMPRESSION]) as packed,
            tarfile.open(fileobj=packed, mode="w") as tar,
        ):
            for name, file in bundle.members().items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(file.data), 0o755 if file.executable else 0o644
                tar.addfile(member, io.BytesIO(file.data))
    except OSError as error:
        raise TestbedError(f"cannot write {path}: {error.strerror}") from error


def read(path: Path) -> Bundle:
    """Read and check a bundle, or raise InputError."""
    try:
        with path.open("rb") as file:
            return parse(_unpack(file))
    except OSError as error:
        raise InputError(f"cannot read the bundle {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} {error}") from error


def parse(members: Files) -> Bundle:
    """The inverse of `Bundle.members`. A ValueError's text goes after the bundle's name."""
    if absent := {LABEL, CHECKSUMS} - members.keys():
        raise ValueError(f"is not a capio bundle: it has no {max(absent)}")
    files = dict(members)
    sums = files.pop(CHECKSUMS).data.decode(errors="replace").splitlines()
    expected = {name: digest for digest, _, name in (line.partition("  ") for line in sums)}
    for name in sorted(expected.keys() | files.keys()):
        if name not in files:
            raise ValueError(f"is damaged: {name!r} is missing")
        if name not in expected:
            raise ValueError(f"is damaged: {name!r} is not in {CHECKSUMS}")
        if _digest(files[name]) != expected[name]:
            raise ValueError(f"is damaged: {name!r} does not match its checksum")
    return Bundle(_label(files.pop(LABEL).data), files)


def _label(text: bytes) -> Label:
    try:
        return documents.parse(text, Label, FORMAT)
    except documents.DocumentError as error:
        raise ValueError(f"cannot be used: its {LABEL} {error}") from error


def _unpack(file: BinaryIO) -> Files:
    files: Files = {}
    for member, data in unpacking.members(file, MAX_BYTES):
        name = member.name
        if not _NAME.fullmatch(name):
            raise ValueError(f"is not a capio bundle: {name!r} is not a path within it")
        if not member.isreg() or member.issparse():
            raise ValueError(f"is not a capio bundle: {name!r} is not a plain file")
        if name in files:
            raise ValueError(f"is damaged: it has {name!r} twice")
        files[name] = File(data, bool(member.mode & 0o100))
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    if both := folders & files.keys():
        raise ValueError(f"is damaged: {min(both)!r} is both a file and a folder")
    return files


def _digest(file: File) -> str:
    return hashlib.sha256(file.data).hexdigest()
