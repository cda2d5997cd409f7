# SPDX-License-Identifier: BSD-2-Clause
"""Shows that `capio trace` streams: its peak memory, and how its time grows with the trace.

The larger trace takes about 170 bytes an event in the temporary folder.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from capio.trace import Blocked, Capability, Dma, Event, Header, Hex, Mmio
from capio.trace.file import creating, encode

MODES = {"list": [], "filter": ["--register", "IMS"], "summary": ["--summary"]}
GROWTH = 10
MAX_MEGABYTES = 200
MAX_RATIO = 1.5 * GROWTH

_PACKETS = 20_000


def _packets() -> Iterator[Event]:
    """Like an echo's events, with a fault now and then, and more kinds than any cache holds."""
    chance = random.Random(1)
    for number in range(_PACKETS):
        slot, size, paddr = number % 64, chance.randrange(60, 1515), Hex(0x4170_0000)
        yield Mmio(0, "e1000e", "bar0", 0x3818, 4, "write", Hex(slot), "TDT", 0, 0)
        for region, register, offset, length in (
            ("tx-ring", f"TXD_ADDRESS[{slot}]", 16 * slot, 16),
            ("tx-buffers", f"TX_BUFFER[{slot}]", 2048 * slot, size),
            ("ram", None, chance.randrange(1 << 28), size),
        ):
            target = register and "e1000e"
            yield Dma(0, "e1000e", region, offset, length, "read", paddr, register, target)
        if number % 100 == 0:
            held = Capability("c1", True, Hex(0x3818), Hex(4), Hex(0x3818), ("load", "store"), 0)
            access = 0, "e1000e", "bar0", 0xD0, 4
            yield Blocked(
                *access, "write", "bounds", 0, 0, vaddr=Hex(0xD0), capability=held, register="IMS"
            )


def generate(path: Path, count: int) -> None:
    lines = [encode(event).replace(b'"seq":0', b'"seq":%d') for event in _packets()]
    with creating(path, Header(emulator="benchmark", events=count)) as stream:
        stream.writelines(lines[seq % len(lines)] % seq for seq in range(1, count + 1))


def measure(arguments: Sequence[str]) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one `capio trace`."""
    command = [sys.executable, "-m", "capio", "trace", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000, help="in the larger trace")
    events = parser.parse_args(argv).events
    held = True
    with tempfile.TemporaryDirectory() as folder:
        paths = {count: Path(folder, f"{count}.jsonl") for count in (events // GROWTH, events)}
        # A child's peak memory starts from its parent's, so this process stays small.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(generate, paths.values(), paths))
        print(f"{'':8}" + "".join(f"{count:>17,} events" for count in paths) + "   ratio of times")
        for mode, flags in MODES.items():
            small, large = (measure([str(path), *flags]) for path in paths.values())
            ratio = large[0] / small[0]
            cells = "".join(f"{time:12.1f} s {peak:6.0f} MB" for time, peak in (small, large))
            print(f"{mode:8}{cells}{ratio:17.1f}", flush=True)
            held &= large[1] < MAX_MEGABYTES and ratio < MAX_RATIO
    return int(not held)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
