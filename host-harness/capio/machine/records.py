# SPDX-License-Identifier: BSD-2-Clause
"""What init and the supervisors send on the results channel. See guest/init/record.h."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, TypeAlias

import msgspec

from capio.machine.errors import MachineError
from capio.trace.events import Hex, decode_hex

_LONGEST = 32768  # RECORD_MAX of guest/init/record.c


class _Record(msgspec.Struct, frozen=True, tag_field="record", tag=str.lower):
    pass


class Ready(_Record, frozen=True):
    """Init has finished."""


class Waiting(_Record, frozen=True):
    """Init has booted as far as it can without a policy."""


class Done(_Record, frozen=True):
    """Init has carried out the next request, or failed with this errno."""

    error: int


class Failed(_Record, frozen=True):
    """Init has given up."""

    step: str
    reason: str


class Layout(_Record, frozen=True):
    """The slicer's tables, as text."""

    regions: str
    windows: str
    grants: str = ""


class Closed(_Record, frozen=True):
    """The slicer's list of the windows that closed last."""

    windows: str


class JobRecord(_Record, frozen=True):
    """A record about one supervised program."""

    id: int


class Started(JobRecord, frozen=True):
    """The program has a process."""

    pid: int
    supervisor: int


class Output(JobRecord, frozen=True):
    """The program wrote something."""

    stream: Literal["stdout", "stderr"]
    data: str


class Stopped(JobRecord, frozen=True):
    """A signal has stopped the program."""


class Ended(JobRecord, frozen=True):
    """The program is gone."""

    status: int | None = None
    signal: int | None = None
    si_code: int | None = None
    si_addr: Hex | None = None
    pc: Hex | None = None
    lr: Hex | None = None
    callers: tuple[Hex, ...] = ()
    purecap: int = 0


class Held(Ended, frozen=True):
    """The program has ended, but still has its files and mappings."""


class ChildFaulted(Ended, frozen=True):
    """SIGSEGV has killed a process that descends from the program."""


class Alone(JobRecord, frozen=True):
    """The program has ended, and so has every process that descends from it."""


_OfJob: TypeAlias = Started | Output | Stopped | Ended | Held | ChildFaulted | Alone
Record: TypeAlias = Ready | Waiting | Done | Failed | Layout | Closed | _OfJob
_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(Record, dec_hook=decode_hex)


def take(data: bytearray) -> Iterator[Record]:
    """Remove the complete records from `data`."""
    while (end := data.find(b"\n")) >= 0:
        line = bytes(data[:end])
        del data[: end + 1]
        try:
            yield _decoder.decode(line)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise MachineError(f"the guest sent a bad record, {line[:200]!r}: {error}") from error
    if len(data) > _LONGEST:
        data.clear()
        raise MachineError(f"the guest sent a record of more than {_LONGEST:,} bytes")


def endings(data: bytes) -> dict[int, Ended]:
    """The ends of jobs in a piece of the stream, whose first and last records may be cut."""
    found = {}
    for line in data.split(b"\n"):
        with suppress(msgspec.DecodeError, UnicodeError):
            if isinstance(record := _decoder.decode(line), Ended):
                found[record.id] = record
    return found


def raw(text: str) -> bytes:
    """The bytes that a record's string stands for: each is one code point."""
    return text.encode("latin-1", errors="replace")
