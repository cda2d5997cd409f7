# SPDX-License-Identifier: BSD-2-Clause
"""One booted guest."""

import itertools
import os
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from capio.build import Artifacts
from capio.errors import InputError, TestbedError
from capio.machine import disks, folder, inquiry, records, requests, rewinding, space
from capio.machine.attachment import attach
from capio.machine.config import Config
from capio.machine.console import Console
from capio.machine.emulator import probe
from capio.machine.errors import DeadlineError, MachineError
from capio.machine.excerpt import file_tail
from capio.machine.instance import EMULATOR_FILE, Instance
from capio.machine.link import Link
from capio.machine.process import TIMEOUT, Process, Result
from capio.machine.recorder import Recorder
from capio.machine.session import CONSOLE_FILE, Session
from capio.machine.silence import Silence
from capio.machine.snapshot import Snapshots, can_save
from capio.machine.startup import Origin, Startup
from capio.machine.warning import warning_in
from capio.manifest import admit
from capio.trace import Event, Grant, Layout, Mmio, grants, strays

_LARGEST_UID = (1 << 32) - 2
_FOLLOW_SECONDS = 0.05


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
        for policy in () if self.config.admits_unsafe else self.config.manifests.values():
            admit(policy)
        self.directory = directory.absolute()
        self.emulator = probe(artifacts.qemu, self.config.cpu)
        self.log_saw_host = False
        """Whether the log has shown the host's read of a register. Traces leave those out."""
        self.boot_seconds = 0.0
        """Host time from starting the emulator to the guest's first prompt."""
        self.origin: Origin = "booted"
        """How the guest came to its first prompt."""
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
        self._jobs = itertools.count(1)
        self._processes: dict[int, Process] = {}
        self._is_overdue = False
        self._dma_pages: set[int] = set()

    def __enter__(self) -> Self:
        started = time.monotonic()
        with ExitStack() as stack, space.blaming_the_host(self.directory):
            self._attach()
            self._startup = Startup(
                self, self._artifacts, self._recorder, self._snapshots, self._take_over
            )
            self._startup.start(stack)
            self.origin = self._startup.origin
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
            else:
                with suppress(TestbedError):  # the next machine then starts another emulator
                    self._startup.hand_on()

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
        of_role = self.config.user_of(role)
        if root and user:
            raise InputError(f"a program runs as root or as user {user}, not both")
        uid = 0 if root else of_role if user is None else user
        if not isinstance(uid, int) or not 0 <= uid <= _LARGEST_UID:
            raise InputError(f"a user is a number from 0 to {_LARGEST_UID}, not {uid!r}")
        job = next(self._jobs)
        request = requests.start(job, uid, argv, traced, hold, follow_forks)
        process = self._processes[job] = Process(self, shlex.join(argv))

        what = f"`{process.command}` to start"
        self._session.console.note(f"user {uid:d} runs", argv)
        if error := self._ask(request, what):
            raise MachineError(f"the guest cannot start `{process.command}`: {os.strerror(error)}")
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

    def signal(self, pid: int, number: int, with_layout: bool = True) -> int:
        """Send a signal to a process of the guest. Returns 0, or else the errno.

        The layout is brought up to date first, unless the caller knows that it is.
        """
        return self._ask(requests.signal(pid, number, with_layout), f"signal {number:d} to be sent")

    def post_signal(self, pid: int, number: int) -> None:
        """Like `signal`, but it waits for no answer."""
        self._session.request(requests.signal(pid, number, with_layout=False))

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
        """The console itself, for a person to type at."""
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
        if not rewinding.is_harmless(command):
            self._startup.forgo_rewinding()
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

    def _take_over(self, stack: ExitStack, instance: Instance) -> Session:
        self._session = Session(
            stack,
            instance,
            config=self.config,
            directory=self.directory,
            on_record=self._take_record,
            activity=self.polling,
            interrupt=self._interrupt,
        )
        return self._session

    def _ask(self, request: bytes, what: str) -> int:
        errors = self._session.request(request)
        self.wait_for(errors, what, TIMEOUT)
        return errors()[0]

    def _finish(self, has_failed: bool) -> None:
        self._session.check()
        self.qmp("stop")
        # The log of a guest that ran away takes far longer to decode than its failure is worth.
        if self.keeps_trace and not (has_failed and self.flooded):
            self._recorder.save()
        self._session.check()

    def _take_record(self, record: records.Record) -> None:
        watchdog = self._session.watchdog
        match record:
            case records.Waiting() | records.Ready() | records.Failed():
                self._startup.heard = record
            case records.Layout():
                newer = Layout.parse(record.regions, record.windows, record.grants)
                self._recorder.set_layout(self.layout.updated(newer))
                watchdog.check("windows", len(self.layout.windows), "the windows that were mapped")
            case records.Closed():
                self._recorder.set_layout(self.layout.with_closed(record.windows))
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
