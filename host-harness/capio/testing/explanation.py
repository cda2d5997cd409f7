# SPDX-License-Identifier: BSD-2-Clause
"""What a failed test shows of a program: its end, its records, and the guest's last words."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from capio import paths
from capio.errors import CapioError
from capio.machine import Machine
from capio.testing.launch import Guests, Launch
from capio.text import plain
from capio.trace import Blocked, Event, Mmio, Trace, listing
from capio.trace.symbols import Frame, locate

_FAULTS = 4
_LAST_EVENTS = 8
_LAST_LINES = 6


def sections(guests: Guests, folder: Path) -> Iterator[tuple[str, str]]:
    """A title and a text for each program, and for each guest that the test drove by itself."""
    for launch in guests.launches:
        yield f"capio: {launch.executable.name}", explain(launch, folder)
    for machine in guests.machines:
        if all(launch.machine is not machine for launch in guests.launches):
            yield f"capio: {machine.directory.name}", _text(_last_words(machine))


def explain(launch: Launch, folder: Path) -> str:
    """A text that is safe for a terminal. Files under `folder` go by their relative names."""
    return _text(_lines(launch, folder))


def _text(lines: Iterable[str]) -> str:
    return plain("\n".join(lines).expandtabs()).plain


def _lines(launch: Launch, folder: Path) -> Iterator[str]:
    machine, process = launch.machine, launch.process
    try:
        events = machine.trace(since=launch.mark)
        records = list(_records(events, launch, folder))
    except CapioError as error:
        events, records = [], [f"none can be read: {error}".partition("\n")[0]]

    result = process.result
    yield f"`{process.command}` {result.ending if result else 'has not ended'}"
    if result and result.pc is not None:
        yield from _indented(_stack(locate(launch.executable, result.pc, result.lr), folder))
    yield f"Trace, {len(events):,} event{'s' * (len(events) != 1)}:"
    yield from _indented(records or ["(empty)"])
    for title, text in ("stdout", process.stdout), ("stderr", process.stderr):
        yield from _tail(f"End of {title}", text)
    yield from _last_words(machine)


def _last_words(machine: Machine) -> Iterator[str]:
    try:
        yield from _tail("End of the console", machine.console)
    except OSError as error:
        yield f"The console's log cannot be read: {error.strerror}"
    if manifest := machine.config.manifest:
        yield f"Manifest: {manifest.path}"
    yield f"Logs: {machine.directory}"


def _records(events: Sequence[Event], launch: Launch, folder: Path) -> Iterator[str]:
    """The first faults, however long ago, and the last events."""
    shown = {
        event.seq: event for event in (*Trace(events).blocked()[:_FAULTS], *events[-_LAST_EVENTS:])
    }
    fatal = launch.process.result and launch.process.result.pc
    last = events[0].seq - 1 if events else 0
    for seq, event in sorted(shown.items()):
        if seq > last + 1:
            yield f"... {seq - last - 1:,} more"
        last = seq
        yield _describe(event)
        if isinstance(event, Blocked):
            if attempt := listing.attempt(event):
                yield from _indented([attempt])
            if event.el == 0 and event.pc not in (None, fatal):
                yield from _indented(_stack(locate(launch.executable, event.pc or 0), folder))


def _describe(event: Event) -> str:
    where = listing.place(event.region, event.offset) or "no device"
    if event.register:
        where = f"{event.register} ({where})"
    what = f"{event.access} of {where}" + (f", size {event.size}" if event.size else "")
    if isinstance(event, Blocked):
        return f"#{event.seq} blocked {what}: {event.fault} fault"
    if isinstance(event, Mmio):
        return f"#{event.seq} reached {what}: {event.value:#x}" + ", by the kernel" * (
            event.el == 1
        )
    return f"#{event.seq} dma     {what}"


def _stack(frames: Sequence[Frame], folder: Path) -> Iterator[str]:
    """Innermost first. The user's own lines are quoted."""
    for frame in frames:
        if frame.file is None:
            yield f"in {frame.function}"
        elif _is_ours(frame.file):
            yield f"in {frame.function}, {frame.file.name}:{frame.line}"
        else:
            within = frame.file.is_relative_to(folder.resolve())
            name = frame.file.relative_to(folder.resolve()) if within else frame.file
            yield f"in {frame.function}, {name}:{frame.line}"
            if source := frame.source():
                yield f"    {source.strip()}"


def _is_ours(file: Path) -> bool:
    return file.is_relative_to(paths.cache_dir())


def _tail(title: str, text: str) -> Iterator[str]:
    if lines := [line for line in text.splitlines() if line.strip()][-_LAST_LINES:]:
        yield f"{title}:"
        yield from _indented(lines)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
