# SPDX-License-Identifier: BSD-2-Clause
"""Streams a bundle's .tar.xz, and stops early at one that would fill the memory."""

import lzma
import tarfile
from collections.abc import Iterator
from typing import IO, BinaryIO, cast

_XZ_MAGIC = b"\xfd7zXZ\0"
_PACKED_CHUNK = 16 << 10
_CHUNK = 1 << 20
_DICTIONARY_BYTES = 128 << 20  # xz -9 needs half of it
_MAX_MEMBERS = 50_000
# A real bundle shrinks about 7 times, and zeros 6,800 times.
_MAX_RATIO = 200
_ALWAYS_ALLOWED = 16 << 20


def members(file: BinaryIO, limit: int) -> Iterator[tuple[tarfile.TarInfo, bytes]]:
    """Each member and its content. A ValueError's text goes after the bundle's name."""
    stream = _Unpacked(file, limit)
    try:
        with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r:") as tar:
            for count, member in enumerate(tar):
                if count == _MAX_MEMBERS:
                    raise ValueError(f"is not a capio bundle: it has over {count:,} files")
                size = member.size if member.isreg() and not member.issparse() else 0
                if size < 0:
                    raise tarfile.HeaderError("a negative size")
                stream.expect(size)
                yield member, b"".join(stream.chunks(size))
    except tarfile.TarError as error:
        raise ValueError(f"is not a capio bundle: tar: {error}") from error
    stream.finish()


class _Unpacked:
    """What tarfile needs of a file, but forwards only."""

    def __init__(self, file: BinaryIO, limit: int) -> None:
        self._file, self._limit = file, limit
        self._decompressor = lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=_DICTIONARY_BYTES)
        self._taken = self._given = 0

    def tell(self) -> int:
        return self._given

    def seek(self, position: int) -> None:
        if position < self._given:
            raise tarfile.ReadError("a member's size is wrong")
        for _ in self.chunks(position - self._given):
            pass

    def read(self, size: int) -> bytes:
        """tarfile reads only headers this way, though one can claim any length."""
        if not 0 <= size <= _CHUNK:
            raise tarfile.ReadError(f"a header of {size:,} bytes")
        return b"".join(self.chunks(size))

    def expect(self, size: int) -> None:
        """Refuse now, if this many more bytes would be too many."""
        if self._given + size >= self._limit:
            raise ValueError(f"is not a capio bundle: it unpacks to over {self._limit >> 20} MiB")

    def chunks(self, size: int) -> Iterator[bytes]:
        """The next bytes, or as many as there are."""
        end = self._given + size
        while self._given < end and not self._decompressor.eof:
            packed = self._more() if self._decompressor.needs_input else b""
            try:
                chunk = self._decompressor.decompress(packed, min(end - self._given, _CHUNK))
            except lzma.LZMAError as error:
                raise ValueError(f"is damaged: {str(error).lower()}") from error
            self._given += len(chunk)
            self.expect(0)
            if self._given > _ALWAYS_ALLOWED + _MAX_RATIO * self._taken:
                raise ValueError(
                    f"is not a capio bundle: it unpacks to over {_MAX_RATIO} times its size"
                )
            yield chunk

    def finish(self) -> None:
        """Read on to xz's own checksum, which must end the file."""
        self.seek(self._limit)
        if self._decompressor.unused_data or self._file.read(1):
            raise ValueError("is damaged: other data follow its end")

    def _more(self) -> bytes:
        packed = self._file.read(_PACKED_CHUNK)
        if not self._taken and not packed.startswith(_XZ_MAGIC):
            hint = "a zip file, so unzip it first" if packed.startswith(b"PK") else "not a .tar.xz"
            raise ValueError(f"is not a capio bundle: it is {hint if packed else 'empty'}")
        if not packed:
            raise ValueError(f"is cut short, after {self._taken:,} bytes")
        self._taken += len(packed)
        return packed
