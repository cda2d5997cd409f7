# SPDX-License-Identifier: BSD-2-Clause
"""What a failed test shows of a program: its end, its records, and the guest's last words."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from capio import paths
from capio.errors import CapioError
from capio.machine import Machine, Result
from capio.machine.excerpt import tail
from capio.testing.guest import Guest, Guests
from capio.testing.launch import Launch
from capio.text import plain
from capio.trace import Blocked, Event, Mmio, listing
from capio.trace.symbols import MARKS, Frame, locate

_FAULTS = 4
_LAST_EVENTS = 8
_LAST_LINES = 6


def sections(guests: Guests, folder: Path) -> Iterator[tuple[str, str]]:
    """A title and a text for each program, and for each guest that the test drove by itself."""
    for guest in guests.machines:
        for launch in guest.launches:
            yield f"capio: {launch.executable.name}", explain(launch, folder)
        if not guest.launches:
            yield f"capio: {guest.directory.name}", _text(_last_words(guest))


def explain(launch: Launch, folder: Path) -> str:
    """A text that is safe for a terminal. Files under `folder` go by their relative names."""
    return _text(_lines(launch, folder))


def with_crashes(reason: str, guest: Guest, folder: Path) -> str:
    """Add the fault, the function and the source line of each program that a fault has killed."""
    lines = [reason]
    for launch in guest.launches:
        if (result := launch.process.result) and result.pc is not None:
            fault = launch.outcome().removeprefix(str(result)).strip()
            lines += [fault] * (fault not in reason)
            lines += _crash_site(launch, folder)
    return "\n".join(lines)


def source_of(executable: Path, ending: Result, folder: Path = Path()) -> list[str]:
    """The functions and the source lines in which a signal killed a program, indented."""
    if ending.pc is None:
        return []
    return describe_stack(locate(executable, ending.pc, ending.lr, ending.callers), folder)


def describe_stack(frames: Sequence[Frame], folder: Path = Path()) -> list[str]:
    """Indented lines. Files under `folder` go by their relative names."""
    return list(_indented(_stack(frames, folder)))


def _text(lines: Iterable[str]) -> str:
    return plain("\n".join(lines).expandtabs()).plain


def _lines(launch: Launch, folder: Path) -> Iterator[str]:
    machine, process = launch.machine, launch.process
    yield f"`{process.command}` {process.result.ending if process.result else 'has not ended'}"
    yield from _crash_site(launch, folder)
    yield from _trace(launch, folder)
    for title, text in ("stdout", process.stdout), ("stderr", process.stderr):
        yield from _tail(f"End of {title}", text)
    yield from _last_words(machine)


def _crash_site(launch: Launch, folder: Path) -> Iterator[str]:
    if result := launch.process.result:
        yield from source_of(launch.executable, result, folder)


def _last_words(machine: Machine) -> Iterator[str]:
    try:
        yield from _tail("End of the console", machine.console)
    except OSError as error:
        yield f"The console's log cannot be read: {error.strerror}"
    if manifest := machine.config.manifest:
        yield f"Manifest: {manifest.path}"
    yield f"Logs: {machine.directory}"


def _trace(launch: Launch, folder: Path) -> Iterator[str]:
    machine, shown = launch.machine, None
    why = "it is too long to decode"
    if not machine.flooded:
        try:
            shown = _notable(machine.events(launch.mark))
        except CapioError as error:
            why = str(error).partition("\n")[0]
    if shown is None:
        shown = _notable(machine.last_events())
        last = shown[0].seq - 1 if shown else 0
        yield f"End of the emulator's log (no trace: {why}):"
    else:
        last, count = launch.mark, shown[-1].seq - launch.mark if shown else 0
        yield f"Trace, {count:,} event{'s' * (count != 1)}:"
    yield from _indented(_records(shown, last, launch, folder) if shown else ["(empty)"])


def _notable(events: Iterable[Event]) -> list[Event]:
    """The first faults, however long ago, and the last events."""
    faults: list[Event] = []
    last: deque[Event] = deque(maxlen=_LAST_EVENTS)
    for event in events:
        last.append(event)
        if len(faults) < _FAULTS and isinstance(event, Blocked):
            faults.append(event)
    return [*(fault for fault in faults if fault.seq < last[0].seq), *last]


def _records(shown: Sequence[Event], last: int, launch: Launch, folder: Path) -> Iterator[str]:
    fatal = launch.process.result and launch.process.result.pc
    for event in shown:
        if event.seq > last + 1:
            yield f"... {event.seq - last - 1:,} more"
        last = event.seq
        yield _describe(event)
        if isinstance(event, Blocked):
            if attempt := listing.attempt(event):
                yield from _indented([attempt])
            if event.el == 0 and event.pc not in (None, fatal):
                yield from describe_stack(locate(launch.executable, event.pc or 0), folder)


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
        if frame in MARKS:
            yield frame.function
        elif frame.file is None:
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


def _tail(title: str, text: str) -> list[str]:
    return tail(title, text, _LAST_LINES).split("\n")[1:]


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
