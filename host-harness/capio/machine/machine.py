# SPDX-License-Identifier: BSD-2-Clause
"""One booted guest."""

import itertools
import re
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from capio.build import Artifacts, cpio
from capio.errors import InputError, TestbedError
from capio.machine import command, disks, folder, inquiry, overlay, records, space
from capio.machine.attachment import attach
from capio.machine.config import MAPS_PATH, Config
from capio.machine.console import Console, check_arguments, command_line
from capio.machine.emulator import probe
from capio.machine.errors import DeadlineError, LostInputError, MachineError
from capio.machine.excerpt import file_tail
from capio.machine.link import Link
from capio.machine.process import TIMEOUT, Process, Result
from capio.machine.recorder import Recorder
from capio.machine.session import CONSOLE_FILE, EMULATOR_FILE, Session
from capio.machine.silence import Silence
from capio.machine.snapshot import Snapshot, Snapshots, State, can_save
from capio.machine.warning import warning_in
from capio.manifest import admit
from capio.manifest.packs import is_shipped
from capio.manifest.reading import printable
from capio.trace import Event, Grant, Layout, Mmio, grants, strays
from capio.trace.maps import KEPT_MAP

_LARGEST_UID = (1 << 32) - 2
_BOOT_SECONDS = 120
# The supervisor's record leaves before the shell's prompt, but by another way.
_ACCEPT_SECONDS = 2
_FOLLOW_SECONDS = 0.05
_NO_MEMORY = re.compile(r"Initramfs unpacking failed|Out of memory|deadlocked on memory")


