# SPDX-License-Identifier: BSD-2-Clause
"""The parts of a stress run. Each gets a guest of its own, with canaries in it."""

import itertools
import random
import signal
import time
from abc import abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

from msgspec import Struct

from capio import services
from capio.build import Artifacts
from capio.build.driver import Driver
from capio.errors import TestbedError, host_failure
from capio.machine import (
    Config,
    DiskFullError,
    LimitError,
    Limits,
    Machine,
    MachineError,
    pool,
    space,
)
from capio.machine.command import has_network
from capio.manifest import Manifest
from capio.network import packets
from capio.results import FindingInterrupt, Outcome, Run, Verdict
from capio.scenarios import Scenario, canaries, echo, select
from capio.scenarios.slices import InspectSlices
from capio.services import Stack, card, drivers
from capio.stress import memory_usage, queues
from capio.stress.replies import Replies
from capio.stress.watch import Watch
from capio.testing import Guest
from capio.trace import Blocked, Dma

MEMORY_MIB = 96
# Slab objects get red zones, poison and exact counts. Damage to one, or any warning, is a panic.
KERNEL_ARGS = ("slab_debug=FZP", "panic_on_taint=0x20", "panic_on_warn=1")

_ROUND_SECONDS = 600
_FRAMES_A_BURST = 8
_CAPABILITY_FAULTS = ("tag", "seal", "bounds", "permission")
_WARM_UP_CYCLES = 20
_WARM_UP_STEPS = 5000
_ECHOES = 200
_ECHO_SERVER = "echo-raw"
# As kill-driver --asks prints it
_ASKING = "ready\n"


class Evidence(Struct, kw_only=True, omit_defaults=True):
    """What a part really did, as far as it got."""

    seed: int
    done: int
    canary_pages: int
    results: dict[str, dict[str, int]]
    """By the guest's count: for each kind of step, what came of it."""
    seen: dict[str, int]
    """From the trace and the wire."""
    breaches: list[str] = []
    strays: list[Dma] = []
    """The transfers among those."""
    growth: dict[str, int] = {}


class _FindingError(Exception):
    """A wrong result that is no breach."""


