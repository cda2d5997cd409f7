# SPDX-License-Identifier: BSD-2-Clause
"""The NVMe controller's namespaces. Each is a sparse file in the machine's folder."""

from collections.abc import Iterator
from pathlib import Path

CONTROLLER = "nvme"
BLOCK_SIZE = 4096
BLOCKS = 4096
IMAGES = {namespace: f"namespace{namespace}.img" for namespace in (1, 2)}


def create(directory: Path) -> None:
    """Make the images, all zeros."""
    for name in IMAGES.values():
        with (directory / name).open("xb") as image:
            image.truncate(BLOCKS * BLOCK_SIZE)


def options() -> Iterator[tuple[str, str]]:
    """The controller and its namespaces. The images are scratch, so they are never synced."""
    yield "-device", f"{CONTROLLER},id={CONTROLLER},serial=capio"
    sizes = f"logical_block_size={BLOCK_SIZE},physical_block_size={BLOCK_SIZE}"
    for namespace, name in IMAGES.items():
        yield "-drive", f"if=none,id=disk{namespace},file={name},format=raw,cache=unsafe"
        yield "-device", f"nvme-ns,drive=disk{namespace},nsid={namespace},{sizes}"