class Machine(Link):
    """A guest that boots on entering a `with` block, and is gone on leaving it.

    Its logs go to `directory`. A panic, a hang, a limit or the emulator's end makes whichever call
    is waiting raise a `MachineError`, or else the end of the block. Use it from one thread at a
    time.
    """

    def __init__(
        self,
        artifacts: Artifacts,
        directory: Path,
        config: Config | None = None,
        snapshots: Snapshots | None = None,
        interrupt: threading.Event | None = None,
    ) -> None:
        """Once any thread sets `interrupt`, a call that waits raises KeyboardInterrupt."""
        self.config = config or Config()
        for policy in self.config.manifests.values():
            admit(policy)
        self.directory = directory.absolute()
        self.emulator = probe(artifacts.qemu, self.config.cpu)
        self.log_saw_host = False
        """Whether the log has shown the host's read of a register. Traces leave those out."""
        self.boot_seconds = 0.0
        """Host time from starting the emulator to the guest's first prompt."""
        self.keeps_trace = self.config.log_level != "none"
        """Whether leaving the `with` block writes the trace."""
        devices = [policy.device for policy in self.config.manifests.values()]
        self.images = artifacts.images(devices, self.config.abi)
        """What its root file system is made of. Each replaces the files of those before it."""
        images = tuple(image.initramfs for image in self.images)
        self.config = replace(self.config, images=images)
        self._artifacts = artifacts
        self._disks = [self.directory / name for name in disks.images(self.config.maps)]
        self._interrupt = interrupt
        # QEMU-CHERI's snapshots lose tags, and one without a log would lack the boot's events.
        logged = self.emulator.has_access_log and self.config.log_level != "none"
        self._snapshots = snapshots if logged else None
        self._recorder = Recorder(self.config, self.emulator, self.directory, self.qmp)
        self._stack: ExitStack | None = None
        self._init: records.Ready | records.Failed | None = None
        self._is_dated = False
        self._accepted: list[bytes] | None = None
        self._jobs = itertools.count(1)
        self._processes: dict[int, Process] = {}
        self._is_overdue = False
        self._dma_pages: set[int] = set()

    def __enter__(self) -> Self:
        started = time.monotonic()
        with ExitStack() as stack, space.blaming_the_host(self.directory):
            self._attach()
            config = overlay.loaded(self.config)
            if snapshot := self._snapshots and self._snapshots.find(config):
                # A saved guest has unpacked its files, and never reboots.
                self._launch(stack, [cpio.archive([])], snapshot.state)
                self._session.console.resume(snapshot.console)
                self._recorder.restore(snapshot)
                self.qmp("cont")
                self._set_clock()
            else:
                self._boot(stack, config)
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
        stack, self._stack = self._stack, None
        if stack is None:
            return
        with stack, space.blaming_the_host(self.directory):
            if isinstance(error, TestbedError):
                space.blame(error, self.directory)
            if self._session.failure or not isinstance(error, Exception | None):
                return
            try:
                self._finish(has_failed=error is not None or self._is_overdue)
            except TestbedError:
                if error is None:
                    raise

    def check(self) -> None:
        """Raise a panic, a WARN, a limit or the emulator's end, unless a call has raised it."""
        if self._stack is not None and not self.has_failed:
            self._session.check()
            if warning := self.kernel_warning():
                raise MachineError(warning)

    def kernel_warning(self) -> str | None:
        """A message with the start of the kernel's first WARN. It can be asked after the end."""
        return warning_in(self.directory / CONSOLE_FILE)

    @property
    def has_failed(self) -> bool:
        """Whether a call has raised a failure that ended the guest."""
        return self._session.failure is not None

    # Programs

    def start(
        self,
        *argv: str,
        root: bool = False,
        role: str | None = None,
        user: int | None = None,
        hold: bool = False,
        follow_forks: bool = False,
        traced: bool = True,
    ) -> Process:
        """Start a program, unprivileged unless `root`.

        It runs as the uid `user`, or else as the one that the manifests give `role` to.
        `hold` freezes it at its exit, while it still owns its device, until `Process.release`.
        With it, `follow_forks` watches its descendants too, and the release kills them.
        Without `traced` nothing slows its signals or threads, but a fatal signal has no details.
        """
        if not argv or (hold and not traced):
            raise InputError("start needs a program, and can hold it only if it is traced")
        if follow_forks and not hold:
            raise InputError("follow_forks needs hold")
        check_arguments(argv)
        of_role = self.config.user_of(role)
        if root and user:
            raise InputError(f"a program runs as root or as user {user}, not both")
        uid = 0 if root else of_role if user is None else user
        if not isinstance(uid, int) or not 0 <= uid <= _LARGEST_UID:
            raise InputError(f"a user is a number from 0 to {_LARGEST_UID}, not {uid!r}")
        job = next(self._jobs)
        words = ["supervise", f"-i{job}", f"-u{uid:d}"]
        words += ["-H"] * hold + ["-F"] * follow_forks + ["-n"] * (not traced) + ["--", *argv]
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
        self,
        *argv: str,
        root: bool = False,
        role: str | None = None,
        user: int | None = None,
        traced: bool = True,
        timeout: float = TIMEOUT,
    ) -> Result:
        """Run a program to its end."""
        return self.start(*argv, root=root, role=role, user=user, traced=traced).wait(timeout)

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float) -> None:
        """Serve the guest until `condition` holds. `what` completes "waiting for ..."."""
        if not self._session.wait(condition, what, timeout):
            raise self.overdue(f"gave up waiting for {what} after {timeout:g} s")

    def peek_programs(self) -> dict[Process, records.Ended | None]:
        """The programs that have yet to go, each with its end if the next wait will hear of that.

        Unlike the other methods, any thread may call it.
        """
        endings = records.endings(self._session.peek_results())
        return {process: endings.get(job) for job, process in self._processes.copy().items()}

    def overdue(self, message: str) -> DeadlineError:
        """The error for a deadline that the guest has missed, with what it is `polling`."""
        self._is_overdue = True
        return DeadlineError(message + self.polling())

    def serve(self, condition: Callable[[], object], what: str, timeout: float) -> bool:
        """Like `wait_for`, but returns whether `condition` came to hold."""
        return self._session.wait(condition, what, timeout)

    @property
    def console(self) -> str:
        """All that the console has shown."""
        return self._session.console.text

    def stub_messages(self) -> str:
        """A newline and the last lines that stubs have logged about their devices, or nothing."""
        log, of_a_device = self.directory / CONSOLE_FILE, r"capio-[\w-]+ 0000:[\w:.]+: (?!enabling)"
        return file_tail("The stub logged", log, of_a_device) if log.exists() else ""

    @property
    def terminal(self) -> Console:
        """The console itself, for a person to type at. `start` and `run` then cannot be used."""
        return self._session.console

    # The view from outside

    @property
    def layout(self) -> Layout:
        """Where the guest's kernel has put regions and windows."""
        return self._recorder.layout

    def mark(self) -> int:
        """The number of events so far, to give to `trace` later."""
        self._recorder.collect()
        self._is_overdue = False
        return self._recorder.count

    def trace(self, since: int = 0) -> list[Event]:
        """The events after a mark. The harness's own reads of the device are not among them."""
        return list(self.events(since))

    def events(self, since: int = 0) -> Iterator[Event]:
        """Like `trace`, in constant memory. Finish with it before the machine's next use."""
        self.mark()
        return self._recorder.events(since)

    @property
    def flooded(self) -> bool:
        """Whether the log has grown so much since the last mark that the next takes seconds."""
        return self._recorder.flooded

    def last_events(self) -> list[Event]:
        """The last 1,000 events at most, at once, even if the machine is flooded or has failed.

        They are the raw log's, so their numbers are not the trace's.
        """
        return self._recorder.last_events()

    def polling(self) -> str:
        """A newline and "The log ends with 1,000 reads of STATUS (bar0+0x8)", or else nothing."""
        return self._recorder.polling()

    def follow(
        self, since: int, done: Callable[[], object], what: str, timeout: float
    ) -> Iterator[Event]:
        """Yield the events after a mark, while the guest runs on, until `done` holds."""
        deadline, quiet = time.monotonic() + timeout, Silence(self.pid)
        while True:
            last = self._session.wait(done, what, _FOLLOW_SECONDS, quiet)
            events, since = self.events(since), self._recorder.count
            yield from events
            if last:
                return
            if time.monotonic() > deadline:
                raise self.overdue(f"gave up waiting for {what} after {timeout:g} s")

    def read(self, region: str, offset: int, size: int) -> bytes:
        """Read a register, ring or buffer from the host. Reading some registers changes them."""
        where = self.layout.region(region)
        if offset < 0 or size < 1 or offset + size > where.size + where.padding:
            raise InputError(f"{size} bytes at {offset:#x} are not within {region}")
        return self.read_physical(where.paddr + offset, size)

    def read_physical(self, paddr: int, size: int) -> bytes:
        """Read physical memory from the host, with the guest paused."""
        with self._paused():
            self.mark()
            data = self._session.read_physical(paddr, size)
            self._recorder.collect(self._is_guests)
        return data

    def _is_guests(self, event: Event) -> bool:
        self.log_saw_host |= isinstance(event, Mmio)
        return not isinstance(event, Mmio)

    def grants(self) -> list[Grant]:
        """Every live grant that a process has derived or accepted, by the kernel's word."""
        return grants.parse(self.run("cat", grants.PATH, root=True).check().stdout)

    @property
    def places_dma(self) -> bool:
        """Whether the log says where DMA went. QEMU-CHERI's has the address before the IOMMU."""
        is_physical = self.emulator.has_access_log or not self.config.has_iommu
        return is_physical and self.config.log_level != "none"

    def dma_pages(self) -> set[int]:
        """The numbers of the pages that a stub has had from the DMA API, or that were ever lent."""
        if self._stack is not None:
            listed = self.run("cat", strays.PATH, root=True).check().stdout
            self._dma_pages = strays.parse_pages(listed)
        return self._dma_pages

    def stray_dma(self) -> str | None:
        """A transfer that left its device's memory, in words. It can be asked after the end."""
        if not self.config.manifest or not self.places_dma:
            return None
        if self._stack is not None:
            self.mark()
        seen = self._recorder.strays
        return seen.finding(self.dma_pages() if seen.outsiders else ())

    def image(self, namespace: int = 1) -> Path:
        """The file behind a disk or namespace, from 1. The guest sees a change to it at once."""
        if namespace not in range(1, len(self._disks) + 1):
            raise InputError(f"this machine has no disk or namespace {namespace}")
        return self._disks[namespace - 1]

    def stop_at_faults(self, stop: bool = True) -> None:
        """From now on each capability or alignment fault stops the guest, until "cont"."""
        for cpu in self.qmp("query-cpus-fast"):
            self.qmp("qom-set", path=cpu["qom-path"], property="stop-at-fault", value=stop)

    @property
    def is_at_fault(self) -> bool:
        """Whether it has stopped so."""
        return bool(self.qmp("query-status")["status"] == "debug")

    def fault(self) -> tuple[str, int]:
        """The cause and the address of the fault at which it has stopped."""
        for cpu in self.qmp("query-cpus-fast"):
            if cause := self.qmp("qom-get", path=cpu["qom-path"], property="fault-cause"):
                return cause, self.qmp("qom-get", path=cpu["qom-path"], property="fault-address")
        return "", 0

    def qmp(self, command: str, /, **arguments: Any) -> Any:
        """Run a QMP command and return its result."""
        return self._session.qmp(command, arguments)

    @property
    def pid(self) -> int:
        """The emulator's process on the host."""
        return self._session.pid

    def _attach(self) -> None:
        try:
            found = tuple(attach(device, self._artifacts.qemu) for device in self.config.maps)
        except inquiry.ExitError as error:
            with folder.taken(self.directory):
                (self.directory / EMULATOR_FILE).write_bytes(error.output)
            raise
        self.config = replace(self.config, attachments=found)
        self._snapshots = self._snapshots if can_save(self.config) else None

    def _launch(self, stack: ExitStack, initramfs: list[bytes], state: State | None = None) -> None:
        try:
            stack.enter_context(folder.taken(self.directory))
            if (policy := self.config.manifest) and not is_shipped(policy.device):
                (self.directory / KEPT_MAP).write_text(policy.device.text, encoding="utf-8")
            disks.create(self._disks)
            self._recorder.open(stack)
            self._session = Session(
                stack,
                program=[str(self.emulator.path), *self._recorder.backend.arguments()],
                kernel=self._artifacts.kernel,
                initramfs=initramfs,
                state=state,
                config=self.config,
                directory=self.directory,
                on_record=self._take_record,
                activity=self.polling,
                interrupt=self._interrupt,
            )
        except OSError as error:
            raise MachineError(f"cannot start the emulator: {error}") from error
        self._recorder.attach(self._session)

    def _boot(self, stack: ExitStack, config: Config) -> None:
        try:
            image = b"".join(path.read_bytes() for path in config.images)
            initramfs = [image, overlay.archive(config)]
        except OSError as error:
            raise MachineError(f"cannot read the guest's image: {error}") from error
        overlay.check(config, *initramfs)
        self._launch(stack, initramfs)
        self.qmp("cont")
        try:
            self.wait_for(lambda: self._init, "the guest to boot", _BOOT_SECONDS)
        except MachineError as error:
            if _NO_MEMORY.search(self.console):
                raise overlay.no_room(config, initramfs) from error
            raise
        if isinstance(self._init, records.Failed):
            if self._init.step == "unpacking":
                raise overlay.no_room(config, initramfs, self._init.reason)
            raise self._boot_error(self._init)
        self._set_clock()
        self._wait_for_prompt("the guest's shell")
        # A restored guest gets blank disks, so it must not have seen others.
        if self._snapshots and disks.are_blank(self._disks):
            with self._paused():
                state, events = self._session.save_state(), tuple(self.events())
                console = self._session.console.save()
            self._snapshots.add(Snapshot(config, state, console, self.layout, events))
            self._set_clock()  # it stood meanwhile

    def _set_clock(self) -> None:
        self._is_dated = False
        self._session.send_date()
        self.wait_for(lambda: self._is_dated, "the guest to set its clock", TIMEOUT)

    def _finish(self, has_failed: bool) -> None:
        self._session.check()
        self.qmp("stop")
        # The log of a guest that ran away takes far longer to decode than its failure is worth.
        if self.keeps_trace and not (has_failed and self.flooded):
            self._recorder.save()
        self._session.check()

    def _boot_error(self, failure: records.Failed) -> Exception:
        if failure.step == "manifest" and self.config.manifest is not None:
            path, _, reason = failure.reason.partition(": ")
            manifest = self.config.manifests.get(path, self.config.manifest)
            return InputError(f"{manifest.path}: in the guest's kernel: {reason or path}")
        for device in self.config.maps:
            if failure.step == f"{MAPS_PATH}/{device.name}":
                said = "\n".join(map(printable, failure.reason.split("\n")))
                return InputError(f"the stub of {device.folder} failed. The kernel said:\n{said}")
        if failure.reason.startswith(f"{command.SWITCHES}: "):
            return InputError(failure.reason)
        return MachineError(f"the guest's init failed at {failure.step}: {failure.reason}")

    def _wait_for_prompt(self, what: str) -> None:
        self.wait_for(lambda: self._session.console.at_prompt, what, TIMEOUT)

    def _take_record(self, record: records.Record) -> None:
        watchdog = self._session.watchdog
        match record:
            case records.Ready() | records.Failed():
                self._init = record
            case records.Dated():
                self._is_dated = True
            case records.Layout():
                newer = Layout.parse(record.regions, record.windows, record.grants)
                self._recorder.set_layout(self.layout.updated(newer))
                watchdog.check("windows", len(self.layout.windows), "the windows that were mapped")
            case records.Closed():
                self._recorder.set_layout(self.layout.with_closed(record.windows))
            case records.Accepted():
                self._accepted = [records.raw(word) for word in record.argv]
            case records.JobRecord() if record.id in self._processes:
                process = self._processes[record.id]
                process.update(record)
                watchdog.check("output", process.output_size, f"the output of `{process.command}`")
                if type(record) is records.Ended:
                    del self._processes[record.id]

    @contextmanager
    def _paused(self) -> Iterator[None]:
        running = self.qmp("query-status")["running"]
        self.qmp("stop")
        try:
            yield
        finally:
            if running and self._session.failure is None:
                self.qmp("cont")
