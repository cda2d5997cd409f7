# SPDX-License-Identifier: BSD-2-Clause
"""Reads JSON documents that name their format, however an editor or a shell has saved them."""

import codecs
import io
import json
import math
from collections import Counter
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

import msgspec

from capio.errors import InputError

MAX_BYTES = 256 << 20
_MAX_DIGITS = 40  # of a 129-bit capability
_SHOWN = 40
_INEXACT = 1 << 53

_T = TypeVar("_T")


class DocumentError(ValueError):
    """Its text goes after the name of the file."""


def read(path: Path, kind: type[_T], format: int, what: str = "capio's") -> _T:
    """The document in a file, or InputError. `what` completes "it is not ..."."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise DocumentError(f"is not {what}: it is larger than {MAX_BYTES >> 20} MiB")
        return parse(data, kind, format, what)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except DocumentError as error:
        raise InputError(f"{path} {error}") from error


def parse(data: bytes, kind: type[_T], format: int, what: str = "capio's") -> _T:
    """The document in `data`, or DocumentError."""
    try:
        found = json.loads(
            data,
            object_pairs_hook=_object,
            parse_int=_integer,
            parse_float=_finite,
            parse_constant=_finite,
        )
        if not isinstance(found, dict) or "format" not in found:
            raise ValueError("it names no format")
        _check_format(found["format"], format)
        return msgspec.convert(found, kind, str_keys=True)
    except DocumentError:
        raise
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        why = error if data.strip() else "it is empty"
        raise DocumentError(f"is damaged, or is not {what}: {why}") from error


def as_utf8(stream: BinaryIO) -> BinaryIO:
    """A buffered stream of JSON Lines, as UTF-8 with no byte order mark."""
    encoding = json.detect_encoding(cast(io.BufferedReader, stream).peek(4)[:4])
    return stream if encoding == "utf-8" else io.BufferedReader(_Recoded(stream, encoding))


class _Recoded(io.RawIOBase):
    def __init__(self, stream: BinaryIO, encoding: str) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        self._pending = b""

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        while not self._pending and (data := self._stream.read(io.DEFAULT_BUFFER_SIZE)):
            self._pending = self._decoder.decode(data).encode()
        size = min(len(buffer), len(self._pending))
        buffer[:size], self._pending = self._pending[:size], self._pending[size:]
        return size


def _check_format(found: object, wanted: int) -> None:
    if isinstance(found, bool) or not isinstance(found, int | float):
        shown = json.dumps(found)[:_SHOWN]
        raise DocumentError(
            f'has "format": {shown}, which is not a number: write "format": {wanted}'
        )
    if found != wanted:
        raise DocumentError(f"has format {found}; this capio reads format {wanted}")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):  # one of the two values would be dropped unseen
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:_SHOWN]!r} twice")
    return found


def _integer(text: str) -> int:
    if (digits := len(text.lstrip("-"))) > _MAX_DIGITS:
        raise ValueError(f"it has a number of {digits:,} digits, and the limit is {_MAX_DIGITS}")
    return int(text)


def _finite(text: str) -> float:
    """Some tools write every number with a point, so 300.0 serves as 300."""
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it has a number that is too large, or undefined: {text[:_SHOWN]}")
    return int(number) if number.is_integer() and abs(number) < _INEXACT else number
