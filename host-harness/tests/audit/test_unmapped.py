# SPDX-License-Identifier: BSD-2-Clause
"""A slice of a revoked window gives no authority, and the trace says so when it is used."""

from capio.trace import Blocked


def test_only_the_access_to_the_revoked_window_is_traced(boot, files):
    guest = boot(files=files)
    process = guest.start("audit-hide", "unmapped-and-used")
    process.wait_stopped()
    process.resume()
    result = process.wait()
    [event] = [event for event in guest.trace() if isinstance(event, Blocked)]
    assert (event.fault, event.access, event.register) == ("unmapped", "write", "TDT")
    assert (event.el, event.pc, event.vaddr) == (0, result.pc, result.si_addr)
    assert event.size == (4 if guest.emulator.has_access_log else None)
