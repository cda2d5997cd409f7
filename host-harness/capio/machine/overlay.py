# SPDX-License-Identifier: BSD-2-Clause
"""The files that are added to a guest's image. Each arrives whole, or is refused.

What is sure to fail is refused here. The guest's init checks the rest against a list, since only
its kernel knows how much room there is: see guest/init/unpacked.c.
"""

import functools
import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from capio.build import cpio
from capio.errors import InputError
from capio.machine.config import MAPS_PATH, Config
from capio.machine.limits import GIB, MIB, in_units
from capio.manifest.blob import encode_map

LARGEST = GIB
"""Of all files together. QEMU keeps the size of an initramfs in an `int`."""

_LIST = PurePosixPath("/etc/capio/added")
_MOUNTED = ("dev", "proc", "sys")
_PAGE = 4096
# For the kernel, its tables and the programs.
_SPARE = 48 * MIB
_MEMORY_STEP = 64 * MIB


def read(config: Config) -> dict[str, bytes]:
    """The present contents of each of the user's files, so that no snapshot has older ones."""
    files: dict[str, bytes] = {}
    room = LARGEST
    for name, source in config.files.items():
        data = files[name] = _read(name, source, room)
        room -= len(data)
    return files


def _read(name: str, source: object, room: int) -> bytes:
    data: bytes | None
    if isinstance(source, bytes):
        data = source
    elif isinstance(source, Path):
        try:
            with source.open("rb") as file:
                size = os.fstat(file.fileno()).st_size
                # A pipe or a device has no size, and may have no end.
                data = None if size > room else file.read() if size else file.read(room + 1)
        except OSError as error:
            raise InputError(f"cannot add a file to the guest: {error}") from error
    else:
        raise InputError(f"the guest's {name} is bytes or a Path, not a {type(source).__name__}")
    if data is None or len(data) > room:
        raise InputError(f"with {name}, the guest's files pass the limit of {in_units(LARGEST)}")
    return data


def policy(config: Config) -> dict[str, bytes]:
    """The manifests and the maps, as init looks for them."""
    files = {path: manifest.to_blob() for path, manifest in config.manifests.items()}
    for manifest in config.manifests.values():
        files[f"{MAPS_PATH}/{manifest.device.name}"] = encode_map(manifest.device)
    return files


def archive(files: Mapping[str, bytes]) -> bytes:
    """What to append to the initramfs: these, and then the list of them."""
    try:
        packed = cpio.archive(cpio.file(name, data, 0o755) for name, data in files.items())
        entries = (f"{len(data)}/{cpio.member_path(name)}\0" for name, data in files.items())
        return packed + cpio.archive([cpio.file(str(_LIST), os.fsencode("".join(entries)))])
    except ValueError as error:
        raise InputError(f"cannot add a file to the guest: {error}") from error


def check(config: Config, image: bytes, added: bytes) -> None:
    """Raise InputError if the archive `added` would damage `image`, or cannot fit beside it."""
    check_places(config.files, members(tuple(config.images)))
    if _least_memory([image, added]) > config.memory_mib * MIB:
        raise no_room(config, [image, added])


@functools.lru_cache(maxsize=8)
def members(images: tuple[Path, ...]) -> dict[str, cpio.Member]:
    """What a guest has of itself. Images never change."""
    return {member.path: member for path in images for member in cpio.members(path.read_bytes())}


def in_pages(files: Mapping[str, bytes]) -> int:
    """No less than the memory that these take in the guest, with their folders."""
    return sum(len(data) + (1 + name.count("/")) * _PAGE for name, data in files.items())


def no_room(config: Config, archives: Iterable[bytes], lost: str = "") -> InputError:
    """The error for a guest that is too small for its archives, and so `lost` a file."""
    archives = list(archives)
    # tmpfs allows one file or folder for each page that it may fill.
    count = sum(1 for data in archives for _ in cpio.members(data))
    wanted = (_least_memory(archives) + 2 * count * _PAGE) * 17 // 16 + _SPARE
    enough = (wanted + -wanted % _MEMORY_STEP) // MIB
    if enough <= config.memory_mib:
        return InputError(f"the guest's kernel could not unpack {lost or 'its files'}")
    what = "its image and `files`" if config.files else "its image"
    return InputError(
        f"a guest of {config.memory_mib} MiB has no room for {what}"
        f"{f', and lost part of {lost}' * bool(lost)}: give it memory_mib={enough}"
    )


def _least_memory(archives: list[bytes]) -> int:
    """The archives stay in memory while they are unpacked, and tmpfs gets half of the rest."""
    sizes = {member.path: member.size for data in archives for member in cpio.members(data)}
    return sum(map(len, archives)) + 2 * sum(size + -size % _PAGE for size in sizes.values())


def check_places(names: Iterable[str], present: dict[str, cpio.Member]) -> None:
    """Linux removes whatever is in a member's way, or else skips the member."""
    try:
        paths = {name: cpio.member_path(name) for name in names}
    except ValueError as error:
        raise InputError(f"cannot add a file to the guest: {error}") from error
    for name, path in paths.items():
        whole = "/" / path
        if path.parts[0] in _MOUNTED:
            problem = f"the guest mounts its own /{path.parts[0]}"
        elif whole.is_relative_to(_LIST) or _LIST.is_relative_to(whole):
            problem = "the guest's init needs that path"
        elif str(path) in present and stat.S_ISDIR(present[str(path)].mode):
            problem = "it is a folder there"
        else:
            parents = (present.get(str(parent)) for parent in path.parents)
            found = next((one for one in parents if one and not stat.S_ISDIR(one.mode)), None)
            if found is None:
                continue
            problem = f"/{found.path} is not a folder there"
        raise InputError(f"cannot add {name} to the guest: {problem}")
