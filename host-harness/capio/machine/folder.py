# SPDX-License-Identifier: BSD-2-Clause
"""The folder that one machine writes its logs to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capio.machine import command, disks
from capio.machine.session import CONSOLE_FILE, EMULATOR_FILE
from capio.trace.live import LAYOUT_FILE, RAW_LOG, TRACE_FILE

FILES = (
    TRACE_FILE,
    CONSOLE_FILE,
    EMULATOR_FILE,
    command.WIRE_FILE,
    RAW_LOG,
    LAYOUT_FILE,
    *disks.IMAGES.values(),
)
"""Every file that a machine may write in its folder."""


@contextmanager
def taken(directory: Path) -> Iterator[None]:
    """Make the folder, without an earlier machine's logs. The block is the machine's life."""
    directory.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (directory / name).unlink(missing_ok=True)
    yield
