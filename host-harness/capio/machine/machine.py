# SPDX-License-Identifier: BSD-2-Clause
"""One booted guest."""

import shlex
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from capio.build import Artifacts
from capio.errors import InputError, TestbedError
from capio.machine import command, disks, folder, records, space
from capio.machine.backends import backend_for
from capio.machine.config import Config
from capio.machine.console import Console, command_line
from capio.machine.emulator import probe
from capio.machine.errors import DeadlineError, LostInputError, MachineError
from capio.machine.link import Link
from capio.machine.process import TIMEOUT, Process, Result
from capio.machine.session import Session
from capio.machine.silence import Silence
from capio.machine.snapshot import Snapshot, Snapshots, State, can_save
from capio.manifest import admit
from capio.trace import Event, Grant, Header, Layout, Mmio, grants, live, named
from capio.trace.live import LAYOUT_FILE, RAW_LOG, TRACE_FILE
from capio.trace.spool import Spool

UNPRIVILEGED_UID = 1000
_BOOT_SECONDS = 120
# The supervisor's record leaves before the shell's prompt, but by another way.
_ACCEPT_SECONDS = 2
_FOLLOW_SECONDS = 0.05


class Machine(Link):
    """A guest that boots on entering a `with` block, and is gone on leaving it.

    Its logs go to `directory`. A panic, a hang or the emulator's end makes whichever call is
    waiting raise a `MachineError`. Use it from one thread at a time.
    """

    def __init__(
        self,
        artifacts: Artifacts,
        directory: Path,
        config: Config | None = None,
        snapshots: Snapshots | None = None,
    ) -> None:
        self.config = config or Config()
        for policy in self.config.manifests.values():
            admit(policy)
        self.directory = directory.absolute()
        self.emulator = probe(artifacts.qemu, self.config.cpu)
        manifest = self.config.manifest
        self.layout = Layout(device=manifest.device.name if manifest else None)
        self.boot_seconds = 0.0
        """Host time from starting the emulator to the guest's first prompt."""
        self.keeps_trace = self.config.log_level != "none"
        """Whether leaving the `with` block writes the trace."""
        self._artifacts = artifacts
        # QEMU-CHERI's snapshots lose tags, and one without a log would lack the boot's events.
        logged = self.emulator.has_access_log and self.config.log_level != "none"
        self._snapshots = snapshots if logged and can_save(self.config) else None
        self._backend = backend_for(self.emulator, self.config.log_level, self.directory, self.qmp)
        self._stack = ExitStack()
        self._init: records.Ready | records.Failed | None = None
        self._accepted: list[bytes] | None = None
        self._processes: dict[int, Process] = {}

    def __enter__(self) -> Self:
        started = time.monotonic()
        with ExitStack() as stack, self._blaming_the_disk():
            if snapshot := self._snapshots and self._snapshots.find(self.config):
                self._launch(stack, snapshot.state)
                self._restore(snapshot)
            else:
                self._launch(stack)
                self._boot()
            self._stack = stack.pop_all()
        self.boot_seconds = time.monotonic() - started
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Write the trace if the machine still can. Otherwise the emulator's own log stays."""
        with self._stack, self._blaming_the_disk():
            if isinstance(error, TestbedError):
                space.blame(error, self.directory)
            if self._session.failure or not isinstance(error, Exception | None):
                return
            if not self.keeps_trace:
                return
            try:
                self._save_trace()
            except TestbedError:
                if error is None:
                    raise

    # Programs

    def start(
        self, *argv: str, root: bool = False, hold: bool = False, traced: bool = True
    ) -> Process:
        """Start a program, unprivileged unless `root`.

        `hold` freezes it at its exit, while it still owns its device, until `Process.release`.
        Without `traced` a debugger in the guest can attach, but a fatal signal has no details.
        """
        if not argv or (hold and not traced):
            raise InputError("start needs a program, and can hold it only if it is traced")
        job = len(self._processes) + 1
        words = ["supervise", f"-i{job}", f"-u{0 if root else UNPRIVILEGED_UID}"]
        words += ["-H"] * hold + ["-n"] * (not traced) + ["--", *argv]
        line = command_line(words)
        process = self._processes[job] = Process(self, shlex.join(argv))

        what = f"`{process.command}` to start"
        self._wait_for_prompt(what)
        self._accepted = None
        self._session.console.type(line)
        self._wait_for_prompt(what)
        self._session.wait(lambda: self._accepted, what, _ACCEPT_SECONDS)
        if self._accepted != [word.encode(errors="surrogateescape") for word in words]:
            got = b" ".join(self._accepted or [b"nothing"]).decode(errors="replace")
            self._session.fail(
                LostInputError,
                f"the console lost characters of `{process.command}`: the supervisor got {got}",
            )
        self.wait_for(lambda: process.pid, what, TIMEOUT)
        return process

    def run(
        self, *argv: str, root: bool = False, traced: bool = True, timeout: float = TIMEOUT
    ) -> Result:
        """Run a program to its end."""
        return self.start(*argv, root=root, traced=traced).wait(timeout)

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float) -> None:
        """Serve the guest until `condition` holds. `what` completes "waiting for ..."."""
        if not self._session.wait(condition, what, timeout):
            raise DeadlineError(f"gave up waiting for {what} after {timeout:g} s")

    def serve(self, condition: Callable[[], object], what: str, timeout: float) -> bool:
        """Like `wait_for`, but returns whether `condition` came to hold."""
        return self._session.wait(condition, what, timeout)

    @property
    def console(self) -> str:
        """All that the console has shown."""
        return self._session.console.text

    @property
    def terminal(self) -> Console:
        """The console itself, for a person to type at. `start` and `run` then cannot be used."""
        return self._session.console

    # The view from outside

    def mark(self) -> int:
        """The number of events so far, to give to `trace` later."""
        self._collect(lambda event: True)
        return self._spool.count

    def trace(self, since: int = 0) -> list[Event]:
        """The events after a mark. The harness's own reads of the device are not among them."""
        return list(self.events(since))

    def events(self, since: int = 0) -> Iterator[Event]:
        """Like `trace`, in constant memory. Finish with it before the machine's next use."""
        self.mark()
        return self._spool.events(since)

    def follow(
        self, since: int, done: Callable[[], object], what: str, timeout: float
    ) -> Iterator[Event]:
        """Yield the events after a mark, while the guest runs on, until `done` holds."""
        deadline, quiet = time.monotonic() + timeout, Silence(self.pid)
        while True:
            last = self._session.wait(done, what, _FOLLOW_SECONDS, quiet)
            events, since = self.events(since), self._spool.count
            yield from events
            if last:
                return
            if time.monotonic() > deadline:
                raise DeadlineError(f"gave up waiting for {what} after {timeout:g} s")

    def read(self, region: str, offset: int, size: int) -> bytes:
        """Read a register, ring or buffer from the host. Reading some registers changes them."""
        where = self.layout.region(region)
        if offset < 0 or offset + size > where.size + where.padding:
            raise InputError(f"{size} bytes at {offset:#x} are not within {region}")
        return self.read_physical(where.paddr + offset, size)

    def read_physical(self, paddr: int, size: int) -> bytes:
        """Read physical memory from the host, with the guest paused."""
        with self._paused():
            self.mark()
            data = self._session.read_physical(paddr, size)
            self._collect(lambda event: not isinstance(event, Mmio))
        return data

    def grants(self) -> list[Grant]:
        """Every live grant that a process has derived or accepted, by the kernel's word."""
        return grants.parse(self.run("cat", grants.PATH, root=True).check().stdout)

    def image(self, namespace: int) -> Path:
        """The file behind an NVMe namespace. The guest sees a change to it at once."""
        if disks.CONTROLLER not in self.config.devices or namespace not in disks.IMAGES:
            raise InputError(f"this machine has no NVMe namespace {namespace}")
        return self.directory / disks.IMAGES[namespace]

    def qmp(self, command: str, /, **arguments: Any) -> Any:
        """Run a QMP command and return its result."""
        return self._session.qmp(command, arguments)

    @property
    def pid(self) -> int:
        """The emulator's process on the host."""
        return self._session.pid

    def _launch(self, stack: ExitStack, state: State | None = None) -> None:
        try:
            stack.enter_context(folder.taken(self.directory))
            if disks.CONTROLLER in self.config.devices:
                disks.create(self.directory)
            if self.config.log_level != "none":
                stack.enter_context(live.holding(self.directory / RAW_LOG))
            self._spool = Spool(self.directory)
            stack.callback(self._spool.close)
            # A saved guest has unpacked its image, and never reboots.
            image = b"" if state else self._artifacts.initramfs.read_bytes()
            self._session = Session(
                stack,
                program=[str(self.emulator.path), *self._backend.arguments()],
                kernel=self._artifacts.kernel,
                initramfs=[image, self.config.overlay()],
                state=state,
                config=self.config,
                directory=self.directory,
                on_record=self._take_record,
            )
        except OSError as error:
            raise MachineError(f"cannot start the emulator: {error}") from error
        self._backend.watch(self._session)

    def _boot(self) -> None:
        self.qmp("cont")
        self.wait_for(lambda: self._init, "the guest to boot", _BOOT_SECONDS)
        if isinstance(self._init, records.Failed):
            raise self._boot_error(self._init)
        self._wait_for_prompt("the guest's shell")
        if self._snapshots:
            with self._paused():
                state, events = self._session.save_state(), tuple(self.events())
                console = self._session.console.save()
            self._snapshots.add(Snapshot(self.config, state, console, self.layout, events))

    def _restore(self, snapshot: Snapshot) -> None:
        self._session.console.resume(snapshot.console)
        self._set_layout(snapshot.layout)
        self._spool.extend(snapshot.events)
        self.qmp("cont")

    def _boot_error(self, failure: records.Failed) -> Exception:
        if failure.step == "manifest" and self.config.manifest is not None:
            path, _, reason = failure.reason.partition(": ")
            manifest = self.config.manifests.get(path, self.config.manifest)
            return InputError(f"{manifest.path}: in the guest's kernel: {reason or path}")
        if failure.reason.startswith(f"{command.SWITCHES}: "):
            return InputError(failure.reason)
        return MachineError(f"the guest's init failed at {failure.step}: {failure.reason}")

    def _wait_for_prompt(self, what: str) -> None:
        self.wait_for(lambda: self._session.console.at_prompt, what, TIMEOUT)

    def _take_record(self, record: records.Record) -> None:
        match record:
            case records.Ready() | records.Failed():
                self._init = record
            case records.Layout():
                newer = Layout.parse(record.regions, record.windows, record.grants)
                self._set_layout(self.layout.updated(newer))
            case records.Accepted():
                self._accepted = [records.raw(word) for word in record.argv]
            case records.JobRecord() if record.id in self._processes:
                self._processes[record.id].update(record)

    def _set_layout(self, layout: Layout) -> None:
        if layout.regions != self.layout.regions and self.config.log_level != "none":
            live.write_layout(self.directory, layout)
        self.layout = layout

    @contextmanager
    def _blaming_the_disk(self) -> Iterator[None]:
        try:
            yield
        except (TestbedError, OSError) as error:
            space.blame(error, self.directory)
            raise

    @contextmanager
    def _paused(self) -> Iterator[None]:
        running = self.qmp("query-status")["running"]
        self.qmp("stop")
        try:
            yield
        finally:
            if running and self._session.failure is None:
                self.qmp("cont")

    def _collect(self, keep: Callable[[Event], bool]) -> None:
        devices = [manifest.device for manifest in self.config.manifests.values()]
        events = filter(keep, self._backend.new_events(self.layout))
        self._spool.extend(named(event, self.layout, *devices) for event in events)

    def _save_trace(self) -> None:
        header = Header(
            emulator=f"qemu-system-morello {self.emulator.version}",
            events=self.mark(),
            unavailable=self.emulator.unavailable,
        )
        self._spool.save(self.directory / TRACE_FILE, header)
        (self.directory / RAW_LOG).unlink()
        (self.directory / LAYOUT_FILE).unlink(missing_ok=True)
