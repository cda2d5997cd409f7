# SPDX-License-Identifier: BSD-2-Clause
"""Errors that are meant for the user, each with the exit status that it ends a command with."""


class CapioError(Exception):
    """A failure whose message is all that the user needs: show it without a traceback."""

    exit_status = 3


class InputError(CapioError):
    """The user gave something that cannot be used: an argument, a setting, a manifest."""

    exit_status = 2


class TestbedError(CapioError):
    """The testbed itself failed to build, boot or answer, so nothing was judged."""

    __test__ = False  # pytest would take the name for a test class
    exit_status = 3


class HazardWarning(UserWarning):
    """A guest runs under a manifest that accepts hazards."""
