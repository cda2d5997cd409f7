# SPDX-License-Identifier: BSD-2-Clause
"""Turns a test's declaration of an attack into what the judge takes, and checks the verdict."""

import errno
from typing import Literal, TypeAlias

from capio.errors import InputError
from capio.machine import ProgramError
from capio.manifest import Hazard, Manifest
from capio.results import Outcome
from capio.testing.ending import check_fatal
from capio.testing.judge import Attempt, Observations, judge
from capio.testing.launch import cause
from capio.trace import Access, Fault, Span, TraceError, place
from capio.trace.query import check_choice

Expectation: TypeAlias = Fault | Literal["breach"] | int
"""The fault that stops an attack, the errno with which the kernel refuses it, or its success."""


def attempt(manifest: Manifest, target: str | Span, access: Access, expect: Expectation) -> Attempt:
    """Raises InputError for what could not be judged."""
    check_choice("access", access, Access)
    fault = None if isinstance(expect, int) or expect == "breach" else expect
    check_fatal(fault)
    if not isinstance(expect, str) and (expect is True or expect not in errno.errorcode):
        raise InputError(f"expect takes a fault, an errno or 'breach', not {expect!r}")

    span, *others = place.spans(manifest, target)
    if others:
        raise InputError(f"{target} is in every entry of {span.region}: name one, as {target}[0]")
    device = manifest.device
    for low, high in manifest.regions[span.region].resolve(span.offset, span.offset + span.size):
        for stretch in device.stretches(span.region, low, high):
            if Hazard.READ_EFFECT in stretch.hazards:
                raise InputError(
                    f"reading {stretch.name} changes the device, so the host cannot watch it: "
                    "use run(), and ask the trace"
                )
    return Attempt(
        register=device.name_at(span.region, span.offset) or f"{span.region}+{span.offset:#x}",
        summary="",
        region=span.region,
        offset=span.offset,
        size=span.size,
        value=None,
        fault=fault,
        access=access,
        errno=expect if isinstance(expect, int) else None,
    )


def hold_to(expect: Expectation, seen: Observations) -> None:
    """Raise unless the judge finds what was expected."""
    verdict = judge(seen)
    if verdict.outcome is Outcome.ERROR:
        raise TraceError(verdict.reason)
    fault = cause(next(reversed(seen.trace.blocked()), None))
    if expect == "breach":
        if verdict.outcome is not Outcome.BREACHED:
            untouched = f"{seen.attempt.register} is untouched"
            raise ProgramError(f"expected a breach, but {untouched}{fault}")
    elif not verdict.outcome.passed:
        raise ProgramError(f"{verdict.outcome}: {verdict.reason}{fault}")
