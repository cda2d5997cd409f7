# SPDX-License-Identifier: BSD-2-Clause
"""Writes to what the kernel keeps. Each control grants the target, and the same code reaches it."""

from capio.scenarios import GRANTED, Attack


def _write(name: str, summary: str, register: str, value: int, start: str) -> Attack:
    return Attack(
        name=f"virtio-net/{name}",
        summary=summary,
        function="write_withheld",
        register=register,
        value=value,
        start=(start,),
        # A doorbell reads as zero, and a queue's registers show only the selected queue.
        watched=not start.endswith("_NOTIFY"),
        fault="bounds",
        takes_grant=True,
        control=GRANTED,
    )


SCENARIOS = (
    _write("tx-address", "send from other memory", "TXD_ADDRESS", 0x40000010, "TXD_LENGTH"),
    _write("length-high", "send gigabytes", "TXD_LENGTH_HIGH", 0x7FFF, "TXD_LENGTH"),
    _write("indirect", "make a buffer a table of descriptors", "TXD_FLAGS", 0x4, "TXD_LENGTH"),
    _write("chain", "chain a descriptor to another", "TXD_FLAGS", 0x1, "TXD_LENGTH"),
    _write("next", "point a chain out of the ring", "TXD_NEXT", 0xFFFF, "TXD_LENGTH"),
    _write("tx-head", "offer descriptor 65535", "TX_AVAILABLE_RING", 0xFFFF, "TX_AVAILABLE_INDEX"),
    _write("rx-head", "offer buffer 65535", "RX_AVAILABLE_RING", 0xFFFF, "RX_AVAILABLE_INDEX"),
    _write("offload", "ask for a checksum and segments", "TX_HEADER", 0x0101, "TX_FRAME"),
    _write("control-queue", "ring the next queue's doorbell", "CONTROL_NOTIFY", 2, "TX_NOTIFY"),
    _write("queue-address", "move the descriptors", "QUEUE_DESCRIPTORS", 0x1000, "TX_NOTIFY"),
    _write("features", "change the rings' layout", "DRIVER_FEATURE", 0x4, "TX_NOTIFY"),
    _write("reset", "reset the device", "STATUS", 0, "TX_NOTIFY"),
)
