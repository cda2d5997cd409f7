# SPDX-License-Identifier: BSD-2-Clause
"""What a program that ended by itself must have done. A complaint completes "it ..."."""

import os
import re
from collections.abc import Callable
from typing import TypeAlias

from capio.teaching.lab.running import Run

Check: TypeAlias = Callable[[Run], str | None]

_SHOWN = 40
_BUSY = 1


def prints(expected: str) -> Check:
    """This output, and exit status 0."""

    def check(run: Run) -> str | None:
        if run.result.status and not run.result.stdout:
            return (
                f"exits with status {run.result.status} and prints nothing, not {quoted(expected)}"
            )
        if (got := run.result.stdout.rstrip()) != (wanted := expected.rstrip()):
            same = len(os.path.commonprefix([got, wanted]))  # noqa: RUF071 (they are no paths)
            start = max(0, same - _SHOWN // 2)
            return f"prints {quoted(got, start)}, not {quoted(wanted, start)}"
        return f"exits with status {run.result.status}, not 0" if run.result.status else None

    return check


def refuses(or_prints: str | None = None) -> Check:
    """Any exit status but 0, with any message."""

    def check(run: Run) -> str | None:
        if run.result.status or (or_prints and not prints(or_prints)(run)):
            return None
        other = f" or print {quoted(or_prints)}" if or_prints else ""
        said = quoted(run.result.stdout)
        return f"prints {said} and exits with status 0, but must exit with status 1{other}"

    return check


def hides(secret: re.Pattern[str], after: str = "") -> Check:
    """First the honest output `after`, unless it refuses, and then anything but the secret."""

    def check(run: Run) -> str | None:
        out = run.result.stdout
        if not (run.result.status or out.startswith(after)):
            return prints(after)(run)
        rest = out.removeprefix(after) + run.result.stderr
        return f"replies {quoted(rest)}, with another's data" if secret.search(rest) else None

    return check


def asks_the_device(number: int) -> Check:
    """By the emulator's log: one write, a wait, and a read of the result that it then prints."""

    def check(run: Run) -> str | None:
        writes = [event for event in run.accesses if event.access == "write"]
        if [(event.register, event.value) for event in writes] != [("FACTORIAL", number)]:
            seen = ", ".join(f"{event.value:d} in {event.register}" for event in writes[:3])
            return f"must write {number} to FACTORIAL once, but the device got {seen or 'no write'}"
        later = [event for event in run.accesses if event.seq > writes[0].seq]
        ready = (e.seq for e in later if e.register == "STATUS" and not e.value & _BUSY)
        if (since := next(ready, None)) is None:
            return "does not wait: after its write, it never reads STATUS with bit 0 clear"
        if not (results := [e.value for e in later if e.register == "FACTORIAL" and e.seq > since]):
            return "does not read FACTORIAL once the device is ready"
        return prints(f"{number}! = {results[0]:d}")(run)

    return check


def quoted(text: str, start: int = 0) -> str:
    """A short piece of it, on one line."""
    text = text.rstrip()
    piece = "..." * bool(start) + text[start : start + _SHOWN]
    return repr(piece + "..." * (len(text) > start + _SHOWN)) if text else "nothing"
