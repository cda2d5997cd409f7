# SPDX-License-Identifier: BSD-2-Clause
"""What a stub's release() must do when an owner dies."""

from capio.scenarios import HandoverData, HandoverDma, Property, without

FAMILY = "Hand-over"
SCENARIOS = (
    HandoverData(
        name="attack/handover-data",
        summary="read what the last owner left in RAM and in registers",
        function="fill_or_inherit",
        defence="the stub resets and scrubs",
        protects=Property.CONTAINMENT,
        control=without("scrub"),
        cost=2,
    ),
    HandoverDma(
        name="attack/handover-dma",
        summary="set the device going, and die",
        function="start_device",
        defence="the stub ends DMA",
        protects=Property.CONTAINMENT,
        control=without("quiet"),
        needs_access_log=True,
        cost=2,
    ),
)
