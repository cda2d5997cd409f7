# SPDX-License-Identifier: BSD-2-Clause
"""All that a test of your own driver or attack needs to import. See docs/guide/plugin.md."""

from capio.build.executable import Abi
from capio.network import packets
from capio.network.host import GUEST, HOST
from capio.testing.guest import Guest
from capio.testing.program import Program
from capio.testing.testbed import Testbed
from capio.trace import Span, Trace

__all__ = ["GUEST", "HOST", "Abi", "Guest", "Program", "Span", "Testbed", "Trace", "packets"]
