# SPDX-License-Identifier: BSD-2-Clause
"""The images behind a machine's disks. Each is a sparse file in the machine's folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from capio.manifest.device import DISK_BYTES, MAX_DISKS, Device, DiskNoun

FILES = tuple(f"{noun}{n}.img" for noun in get_args(DiskNoun) for n in range(1, MAX_DISKS + 1))
"""Every name that an image may have."""


def images(devices: Iterable[Device]) -> list[str]:
    """The name of each disk's image. A machine's disks are numbered from 1, device by device."""
    nouns = [d.disks.called for d in devices if d.backend == "disk" for _ in range(d.disks.count)]
    return [f"{noun}{number}.img" for number, noun in enumerate(nouns, 1)]


def create(paths: Iterable[Path]) -> None:
    """Make the images, all zeros."""
    for path in paths:
        with path.open("xb") as image:
            image.truncate(DISK_BYTES)


def are_blank(paths: Iterable[Path]) -> bool:
    """Whether they are still as `create` made them."""
    return all(path.read_bytes().count(0) == DISK_BYTES for path in paths)
