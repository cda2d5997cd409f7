# SPDX-License-Identifier: BSD-2-Clause
"""What the page takes from a scenario's `evidence`, whose shape is the scenario's own."""

import errno
from contextlib import suppress
from typing import NamedTuple, TypeVar

import msgspec

from capio.report.activity import Example
from capio.report.cases import Case
from capio.results import Outcome, Remark, Remarks
from capio.results.audit import Role
from capio.results.exploration import Exploration
from capio.trace import Dma
from capio.trace.events import decode_hex

_T = TypeVar("_T")


class Attempt(NamedTuple):
    """The register that an attack aimed at."""

    region: str
    register: str
    refusal: str
    """The errno that was to stop it, if no fault was."""


def attempt(case: Case) -> Attempt | None:
    match case.entry.evidence:
        case {"attempt": {"region": str(region), "register": str(register), **rest}}:
            number = rest.get("errno")
            refusal = errno.errorcode.get(number, "") if isinstance(number, int) else ""
            return Attempt(region, register, refusal)
    return None


def strays(case: Case) -> list[Dma]:
    """The transfers for which it was judged a breach."""
    match case.entry.outcome, case.entry.evidence:
        case Outcome.BREACHED, {"strays": list(events)}:
            try:
                return msgspec.convert(events, list[Dma], dec_hook=decode_hex)
            except msgspec.ValidationError:
                pass
    return []


def audited(case: Case) -> Role | None:
    """The audit of a process, if the case is one and has the figures of its own memory."""
    role = case.part.roles.get(case.name)
    match case.entry.evidence:
        case {"memory": dict()} as found:
            with suppress(msgspec.ValidationError):
                role = msgspec.convert(found, Role)
    return role if role and role.memory else None


def explored(case: Case) -> Exploration | None:
    return _as(case, Exploration)


def remarks(case: Case) -> tuple[Remark, ...]:
    """What a reading of the manifest found."""
    found = _as(case, Remarks)
    return found.remarks if found else ()


def _as(case: Case, kind: type[_T]) -> _T | None:
    with suppress(msgspec.ValidationError):
        return msgspec.convert(case.entry.evidence, kind)
    return None


def room(case: Case, event: Dma) -> int:
    """The size, with padding, of the ring or buffers in which a transfer starts. Else 0."""
    region = case.manifest.regions.get(event.region or "") if case.manifest else None
    return region.size + region.padding if region and region.kind == "dma" else 0


def origin(case: Case, stopped: Example) -> Dma | None:
    """The transfer that ran off the end of its region, into this fault of the IOMMU."""
    first = stopped.after
    if first is None or first.access != stopped.event.access or first.offset is None:
        return None
    return first if first.offset + (first.size or 0) == room(case, first) else None
