# SPDX-License-Identifier: BSD-2-Clause
"""Changing a movable buffer that has been sent."""

from capio.scenarios import WriteAfterSend, WriteDuringSend, without

FAMILY = "Movable buffers"
SCENARIOS = (
    WriteAfterSend(
        name="attack/write-after-send",
        summary="change a message between its receiver's check and its use",
        function="write_after_send",
        defence="a send unmaps the buffer",
        control=without("move"),
        needs_access_log=True,
    ),
    WriteDuringSend(
        name="attack/write-during-send",
        summary="keep writing a buffer on one CPU while another sends it",
        function="write_during_send",
        defence="a send waits for every CPU",
        control=without("move"),
        needs_access_log=True,
    ),
)
