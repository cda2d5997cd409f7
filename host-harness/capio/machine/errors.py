# SPDX-License-Identifier: BSD-2-Clause
"""The ways in which a running machine fails. Each message says what was being done."""

from capio.errors import InputError, TestbedError


class MachineError(TestbedError):
    """The emulator or the guest did not do what the harness needs."""


class PanicError(MachineError):
    """The guest's kernel panicked."""


class SilenceError(MachineError):
    """The guest, or the emulator, stopped answering."""


class EmulatorExitError(MachineError):
    """The emulator ended by itself."""


class LimitError(MachineError):
    """The guest filled a log, or something else that the host keeps for it, and was ended."""


class EndedError(InputError):
    """A machine, or one of its programs, was used after its end."""

    def __init__(self) -> None:
        super().__init__("that guest has ended: it lasts only as long as its test or `with` block")


class DiskFullError(TestbedError):
    """There is no room for the logs. That is the host's failure, and says nothing of the guest."""


class DeadlineError(MachineError):
    """The guest is alive, but what was waited for did not happen in time."""


class ProgramError(MachineError):
    """A guest program ended when, or in a way that, it should not have."""
