# SPDX-License-Identifier: BSD-2-Clause
"""The folder that one machine writes its logs to."""

from contextlib import AbstractContextManager
from pathlib import Path

from capio import outputs
from capio.machine import command, disks
from capio.machine.instance import EMULATOR_FILE
from capio.machine.session import CONSOLE_FILE
from capio.trace.live import LAYOUT_FILE, RAW_LOG, TRACE_FILE
from capio.trace.maps import KEPT_MAP

FILES = (
    TRACE_FILE,
    CONSOLE_FILE,
    EMULATOR_FILE,
    command.WIRE_FILE,
    RAW_LOG,
    LAYOUT_FILE,
    KEPT_MAP,
    *disks.FILES,
)
"""Every file that a machine may write in its folder."""


def check(*directories: Path) -> None:
    """Raise ForeignFileError if a machine in one of these would meet a file that is not capio's."""
    outputs.check(*(directory / name for directory in directories for name in FILES))


def taken(directory: Path) -> AbstractContextManager[None]:
    """Make the folder, without an earlier machine's logs. The block is the machine's life."""
    return outputs.filling(directory, FILES)
