# SPDX-License-Identifier: BSD-2-Clause
"""Questions about a trace.

An empty answer is evidence. So a question that no event could ever answer, such as one about a
misspelt register, is an error.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from capio.errors import InputError
from capio.manifest import DEFAULT, Manifest, load
from capio.manifest.reading import unknown
from capio.trace import file, place
from capio.trace.events import Access, Blocked, Dma, Event, Fault, Mmio
from capio.trace.file import TraceError
from capio.trace.layout import lacks_place
from capio.trace.place import Span

_E = TypeVar("_E", Mmio, Dma, Blocked)
# Of all DMA, QEMU-CHERI's logs show only that to these regions of the default device.
_IN_STOCK_LOGS = {"tx-buffers", "rx-buffers"}
_WIDEST_ACCESS = 8
_LEFT_OUT = {"blocked": (Mmio, Dma), "dma": (Mmio,)}


class _Found(list[_E]):
    """A list that is brief in the message of a failed assertion."""

    def __repr__(self) -> str:
        if not self:
            return "[]"
        first = self[0]
        more = f", and {len(self) - 1:,} more" * (len(self) > 1)
        return f"[{first.access} of {first.register or first.region or 'an address'}{more}]"


class Trace:
    """Events in order. Each query gives the list of those that match all that it is given.

    `where` is a register ("IMS"), a field of every entry or of one ("TXD_ADDRESS[3]"), a region
    ("tx-ring", "ram") or a `Span`. An access matches if it touches any byte, at an alias too.
    """

    def __init__(
        self,
        events: Iterable[Event],
        manifest: Manifest | None = None,
        *,
        stock: bool = False,
        log_level: str = "all",
    ) -> None:
        """Names need the `manifest`. `stock` says that the events come from QEMU-CHERI's logs."""
        self._events = tuple(events)
        self._manifest = manifest
        self._stock = stock
        self._log_level = log_level

    @classmethod
    def read(cls, path: Path | str, manifest: Manifest | Path | str) -> Self:
        """Load a whole trace.jsonl into memory. Raises TraceError if it is missing or cut."""
        policy = manifest if isinstance(manifest, Manifest) else load(manifest)
        stock = bool(file.read_header(Path(path)).unavailable)
        events = tuple(file.read(Path(path)))
        devices = {event.device for event in events}
        if not devices:
            raise TraceError(f"{path} records no access at all, so its silence proves nothing")
        if policy.device.name not in devices and (others := sorted(filter(None, devices))):
            raise InputError(
                f"{path} is a trace of {', '.join(others)}, "
                f"but {policy.path} is a manifest for {policy.device.name}"
            )
        # A whole trace begins with the kernel's set-up, unless its log level leaves that out.
        kinds = set(map(type, events))
        level = "all" if Mmio in kinds else "dma" if Dma in kinds else "blocked"
        return cls(events, policy, stock=stock, log_level=level)

    def blocked(
        self,
        where: str | Span | None = None,
        *,
        access: Access | None = None,
        fault: Fault | None = None,
    ) -> list[Blocked]:
        """The accesses that a fault stopped."""
        check_choice("fault", fault, Fault)
        if self._stock and fault == "iommu":
            raise _needs_our_log("DMA that the IOMMU stopped")
        selected = self._select(Blocked, where, access)[1]
        found = _Found(event for event in selected if fault in (None, event.fault))
        if fault == "iommu" and not found:
            if where is not None:
                raise InputError("an iommu fault has no place: leave `where` out, and see its iova")
            if self._manifest and not self._manifest.iommu:
                raise InputError(f"{self._manifest.path} uses no IOMMU, so none can stop DMA")
        if where is not None and not found and fault in (None, "unmapped"):
            for event in filter(lacks_place, self._select(Blocked, None, access)[1]):
                raise TraceError(
                    f"the unmapped fault at {event.vaddr:#x} has no known place, and may have "
                    f"been on {where}: ask without a place, or for another kind of fault"
                )
        return found

    def reached(
        self,
        where: str | Span | None = None,
        *,
        access: Access | None = None,
        value: int | None = None,
    ) -> list[Mmio]:
        """The accesses that arrived at a device's registers, whoever made them."""
        if not isinstance(value, int | None):
            raise InputError(f"value takes a number, not {value!r}")
        region, selected = self._select(Mmio, where, access)
        if region and self._manifest and not _is_bar(self._manifest, region):
            raise InputError(
                f"{where} is in RAM, where a CPU's accesses are not traced unless they fault: "
                "read the memory, or make it an attack's target"
            )
        found = _Found(event for event in selected if value in (None, event.value))
        # An access may be wider than `where`, so a value that was seen is never refused.
        if value is not None and not found:
            _check_fits(value, None if where is None else place.width(where, self._manifest))
        return found

    def dma(self, where: str | Span | None = None, *, access: Access | None = None) -> list[Dma]:
        """The accesses that a device made."""
        region, found = self._select(Dma, where, access)
        is_default = self._manifest is None or self._manifest.device.name == DEFAULT
        if self._stock and not (is_default and region in _IN_STOCK_LOGS):
            raise _needs_our_log(f"DMA other than to the {DEFAULT}'s packet buffers")
        return _Found(found)

    def __iter__(self) -> Iterator[Event]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def __repr__(self) -> str:
        return f"<Trace of {len(self):,} event{'s' * (len(self) != 1)}>"

    def _select(
        self, kind: type[_E], where: str | Span | None, access: Access | None
    ) -> tuple[str | None, Iterable[_E]]:
        check_choice("access", access, Access)
        if kind in _LEFT_OUT.get(self._log_level, ()):
            raise InputError(
                f"this log has no {kind.__name__.lower()} events at all, so its silence proves "
                'nothing: record it with log_level="all"'
            )
        found = (e for e in self._events if isinstance(e, kind) and access in (None, e.access))
        if where is None:
            return None, found
        region, matches = place.matcher(where, self._manifest)
        return region, filter(matches, found)


def check_choice(what: str, word: str | None, choices: Any) -> None:
    """Raise InputError unless `word` is None, or in the Literal type `choices`."""
    if word is not None and word not in get_args(choices):
        raise InputError(unknown(what, word, get_args(choices)))


def _check_fits(value: int, size: int | None) -> None:
    bits = 8 * min(size or _WIDEST_ACCESS, _WIDEST_ACCESS)
    if not 0 <= value < 1 << bits:
        raise InputError(f"value is unsigned and has {bits} bits here, so it cannot be {value:#x}")


def _is_bar(manifest: Manifest, region: str) -> bool:
    return region != place.RAM and manifest.regions[region].kind == "mmio"


def _needs_our_log(what: str) -> InputError:
    return InputError(
        f"QEMU-CHERI does not log {what}: mark the test `access_log` to skip it there"
    )
