# SPDX-License-Identifier: BSD-2-Clause
"""Snapshots kept in the cache, so that a command need not boot what an earlier one has.

A file has the emulator's stream, which is read from where it lies, then the stage, then a trailer.
"""

import mmap
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from capio import outputs, paths
from capio.machine.snapshot import Snapshot, Snapshots, Stage
from capio.trace.events import decode_hex, encode_hex

FRESH_VARIABLE = "CAPIO_FRESH"

_TRAILER = struct.Struct("<QI")  # the stream's size, and a checksum of all but the trailer
_OUR_NAMES = 32 * "[0-9a-f]" + ".snapshot"


class SavedSnapshots(Snapshots):
    """Processes may share the folder. A file that is damaged or cannot be written costs a boot."""

    def __init__(self, folder: Path | None = None, warm: int = 4) -> None:
        super().__init__(warm=warm)
        self._folder = folder or paths.cache_dir() / "snapshots"
        self._room = paths.cache_room().snapshots
        with suppress(OSError):  # the limit may have been lowered
            self._prune()

    def find(self, key: str) -> Snapshot | None:
        """The snapshot of that stage, if a whole one is there."""
        if found := super().find(key):
            return found
        with suppress(OSError, ValueError, struct.error), self._path(key).open("rb") as file:
            if (stage := _stage_in(file.fileno())).key == key:
                super().add(found := Snapshot(stage, os.dup(file.fileno())))
                os.utime(file.fileno())  # a read-only cache is still good to read
        return found

    def add(self, snapshot: Snapshot, lasting: bool = True) -> None:
        """Keep this one, in place of the least recently used if they take too much room."""
        super().add(snapshot)
        stage = msgspec.msgpack.encode(snapshot.stage, enc_hook=encode_hex)
        with suppress(OSError), mmap.mmap(snapshot.descriptor, 0, prot=mmap.PROT_READ) as stream:
            if lasting and len(stream) < self._room:
                trailer = _TRAILER.pack(len(stream), zlib.crc32(stage, zlib.crc32(stream)))
                self._folder.mkdir(parents=True, exist_ok=True)
                with outputs.drafting(self._path(snapshot.stage.key)) as file:
                    file.writelines([stream, stage, trailer])
                self._prune()

    def _prune(self) -> None:
        files = {path: path.stat() for path in self._folder.glob(_OUR_NAMES)}
        used = 0
        for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
            if (used := used + files[path].st_size) > self._room:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.snapshot"


@contextmanager
def shared(warm: int = 4, fresh: bool = False) -> Iterator[Snapshots | None]:
    """The cache's snapshots, for one command. None if every guest is to boot."""
    if fresh or os.environ.get(FRESH_VARIABLE):
        yield None
    else:
        with SavedSnapshots(warm=warm) as snapshots:
            yield snapshots


def _stage_in(descriptor: int) -> Stage:
    """Raises ValueError if the file is damaged."""
    with mmap.mmap(descriptor, 0, prot=mmap.PROT_READ) as data:
        size, checksum = _TRAILER.unpack(data[-_TRAILER.size :])
        if zlib.crc32(memoryview(data)[: -_TRAILER.size]) != checksum:
            raise ValueError("the checksum is wrong")
        stage = data[size : -_TRAILER.size]
    return msgspec.msgpack.decode(stage, type=Stage, dec_hook=decode_hex)
