# SPDX-License-Identifier: BSD-2-Clause
"""Boots a guest on any Morello emulator, runs programs in it, and watches it from outside."""

from capio.machine.config import UNPRIVILEGED_UID, Config
from capio.machine.emulator import Emulator, from_environment, locate, probe
from capio.machine.errors import (
    DeadlineError,
    DiskFullError,
    EmulatorExitError,
    LimitError,
    MachineError,
    PanicError,
    ProgramError,
    SilenceError,
)
from capio.machine.folder import FILES
from capio.machine.limits import Limits
from capio.machine.machine import Machine
from capio.machine.process import Process, Result
from capio.machine.snapshot import Snapshots
from capio.trace.live import TRACE_FILE

__all__ = [
    "FILES",
    "TRACE_FILE",
    "UNPRIVILEGED_UID",
    "Config",
    "DeadlineError",
    "DiskFullError",
    "Emulator",
    "EmulatorExitError",
    "LimitError",
    "Limits",
    "Machine",
    "MachineError",
    "PanicError",
    "Process",
    "ProgramError",
    "Result",
    "SilenceError",
    "Snapshots",
    "from_environment",
    "locate",
    "probe",
]
