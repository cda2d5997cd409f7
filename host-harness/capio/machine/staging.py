# SPDX-License-Identifier: BSD-2-Clause
"""Splits what a guest is given, so that guests which differ only in the later parts share a boot.

First comes all that the kernel and init need, then the policy, and last the user's own files.
"""

import hashlib
from dataclasses import dataclass, replace

from capio import memo
from capio.build import Artifacts, cpio
from capio.machine import command, overlay
from capio.machine.config import Config
from capio.machine.limits import MIB

_WAIT_FOR_POLICY = "/etc/capio/later"
"""While this file is there, init stops before it loads the slicer."""
_SLICER_IS_TOLD = "later"
"""In place of the names of defences, this lets the slicer take them when it is loaded."""
_KERNELS_DEFENCES = {"slices", "registers", "key", "frame"}  # see <linux/capio.h>
_READ_AT_BOOT = ("etc", "lib")
_LATE_SHARE = 8
"""Later files may take up one part in so many of the guest's memory, and so are sure to fit."""
_KEY_SIZE = 16
_FORMAT = 3
"""Of the files in the cache."""


@dataclass(frozen=True)
class Plan:
    """How a guest comes by its configuration."""

    config: Config
    """What the emulator is started with."""
    initramfs: dict[str, bytes]
    """The files that are added to its image."""
    policy: dict[str, bytes]
    """The manifests and maps, unless they are among those."""
    defences_off: tuple[str, ...]
    """Unless they are on the kernel's command line."""
    late: dict[str, bytes]
    keys: tuple[str, ...]
    """A digest for the boot, and if the policy comes apart, one for the two together."""


def at_once(config: Config) -> Plan:
    """A boot that is its own, and has no key."""
    return Plan(config, overlay.policy(config) | overlay.read(config), {}, (), {}, ())


def in_stages(config: Config, artifacts: Artifacts) -> Plan:
    files, policy = overlay.read(config), overlay.policy(config)
    late = _late_among(config, files)
    early = {name: data for name, data in files.items() if name not in late}
    off = tuple(config.defences_off)
    # The user's files may be meant to replace the policy's, or init.
    if not policy or early or config.kernel_args:
        early, policy, off = policy | early, {}, ()
    else:
        early = {_WAIT_FOR_POLICY: b""}
        if off and _KERNELS_DEFENCES.isdisjoint(off):
            config = replace(config, defences_off=[_SLICER_IS_TOLD], iommu=config.has_iommu)
        else:
            off = ()

    arguments = command.arguments(config, artifacts.kernel, command.Descriptors(*range(6)))
    built = [memo.identity(path) for path in (artifacts.qemu, artifacts.kernel, *config.images)]
    maps = [device.text for device in config.maps]  # they name the events that are kept
    keys = [_key((_FORMAT, built, arguments, config.log_level, [] if policy else maps), early)]
    keys += [_key((keys, off, maps), policy)] if policy else []
    return Plan(config, early, policy, off, late, tuple(keys))


def _late_among(config: Config, files: dict[str, bytes]) -> dict[str, bytes]:
    if not files or config.kernel_args:
        return {}
    present = overlay.members(tuple(config.images))
    overlay.check_places(files, present)
    overlay.archive(dict.fromkeys(files, b""))  # which refuses paths that collide
    paths = {name: cpio.member_path(name) for name in files}
    late = {
        name: files[name]
        for name, path in paths.items()
        if str(path) not in present and path.parts[0] not in _READ_AT_BOOT
    }
    return late if overlay.in_pages(late) <= config.memory_mib * MIB // _LATE_SHARE else {}


def _key(settings: object, files: dict[str, bytes]) -> str:
    digests = {name: hashlib.sha256(data).digest() for name, data in files.items()}
    return hashlib.blake2b(repr((settings, digests)).encode(), digest_size=_KEY_SIZE).hexdigest()
