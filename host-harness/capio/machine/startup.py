# SPDX-License-Identifier: BSD-2-Clause
"""Brings a guest to its first prompt by the shortest way, and hands its emulator on at the end."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from capio import paths
from capio.build import Artifacts, cpio
from capio.errors import InputError
from capio.machine import command, disks, folder, overlay, records, requests, rewinding, staging
from capio.machine.config import MAPS_PATH, Config
from capio.machine.errors import MachineError
from capio.machine.instance import Instance
from capio.machine.process import TIMEOUT
from capio.machine.recorder import Recorder
from capio.machine.session import Session
from capio.machine.snapshot import Snapshot, Snapshots, Stage, Warm
from capio.manifest.packs import is_shipped
from capio.manifest.reading import printable
from capio.trace.maps import KEPT_MAP

Origin: TypeAlias = Literal["booted", "restored", "rewound"]

_BOOT_SECONDS = 120
_NO_MEMORY = re.compile(r"Initramfs unpacking failed|Out of memory|deadlocked on memory")


class _Machine(Protocol):
    config: Config
    directory: Path

    def wait_for(self, condition: Callable[[], object], what: str, timeout: float) -> None: ...


class Startup:
    """`take_over` makes the machine's session with an emulator."""

    def __init__(
        self,
        machine: _Machine,
        artifacts: Artifacts,
        recorder: Recorder,
        snapshots: Snapshots | None,
        take_over: Callable[[ExitStack, Instance], Session],
    ) -> None:
        self.origin: Origin = "booted"
        self.heard: records.Waiting | records.Ready | records.Failed | None = None
        """The last that init has said of the boot."""
        self._config = config = machine.config
        self._directory, self._wait_for = machine.directory, machine.wait_for
        self._artifacts, self._recorder = artifacts, recorder
        self._snapshots, self._take_over = snapshots, take_over
        self._plan = staging.in_stages(config, artifacts) if snapshots else staging.at_once(config)
        self._disks = [self._directory / name for name in disks.images(config.maps)]
        # Other arguments may add files, sockets or devices that would outlast a rewind.
        self._rewinds = bool(snapshots and snapshots.warm and not config.qemu_args)
        self._checkpoints: list[Stage] = []
        self._initramfs = [cpio.archive([])]  # a saved guest has its files, and never reboots

    def start(self, stack: ExitStack) -> None:
        """Return with the guest running. It ends when `stack` is closed."""
        plan = self._plan
        try:
            if stage := self._resume(stack):
                self._session.console.resume(stage.console)
                self._recorder.restore(stage)
            else:
                self._boot(stack)
        except OSError as error:
            raise MachineError(f"cannot start the emulator: {error}") from error
        if plan.policy and not (stage and stage.key == plan.keys[-1]):
            self._load_policy()
        self._session.qmp("cont", {})
        late = {f"/{cpio.member_path(name)}": data for name, data in plan.late.items()}
        self._send(late, requests.set_clock())

    def forgo_rewinding(self) -> None:
        """The emulator has been changed in a way that a rewind would not undo."""
        self._checkpoints = []

    def hand_on(self) -> None:
        """Rewind the stopped guest, and leave its emulator to the next machine, if that is safe."""
        snapshots, session, checkpoints = self._snapshots, self._session, self._checkpoints
        if snapshots and checkpoints and session.is_settled:
            session.stop_repeating()
            if rewinding.move_out(session, self._config):
                session.hand_on(lambda instance: snapshots.put_warm(Warm(instance, checkpoints)))

    def _resume(self, stack: ExitStack) -> Stage | None:
        """Leave the guest stopped at a stage that an earlier machine came to, if there is one."""
        if not (snapshots := self._snapshots):
            return None
        keys = self._plan.keys
        if self._rewinds and (warm := self._take_warm(snapshots)):
            with ExitStack() as unowned:
                unowned.callback(warm.instance.close)
                self._make_files(stack)
                unowned.pop_all()
            self._session = self._take_over(stack, warm.instance)
            self._checkpoints = list(warm.checkpoints)
            rewinding.move_in(self._session, self._config, self._directory)
            self._recorder.attach(self._session)
            self.origin = "rewound"
            return self._checkpoints[-1]
        # An emulator that is to serve other policies needs a checkpoint from before this one.
        wanted = keys[:1] if self._rewinds else keys[::-1]
        if snapshot := next(filter(None, map(snapshots.find, wanted)), None):
            self._launch(stack, snapshot)
            self.origin = "restored"
            self._take_checkpoint(snapshot.stage)
        return snapshot.stage if snapshot else None

    def _take_warm(self, snapshots: Snapshots) -> Warm | None:
        """An idle emulator, with only those of its checkpoints that are on this guest's way."""
        if not (warm := snapshots.take_warm(self._plan.keys)):
            return None
        ours = [stage for stage in warm.checkpoints if stage.key in self._plan.keys]
        drop = len(warm.checkpoints) - len(ours)
        with ExitStack() as unowned:
            unowned.callback(warm.instance.close)
            if drop and not rewinding.go_further_back(warm.instance, drop):
                return None
            unowned.pop_all()
        return Warm(warm.instance, ours)

    def _boot(self, stack: ExitStack) -> None:
        try:
            image = b"".join(path.read_bytes() for path in self._config.images)
        except OSError as error:
            raise MachineError(f"cannot read the guest's image: {error}") from error
        self._initramfs = [image, overlay.archive(self._plan.initramfs)]
        overlay.check(self._config, *self._initramfs)
        self._launch(stack, None)
        self._session.qmp("cont", {})
        self._await_init()
        if self._plan.keys:
            self._keep(self._plan.keys[0], saving=True)

    def _load_policy(self) -> None:
        self.heard = None
        self._session.qmp("cont", {})
        self._send(self._plan.policy)
        answered = self._session.request(requests.load_policy(self._plan.defences_off))
        self._await_init()
        self._wait_for(answered, "the guest's init", TIMEOUT)
        self._keep(self._plan.keys[-1], saving=not self._rewinds)

    def _make_files(self, stack: ExitStack) -> None:
        stack.enter_context(folder.taken(self._directory))
        if (policy := self._config.manifest) and not is_shipped(policy.device):
            (self._directory / KEPT_MAP).write_text(policy.device.text, encoding="utf-8")
        disks.create(self._disks)
        self._recorder.open(stack)

    def _launch(self, stack: ExitStack, snapshot: Snapshot | None) -> None:
        program = [str(self._artifacts.qemu.absolute()), *self._recorder.backend.arguments()]
        program += ["-incoming", "defer"] if snapshot else []
        kernel, saved = self._artifacts.kernel, [snapshot.descriptor] if snapshot else []
        self._make_files(stack)
        instance = Instance(
            program, kernel, self._initramfs, self._plan.config, self._directory, saved
        )
        self._session = self._take_over(stack, instance)
        self._session.connect()
        if snapshot:
            self._session.load_state(snapshot.descriptor)
        self._recorder.attach(self._session)

    def _await_init(self) -> None:
        try:
            self._wait_for(lambda: self.heard, "the guest to boot", _BOOT_SECONDS)
        except MachineError as error:
            if _NO_MEMORY.search(self._session.console.text):
                raise overlay.no_room(self._config, self._initramfs) from error
            raise
        if isinstance(self.heard, records.Failed):
            raise self._boot_error(self.heard)
        if isinstance(self.heard, records.Ready):
            self._wait_for(lambda: self._session.console.at_prompt, "the guest's shell", TIMEOUT)

    def _send(self, files: dict[str, bytes], *others: bytes) -> None:
        errors = self._session.request(*map(requests.write_file, files, files.values()), *others)
        self._wait_for(errors, "the guest's init", TIMEOUT)
        for name, error in zip(files, errors(), strict=False):
            if error:
                raise InputError(f"cannot add {name} to the guest: {os.strerror(error)}")
        if error := errors()[-1]:
            raise MachineError(f"the guest's init failed: {os.strerror(error)}")

    def _keep(self, key: str, saving: bool) -> None:
        """Stop the guest, and let later machines start from here."""
        # They get blank disks, so this guest must not have seen others.
        if not self._snapshots or not disks.are_blank(self._disks):
            return
        self._session.qmp("stop", {})
        self._recorder.collect()
        console, events = self._session.console.save(), tuple(self._recorder.events(0))
        stage = Stage(key, console, self._recorder.layout, events)
        if saving:
            snapshot = Snapshot(stage, os.memfd_create("snapshot"))
            self._session.save_state(snapshot.descriptor)
            # Arguments may name files, and another emulator may be a script for anything.
            is_ours = self._artifacts.qemu.is_relative_to(paths.cache_dir())
            self._snapshots.add(snapshot, lasting=is_ours and not self._config.qemu_args)
        self._take_checkpoint(stage)

    def _take_checkpoint(self, stage: Stage) -> None:
        if self._rewinds:
            rewinding.take_checkpoint(self._session, self._config, not self._checkpoints)
            self._checkpoints.append(stage)

    def _boot_error(self, failure: records.Failed) -> Exception:
        config = self._config
        if failure.step == "unpacking":
            return overlay.no_room(config, self._initramfs, failure.reason)
        if failure.step == "manifest" and config.manifest is not None:
            path, _, reason = failure.reason.partition(": ")
            manifest = config.manifests.get(path, config.manifest)
            return InputError(f"{manifest.path}: in the guest's kernel: {reason or path}")
        for device in config.maps:
            if failure.step == f"{MAPS_PATH}/{device.name}":
                said = "\n".join(map(printable, failure.reason.split("\n")))
                return InputError(f"the stub of {device.folder} failed. The kernel said:\n{said}")
        if failure.reason.startswith(f"{command.SWITCHES}: "):
            return InputError(failure.reason)
        return MachineError(f"the guest's init failed at {failure.step}: {failure.reason}")