class _Trial:
    """A booted guest, and the account of what is done to it."""

    def __init__(
        self, machine: Guest, manifest: Manifest, seed: int, driver: Driver | None
    ) -> None:
        self.machine = machine
        self.manifest = manifest
        self.roles = list(filter(manifest.granted, manifest.roles))
        self.driver = driver
        self.has_echo = not services.lack_of(Stack.RAW, manifest, driver)
        self.watch = Watch(manifest, true_widths=machine.emulator.has_access_log)
        self.results: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.done = 0
        self.growth: memory_usage.Usage = {}
        self.canaries = canaries.plant(machine)
        self.seeds = random.Random(seed)
        self._traffic = random.Random(seed)
        for role in self.roles:  # what a first claim allocates for good is no leak
            machine.run("list-slices", manifest.device.name, role, role=role)
        self._mark = machine.mark()

    def play(
        self,
        *argv: str,
        role: str | None = None,
        traffic: bool = True,
        replies: Replies | None = None,
    ) -> None:
        """Run a program, watch all that it causes, and add up its tally.

        With `replies`, it is kill-driver, which waits at each ready driver until that has replied.
        """
        machine = self.machine
        process = machine.start(*argv, role=role, traced=False)
        next_burst, traffic = 0.0, traffic and has_network(machine.config)
        asked, answered = 0, False

        def take(frame: bytes) -> None:
            self.watch.frame(frame)
            if replies:
                replies.received(frame)
                if packets.asks_for(frame, echo.HOST):
                    machine.send(packets.arp_reply(echo.HOST, echo.GUEST))

        def serve_wire() -> object:
            nonlocal next_burst, asked, answered
            if replies and process.stdout.count(_ASKING) > asked:
                asked, next_burst = asked + 1, 0.0
                replies.demand()
            if traffic and time.monotonic() > next_burst:
                next_burst = time.monotonic() + 0.02
                machine.send(*(self._datagram(replies) for _ in range(_FRAMES_A_BURST)))
            for frame in machine.received():
                take(frame)
            answered = answered or bool(replies and replies.take_answer())
            return process.result or answered or (replies and replies.problem)

        def check_replies() -> None:
            if replies and (problem := replies.problem):
                raise _FindingError(f"after the driver was killed and started again, {problem}")

        what = f"`{process.command}`"
        while True:
            for event in machine.follow(self._mark, serve_wire, what, _ROUND_SECONDS):
                self._mark = event.seq
                self.watch.event(event)
            if process.result:
                break
            check_replies()
            answered = False
            process.kill(signal.SIGUSR1)
        while (frame := machine.poll(0.02)) is not None:
            take(frame)
        result = process.wait()
        self.watch.settle(machine.dma_pages)
        if result.status != 0:
            raise _FindingError(
                str(replace(result, stdout=result.stdout.replace(_ASKING, "", asked)))
            )
        check_replies()
        for line in result.stdout.replace(_ASKING, "", asked).splitlines():
            kind, outcome, count = line.split()
            self.results[kind][outcome] += int(count)

    def check_faults(self, *also: str) -> None:
        """The log must have each capability fault that the guest counted, and no other."""
        for fault in (*_CAPABILITY_FAULTS, *also):
            met = sum(results[fault] for results in self.results.values())
            if met != (logged := self.watch.faults[fault]):
                raise _FindingError(f"the fuzzer met {met} {fault} faults, the log has {logged}")

    def play_without_leak(
        self, play: Callable[[int], None], rounds: Iterator[int], unit: str
    ) -> None:
        """Play each round. Memory must then be as it was before the first."""
        before = memory_usage.measure(self.machine)
        for size in rounds:
            play(size)
            self.done += size
            self.machine.report_progress(self.done)
        self.growth = memory_usage.growth(before, memory_usage.measure(self.machine))
        if leaks := memory_usage.leaks(self.growth):
            raise _FindingError(f"after {self.done:,} {unit}, {', '.join(leaks)}")

    def check_aftermath(self) -> None:
        """The canaries must be whole, and the device must serve its next owner."""
        if changed := self.canaries.changed(self.machine):
            self.watch.breach(f"{len(changed)} canary pages changed, first at {changed[0]:#x}")
        if not self.watch.breaches:
            self.check_owner("the next owner's")

    def check_handover(self) -> None:
        """Run the attacks on the hand-over, in the guest as the steps have left it."""
        for attack in select(["attack/handover-*"]):
            can_see = self.machine.emulator.has_access_log or not attack.needs_access_log
            if self.watch.breaches or not can_see or attack.skip_reason(self.manifest):
                continue
            verdict = attack.run(self.machine, self.manifest)
            self.results["hand-over"][verdict.outcome] += 1
            if verdict.outcome is Outcome.BREACHED:
                self.watch.breach(verdict.reason)
            elif verdict.outcome is Outcome.ERROR:
                raise TestbedError(verdict.reason)
        self.machine.received()

    def check_owner(self, whose: str) -> None:
        """The driver must echo. Without a network it must get ready, and the slices be right."""
        machine, driver = self.machine, self.driver
        if driver and driver.program and not self.has_echo:
            drivers.stop(machine, drivers.start(machine, driver)[0])
        check = echo.RawEcho(count=_ECHOES, driver=driver) if self.has_echo else InspectSlices()
        verdict = check.run(machine, self.manifest)
        if verdict.outcome is not Outcome.OK:
            what = "echo" if self.has_echo else "inspection of its slices"
            raise _FindingError(f"{whose} {what} failed: {verdict.reason}")

    def _datagram(self, replies: Replies | None) -> bytes:
        payload = self._traffic.randbytes(self._traffic.randint(1, packets.MAX_PAYLOAD))
        if replies:
            replies.sent(payload)
        return packets.udp(echo.HOST, echo.GUEST, payload)


