# SPDX-License-Identifier: BSD-2-Clause
"""Turns a running emulator's log into a machine's trace."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from capio.errors import InputError, TestbedError
from capio.machine.backends import backend_for
from capio.machine.config import Config
from capio.machine.emulator import Emulator
from capio.machine.limits import MIB
from capio.machine.session import Session
from capio.machine.snapshot import Stage
from capio.trace import Blocked, Dma, Event, Header, Layout, live, named
from capio.trace.live import LAYOUT_FILE, RAW_LOG, TRACE_FILE
from capio.trace.spool import Spool
from capio.trace.strays import Strays

# A guest that polls a register logs several times as fast as the harness decodes. So it stands
# still while the harness works through more than this, or the harness would never catch up.
_BEHIND_BYTES = 4 * MIB
_BEHIND_EVENTS = 30_000
_FLOODED_BYTES = 32 * MIB
_LAST_EVENTS = 1000
_REPEATED = 5
_PLACES_SHOWN = 3


class Recorder:
    """The events that have been decoded so far, and the layout that places them."""

    def __init__(
        self, config: Config, emulator: Emulator, directory: Path, qmp: Callable[[str], Any]
    ) -> None:
        self.layout = Layout(device=config.manifest.device.name if config.manifest else None)
        self.backend = backend_for(emulator, config.log_level, directory, qmp)
        # The generic stub allows no DMA, and an IOMMU makes a fault of a wild address.
        has_stub = any((device.folder / "stub").is_dir() for device in config.maps)
        self.strays = Strays(config.memory_mib, has_stub and not config.has_iommu)
        self._devices = [manifest.device for manifest in config.manifests.values()]
        self._logged = config.log_level != "none"
        self._emulator = emulator
        self._directory = directory

    def open(self, stack: ExitStack) -> None:
        """Make the files, before the emulator starts. They are closed with `stack`."""
        if self._logged:
            stack.enter_context(live.holding(self._directory / RAW_LOG))
        self._spool = Spool(self._directory)
        stack.callback(self._spool.close)

    def attach(self, session: Session) -> None:
        """Follow the emulator that has started."""
        self._session = session
        self.backend.watch(session)

    def restore(self, stage: Stage) -> None:
        """Go on from a boot that another machine recorded."""
        self.set_layout(stage.layout)
        self._spool.extend(self._watched(stage.events))

    def set_layout(self, layout: Layout) -> None:
        """Place the coming events by this one."""
        if layout.regions != self.layout.regions and self._logged:
            live.write_layout(self._directory, layout)
        self.layout = layout

    @property
    def count(self) -> int:
        """The number of events that have been collected."""
        return self._spool.count

    @property
    def flooded(self) -> bool:
        """Whether collecting would take seconds."""
        return self.backend.unread() > _FLOODED_BYTES

    def collect(self, keep: Callable[[Event], bool] | None = None) -> None:
        """Decode what the log has gained."""
        events = self.backend.new_events(self.layout)
        self._session.check_limits()
        with self._session.frozen(self.backend.unread() > _BEHIND_BYTES):
            kept = filter(keep, events) if keep else events
            self._spool.extend(self._watched(self._named(kept)))

    def events(self, since: int) -> Iterator[Event]:
        """The collected events after the first `since`."""
        if not 0 <= since <= self.count:
            raise InputError(f"{since} is not a mark of this machine, which is at {self.count}")
        return self._events(since)

    def last_events(self) -> list[Event]:
        """The end of the log, collected or not. Nothing if it cannot be read."""
        with suppress(TestbedError):
            return list(self._named(self.backend.last_events(self.layout)[-_LAST_EVENTS:]))
        return []

    def polling(self) -> str:
        """A newline and a sentence that names what the log ends by repeating, or nothing."""
        # The kernel's are those of the boot or of an attach, which may be long past.
        ours = (event for event in self.last_events() if getattr(event, "el", None) != 1)
        counts = Counter(map(_in_plural, ours)).most_common(_PLACES_SHOWN)
        repeated = [f"{count:,} {what}" for what, count in counts if count >= _REPEATED]
        return f"\nThe log ends with {', '.join(repeated)}" if repeated else ""

    def save(self) -> None:
        """Write the trace, in place of the emulator's log."""
        self.collect()
        header = Header(
            emulator=f"qemu-system-morello {self._emulator.version}",
            events=self.count,
            unavailable=self._emulator.unavailable,
        )
        self._spool.save(self._directory / TRACE_FILE, header)
        self._session.stop_repeating()  # or the backend would miss the log
        (self._directory / RAW_LOG).unlink()
        (self._directory / LAYOUT_FILE).unlink(missing_ok=True)

    def _events(self, since: int) -> Iterator[Event]:
        with self._session.frozen(self.count - since > _BEHIND_EVENTS):
            yield from self._spool.events(since)

    def _watched(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, Dma):
                self.strays.add(event, self.layout)
            yield event

    def _named(self, events: Iterable[Event]) -> Iterator[Event]:
        return (named(event, self.layout, *self._devices) for event in events)


def _in_plural(event: Event) -> str:
    if isinstance(event, Dma):  # which moves on through a ring or its buffers
        return f"DMA {event.access}s of {event.region or 'no memory'}"
    place = f"{event.region}+{event.offset or 0:#x}" if event.region else "no device"
    named_place = f"{event.register} ({place})" if event.register else place
    return f"{'blocked ' * isinstance(event, Blocked)}{event.access}s of {named_place}"
