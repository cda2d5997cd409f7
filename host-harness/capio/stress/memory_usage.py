# SPDX-License-Identifier: BSD-2-Clause
"""Counts the memory of the guest's kernel and of the emulator, to find what grows."""

import re
import statistics
from pathlib import Path
from typing import TypeAlias

from capio.errors import TestbedError
from capio.machine import Machine

Usage: TypeAlias = dict[str, int]
"""Objects for "slab NAME", windows for "windows", and otherwise bytes."""

WINDOWS, EMULATOR = "windows", "emulator heap"

_SAMPLES = 5
_SLAB = re.compile(r"^(\S+) +(\d+) .* : slabdata ", re.MULTILINE)
_MEMINFO = re.compile(r"^(PageTables|VmallocUsed|KernelStack|Percpu): +(\d+) kB", re.MULTILINE)
_MAPPING = re.compile(
    r"^\w+-\w+ rw-p \S+ 00:00 0 +(?:\[heap\])?\nSize: +(\d+) kB.*?^Anonymous: +(\d+) kB",
    re.MULTILINE | re.DOTALL,
)
_GUEST_PAGE = 4096


def measure(machine: Machine) -> Usage:
    """The median of a few samples, since what waits for a grace period is freed early or late.

    The least would not do. One sample in 50 lacks ten objects that measuring itself leaves, and a
    later measurement would take their return for a leak.
    """
    samples = [_kernel(machine) for _ in range(_SAMPLES)]
    usage = {name: statistics.median_low(one[name] for one in samples) for name in samples[0]}
    return usage | {EMULATOR: _emulator(machine)}


def growth(before: Usage, after: Usage) -> Usage:
    """What has changed, and by how much."""
    changes = {name: count - before.get(name, 0) for name, count in after.items()}
    return {name: change for name, change in changes.items() if change}


def leaks(changes: Usage) -> list[str]:
    """The growth that is more than noise, in words."""
    return [f"{name} grew by {by:,}" for name, by in changes.items() if by > allowance(name)]


def allowance(name: str) -> int:
    """The growth that is taken for noise, however long the run."""
    if name == WINDOWS:
        return 0
    if name == EMULATOR:
        return 1 << 20
    return 8 if name.startswith("slab ") else 8 * _GUEST_PAGE


def _kernel(machine: Machine) -> Usage:
    text = machine.run("memory-usage", root=True).check().stdout
    slabs = {f"slab {name}": int(count) for name, count in _SLAB.findall(text)}
    sizes = {name: int(kib) << 10 for name, kib in _MEMINFO.findall(text)}
    if not slabs or not sizes:
        raise TestbedError(f"cannot read the guest's memory usage: {text[:200]!r}")
    assert machine.config.manifest is not None
    windows = sum(
        line.startswith(f"{machine.config.manifest.device.name} ") for line in text.splitlines()
    )
    return slabs | sizes | {WINDOWS: windows}


def _emulator(machine: Machine) -> int:
    """Its private memory, without the guest's RAM and translated code, which fill up by design."""
    try:
        maps = Path(f"/proc/{machine.pid}/smaps").read_text()
    except OSError as error:
        raise TestbedError(f"cannot measure the emulator's memory: {error}") from error
    ram_kib = machine.config.memory_mib << 10
    return sum(int(used) << 10 for size, used in _MAPPING.findall(maps) if int(size) != ram_kib)
