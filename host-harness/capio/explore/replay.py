# SPDX-License-Identifier: BSD-2-Clause
"""Runs an exploit as a real, unprivileged process in a guest that runs freely."""

import time
from collections.abc import Sequence

from capio.explore import effects, watch
from capio.explore.effects import Effect
from capio.explore.rig import Rig
from capio.explore.watch import Rules
from capio.machine import Process, ProgramError

_POLL_SECONDS = 0.02
_SETTLE_SECONDS = 0.05
_STUCK_SECONDS = 10
_PROBE_SECONDS = 2


def replay(rig: Rig, rules: Rules, argv: Sequence[str]) -> Effect | None:
    """Raises ProgramError if the program fails, and has had no effect."""
    process = rig.attach(argv)
    rig.attach_others(rules)
    rig.watch(rules)
    try:
        is_done = _drive(rig, process)
        effect = effects.judge(rig, rules, watch.query(rig.guest), stuck=not is_done)
        if not effect and process.result:
            raise ProgramError(f"before capio_steps_end(), {process.result}")
        return effect or _probe(rig, rules)
    except effects.FATAL as error:
        return effects.of_failure(error)


def _drive(rig: Rig, process: Process) -> bool:
    """Serve it to its end, or until the emulator pauses at a violation. False if neither comes."""
    guest = rig.guest

    def is_paused() -> bool:
        return not guest.qmp("query-status")["running"]

    while True:
        deadline = time.monotonic() + _STUCK_SECONDS
        process.resume(wait=False)
        while not guest.serve(lambda: not process.running, "the exploit", _POLL_SECONDS):
            if is_paused():
                return True
            if time.monotonic() > deadline:
                return False
        match process.stdout.rstrip().rpartition("\n")[2].split():
            case ["frames", count, data] if not process.result:
                guest.send(*[bytes.fromhex(data)] * int(count))
                guest.serve(lambda: False, "the frames to arrive", _SETTLE_SECONDS)
                if is_paused():
                    return True
            case _:
                guest.serve(lambda: False, "the device to finish", _SETTLE_SECONDS)
                return True


def _probe(rig: Rig, rules: Rules) -> Effect | None:
    for role, probe in rules.probes.items():
        rig.watch_leniently(rules, role)
        _drive(rig, rig.others[role])
        deadline = time.monotonic() + _PROBE_SECONDS
        while watch.query(rig.guest).transfers < probe.transfers:
            if time.monotonic() > deadline:
                return effects.stalled(role)
            rig.guest.serve(lambda: False, f"the work of role {role}", _SETTLE_SECONDS)
    return None