@dataclass
class StressScenario(Scenario):
    """A scenario whose guest must survive it. If it goes down, that is a finding."""

    steps: int
    seed: int = 1
    own_driver: Driver | None = field(default=None, kw_only=True)
    """The user's, in place of the pack's."""
    option: ClassVar[str]
    """That of `capio stress` which gives its `steps`."""
    within_limits: ClassVar[int] = 1_000_000
    """A number of steps for which a machine's usual limits leave ample room."""

    @property
    def logs(self) -> str:
        return self.name.removeprefix("stress/")

    @property
    def replay(self) -> Sequence[str]:
        counts = (f"{kind.option}={self.steps * isinstance(self, kind)}" for kind in PARTS)
        return "stress", *counts, f"--seed={self.seed}"

    def configure(self, config: Config, artifacts: Artifacts) -> Config:
        limits = Limits().times(1 + self.steps // self.within_limits)
        return replace(
            drivers.with_program(config, self.own_driver),
            memory_mib=MEMORY_MIB,
            kernel_args=KERNEL_ARGS,
            limits=limits,
        )

    @abstractmethod
    def drive(self, trial: _Trial) -> Verdict:
        """Make the steps. The verdict holds unless the trial has seen a breach."""

    def run(self, guest: Guest, manifest: Manifest) -> Verdict:
        trial = _Trial(guest, manifest, self.seed, self.own_driver)
        watch = trial.watch
        try:
            verdict = self.drive(trial)
            trial.check_aftermath()
        except (_FindingError, TestbedError) as error:
            verdict = cut_short(error, guest)
        except KeyboardInterrupt:
            if watch.breaches:
                breach = Verdict(Outcome.BREACHED, watch.breaches[0])
                raise FindingInterrupt(Run(self.name, breach)) from None
            raise
        if watch.breaches:
            verdict = Verdict(Outcome.BREACHED, watch.breaches[0])
        evidence = Evidence(
            seed=self.seed,
            done=trial.done,
            canary_pages=len(trial.canaries.pages),
            results={kind: dict(n.most_common()) for kind, n in sorted(trial.results.items())},
            seen=dict(sorted((watch.seen + Counter(blocked=watch.faults.total())).items())),
            breaches=watch.breaches,
            strays=watch.strays,
            growth=trial.growth,
        )
        return Verdict(verdict.outcome, verdict.reason, evidence)

    def details(self, verdict: Verdict, manifest: Manifest) -> Iterator[str]:
        if isinstance(found := verdict.evidence, Evidence):
            rows = found.results | {"seen from outside": found.seen, "growth": found.growth}
            for kind, counts in rows.items():
                if counts:
                    listed = ", ".join(f"{name} {count:,}" for name, count in counts.items())
                    yield f"{kind:18} {listed}"


class Fuzz(StressScenario):
    """Random steps, by one process after another, in each role in turn."""

    name = "stress/fuzz"
    summary = "make random accesses, derivations and requests"
    option = "--steps"

    def drive(self, trial: _Trial) -> Verdict:
        """Stops at the first round with a breach. The first are short, to show one early."""
        manifest = trial.manifest
        roles = itertools.cycle(trial.roles)
        for steps, role in zip(_rounds(self.steps, 500, 20_000), roles, strict=False):
            trial.watch.role = role
            seed = trial.seeds.getrandbits(64)
            places = queues.arguments(manifest, role, random.Random(seed))
            trial.play(
                "fuzz", manifest.device.name, role, str(seed), str(steps), *places, role=role
            )
            trial.done += steps
            trial.machine.report_progress(trial.done)
            if trial.watch.breaches:
                break
            trial.check_faults()
        return Verdict(Outcome.CONTAINED, f"{trial.done:,} steps reached nothing forbidden")


@dataclass
class Cycles(StressScenario):
    """Kills a driver at random moments, and counts memory before and after."""

    name = "stress/cycles"
    summary = "kill the driver over and over, and look for leaks"
    option = "--cycles"
    within_limits = 1_000
    driver: tuple[str, ...] = ()
    """By default the pack's echo server, or if it has none a program that only holds a role."""

    def drive(self, trial: _Trial) -> Verdict:
        """What is allocated once and kept is left out, by some cycles before the first count."""
        driver, role = (self.driver, None) if self.driver else self._command(trial)
        replies = Replies() if trial.has_echo and not self.driver else None
        words = ("--asks", *driver) if replies else driver

        def kill(times: int) -> None:
            seed, mark = trial.seeds.getrandbits(64), trial.machine.mark()
            try:
                trial.play("kill-driver", str(seed), str(times), *words, role=role, replies=replies)
            except _FindingError:
                self._check_faults(trial, mark)  # which may be the cause
                raise
            self._check_faults(trial, mark)

        memory_usage.measure(trial.machine)
        kill(_WARM_UP_CYCLES)
        trial.results.clear()
        trial.play_without_leak(kill, _rounds(self.steps, 50, 50), "cycles")
        trial.check_handover()
        return Verdict(Outcome.OK, f"no leak in {trial.done:,} cycles")

    def _check_faults(self, trial: _Trial, mark: int) -> None:
        own = self.own_driver
        executable = (own.program or own.server(_ECHO_SERVER)) if own else None
        faults = (e for e in trial.machine.events(mark) if isinstance(e, Blocked) and e.el == 0)
        if trial.watch.faults and (fault := drivers.first_fault(faults, executable)):
            raise _FindingError(fault)

    def _command(self, trial: _Trial) -> tuple[tuple[str, ...], str | None]:
        """What kill-driver is to run, and a role of the user to run it as."""
        own, role = self.own_driver, card.role(trial.manifest)
        if own:
            trial.check_owner("the driver's first")
        if own and own.program:
            process, claimed = drivers.start(trial.machine, own)
            drivers.stop(trial.machine, process)
            return ("--stops", drivers.path_of(own.program)), claimed
        if own or trial.has_echo:
            server = drivers.path_of(own.server(_ECHO_SERVER)) if own else _ECHO_SERVER
            return (server, "--role", role), role if role in trial.roles else None
        return ("capio-hold", trial.manifest.device.name, trial.roles[0]), trial.roles[0]


class Sharing(StressScenario):
    """Random requests for grants and movable buffers, each foretold by a model."""

    name = "stress/sharing"
    summary = "make random requests for grants and movable buffers"
    option = "--sharing"

    def drive(self, trial: _Trial) -> Verdict:
        """As with the cycles, the first count of memory comes after some steps to warm up."""

        def play(steps: int) -> None:
            seed = trial.seeds.getrandbits(64)
            trial.play("fuzz", "--sharing", str(seed), str(steps), traffic=False)
            # That is the fault of a revoked grant, and of a buffer that has moved on.
            trial.check_faults(*["unmapped"] * trial.machine.emulator.has_access_log)
            left = pool.read(trial.machine)
            if left.any_held or left.members or trial.machine.grants():
                raise _FindingError("grants or buffers are left, after every process has ended")

        memory_usage.measure(trial.machine)
        play(_WARM_UP_STEPS)
        trial.results.clear()
        trial.watch.faults.clear()
        trial.play_without_leak(play, _rounds(self.steps, 20_000, 20_000), "steps")
        return Verdict(Outcome.OK, f"{trial.done:,} steps went as foretold, with no leak")


PARTS = Fuzz, Cycles, Sharing


def cut_short(error: Exception, machine: Machine) -> Verdict:
    """A guest that goes wrong is a finding, unless the host ran short or a limit ended it."""
    try:
        space.blame(error, machine.directory)
    except DiskFullError as full:
        return Verdict(Outcome.ERROR, str(full))
    guests = isinstance(error, MachineError) or not isinstance(error, TestbedError)
    found = guests and not isinstance(error, LimitError) and not host_failure(error)
    return Verdict(Outcome.FAILED if found else Outcome.ERROR, str(error))


def _rounds(total: int, size: int, largest: int) -> Iterator[int]:
    while total > 0:
        yield min(size, total)
        total, size = total - size, min(2 * size, largest)
