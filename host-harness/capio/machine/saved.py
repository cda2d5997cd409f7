# SPDX-License-Identifier: BSD-2-Clause
"""Snapshots kept in the cache, so that a command need not boot what an earlier one has."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from capio import outputs, paths
from capio.build import Artifacts
from capio.machine import command, overlay
from capio.machine.config import Config
from capio.machine.snapshot import Snapshot, Snapshots, State
from capio.trace import Event, Layout
from capio.trace.events import decode_hex, encode_hex

_FORMAT = 2
_CHECKSUM_SIZE = 4
_OUR_NAMES = 32 * "[0-9a-f]" + ".snapshot"


class _Contents(msgspec.Struct):
    state: bytes
    console: str
    layout: Layout
    events: tuple[Event, ...]


class SavedSnapshots(Snapshots):
    """Processes may share the folder. A file that is damaged or cannot be written costs a boot."""

    def __init__(self, artifacts: Artifacts, folder: Path | None = None, kept: int = 8) -> None:
        super().__init__(kept)
        self._artifacts = artifacts
        self._folder = folder or paths.cache_dir() / "snapshots"

    def find(self, config: Config) -> Snapshot | None:
        """The snapshot of this emulator, image and configuration, if a whole one is there."""
        path = self._path(config)
        try:
            data = memoryview(path.read_bytes())
            checksum, body = data[:_CHECKSUM_SIZE], data[_CHECKSUM_SIZE:]
            if checksum != _checksum(body):
                return None
            saved = msgspec.msgpack.decode(body, type=_Contents, dec_hook=decode_hex)
        except (OSError, msgspec.DecodeError):
            return None
        with suppress(OSError):  # a read-only cache is still good to read
            os.utime(path)
        return Snapshot(config, State(saved.state), saved.console, saved.layout, saved.events)

    def add(self, snapshot: Snapshot) -> None:
        """Keep this one, in place of the least recently used if there are too many."""
        state = snapshot.state.path.read_bytes()
        contents = _Contents(state, snapshot.console, snapshot.layout, snapshot.events)
        body = msgspec.msgpack.encode(contents, enc_hook=encode_hex)
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            with outputs.drafting(self._path(snapshot.config)) as stream:
                stream.writelines([_checksum(body), body])
            ours = self._folder.glob(_OUR_NAMES)
            by_last_use = sorted(ours, key=lambda path: path.stat().st_mtime_ns)
            for path in by_last_use[: -self._kept]:
                path.unlink()

    def _path(self, config: Config) -> Path:
        built = self._artifacts
        # Configurations are compared by what the emulator is given, so a file's contents count.
        arguments = command.arguments(config, built.kernel, command.Descriptors(*range(6)))
        files = [_identity(path) for path in (built.qemu, built.kernel, *config.images)]
        key = hashlib.sha256(repr((_FORMAT, files, arguments, config.log_level)).encode())
        key.update(overlay.archive(config))
        return self._folder / f"{key.hexdigest()[:32]}.snapshot"


def _identity(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path.resolve(), status.st_size, status.st_mtime_ns


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_SIZE)
