# SPDX-License-Identifier: BSD-2-Clause
"""A full-system emulation testbed for CHERI-sliced device access."""

from importlib.metadata import version

__version__ = version("capio")
