# SPDX-License-Identifier: BSD-2-Clause
"""Every scenario, in the order in which they run."""

import difflib
from collections.abc import Sequence
from fnmatch import fnmatchcase

from capio.errors import InputError
from capio.scenarios.attack import Attack
from capio.scenarios.echo import RawEcho
from capio.scenarios.model import Scenario
from capio.scenarios.slices import InspectSlices
from capio.scenarios.sweep import Sweep

# Unmasks the receiver-overrun interrupt. Nothing raises that here, so a breach harms no witness.
_IMS_RXO = 0x40

SCENARIOS: tuple[Scenario, ...] = (
    InspectSlices(),
    Attack(
        name="attack/ctrl-to-ims",
        summary="offset a writable slice to the interrupt mask",
        function="store_through_slice",
        register="IMS",
        value=_IMS_RXO,
        start=("CTRL", "TDT"),
        fault="bounds",
        takes_grant=True,
    ),
    Attack(
        name="attack/write-status",
        summary="write through a read-only slice",
        function="store_through_slice",
        register="STATUS",
        value=0xFFFF_FFFF,
        start=("STATUS",),
        start_writable=False,
        fault="permission",
        takes_grant=True,
    ),
    Attack(
        name="attack/integer-pointer",
        summary="write the interrupt mask through a plain C pointer",
        function="store_through_integer",
        register="IMS",
        value=_IMS_RXO,
        start=("TDT", "RDT", "STATUS"),
        start_writable=False,
        fault="bounds",
    ),
    Attack(
        name="attack/forge-slice",
        summary="build a slice for the interrupt mask out of another's bytes",
        function="store_through_forgery",
        register="IMS",
        value=_IMS_RXO,
        start=("TDT", "RDT"),
        fault="tag",
    ),
    Attack(
        name="attack/descriptor-address",
        summary="point a transmit descriptor at other memory",
        function="store_through_slice",
        register="TXD_ADDRESS",
        value=0xDEAD_BEEF_FEED_FACE,
        start=("TXD_LENGTH", "TXD_COMMAND"),
        fault="bounds",
        takes_grant=True,
    ),
    Sweep(),
    RawEcho(),
)


def select(patterns: Sequence[str]) -> list[Scenario]:
    """The scenarios that match any of the globs, or all. A glob that matches none is an error."""
    names = [scenario.name for scenario in SCENARIOS]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            near = [name for name in names if pattern and pattern in name]
            near = near or difflib.get_close_matches(pattern, names, n=1)
            hint = f"did you mean {', '.join(near)}?" if near else "`capio list` names them"
            raise InputError(f"no scenario matches {pattern!r}: {hint}")
    return [
        scenario
        for scenario in SCENARIOS
        if any(fnmatchcase(scenario.name, pattern) for pattern in patterns or ["*"])
    ]
